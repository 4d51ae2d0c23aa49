"""Hand-written files mean the same however they were saved, and a mistake is told by its line."""

import codecs
import random
from pathlib import Path

import pytest
from packaging.version import Version

from draftgate import text
from draftgate.ecosystems.python import locks
from draftgate.errors import UsageError
from draftgate.gate.decisions_file import read as read_decisions
from draftgate.policy import fixtures
from draftgate.policy.loading import folder_reader, load_policy
from draftgate.source.notes import changelog_entry

FIRST = Path(__file__).parents[1] / "stored" / "1"
POLICY, EXCEPTIONS, LEDGER = (f"release/{name}.toml" for name in ("policy", "exceptions", "ledger"))
WAIVER = "[[waiver]]\ncheck = 'tests'\nreason = 'Elsewhere'\nexpires = 2999-01-01\n"
SAVED = {
    "mark": lambda content: codecs.BOM_UTF8 + content,
    "a mark on each line": lambda content: content.replace(b"\n", b"\n" + codecs.BOM_UTF8),
    "CRLF": lambda content: content.replace(b"\n", b"\r\n"),
    "UTF-16": lambda content: content.decode().encode("utf-16"),
    "UTF-16 with no mark": lambda content: content.decode().encode("utf-16-be"),
    "blank lines": lambda content: b"\n" + content.replace(b"\n", b"\n \n"),
    "quoted dates": lambda content: content.replace(b"= 2999-01-01", b'= "2999-01-01"'),
    "Windows paths": lambda content: content.replace(b'"release/', b'".\\\\release\\\\'),
    "capitals": lambda content: _in_capitals(
        content, "files.denied", "history", "live", "linux", "tests", "wheel!", "sha256:", "Version", "leaf=="
    ),
}


def _in_capitals(content, *words):
    for word in words:
        written = (f'"{word}"' if word.islower() and word[-1].isalpha() else word).encode()
        content = content.replace(written, written.upper())
    return content


def policy(files):
    return load_policy({name: content.encode() for name, content in files.items()}.get)


@pytest.mark.parametrize("saved", SAVED)
def test_files_as_people_save_them(saved, tmp_path):
    def meaning(save):
        read = folder_reader(FIRST)
        whole = load_policy(lambda name: read(name) and save(read(name)))
        (tmp_path / "decisions.json").write_bytes(save(read("decisions.json")))
        (tmp_path / "pins.txt").write_bytes(
            save(b"leaf==1.0 \\\n  --hash=sha256:0\n  # via branch\nbranch==2\n")
        )
        return [
            *(whole.settings, whole.exceptions, [each.pattern for each in whole.file_list], whole.ledger),
            read_decisions(tmp_path / "decisions.json"),
            locks.read(tmp_path / "pins.txt"),
            fixtures.parse(save(b'[[fixture]]\npath = "release/a"\nsha256 = "sha256:ab"\n'), "f")[0].name,
            changelog_entry(text.decode(save(b"Version 1.2\nYes.\n\nVersion 1.1\nNo.\n")), Version("1.2")),
        ]

    assert meaning(SAVED[saved]) == meaning(bytes)


def test_the_names_of_lanes_and_own_checks_in_another_case():
    loaded = policy(
        {
            POLICY: "checks = ['a.py:Mine']\nlevels = { 'CUSTOM:mine.Rule' = 'Error' }\n"
            "[ledger]\n[lanes.Smoke]\ncommand = 'x'",
            EXCEPTIONS: WAIVER.replace("tests", "Lane:SMOKE"),
            LEDGER: "[[requirement]]\nid = 'R1'\nchecks = ['lane:smoke', 'Secrets']",
        }
    )
    assert loaded.settings.levels == {"custom:Mine.rule": "error"}
    assert loaded.exceptions.waiver[0].check == "lane:Smoke"
    assert loaded.ledger[0].checks == ["lane:Smoke", "secrets"]


