"""What a run does not establish."""

from draftgate.model import Report
from draftgate.report.next_steps import is_release

_ENDINGS = {"FAIL": "failed", "BLOCKED": "was blocked", "NOT_RUN": "did not run"}
_SCOPES = {
    "audit": "This is the audit alone. Nothing was tested or scanned for secrets.",
    "scan": "This is the secret scan alone. Nothing was built, tested or audited.",
    "build": "This is the build alone. The archives were not tested, audited or scanned.",
    "snapshot": "This is a source snapshot alone. Nothing was tested or audited.",
}
# Each holds for the whole gate, and for the commands beside it.
_STANDING = {
    "The project's own code is trusted.": (
        ("build", "audit"),
        "Its build and tests are not sandboxed, so hostile code could mislead the checks.",
    ),
    "Only known advisories count.": (
        ("audit",),
        "A vulnerability that nobody had reported by then is not seen.",
    ),
    "The scan knows only its rules.": (("scan", "snapshot"), "A secret of another shape passes."),
    "Only the platforms that were run.": (("build",), "This report says nothing of any but {platforms}."),
    "A match with the commit is only that.": (
        ("build", "snapshot"),
        "It says nothing of whether the commit is good.",
    ),
    "An unsigned approval names no one for sure.": ((), "Anyone who may write to the draft could make one."),
}


def of_this_run(report: Report) -> list[str]:
    limits = [_SCOPES[report.command]] if report.command in _SCOPES else []
    for status, ending in _ENDINGS.items():
        if ids := [
            f"`{check.id}`" for check in report.checks if check.status == status and check.waiver is None
        ]:
            listed = ", ".join(ids)
            limits.append(f"{listed} {ending}." if len(ids) == 1 else f"Each of these {ending}: {listed}.")
    return [*limits, *report.limitations]


def standing(report: Report) -> list[tuple[str, str]]:
    """Returns the limits of every run of this command, however well it went."""
    platforms = ", ".join(dict.fromkeys(run.platform for run in report.runs)) or report.platform
    return [
        (limit, meaning.format(platforms=platforms))
        for limit, (commands, meaning) in _STANDING.items()
        if is_release(report) or report.command in commands
    ]
