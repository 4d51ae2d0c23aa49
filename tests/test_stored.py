"""What a released draftgate wrote or offered must keep working. Add samples and names; never change one."""

import codecs
import contextlib
import inspect
import json
import random
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest

import draftgate
from draftgate import sessions, testing
from draftgate.checks.docs import pages
from draftgate.cli.arguments import COMMANDS, parser_of
from draftgate.codes import ALL_RULES
from draftgate.drafts.body import Body
from draftgate.ecosystems.evidence import read_junit
from draftgate.ecosystems.npm import locks, targets, test_output
from draftgate.ecosystems.npm.manifest import Package
from draftgate.errors import GateError
from draftgate.gate.review import read_decisions
from draftgate.policy.loading import folder_reader, load_policy
from support.stored_formats import schema

SAMPLES = Path(__file__).with_name("stored")
FIRST = SAMPLES / "1"


def public_names():
    names = [f"code {code}" for code in ALL_RULES if not code.rpartition(".")[2].startswith("exception-")]
    names += [f"session {name}" for name in sessions.SESSIONS]
    names += [
        f"command {name} {option}"
        for name in COMMANDS
        for option in parser_of(name)._option_string_actions
        if option not in ("-h", "--help")
    ]
    for owner in (
        draftgate.register,
        draftgate.Finding,
        draftgate.Release.run,
        draftgate.Result,
        testing.assert_codes,
    ):
        names += [f"api {owner.__qualname__} {name}" for name in inspect.signature(owner).parameters]
    for owner in (draftgate.Release, draftgate.ReleaseArchive):
        names += [
            f"api {owner.__name__}.{name}"
            for name in (*vars(owner), *getattr(owner, "__annotations__", ()))
            if name[0] != "_"
        ]
    for name in ("settings", "exceptions", "report", "manifest", "approval", "decisions"):
        tables = json.loads(schema(name))["$defs"].items()
        names += [f"{name} {table}.{key}" for table, definition in tables for key in definition["properties"]]
    return set(names)


def test_no_public_name_is_gone_and_none_is_new_by_accident():
    assert public_names() == set((SAMPLES / "public-names.txt").read_text().splitlines())


def test_a_run_of_format_1_is_shown_verified_and_reviewed(command, tmp_path):
    run = Path(shutil.copytree(FIRST / "run", tmp_path / "run"))
    assert command("verify", run, "--require-approval", "--tag", "v1.2.0").exit_code == 0
    assert "Never given <input>" in command("show", run, "--html", tmp_path / "page.html").out
    assert command("review", run, "--decisions", FIRST / "decisions.json").exit_code == 0


def test_a_policy_of_format_1_is_read_whole():
    policy = load_policy(folder_reader(FIRST))
    assert (
        len(policy.exceptions.entries),
        len(policy.file_list),
        len(policy.ledger),
        list(policy.settings.lanes),
    ) == (4, 3, 1, ["smoke", "look"])


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("settings", "release/policy.toml"),
        ("exceptions", "release/exceptions.toml"),
        ("report", "run/report.json"),
        ("manifest", "run/draft/release.json"),
        ("approval", "run/draft/approval.json"),
        ("decisions", "decisions.json"),
    ],
)
def test_each_published_schema_is_current_and_takes_its_sample(name, sample):
    published = (SAMPLES.parents[1] / f"docs/schemas/{name}.json").read_text()
    assert published == schema(name), "Run `make docs`."
    content = (FIRST / sample).read_text(encoding="utf-8")
    document = json.loads(
        json.dumps(tomllib.loads(content), default=str) if sample.endswith(".toml") else content
    )
    jsonschema.validate(document, json.loads(published))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(dict.fromkeys(document, 0.5), json.loads(published))


SAVED = {
    "mark": lambda content: codecs.BOM_UTF8 + content,
    "CRLF": lambda content: content.replace(b"\n", b"\r\n"),
    "UTF-16": lambda content: content.decode().encode("utf-16"),
    "blank lines": lambda content: b"\n" + content + b"\n\n",
    "quoted dates": lambda content: content.replace(b"= 2999-01-01", b'= "2999-01-01"'),
    "capitals": lambda content: (
        content.replace(b'"files.denied"', b'"Files.Denied"')
        .replace(b'"history"', b'"History"')
        .replace(b'"live"', b'"Live"')
        .replace(b'"linux"', b'"Linux"')
    ),
}


