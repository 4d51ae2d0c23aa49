"""From findings and exceptions to statuses and a verdict. No other code decides these."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from msgspec.structs import replace

from draftgate import places, text
from draftgate.codes import finding, is_exceptable
from draftgate.model import (
    CheckResult,
    ExceptionRecord,
    Finding,
    Limitation,
    Observation,
    Report,
    Status,
    Verdict,
)
from draftgate.policy.exceptions import (
    FILE,
    AdvisoryException,
    Cover,
    FindingException,
    Waiver,
    entry_to_paste,
)
from draftgate.policy.loading import Policy
from draftgate.policy.repeats import told_once

EXPIRY_WARNING_DAYS = 14
_EXIT_CODES: dict[Verdict, int] = {
    "VALIDATED": 0,
    "VALIDATED_WITH_LIMITATIONS": 0,
    "FAILED": 1,
    "INCOMPLETE": 3,
}


class Judge(NamedTuple):
    policy: Policy
    today: datetime.date
    sees_everything: bool = True
    """False for a run over a part of the project, where an entry may be for another part."""
    members: Mapping[str, Policy] = MappingProxyType({})
    """The policy of each of several packages. `policy` has the exceptions of all."""

    def check(self, observed: Observation, warnings: Sequence[Finding] = ()) -> CheckResult:
        """Returns a check's result: its findings under the levels and exceptions, and its status."""
        outcome = observed.outcome
        findings = [self._finding(found) for found in (*outcome.findings, *warnings)]
        status = "NOT_RUN" if observed.not_run else status_of(findings)
        reason = observed.not_run or outcome.summary
        if status in ("FAIL", "BLOCKED"):
            level = "error" if status == "FAIL" else "gap"
            causes = [found for found in findings if found.stops_draft and found.level == level]
            more = f" (and {len(causes) - 1} more)" if len(causes) > 1 else ""
            reason = causes[0].message.partition("\n")[0] + more
        is_waivable = status in ("BLOCKED", "NOT_RUN") and self._is_safe(observed)
        waiver = self._waiver(observed.id) if is_waivable else None
        return CheckResult(
            observed.id,
            observed.layer,
            observed.required,
            status,
            reason,
            outcome.examined,
            commands=observed.commands,
            started=observed.started,
            seconds=observed.seconds,
            log=observed.log,
            findings=findings,
            waiver=waiver.reason if waiver else None,
            refs=outcome.refs,
            attempts=outcome.attempts,
            isolation=outcome.isolation,
            steps=observed.steps,
        )

    def run(self, observations: Sequence[Observation]) -> list[CheckResult]:
        """Returns every check's result, with warnings about the exceptions that covered nothing."""
        observations = told_once(observations, self._asks_for)
        judged = {observed.id: self.check(observed) for observed in observations}
        warnings: dict[str, list[Finding]] = {check: [] for check in judged}
        for entry in self.policy.exceptions.entries:
            concerned = [result for result in judged.values() if _concerns(entry, result.id)]
            own = (result for result in concerned if places.kind_of(result.id) == entry.checks[0])
            if check := next((result.id for result in own if result.status != "NOT_RUN"), None):
                stale = self._stale(entry, concerned, judged.values())
                told = [stale] if stale else self._due(entry, concerned)
                warnings[check] += (replace(found, unit=entry.unit or "") for found in told)
        return [self.check(observed, warnings[observed.id]) for observed in observations]

    def entries(self, judged: Sequence[CheckResult]) -> list[ExceptionRecord]:
        """Returns every exception and waiver, with what became of it."""
        excepted = [found for check in judged for found in check.findings if found.excepted]
        waived = {check.id for check in judged if check.waiver is not None}
        records = []
        for entry in self.policy.exceptions.entries:
            used = any(
                map(entry.is_for, waived) if isinstance(entry, Waiver) else map(entry.covers, excepted)
            )
            idle = "unused" if self._is_judged(entry, judged) else "unjudged"
            state: Any = "expired" if entry.expired(self.today) else "used" if used else idle
            expires = entry.expires.isoformat() if entry.expires else None
            records.append(ExceptionRecord(entry.kind, entry.subject, entry.reason, expires, state))
        return records

    def _is_judged(self, entry: Cover | Waiver, every: Iterable[CheckResult]) -> bool:
        """A check that did not see everything may have missed what the entry is for."""
        concerned = [result for result in every if _concerns(entry, result.id)]
        if isinstance(entry, Waiver):
            return self.sees_everything and bool(concerned)
        ran = {places.kind_of(result.id) for result in concerned}
        return self.sees_everything and ran == set(entry.checks) and all(map(_saw_everything, concerned))

    def _policy_of(self, unit: str) -> Policy:
        return self.members.get(unit, self.policy)

    def _asks_for(self, found: Finding) -> bool:
        return self.policy.asks_for(found) or found.code in self._policy_of(found.unit).settings.levels

    def _finding(self, found: Finding) -> Finding:
        policy = self._policy_of(found.unit)
        found = replace(found, remedy=policy.placed(found.remedy))
        if found.level == "warning" and found.code in policy.settings.levels:
            found = replace(found, level="error")
        if entry := self.policy.exceptions.covering(found, self.today):
            return replace(found, excepted=True, exception=entry.reason)
        entry_text = entry_to_paste(found) if found.stops_draft else None
        accepting = [f"To accept it, add to {FILE}:\n{entry_text}"] if entry_text else []
        further = policy.follow_ups(replace(found, remedy="\n".join([found.remedy, *accepting])))
        return replace(found, remedy="\n".join([" ".join([found.remedy, *further]), *accepting]))

    def _is_safe(self, result: Observation) -> bool:
        """Returns False for a lane whose safety cases did not all pass. No waiver stands in for those."""
        family, _, name = places.kind_of(result.id).partition(":")
        lane = self._policy_of(result.unit).settings.lanes.get(name) if family == "lane" else None
        return not lane or result.outcome.examined.get("safety_passed", 0) == len(lane.safety)

    def _waiver(self, check: str) -> Waiver | None:
        waivers = (waiver for waiver in self.policy.exceptions.waiver if not waiver.expired(self.today))
        return next((waiver for waiver in waivers if waiver.is_for(check)), None)

    def _due(self, entry: Cover | Waiver, concerned: Sequence[CheckResult]) -> Iterator[Finding]:
        """Yields warnings about an entry that still covers something, but needs another look."""
        check, file = entry.checks[0], self.policy.exception_files.get(entry, FILE)
        if entry.expires and (left := (entry.expires - self.today).days) <= EXPIRY_WARNING_DAYS:
            message = f"{entry} expires on {entry.expires}, with {text.count(left, 'day')} left."
            remedy = "Mend the cause, or look again and give it a new date."
            yield finding(f"{check}.exception-expiring", file, message, remedy)
        findings = (found for result in concerned for found in result.findings)
        covered = filter(entry.covers, findings) if isinstance(entry, AdvisoryException) else ()
        if fixed_in := next((found.fixed_in for found in covered if found.fixed_in), None):
            message = f"{entry} is no longer needed: there is a fix in {text.some(fixed_in)}."
            remedy = "Upgrade the package, and remove the entry."
            yield finding("audit.exception-fixable", file, message, remedy)

    def _stale(
        self, entry: Cover | Waiver, concerned: Sequence[CheckResult], every: Iterable[CheckResult]
    ) -> Finding | None:
        check, file = entry.checks[0], self.policy.exception_files.get(entry, FILE)
        if entry.expired(self.today):
            message = f"{entry} expired on {entry.expires}, so it covers nothing."
            remedy = "Remove it, or look again and give it a new date."
            return finding(f"{check}.exception-expired", file, message, remedy)
        if isinstance(entry, Waiver):
            used = any(result.waiver is not None for result in concerned)
        else:
            used = any(entry.covers(found) for result in every for found in result.findings)
        if used or not self._is_judged(entry, concerned):
            return None
        why = ""
        if isinstance(entry, FindingException) and not is_exceptable(entry.code):
            why = f" No [[finding]] entry can cover {entry.code}."
        elif isinstance(entry, Waiver) and any(result.status == "FAIL" for result in concerned):
            why = " A waiver never covers a failure."
        return finding(f"{check}.exception-unused", file, f"{entry} covers nothing.{why}", "Remove it.")


