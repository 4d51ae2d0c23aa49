"""`draftgate merge`: the runs of several platforms, as one run."""

import collections
import datetime
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from draftgate import __version__, text
from draftgate.checks.wheels import lost
from draftgate.codes import finding
from draftgate.drafts import bills, local
from draftgate.drafts.manifest import NOTES
from draftgate.drafts.verification import Draft
from draftgate.errors import Refused
from draftgate.gate.folder import RunFolder
from draftgate.gate.session import Finished
from draftgate.gate.stored import StoredRun
from draftgate.model import (
    Asset,
    AuditRecord,
    CheckResult,
    ExceptionRecord,
    Limitation,
    PackageRecord,
    PlatformRun,
    Report,
)
from draftgate.policy import audit_views, verdict
from draftgate.report.grouping import grouped

_SHARED: dict[str, Callable[[Report], object]] = {
    "project": lambda report: (
        f"{report.project.name.lower()} in {report.source.path}" if report.project.version else None
    ),
    "commit": lambda report: report.source.commit,
    "tag": lambda report: report.source.tag or "none",
    "policy": lambda report: report.policy,
    "version": lambda report: report.project.version if report.validated or not report.packages else None,
}


def merge(paths: Sequence[Path], out: Path | None) -> Finished:
    # A run that is named twice counts once.
    runs = list({run.report_sha256: run for run in map(StoredRun.open, paths)}.values())
    _require_one_subject(runs)
    drafts = [run.draft() for run in runs if run.report.validated]
    artifacts = _artifacts(drafts)
    labelled = dict(zip(_labels(runs), runs, strict=True))
    report = _report(labelled, [asset.name for asset in artifacts])

    folder = RunFolder(out, report.project.name)
    folder.create()
    for label, run in labelled.items():
        for name, content in run.logs().items():
            folder.write_log(_log(label, name), content.splitlines())
    finished = Finished(report, folder.write_report(report), folder.path, verdict.exit_code(report))
    if report.validated:
        documents = next(({NOTES: draft.notes} for draft in drafts if NOTES in draft.files), {})
        documents |= _bills(drafts, artifacts)
        local.write(folder.path / "draft", report, finished.report_sha256, [*artifacts.values()], documents)
    return finished


def _bills(drafts: list[Draft], artifacts: Iterable[Asset]) -> dict[str, str]:
    """Returns each package's SBOM, with what every platform knows of it."""
    every = ((package, draft) for draft in drafts for package in draft.manifest.released)
    joined = {}
    for name, pairs in grouped(every, lambda pair: pair[0].sbom).items():
        names = {archive for package, _ in pairs for archive in package.archives}
        if written := [(draft.folder / name).read_text("utf-8") for _, draft in pairs if name in draft.files]:
            joined[name] = bills.join(written, [asset for asset in artifacts if asset.name in names])
    return joined


def _packages(reports: list[Report]) -> list[PackageRecord]:
    """Returns each package with every platform's archives. It is left out only if all left it out."""
    validated_first = sorted(reports, key=lambda report: not report.validated)
    same = grouped(
        (package for report in validated_first for package in report.packages), lambda one: one.unit
    )
    return [
        replace(
            each[0],
            archives=sorted({name for package in each for name in package.archives}),
            left_out=each[0].left_out if all(package.left_out for package in each) else "",
        )
        for each in same.values()
    ]


def _require_one_subject(runs: list[StoredRun]) -> None:
    for run in runs:
        if run.report.command != "check":
            raise Refused(
                f"{run.folder} is a run of `{run.report.command}`.", "Give `merge` runs of `draftgate check`."
            )
    for what, of in _SHARED.items():
        # A run whose build failed knows neither its name nor its version.
        known = {str(of(run.report)): run.folder for run in runs if of(run.report) is not None}
        if len(known) > 1:
            listed = "".join(f"\n  {text.one_line(f'{folder}: {value}')}" for value, folder in known.items())
            raise Refused(
                f"The runs are not of one {what}.{listed}",
                "Run the gate with the same options on each platform.",
            )


def _artifacts(drafts: list[Draft]) -> dict[Asset, Path]:
    found = {asset: draft.folder / asset.name for draft in drafts for asset in draft.manifest.artifacts}
    names = collections.Counter(asset.name.casefold() for asset in found)
    if twice := [name for name, times in names.items() if times > 1]:
        raise Refused(
            f"The runs drafted different bytes under one name: {text.some(twice)}.",
            "Build once with `draftgate build`, and give those archives to each `check` with --artifacts.",
        )
    return dict(sorted(found.items(), key=lambda pair: pair[0].name))


def _labels(runs: list[StoredRun]) -> list[str]:
    platforms = ["".join(filter(str.isalnum, run.report.platform)) or "unknown" for run in runs]
    numbers = (platforms[: position + 1].count(platform) for position, platform in enumerate(platforms))
    return [
        f"{platform}-{number}" if number > 1 else platform
        for platform, number in zip(platforms, numbers, strict=True)
    ]


