"""A remedy that is followed to the letter clears its finding, and leads to no other."""

import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from support import registry, wheelhouse
from support.advisories import record, write_records
from support.following import commands, edit, entry, filled, requirement, settings
from support.programs import require
from support.projects import Repository, healthy_files
from support.registry import package_files
from support.settings import POLICY, table

INIT = "src/acme/__init__.py"


class Case(NamedTuple):
    code: str
    files: dict
    follow: Any
    lock: str = ""
    """The command that writes the lock."""
    then: dict | None = None
    """What changes after that."""
    said: str = ""
    checks: str = ""
    """Those that are run beside the finding's own, and `commands`."""
    folder: str = ""


def python(files=None, **options):
    return healthy_files(**options) | (files or {})


def needing(*dependencies, code="", **options):
    return python({INIT: code} if code else {}, dependencies=dependencies, **options)


def node(code=None, **fields):
    return package_files(**fields) | ({"index.js": code} if code else {})


def successor(repository, remedy):
    new = re.search(r"Use `([^`]+)`", remedy)[1]
    edit(repository, "pyproject.toml", lambda content: re.sub(r"Natural Language[^\"]*", new, content))


def first_choice(repository, remedy):
    commands(repository, remedy.partition(" Or ")[0])


def named_lock(repository, remedy):
    where, line = re.search(r"under (\[.*\]): `(.*)`", remedy).groups()
    settings(repository, f"`{line}` under {where}")


