"""Whatever a parser is given, it answers soon: with a result, or with a message."""

import contextlib
import json
import os
import random
import shutil
from pathlib import Path

import pytest
from packaging.version import Version

from draftgate import text
from draftgate.advisories import records
from draftgate.checks.docs import pages
from draftgate.drafts import verification
from draftgate.drafts.body import Body
from draftgate.ecosystems.junit import read_junit
from draftgate.ecosystems.npm import locks as npm_locks
from draftgate.ecosystems.npm import targets, test_output
from draftgate.ecosystems.npm.locks.graph import production
from draftgate.ecosystems.npm.manifest import Package
from draftgate.ecosystems.python import locks, requirements_file
from draftgate.ecosystems.python.locks import closure
from draftgate.errors import Blocked, GateError
from draftgate.gate.decisions_file import read as read_decisions
from draftgate.gate.stored import StoredRun
from draftgate.policy import fixtures, parsing
from draftgate.policy.loading import folder_reader, load_policy
from draftgate.programs import npmrc
from draftgate.report import terminal
from draftgate.source.notes import changelog_entry

FIRST = Path(__file__).with_name("stored") / "1"
DEEP = "[" * 101 + "]" * 101
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


def _policy(path):
    name = path.name if path.name == "pyproject.toml" else f"release/{path.name}"
    beside = {}.get if path.name == "pyproject.toml" else folder_reader(FIRST)
    return load_policy(lambda asked: path.read_bytes() if asked == name else beside(asked))


def _package(path):
    package = Package(path.read_bytes())
    return list(targets.declared(package)), list(targets.loads(package, {"a.js", "lib/b.js"}))


def _python_lock(path):
    return closure.alone(locks.read(path), None)


def _npm_lock(path):
    return production(npm_locks.read(path), ["."])


def _draft(path):
    if not (path.parent / "notes.md").exists():
        shutil.copytree(
            FIRST / "run/draft", path.parent, ignore=shutil.ignore_patterns(path.name), dirs_exist_ok=True
        )
    return verification.verify(path.parent)


def _page(path):
    return pages.read(path.name, path.read_bytes())


def _of_text(parse):
    return lambda path: parse(text.decode(path.read_bytes()))


def _stored(name):
    return (FIRST / name).read_text(encoding="utf-8")


PARSERS = {
    **{
        name: (_policy, _stored(f"release/{name}"))
        for name in ("policy.toml", "exceptions.toml", "files.txt", "ledger.toml")
    },
    "pyproject.toml": (_policy, '[tool.draftgate]\ntools = ["a>1"]\nlanes.a = { command = "b c" }\n'),
    "fixtures.toml": (
        lambda path: fixtures.parse(path.read_bytes(), path.name),
        '[[fixture]]\npath = "tests/a"\nsha256 = "ab"\n',
    ),
    "decisions.json": (read_decisions, _stored("decisions.json")),
    "report.json": (
        lambda path: terminal.outcome(StoredRun.open(path).report, verbose=False),
        _stored("run/report.json"),
    ),
    **{name: (_draft, _stored(f"run/draft/{name}")) for name in ("release.json", "approval.json")},
    "CHANGELOG.md": (
        _of_text(lambda written: changelog_entry(written, Version("1.2"))),
        "## [1.2.0](a://b)\n```\n# c\n```\n\n1.1\n---\n",
    ),
    "requirements.txt": (
        _python_lock,
        '-c a.txt\nb[c]==1.0 ; os_name == "nt" \\\n --hash=d\n # via e\n-e ./f\n',
    ),
    "uv.lock": (
        _python_lock,
        'version = 1\nrequires-python = ">=3.9"\n[[package]]\nname = "a"\nsource = { editable = "." }\n'
        'dependencies = [{ name = "b" }]\n[[package]]\nname = "b"\nversion = "1"\n'
        'source = { registry = "c" }',
    ),
    "poetry.lock": (
        _python_lock,
        '[[package]]\nname = "a"\nversion = "1"\ndependencies = { b = "^1" }\n'
        '[metadata]\npython-versions = "^3"',
    ),
    "pdm.lock": (
        _python_lock,
        'metadata = { targets = [] }\n[[package]]\nname = "a"\nversion = "1"\ndependencies = ["b>1"]',
    ),
    "pylock.toml": (
        _python_lock,
        'lock-version = "1.0"\nrequires-python = ">=3.9"\n[[packages]]\nname = "a"\nversion = "1"',
    ),
    "Pipfile.lock": (_python_lock, '{"default": {"a": {"version": "==1", "markers": "os_name == \'nt\'"}}}'),
    "package-lock.json": (
        _npm_lock,
        '{"lockfileVersion": 3, "packages": {"": {"dependencies": {"a": "1"}}, "node_modules/a": '
        '{"version": "1.0.0"}}}',
    ),
    "pnpm-lock.yaml": (
        _npm_lock,
        "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a: {specifier: '1', version: "
        "1.0.0}\nsnapshots:\n  a@1.0.0: {}\n",
    ),
    "package.json": (
        _package,
        '{"name": "a", "bin": {"a": "a.js"}, "exports": {".": [{"import": "./a.js"}], "./*": "./lib/*.js"}}',
    ),
    ".npmrc": (_of_text(npmrc.parse), "; a\nb = 'c'\n@d:registry=${E}\n"),
    "osv.json": (
        lambda path: records.parse(path.read_bytes(), path.name),
        '{"id": "A", "affected": [{"package": {"name": "a"}, "versions": ["1"]}]}',
    ),
    "osv.yaml": (
        lambda path: records.parse(path.read_bytes(), path.name),
        "id: A\naffected:\n- package: {name: a}\n  versions: [1.10]\n",
    ),
    "junit.xml": (read_junit, '<testsuite failures="0"><testcase name="a"><skipped/></testcase></testsuite>'),
    "output.txt": (_of_text(test_output.read), "ok 1 - a\n1..1\n# pass 1\n# fail 0\n"),
    "page.md": (_page, "---\na: b\n---\n# A\n[b](c#d) <a href='e' id=f>\n\n<p><![x[\n"),
    "page.html": (_page, "<!doctype html><![x[ a ]]><img srcset='a 1x, b'>&#38;<script>c</script><!-- d -->"),
    "body.md": (
        _of_text(lambda written: Body.parse(written).render()),
        "A\n<!-- draftgate notes=a account=b -->\nB\n<!-- /draftgate -->",
    ),
}
DAMAGE = [
    b"",
    b"\0",
    b"\xff",
    b'"',
    b"[" * 1100,
    b"{",
    b"null",
    b"9" * 5000,
    b"\n",
    b"*",
    b"[]",
    b"{}",
    b"1e999",
]