def _log(label: str, name: str) -> str:
    return f"logs/{label}/{name.rpartition('/')[2]}"


def _report(runs: dict[str, StoredRun], drafted: list[str]) -> Report:
    reports = [run.report for run in runs.values()]
    first = next((report for report in reports if report.project.version), reports[0])
    apart = [
        PlatformRun(
            run.report.platform,
            run.report.verdict,
            run.report.created,
            run.report.seconds,
            run.report_sha256,
            [replace(check, log=check.log and _log(label, check.log)) for check in run.report.checks],
            str(run.folder.absolute()),
        )
        for label, run in runs.items()
    ]
    checks, limitations = _checks(apart, drafted), _limitations(runs)
    files = {(file.archive, file.where, file.sha256): file for joined in reports for file in joined.files}
    report = replace(
        first,
        command="merge",
        draftgate=__version__,
        created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        platform=", ".join(dict.fromkeys(run.platform for run in apart)),
        seconds=max(run.seconds for run in apart),
        artifacts=list(dict.fromkeys(asset for joined in reports for asset in joined.artifacts)),
        other_assets=list(dict.fromkeys(name for joined in reports for name in joined.other_assets)),
        files=list(files.values()),
        comparison=next((joined.comparison for joined in reports if joined.comparison), None),
        audit=_audit(reports, checks),
        exceptions=_exceptions(reports),
        limitations=[limitation.message for limitation in limitations],
        limitation_records=limitations,
        notices=list(dict.fromkeys(notice for joined in reports for notice in joined.notices)),
        environments=list(dict.fromkeys(place for joined in reports for place in joined.environments)),
        packages=_packages(reports),
        runs=apart,
    )
    checks += [_missing(report.missing_platforms)] if report.missing_platforms else []
    # An interrupted run is INCOMPLETE whatever its checks say.
    is_partial = not all(joined.validated for joined in reports)
    decided = verdict.verdict(checks, bool(limitations), is_partial=is_partial)
    return replace(report, checks=checks, verdict=decided)


def _checks(runs: list[PlatformRun], drafted: list[str]) -> list[CheckResult]:
    def badness(check: CheckResult) -> tuple[bool, bool, bool]:
        is_open = check.status != "PASS"
        return check.status == "FAIL", is_open and check.waiver is None, is_open

    by_id: dict[str, list[tuple[str, CheckResult]]] = {}
    for run in runs:
        for check in run.checks:
            by_id.setdefault(check.id, []).append((run.platform, check))
    joined = []
    for results in by_id.values():
        platform, worst = max(results, key=lambda result: badness(result[1]))
        differs = len({check.status for _, check in results}) > 1
        every = (found for _, check in results for found in check.findings)
        # A wheel that one platform's run misses may be the one that another has built.
        kept = (lost.reconsidered(found, drafted) if found.code == lost.CODE else [found] for found in every)
        findings = list(dict.fromkeys(found for some in kept for found in some))
        reason = f"On {platform}: {worst.reason}" if differs else worst.reason
        joined.append(replace(worst, findings=findings, reason=reason))
    return joined


def _limitations(runs: dict[str, StoredRun]) -> list[Limitation]:
    where: dict[Limitation, list[str]] = {}
    for label, run in runs.items():
        for limitation in run.report.limitation_records:
            where.setdefault(limitation, []).append(label)
    kept = []
    for limitation, labels in where.items():
        if limitation.kind == "archive":
            # It is lifted by any run that had the archive and not the limitation.
            others = (asset.name for label in runs.keys() - labels for asset in runs[label].report.artifacts)
            kept += [] if limitation.subject in others else [limitation]
        else:
            place = "" if len(labels) == len(runs) else f"On {', '.join(labels)}: "
            kept.append(replace(limitation, message=place + limitation.message))
    return kept


def _exceptions(reports: list[Report]) -> list[ExceptionRecord]:
    """Returns each exception once. It counts as used if it was on any platform."""
    entries = sorted(
        (entry for report in reports for entry in report.exceptions),
        key=lambda entry: (entry.state == "used", entry.state == "unjudged"),
    )
    return list({(entry.kind, entry.subject, entry.reason): entry for entry in entries}.values())


def _audit(reports: list[Report], checks: list[CheckResult]) -> AuditRecord | None:
    records = [report.audit for report in reports if report.audit]
    if not records:
        return None
    packages = list(dict.fromkeys(package for record in records for package in record.packages))
    return audit_views.complete(replace(records[0], packages=packages), checks, None)


def _missing(platforms: list[str]) -> CheckResult:
    message = f"There is no run on {text.some(platforms)}, which the `platforms` setting asks for."
    gap = finding(
        "merge.platform", "platforms", message, "Run the gate there, and give `merge` that run too."
    )
    return CheckResult("merge", "static", True, verdict.status_of([gap]), message, findings=[gap])