def _concerns(entry: Cover | Waiver, check: str) -> bool:
    if isinstance(entry, Waiver):
        return entry.is_for(check)
    return places.kind_of(check) in entry.checks and entry.reaches(places.unit_of(check))


def _saw_everything(result: CheckResult) -> bool:
    return result.status != "NOT_RUN" and not any(
        found.level == "gap" and (places.kind_of(result.id) == "audit" or found.code.endswith(".incomplete"))
        for found in result.findings
    )


def status_of(findings: Iterable[Finding]) -> Status:
    levels = {found.level for found in findings if found.stops_draft}
    return "FAIL" if "error" in levels else "BLOCKED" if "gap" in levels else "PASS"


def limitations(checks: Sequence[CheckResult]) -> list[Limitation]:
    """Returns what waivers, exceptions and unfinished optional checks leave unestablished."""
    found = []
    # Without a build, or with --only, all that is left out goes without saying.
    is_partial = any(
        check.required and check.status == "NOT_RUN" and check.waiver is None for check in checks
    )
    unfinished = ("BLOCKED",) if is_partial else ("BLOCKED", "NOT_RUN")
    for check in checks:
        if check.waiver is not None:
            message = f"`{check.id}` is {check.status} and was waived: {check.waiver}"
            found.append(Limitation(message, "check", check.id))
        elif check.layer == "manual":
            message = f"`{check.id}` is manual: only an approval shows that a person went through it."
            found.append(Limitation(message, "check", check.id))
        elif not check.required and check.status in unfinished:
            message = f"The optional check `{check.id}` did not complete: {check.reason}"
            found.append(Limitation(message, "check", check.id))
        excepted = [item for item in check.findings if item.excepted]
        for item in excepted:
            if item.ids:
                message = f"{item.ids[0]} in {item.package} {item.version} is accepted: {item.exception}"
                found.append(Limitation(message, "exception"))
        if gaps := [item.where for item in excepted if item.level == "gap"]:
            message = f"By exception, `{check.id}` did not examine {text.some(gaps)}."
            found.append(Limitation(message, "exception"))
    return found


def verdict(checks: Sequence[CheckResult], limited: bool, *, is_partial: bool = False) -> Verdict:
    """Returns a run's verdict. No waiver makes up for a run that was cut off, or limited by --only."""
    if any(check.status == "FAIL" for check in checks):
        return "FAILED"
    if is_partial or any(
        check.required and check.status != "PASS" and check.waiver is None for check in checks
    ):
        return "INCOMPLETE"
    return "VALIDATED_WITH_LIMITATIONS" if limited else "VALIDATED"


def exit_code(report: Report, deciding: Collection[str] = ()) -> int:
    """Returns the exit code of the report's verdict, or of the `deciding` checks alone if there are any."""
    # A check that was asked for by name has not passed unless it ran.
    named = [
        replace(check, required=check.required or check.status == "NOT_RUN")
        for check in report.checks
        if check.id in deciding
    ]
    return _EXIT_CODES[verdict(named, limited=False) if deciding else report.verdict]