@pytest.mark.parametrize("saved", SAVED)
def test_files_as_people_save_them(saved, tmp_path):
    def meaning(policy):
        return policy.settings, policy.exceptions, [each.pattern for each in policy.file_list], policy.ledger

    read = folder_reader(FIRST)
    assert meaning(load_policy(lambda name: read(name) and SAVED[saved](read(name)))) == meaning(
        load_policy(read)
    )
    (tmp_path / "decisions.json").write_bytes(SAVED[saved]((FIRST / "decisions.json").read_bytes()))
    assert read_decisions(tmp_path / "decisions.json") == read_decisions(FIRST / "decisions.json")


def test_a_mistake_is_told_by_file_line_and_cause():
    for content, expected in (
        (b"\n[tests]\ntimeout = 'soon'", "line 3"),
        (b"\n\n\n[tests]\ncomand = 'x'", "line 5"),
        (b"\nkind = ", "line 2"),
    ):
        with pytest.raises(GateError, match=rf"release/policy.toml.*{expected}"):
            load_policy({"release/policy.toml": content + b"\n"}.get)


def _in_file(read, name):
    return lambda content, folder: ((folder / name).write_bytes(content), read(folder / name))


def _in_policy(name):
    return lambda content, _: load_policy(
        lambda asked: content if asked == name else folder_reader(FIRST)(asked)
    )


def _package(content, _):
    package = Package(content)
    return list(targets.declared(package)), list(targets.loads(package, {"a.js", "lib/b.js"}))


PARSERS = {
    **{
        name: (_in_policy(f"release/{name}"), (FIRST / "release" / name).read_bytes())
        for name in ("policy.toml", "exceptions.toml", "files.txt", "ledger.toml")
    },
    "decisions": (_in_file(read_decisions, "decisions.json"), (FIRST / "decisions.json").read_bytes()),
    "junit": (
        _in_file(read_junit, "junit.xml"),
        b'<testsuite failures="0"><testcase name="a"><skipped/></testcase></testsuite>',
    ),
    "npm lock": (
        _in_file(locks.read, "package-lock.json"),
        b'{"lockfileVersion": 3, "packages": {"": {"dependencies": {"a": "1"}}, "node_modules/a": '
        b'{"version": "1.0.0"}}}',
    ),
    "pnpm lock": (
        _in_file(locks.read, "pnpm-lock.yaml"),
        b"lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a: {specifier: '1', version: "
        b"1.0.0}\nsnapshots:\n  a@1.0.0: {}\n",
    ),
    "package.json": (
        _package,
        b'{"name": "a", "bin": {"a": "a.js"}, "exports": {".": [{"import": "./a.js"}], "./*": "./lib/*.js"}}',
    ),
    "markdown": (
        lambda content, _: pages.read("a.md", content),
        b"---\na: b\n---\n# A\n[b](c#d) <a href='e' id=f>\n<![x[\n",
    ),
    "body": (
        lambda content, _: Body.parse(content.decode("latin-1")).render(),
        b"A\n<!-- draftgate notes=a account=b -->\nB\n<!-- /draftgate -->",
    ),
    "test output": (
        lambda content, _: test_output.read(content.decode("latin-1")),
        b"ok 1 - a\n1..1\n# pass 1\n# fail 0\n",
    ),
}


@pytest.mark.parametrize("name", PARSERS)
def test_damage_gives_a_result_or_a_message_and_never_a_crash(name, tmp_path):
    parse, sample = PARSERS[name]
    numbers, results = random.Random(9), 0
    pieces = [
        b"",
        b"\0",
        b"\xff",
        b'"',
        b"[" * 3000,
        b"{",
        b"null",
        b"9" * 5000,
        b"\n",
        b"*",
        b"[]",
        b"true",
        b"{}",
        b"1e999",
    ]
    for _ in range(120):
        start = numbers.randrange(len(sample))
        with contextlib.suppress(GateError):
            parse(
                sample[:start] + numbers.choice(pieces) + sample[start + numbers.choice((0, 1, 3, 20)) :],
                tmp_path,
            )
            results += 1
    assert results > 0
