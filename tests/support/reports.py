"""Reports made from the model's records, with something in every section."""

from msgspec.structs import replace

from draftgate import model
from draftgate.model import CheckResult, ExceptionRecord, FileChange, Finding, PublishedFile

WHEEL, SDIST = "acme-1.2.0-py3-none-any.whl", "acme-1.2.0.tar.gz"
DIGEST = "0123456789abcdef" * 4
DIFF = '--- a/acme/_version.py\n+++ b/acme/_version.py\n@@ -1,2 +1,2 @@\n # Version\n-V = "0"\n+V = "1.2.0"\n'
LOST = [f"wheel!acme/locale/l{number:02}/acme.mo" for number in range(35)]


def finding(code, level="error", where="wheel!acme/.env", message="It is wrong.", remedy="Mend it.", **more):
    return Finding(code, level, more.pop("excepted", False), where, message, remedy, **more)


def check(id, status="PASS", reason="all is well", layer="static", required=True, **more):
    return CheckResult(id, layer, required, status, reason, **more)


def published(path, size=1000, origin="commit", archive=WHEEL, **more):
    more.setdefault("source", path if origin == "commit" else "")
    return PublishedFile(
        f"{'sdist' if archive == SDIST else 'wheel'}!{path}", DIGEST, size, archive, origin, **more
    )


def bare(**changes):
    report = model.Report(
        format=model.REPORT_FORMAT,
        verdict="VALIDATED",
        command="check",
        draftgate="0.1.0",
        created="2026-03-01T10:00:00+00:00",
        platform="linux",
        seconds=20.0,
        project=model.ProjectRecord("acme", "1.2.0", "python"),
        source=model.SourceRecord(DIGEST[:40], "v1.2.0"),
        artifacts=[],
        limitations=[],
        notices=[],
        checks=[check("checkout")],
    )
    return replace(report, **changes)


def validated(**changes):
    """A release that passes, but has lost its translations."""
    known = model.KnownVulnerability("leaf", "1.0", ("TEST-1", "CVE-0000-0001"), "high")
    accepted = finding(
        "audit.vulnerable",
        where="uv.lock!leaf",
        message="leaf 1.0 has TEST-1 (high).",
        excepted=True,
        exception="We never parse input with it.",
        package="leaf",
        ids=known.ids,
        via=("branch", "leaf"),
    )
    lost = finding(
        "changes.removed",
        "warning",
        "wheel!acme/locale",
        "35 translation files of 1.1.0 are gone.",
        "If that is not meant, make `prepare` compile them.",
        detail="\n".join(LOST),
    )
    report = bare(
        verdict="VALIDATED_WITH_LIMITATIONS",
        artifacts=[model.Asset(WHEEL, DIGEST, 81_000), model.Asset(SDIST, DIGEST, 95_000)],
        limitations=["TEST-1 in leaf 1.0 is accepted: We never parse input with it."],
        checks=[
            check("checkout", reason="212 files", examined={"files": 212, "bytes": 431_000}, seconds=1.0),
            check("audit", reason="2 packages", started=1.0, seconds=4.0, findings=[accepted]),
            check("files", reason="31 files", examined={"files": 31}, started=5.0, seconds=0.01),
            check(
                "changes", reason="against 1.1.0", required=False, started=5.0, seconds=2.0, findings=[lost]
            ),
            check(
                "tests",
                reason="120 passed",
                layer="deterministic",
                started=10.0,
                seconds=10.0,
                commands=[model.CommandRecord("pytest -q", 0, 9.5)],
                log="logs/tests.log",
            ),
            check("lane:smoke", "NOT_RUN", "It needs `--live smoke`.", layer="live", required=False),
        ],
        files=[
            *(published(f"acme/core/part{number}.py", 1500 * number) for number in range(1, 13)),
            published("acme/data/table.bin", 90_000),
            published("acme/_version.py", 9000, "generated", made_by="hatch-vcs", diff=DIFF),
            published("acme/extra.so", 30_000, "unexplained", made_by="Not in the commit"),
            published("acme.dist-info/METADATA", 12_000, "metadata"),
            *(published(f"src/acme/part{number}.py", 1500 * number, archive=SDIST) for number in range(15)),
        ],
        comparison=model.Comparison(
            "1.1.0",
            [model.Asset("acme-1.1.0-py3-none-any.whl", DIGEST, 120_000)],
            [
                *(FileChange(where, "removed", 4000, None) for where in LOST),
                FileChange("wheel!acme/extra.so", "added", None, 30_000),
                FileChange("wheel!acme/_version.py", "changed", 8990, 9000, DIFF),
            ],
            unchanged=29,
        ),
        audit=model.AuditRecord(
            "uv.lock",
            [
                model.AuditedPackage("branch", "1.0", ("branch",), None, True),
                model.AuditedPackage("leaf", "1.0", ("branch", "leaf"), "sys_platform == 'linux'", True),
            ],
            model.AdvisoryData("osv.dev", "2026-03-01", 1, True),
            without_exclusions=[known],
        ),
        exceptions=[
            ExceptionRecord("secret", f"sha256:{DIGEST}", "The test server's key.", None, "used"),
            ExceptionRecord("finding", "files.denied", "A fixture.", "2026-03-16", "used"),
            ExceptionRecord(
                "advisory", "TEST-1 in leaf", "We never parse input with it.", "2026-03-15", "used"
            ),
            ExceptionRecord("waiver", "history", "The clone was shallow.", "2026-02-27", "expired"),
        ],
    )
    return replace(report, **changes)


def failed(*findings):
    entry = '\nTo accept it, add to release/exceptions.toml:\n[[finding]]\nwhere = "{}"'
    findings = findings or [
        finding("secrets.found", where=where, remedy="Revoke it." + entry.format(where))
        for where in ("wheel!acme/.env", "sdist!src/acme/.env")
    ]
    report = validated(verdict="FAILED")
    return replace(report, checks=[*report.checks, check("secrets", "FAIL", findings=list(findings))])


def several(**changes):
    """Three packages, tried on two platforms of three. One has a change to its interface."""
    packages = [
        model.PackageRecord("packages/core", "acme-core", "1.2.0", "python", [WHEEL, SDIST]),
        model.PackageRecord("packages/app", "acme-app", "1.2.0", "python", needs=["packages/core"]),
        model.PackageRecord("web", "@acme/web", "0.3.0", "npm", left_out="The index has this version."),
    ]
    gone = finding(
        "compatibility.allowed",
        "warning",
        "acme",
        "1 break since 1.1.0: `acme.wave`.",
        witness="python -c 'from acme import wave'",
        unit="packages/core",
    )
    environments = [
        model.Environment("python", "3.12.1", "locked", "tests", "linux"),
        model.Environment("python", "3.9.18", "lowest", "load", "linux", ("packages/core",)),
        model.Environment("python", "3.12.4", "locked", "tests", "macos"),
    ]
    runs = [model.PlatformRun(name, "VALIDATED", "", 1.0, DIGEST, []) for name in ("linux", "macos")]
    checks = [
        *validated().checks,
        check("compatibility@packages/core", required=False, findings=[gone]),
        check("tests@packages/app", "FAIL", findings=[finding("tests.failed", unit="packages/app")]),
    ]
    fields = {"packages": packages, "environments": environments, "runs": runs, "checks": checks}
    return validated(verdict="FAILED", platforms=["linux", "macos", "windows"], **fields | changes)
