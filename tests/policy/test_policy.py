"""Exceptions, waivers, statuses and verdicts."""

import datetime
import random
import re
import tomllib

import pytest

from draftgate import text
from draftgate.codes import finding
from draftgate.errors import GateError
from draftgate.model import Observation, Outcome
from draftgate.policy import verdict
from draftgate.policy.exceptions import PLACEHOLDER_REASON
from draftgate.policy.loading import load_policy

TODAY = datetime.date(2027, 3, 31)
DIGEST = "sha256:" + "ab" * 32
DENIED = finding("files.denied", "sdist!conf/.env", "Denied.", "Remove it.")
GAP = finding("secrets.unreadable", "tests/a.zip!locked", "Encrypted.", "Look.")
SECRET = finding("secrets.found", "sdist!tests/a.zip!key", "A key.", "Revoke.", fingerprint=DIGEST)
VULNERABLE = finding(
    "audit.vulnerable",
    "uv.lock!leaf",
    "Bad.",
    "Upgrade.",
    package="leaf-x",
    version="1",
    ids=("GHSA-a", "CVE-1"),
)


def judge(exceptions, *findings, status="PASS"):
    policy = load_policy({"release/exceptions.toml": exceptions.encode()}.get)
    checks = dict.fromkeys(["audit", "secrets", "history", "files", "tests"])
    results = [
        Observation(
            name,
            outcome=Outcome([found for found in findings if found.code.startswith(name)]),
            not_run="It was left out." if status == "NOT_RUN" else "",
        )
        for name in checks
    ]
    judged = verdict.Judge(policy, TODAY).run(results)
    codes = [
        each.code
        for check in judged
        for each in check.findings
        if each.code.endswith(("-unused", "-expired"))
    ]
    return verdict.verdict(judged, bool(verdict.limitations(judged))), codes


def entry(table, **keys):
    return f"[[{table}]]\nreason = 'Looked at'\n" + "".join(
        f"{key} = '{value}'\n" for key, value in keys.items()
    )


@pytest.mark.parametrize(
    ("exceptions", "found", "expected", "warnings"),
    [
        ("", DENIED, "FAILED", []),
        ("", GAP, "INCOMPLETE", []),
        (entry("finding", code="files.denied", where="*/.env"), DENIED, "VALIDATED", []),
        (entry("finding", code="files.denied", where=".env"), DENIED, "FAILED", ["files.exception-unused"]),
        (
            entry("finding", code="files.denied", expires="2027-03-30"),
            DENIED,
            "FAILED",
            ["files.exception-expired"],
        ),
        (entry("finding", code="secrets.unreadable", where="tests/*"), GAP, "VALIDATED_WITH_LIMITATIONS", []),
        (entry("finding", code="secrets.found"), SECRET, "FAILED", ["secrets.exception-unused"]),
        (entry("finding", code="audit.vulnerable"), VULNERABLE, "FAILED", ["audit.exception-unused"]),
        (
            entry("finding", code="tests.failed"),
            finding("tests.failed", "t", "", ""),
            "FAILED",
            ["tests.exception-unused"],
        ),
        (entry("secret", fingerprint=DIGEST.upper()), SECRET, "VALIDATED", []),
        (entry("secret", fingerprint=DIGEST, path="tests/a.zip"), SECRET, "VALIDATED", []),
        (entry("secret", fingerprint=DIGEST, path="docs/*"), SECRET, "FAILED", ["secrets.exception-unused"]),
        (
            entry("advisory", id="cve-1", package="Leaf_X", expires=TODAY),
            VULNERABLE,
            "VALIDATED_WITH_LIMITATIONS",
            [],
        ),
        (
            entry("advisory", id="CVE-1", package="other", expires="2099-01-01"),
            VULNERABLE,
            "FAILED",
            ["audit.exception-unused"],
        ),
        (entry("waiver", check="secrets", expires=TODAY), GAP, "VALIDATED_WITH_LIMITATIONS", []),
        (
            entry("waiver", check="secrets", expires="2027-03-30"),
            GAP,
            "INCOMPLETE",
            ["secrets.exception-expired"],
        ),
        (entry("waiver", check="files", expires=TODAY), DENIED, "FAILED", ["files.exception-unused"]),
    ],
)
def test_what_an_exception_covers(exceptions, found, expected, warnings):
    assert judge(exceptions, found) == (expected, warnings)


def test_a_failure_outranks_a_gap():
    assert judge("", GAP, DENIED) == ("FAILED", [])


def test_an_entry_is_not_called_unused_by_a_check_that_did_not_run():
    assert judge(entry("secret", fingerprint=DIGEST), status="NOT_RUN") == ("INCOMPLETE", [])


@pytest.mark.parametrize(
    "found", [DENIED, GAP, SECRET, VULNERABLE, finding("files.denied", 'a "b\\c', "", "")]
)
def test_the_entry_in_a_remedy_covers_its_finding(found):
    result = verdict.Judge(load_policy({}.get), TODAY).check(Observation("any", outcome=Outcome([found])))
    remedy = result.findings[0].remedy
    pasted = re.sub("expires = .*", f"expires = {TODAY}", remedy[remedy.index("[[") :])
    assert len(tomllib.loads(pasted)) == 1
    assert judge(pasted.replace(PLACEHOLDER_REASON, "Looked at"), found)[0].startswith("VALIDATED")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_settings_as_editors_save_them(encoding):
    saved = "# café\r\n\r\ncommands = ['echo é']\r\n".encode(encoding)
    assert load_policy({"release/policy.toml": saved}.get).settings.commands == ["echo é"]


@pytest.mark.parametrize(("written", "said"), [("3.10", "reads 3.10 as 3.1"), ('">=3.9"', "is no version")])
def test_a_list_of_runtimes_holds_versions(written, said):
    with pytest.raises(GateError, match=said):
        load_policy({"release/policy.toml": f"runtimes.versions = [18, {written}]".encode()}.get)


def test_star_patterns_agree_with_regular_expressions():
    generator = random.Random(1)
    for _ in range(3000):
        pattern, subject = (
            "".join(generator.choices(letters, k=generator.randrange(7))) for letters in ("ab*[", "ab[")
        )
        expected = re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), subject)
        assert text.matches(pattern, subject) == bool(expected), (pattern, subject)
