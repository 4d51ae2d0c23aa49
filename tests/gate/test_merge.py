"""merge: several platforms' runs as one. Another platform's run is a rewritten copy of this one's."""

import json

import msgspec
import pytest

from draftgate.checks.wheels import lost
from support import raised_codes
from support.archives import SDIST, WHEEL
from support.runs import approve, rewrite_run

PLATFORMS = ["linux", "macos"]
NATIVE = "acme-1.2.0-cp312-cp312-macosx_11_0_arm64.whl"


@pytest.fixture
def runs(drafted, tmp_path):
    copies = [drafted.copy_run(tmp_path / name) for name in PLATFORMS]
    for copy in copies:
        rewrite_run(copy, platform=copy.name, platforms=PLATFORMS)
    return copies


@pytest.fixture
def merge(command, tmp_path):
    def join(*runs):
        said, report = command("merge", *runs, "--out", tmp_path / "merged"), tmp_path / "merged/report.json"
        return said, json.loads(report.read_bytes()) if report.exists() else None

    return join


def test_the_merged_run_has_every_archive_and_keeps_the_platforms_apart(runs, merge, command, tmp_path):
    untested = [f"{name} was checked statically, but not installed or tested." for name in (WHEEL, NATIVE)]
    rewrite_run(runs[1], archives={NATIVE: b"native"}, limitations=[*untested, "Only here."])
    said, report = merge(*runs)

    assert (said.exit_code, [run["platform"] for run in report["runs"]]) == (0, PLATFORMS)
    assert [each for each in report["limitations"] if "statically" in each] == untested[1:]
    assert "On macos: Only here." in report["limitations"]
    assert (tmp_path / "merged" / report["runs"][1]["checks"][0]["log"]).is_file()
    draft = tmp_path / "merged/draft"
    bill = json.loads((draft / "sbom.cdx.json").read_bytes())
    assert [each["url"] for each in bill["metadata"]["component"]["externalReferences"]] == [
        NATIVE,
        WHEEL,
        SDIST,
    ]
    approve(command, tmp_path / "merged")
    assert command("verify", draft, "--require-approval").exit_code == 0


def test_a_wheel_is_not_lost_if_another_platform_has_built_it(runs, merge, drafted):
    linux = "acme-1.2.0-cp312-cp312-manylinux_2_17_x86_64.whl"
    before = [linux, NATIVE, "acme-1.1.0-cp312-cp312-win32.whl"]
    for run, own in zip(runs, (linux, NATIVE), strict=True):
        findings = msgspec.to_builtins([*lost.faults("acme", before, [own], "")])
        checks = [
            *drafted.report["checks"],
            drafted.report["checks"][0] | {"id": "wheels", "findings": findings},
        ]
        (run / "draft" / WHEEL).unlink()
        rewrite_run(run, archives={own: b"native"}, checks=checks)
    (found,) = next(check for check in merge(*runs)[1]["checks"] if check["id"] == "wheels")["findings"]
    assert found["message"].endswith("for: Windows on i686.")


def test_every_platform_must_be_there(runs, merge, tmp_path):
    said, report = merge(runs[0], runs[0])
    codes = [
        found["code"] for check in report["checks"] for found in check["findings"] if found["level"] == "gap"
    ]
    assert (said.exit_code, codes, (tmp_path / "merged/draft").exists()) == (3, ["merge.platform"], False)
    raised_codes.note(codes)


@pytest.mark.parametrize(
    ("verdict", "status", "exit_code"),
    [("FAILED", "FAIL", 1), ("INCOMPLETE", "BLOCKED", 3), ("INCOMPLETE", "PASS", 3)],
)
def test_a_failure_on_one_is_a_failure_of_all(runs, merge, drafted, tmp_path, verdict, status, exit_code):
    checks = [
        check | {"status": status} if check["id"] == "tests" else check for check in drafted.report["checks"]
    ]
    rewrite_run(runs[1], verdict=verdict, checks=checks)
    said, report = merge(*runs)
    assert (said.exit_code, report["verdict"], (tmp_path / "merged/draft").exists()) == (
        exit_code,
        verdict,
        False,
    )
    assert [
        check["status"] for run in report["runs"] for check in run["checks"] if check["id"] == "tests"
    ] == ["PASS", status]


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"source": {"commit": "0" * 40}}, "one commit"),
        ({"source": {"tag": None}}, "one tag"),
        ({"policy": "sha256:other"}, "one policy"),
        ({"command": "audit"}, "run of `audit`"),
        ({"archives": {WHEEL: b"other"}}, "different bytes"),
    ],
)
def test_runs_that_do_not_belong_together(runs, merge, changes, why):
    rewrite_run(runs[1], **changes)
    said, report = merge(*runs)
    assert (said.exit_code, why in said.err, report) == (1, True, None)


@pytest.mark.parametrize("name", ["report.json", f"draft/{SDIST}"])
def test_a_run_that_changed_on_its_way(runs, merge, name):
    with (runs[1] / name).open("ab") as file:
        file.write(b" ")
    said, report = merge(*runs)
    assert (said.exit_code, report) == (1, None)