@pytest.mark.parametrize("name", PARSERS)
def test_damage_gives_a_result_or_a_message_and_never_a_crash(name, tmp_path):
    parse, sample = PARSERS[name][0], PARSERS[name][1].encode()
    path, numbers = tmp_path / name, random.Random(9)
    path.write_bytes(sample)
    parse(path)
    for _ in range(80):
        start = numbers.randrange(len(sample))
        path.write_bytes(
            sample[:start] + numbers.choice(DAMAGE) + sample[start + numbers.choice((0, 1, 3, 20)) :]
        )
        with contextlib.suppress(GateError):
            parse(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("policy.toml", "a." * 50_000 + "a = 1", "100 deep"),
        ("policy.toml", "a = " + "[" * 5000, "100 deep"),
        ("policy.toml", f"commands = ['{'a' * 70_000}']", "65,536 characters"),
        ("exceptions.toml", " " * (5 << 20), "4 MiB"),
        ("decisions.json", DEEP, "100 deep"),
        ("uv.lock", f"a = {DEEP}", "100 deep"),
        ("package-lock.json", f'{{"a": {DEEP}}}', "100 deep"),
        ("pnpm-lock.yaml", f"a: {DEEP}", "100 deep"),
        ("pnpm-lock.yaml", f"{ALIASES}lockfileVersion: *a30", "aliases"),
        ("page.md", "\n" + ">" * 50 + " [a](b)", "line 2 is nested"),
        ("page.md", " " * (5 << 20), "4 MiB"),
        ("page.html", "\n" + "<!--" * 50_000, "line 2 is never closed"),
    ],
    ids=lambda value: value[:16],
)
def test_what_is_past_a_limit_gets_a_message(name, content, cause, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(GateError, match=f"{name}.*{cause}"):
        PARSERS[name][0](tmp_path / name)


@pytest.mark.parametrize(
    ("name", "most"), [("requirements.txt", 16), ("uv.lock", 256), ("pnpm-lock.yaml", 256)]
)
def test_a_file_that_is_too_large_is_not_read(name, most, tmp_path):
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, 257 << 20 if most > 16 else 17 << 20)
    with pytest.raises(Blocked, match=f"larger than {most} MiB"):
        PARSERS[name][0](tmp_path / name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('<!DOCTYPE a [<!ENTITY b "c">]><testcase name="&b;"/>', "entities"), ("<a>" * 101, "100 deep")],
)
def test_junit_past_a_limit_is_no_evidence(content, cause, tmp_path):
    (tmp_path / "junit.xml").write_text(content)
    assert cause in read_junit(tmp_path / "junit.xml").unfinished


def test_what_is_within_the_limits_is_read_whole():
    for parse in (parsing.from_json, parsing.from_yaml):
        assert parse(DEEP[1:-1]) == json.loads(DEEP[1:-1])
    assert parsing.from_yaml("a: &a [1.10]\nb: *a") == {"a": ["1.10"], "b": ["1.10"]}
    lists = "".join(f"{'  ' * depth}- [a](b)\n" for depth in range(15))
    assert len(pages.read("a.md", lists.encode()).links) == 15
    assert "a-4999" in pages.read("a.md", b"# a\n" * 5000).anchors


def test_a_requirements_file_is_read_once_however_often_it_is_included(tmp_path):
    for number in range(19):
        (tmp_path / f"{number}.txt").write_text(f"-r {number + 1}.txt\n" * 4)
    (tmp_path / "19.txt").write_text("a==1\n-r 0.txt\n")
    assert [line.text for line in requirements_file.read(tmp_path / "0.txt")] == ["a==1"]