def test_an_accent_matches_however_it_is_stored():
    assert text.matches("*/cafe\u0301.txt", "data/caf\u00e9.txt")


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        (POLICY, "\n[tests]\ntimeout = 'soon'", 3, "expected `float`"),
        (POLICY, "\n\n\n[tests]\ncomand = 'x'", 5, "Did you mean `command`?"),
        (POLICY, "\nkind = \n", 2, "not valid TOML"),
        (POLICY, "\ncommands = [\n", 2, "at the end"),
        (POLICY, "```toml\nkind = 'source'\n```", 1, "code fence"),
        (POLICY, "\nkind\u00a0= 'source'", 2, "U+00A0"),
        (POLICY, 'tests.junit = "out\\results.xml"\npython = "C:\\Python"', 2, "backslash"),
        (POLICY, "[lanes.a]\ntimeout = 1\n[lanes.b]\ntimeout = 0", 4, "`lanes.b.timeout`"),
        (POLICY, "[lanes.a]\ncommand = 'x'\n[lanes.A]\ncommand = 'x'", 3, "differ only in case"),
        (POLICY, "commands = ['a']\n[tests]\ncommand = 'a \"b'", 3, "cannot be split"),
        (POLICY, "\n[ledger]\npattern = 'a{99999999999999}'", 3, "no regular expression"),
        (POLICY, "\nfixtures = { paths = [], manifest = '..\\a' }", 2, "outside the project"),
        (POLICY, '\ncommands = ["a\\u0000"]', 2, "NUL"),
        (POLICY, "\ntimeout = inf", 2, "Write a number"),
        ("pyproject.toml", "[tool.other]\ntimeout = 1\n[tool]\ndraftgate.timeout = 0", 4, "`timeout`"),
        ("pyproject.toml", "\n[Tool.draftgate]\ntimeout = 1", 2, "Did you mean `[tool.draftgate]`?"),
        (EXCEPTIONS, WAIVER + WAIVER.replace("2999-01-01", "'01/02/2999'"), 8, "invalid date"),
        (EXCEPTIONS, WAIVER + WAIVER.replace("Elsewhere", "TODO"), 7, "has no reason"),
        (EXCEPTIONS, WAIVER.replace("expires", "# expires") + WAIVER, 1, "has no expiry"),
        (EXCEPTIONS, WAIVER + WAIVER.replace("tests", "test"), 6, "Did you mean `tests`?"),
        (
            EXCEPTIONS,
            "[[advisory]]\nid = 'X'\npackage = 'a==1'\nreason = 'a'\nexpires = 2999-01-01",
            3,
            "name",
        ),
        ("release/files.txt", "README.md\n" + "\0".join("LICENSE\n"), 2, "PowerShell"),
    ],
)
def test_a_mistake_is_told_by_file_line_and_cause(name, content, line, cause):
    with pytest.raises(UsageError, match=rf"^{name}.*line {line}\b") as raised:
        policy({name: content})
    assert cause in f"{raised.value.message} {raised.value.remedy}"


def test_a_decision_that_is_given_twice_is_told_by_its_line(tmp_path):
    (tmp_path / "a.json").write_text(
        '{"decisions": [{"id": "}"}, {"id": "a", "passed": false,\n"passed": true}]}'
    )
    with pytest.raises(UsageError, match="`passed` twice: line 2"):
        read_decisions(tmp_path / "a.json")


def test_two_entries_for_one_version_are_told_by_their_lines():
    assert changelog_entry("## 1.2\nYes.\n## 1.2 Beta\nNo.", Version("1.2")) == "Yes."
    with pytest.raises(ValueError, match="lines 1 and 3"):
        changelog_entry("## 1.2 - 2026-02-02\nA.\n## 1.2 - 2026-01-01\nB.", Version("1.2"))


def test_the_line_is_found_among_text_that_looks_like_entries():
    reasons = [
        "'a # [b'",
        '"a \\" ] ="',
        "'''\n[[finding]]\ncode = 'x'\n'''",
        '"""a\\\n {""""',
        "'a' # it's [",
    ]
    numbers = random.Random(4)
    for _ in range(100):
        entries = [
            "\n" * numbers.randrange(3)
            + numbers.choice(["[[finding]]", "  [[ 'finding' ]] # a = ["])
            + f"\nreason = {numbers.choice(reasons)}\n\"code\" = '{code}'\n"
            for code in numbers.sample(["files.denied"] * 4 + ["wrong"], 5)
        ]
        content = "".join(entries)
        line = content.count("\n", 0, content.index("wrong")) + 1
        with pytest.raises(UsageError, match=f"line {line}: unknown finding code"):
            policy({EXCEPTIONS: content})
