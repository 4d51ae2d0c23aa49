"""Remedies for what is in the archives, and for the lists that a project keeps."""

import re

from support.following import (
    commands,
    edit,
    given,
    quoted,
    replacing,
)
from support.remedies import Case, each_of, needing, node, python
from support.settings import POLICY, table

WRITING = "prepare = [['python', '-c', 'open(\"src/acme/[id].py\", \"a\").write(\"x = 1\")']]"
FIXTURES = table("fixtures", paths=["data"])
LISTED = f'[[fixture]]\npath = "data/a"\nsha256 = "{"0" * 64}"\norigin = "Made here"\nlicense = "MIT"\n'


def keep_line_ends(repository, remedy):
    line, name = re.search(r"`(.*?)` in (\S+)\.", remedy).groups()
    repository.write({name: f"{line}\n", "lib/cli.js": "#!/usr/bin/env node\n"})


def as_package_data(repository, remedy):
    name, package = re.search(r'Add (".*") to the list `(.*?)` under', remedy).groups()
    added = f"[tool.setuptools.package-data]\n{package} = [{name}]\n"
    edit(repository, "pyproject.toml", lambda content: content + added)
    repository.commit()
    commands(repository, remedy)


LEFT_OUT = {
    "src/acme/art/__init__.py": "LOGO = 'logo[1].txt'\n",
    "src/acme/art/large/logo[1].txt": "a",
    "release/files.txt": "sdist!*\nwheel!*.py\nwheel!acme.dist-info/*\n",
}
CATALOGUE = "src/acme/locale/de/LC_MESSAGES/acme.po"
COMPILING = f"open('{CATALOGUE.removesuffix('po')}mo', 'wb').write(bytes.fromhex('de120495') + bytes(24))\n"
CASES = {
    "an open requirement": Case(
        "ledger.unproven",
        python(
            {"release/ledger.toml": '[[requirement]]\nid = "REQ-1"\nstatus = "pass"\n'},
            tables=table("ledger"),
        ),
        replacing("release/ledger.toml", 'status = "pass"', r"set `(.*)`"),
    ),
    "a changed file": Case(
        "files.modified",
        python({"src/acme/[id].py": ""}, tables=f"[tool.draftgate]\n{WRITING}"),
        given("generated", quoted(r'add "(.*)" to')),
    ),
    "a list in a subfolder": Case(
        "files.unlisted",
        {f"lib/{name}": content for name, content in python({"release/files.txt": "gone\n"}).items()},
        commands,
        folder="lib",
    ),
    "a new fixture": Case("fixtures.unlisted", python({"data/a": "a"}, tables=FIXTURES), commands),
    "a changed fixture": Case(
        "fixtures.changed",
        python({"data/a": "a", "release/fixtures.toml": LISTED}, tables=FIXTURES),
        commands,
    ),
    "a dependency that is not allowed": Case(
        "files.dependency",
        needing("helper>=1", tables=table("files", allowed_dependencies=[])),
        given("allowed_dependencies", quoted(r'add "(.*)" to')),
    ),
    "npm's dependency that is not allowed": Case(
        "files.dependency",
        node(dependencies={"real": "1"}) | {POLICY: "files.allowed_dependencies = []"},
        given("allowed_dependencies", quoted(r'add "(.*)" to')),
    ),
    "whitespace that is meant": Case(
        "commands.whitespace",
        python({"src/acme/art.py": "# a \n"}),
        lambda repository, remedy: repository.write(
            {re.search(r"in (\S+)\.$", remedy)[1]: f"art.py {remedy.split('`')[1]}\n"}
        ),
    ),
    "a command with CRLF": Case(
        "install.entry-point",
        node(bin="lib/cli.js") | {"lib/cli.js": "#!/usr/bin/env node\r\n"},
        keep_line_ends,
    ),
    "a document that the ledger cannot read": Case(
        "ledger.incomplete",
        python(
            {
                "release/ledger.toml": '[[requirement]]\nid = "REQ-1"\nstatus = "open"\n',
                "spec.bin": bytes(range(256)),
            },
            tables=table("ledger", documents=["spec.bin"]),
        ),
        given("documents", []),
    ),
    "data that setuptools leaves out": Case(
        "files.missing-data", python(LEFT_OUT, back_end="setuptools"), as_package_data
    ),
    "translations that nothing compiles": Case(
        "files.missing-data",
        python({CATALOGUE: 'msgid "hello"\nmsgstr "hallo"\n', "compile.py": COMPILING}),
        given("prepare", ["python compile.py"]),
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
