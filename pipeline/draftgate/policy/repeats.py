"""Warnings that only repeat what another check has found at the same place."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from draftgate.model import Finding, Observation

# Each warning has the codes that say more about the same thing.
_BETTER_TOLD_BY = {
    "reproducible.differs": ("files.unexplained", "files.missing"),
    "metadata.too-new": ("runtimes.import-failed", "install.import-failed"),
    "install.optional-import": ("metadata.too-new", "runtimes.import-failed"),
}


def told_once(
    observations: Sequence[Observation], is_asked_for: Callable[[Finding], bool]
) -> list[Observation]:
    """Returns them without such warnings. An error always stays."""
    told = {(found.code, found.place) for seen in observations for found in seen.outcome.findings}

    def repeats(found: Finding) -> bool:
        is_told = any((code, found.place) in told for code in _BETTER_TOLD_BY.get(found.code, ()))
        return is_told and found.level == "warning" and not is_asked_for(found)

    kept = ([found for found in seen.outcome.findings if not repeats(found)] for seen in observations)
    return [
        replace(seen, outcome=replace(seen.outcome, findings=findings))
        for seen, findings in zip(observations, kept, strict=True)
    ]