UV = "uv lock"
NPM, PNPM = "npm install --package-lock-only", "pnpm install --no-frozen-lockfile"
WRITING = "prepare = [['python', '-c', 'open(\"src/acme/[id].py\", \"a\").write(\"x = 1\")']]"
FIXTURES = table("fixtures", paths=["data"])
LISTED = f'[[fixture]]\npath = "data/a"\nsha256 = "{"0" * 64}"\norigin = "Made here"\nlicense = "MIT"\n'
FLAT = {INIT: None, "acme/__init__.py": "import undeclared\n"}
PYLOCK = 'lock-version = "1.0"\ncreated-by = "uv"\npackages = []\n'
CASES = {
    "a placeholder": Case("version.mismatch", python(version="0.0.0"), settings, UV, checks="files"),
    "npm's placeholder": Case("version.mismatch", node(version="0.0.0-dev"), settings, NPM, checks="files"),
    "a newer dependency": Case(
        "install.import-failed",
        needing("moving>=1.0", "still", code="import still\nfrom moving import OLD\n"),
        requirement,
        f"{UV} --upgrade-package moving==1.1 --upgrade-package still==1.0",
        said="moving 1.1, which is locked, but users get 2.4.*`moving>=1.0,<2`",
    ),
    "a newer dependency's dependency": Case(
        "install.import-failed",
        needing("above", code="import above\n"),
        requirement,
        f"{UV} --upgrade-package moving==1.0",
        said="moving 1.0, which is locked, but users get 2.4.*`moving<1.1`",
    ),
    "a newer dependency, with no lock": Case(
        "install.import-failed",
        needing("moving>=1.0", code="from moving import OLD\n"),
        requirement,
        said="moving 1.0, which is the lowest declared",
    ),
    "npm's newer dependency": Case(
        "install.import-failed",
        node("require('moving').old()", dependencies={"moving": "1.0.0"}),
        requirement,
        NPM,
        node("require('moving').old()", dependencies={"moving": ">=1.0.0"}),
        said='moving 1.0.0, which is locked, but users get 2.0.0.*"moving": ">=1.0.0 <2"',
    ),
    "an undeclared package": Case(
        "install.undeclared-import", needing(code="import yaml\n"), requirement, UV
    ),
    "an exception beside a flat layout": Case(
        "install.undeclared-import", python(FLAT, back_end="setuptools"), entry
    ),
    "a vulnerable lock": Case("audit.vulnerable", needing("leaf"), first_choice, f"{UV} -P leaf==1.0"),
    "the audit of what users get": Case("audit.vulnerable", needing("leaf"), settings, f"{UV} -P leaf==1.0"),
    "a bound that holds the fix back": Case("audit.vulnerable", needing("leaf<2"), requirement, UV),
    "an accepted vulnerability": Case("audit.vulnerable", needing("branch"), entry, said="Require `branch`"),
    "npm's bound": Case("audit.vulnerable", node(dependencies={"leaf": "^1"}), requirement, NPM),
    "npm's lock": Case(
        "audit.vulnerable",
        node(dependencies={"leaf": "1.0.0"}),
        first_choice,
        NPM,
        node(dependencies={"leaf": ">=1"}),
    ),
    "pnpm's lock": Case(
        "audit.vulnerable",
        node(dependencies={"leaf": "1.0.0"}),
        first_choice,
        PNPM,
        node(dependencies={"leaf": ">=1"}),
    ),
    "a private package": Case(
        "audit.unauditable",
        node(dependencies={"near": "file:near"}) | {"near/package.json": '{"version": "1.0.0"}'},
        filled(r"`(\w+)` under (\[\w+\])", '{1}\n{0} = ["near"]', POLICY),
        NPM,
    ),
    "npm's several locks": Case(
        "commands.incomplete",
        node() | {"yarn.lock": ""},
        filled(r'`(audit.source)` .* such as (".*")', "{} = {}", POLICY),
        NPM,
        checks="build,audit",
    ),
    "an open requirement": Case(
        "ledger.unproven",
        python(
            {"release/ledger.toml": '[[requirement]]\nid = "REQ-1"\nstatus = "pass"\n'},
            tables=table("ledger"),
        ),
        lambda repository, remedy: edit(
            repository,
            "release/ledger.toml",
            lambda content: re.sub("status.*", remedy.split("`")[-2], content),
        ),
    ),
    "a low bound": Case("audit.lower-bound", needing("leaf>=1.0"), requirement, UV),
    "several locks": Case("audit.incomplete", needing(), named_lock, UV, {"pylock.toml": PYLOCK}),
    "a stale lock": Case("commands.stale-lock", needing(), commands, UV, needing("helper"), checks="audit"),
    "a lock with the old version": Case("commands.stale-lock", python(version="1.1"), commands, UV, python()),
    "pnpm's stale lock": Case(
        "build.stale-lock", node(), commands, "pnpm install", node(dependencies={"real": "1"})
    ),
    "no lock": Case("build.no-lock", node() | {".npmrc": "package-lock=false\n"}, commands),
    "a skipped script": Case(
        "metadata.skipped-script",
        node(scripts={"prepublishOnly": "node --check index.js"}),
        filled(r'Add (".*") to the `commands`', "commands = [{}]", POLICY),
        NPM,
    ),
    "a classifier": Case(
        "metadata.classifier", python(project='classifiers = ["Natural Language :: Ukranian"]'), successor
    ),
    "a changed file": Case(
        "files.modified",
        python({"src/acme/[id].py": ""}, tables=f"[tool.draftgate]\n{WRITING}"),
        filled(r"add (\".*\") to `(\w+)` under (\[.*\])\.", "{2}\n{1} = [{0}]"),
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
}


@pytest.fixture(scope="module")
def address():
    old, new = ({"name": "moving", "version": version} for version in ("1.0.0", "2.0.0"))
    with registry.running(None, [(old, {"index.js": "exports.old = () => 1"}), (new, {})]) as served:
        yield served


@pytest.fixture
def env(env, address, tmp_path):
    wheels = wheelhouse.beside(env, tmp_path)
    for version, code in {"1.0": "OLD = OLDEST = 1", "1.1": "OLD = 1", "2.4": ""}.items():
        wheelhouse.add_package(wheels, "moving", version, code=code)
    wheelhouse.add_package(wheels, "above", "1.0", ["moving"], code="from moving import OLDEST")
    for version in ("1.0", "2.0"):
        wheelhouse.add_package(wheels, "still", version)
    metadata = b"Metadata-Version: 2.4\nName: PyYAML\nVersion: 6\n"
    wheelhouse.write_wheel(wheels, "pyyaml", "6", {"yaml.py": b"", "pyyaml-6.dist-info/METADATA": metadata})
    (tmp_path / "home/.npmrc").write_text(f"registry={address}/\naudit=false\nupdate-notifier=false\n")
    advisories = (record(f"TEST-{name}", "leaf", fixed="2.0.0", ecosystem=name) for name in ("PyPI", "npm"))
    return env | {
        "DRAFTGATE_ADVISORIES": str(write_records(tmp_path / "osv", *advisories)),
        "UV_FIND_LINKS": str(wheels),
        "UV_OFFLINE": "1",
        "UV_PYTHON": sys.executable,
        "CI": "true",
    }


@pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))
def test_a_remedy_that_is_followed(env, tmp_path, check, case):
    programs = ["uv", *["npm"] * ("package.json" in case.files), *case.lock.split()[:1]]
    env["PATH"] = os.pathsep.join(
        [*(str(Path(require(name, "Install it.")).parent) for name in programs), env["PATH"]]
    )
    repository = Repository(tmp_path / "acme", env)
    repository.write(case.files)
    commands(repository, f"`{case.lock}`")
    repository.write(case.then or {})
    # So a lock keeps an old version under a wide range.
    if case.then and case.lock in (NPM, PNPM):
        commands(repository, f"`{case.lock}`")
    only = ",".join(filter(None, (case.code.partition(".")[0], "commands", case.checks)))

    def run():
        repository.git("add", "--all")
        repository.git("commit", "--quiet", "--message", "Change")
        return check(repository.path / case.folder, "--tag", "v1.2.0", only=only)

    before = run()
    assert before.findings(case.code), before
    found = before.findings(case.code)[0]
    assert re.search(case.said, f"{found['message']} {found['remedy']}"), found
    case.follow(repository, found["remedy"])
    others = {(each["code"], each["where"]) for each in before.findings()} - {(found["code"], found["where"])}
    left = [each for each in run().findings() if (each["code"], each["where"]) not in others]
    open_ones = [each for each in left if each["code"] == case.code or each["level"] != "warning"]
    assert [each for each in open_ones if not each["excepted"]] == [], found


def test_the_command_for_a_shallow_clone(project, check, env, tmp_path):
    origin = project(folder="origin")
    origin.commit()
    clone = Repository(tmp_path / "acme", env)
    clone.git("remote", "add", "origin", origin.path.as_uri())
    clone.git("pull", "--quiet", "--depth=1", "origin", "main")
    [found] = check(clone, only="history").findings()
    commands(clone, found["remedy"])
    assert (found["code"], check(clone, only="history").codes) == ("history.truncated", set())
