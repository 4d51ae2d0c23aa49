"""release/exceptions.toml: what the maintainer has accepted, and why."""

import datetime
import posixpath
import re
from collections.abc import Iterable
from typing import ClassVar, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from draftgate import places, text
from draftgate.codes import CHECKS, NEVER_WAIVED, is_check, is_exceptable
from draftgate.errors import UsageError, suggest
from draftgate.model import Finding
from draftgate.policy.file_list import spelt_place
from draftgate.policy.reading import Mistake, Place, convert, locating, parse_toml
from draftgate.policy.settings import Settings
from draftgate.policy.validation import check_code

FILE = "release/exceptions.toml"
PLACEHOLDER_REASON = "WHY THIS IS SAFE"
# A fixture that is accepted in the commit is accepted in the history too.
_UNREADABLE = ("secrets.unreadable", "history.unreadable")
_SUGGESTED_DAYS = 90
_PACKAGE = re.compile(r"(?:@[\w.~-]+/)?[\w.~-]*[\w~-]", re.ASCII)
_EMPTY_REASONS = (PLACEHOLDER_REASON.lower(), "", "todo", "tbd", "reason")


class _ExceptionEntry(Struct, frozen=True, kw_only=True):
    kind: ClassVar[Literal["advisory", "secret", "finding", "waiver"]]
    reason: str
    expires: datetime.date | None = None
    unit: str | None = None
    """Of several packages, the folder of the only one that it is for."""

    @property
    def subject(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return f"[[{self.kind}]] {'for ' if self.kind == 'waiver' else ''}{self.subject}"

    def expired(self, today: datetime.date) -> bool:
        """Returns whether the entry has expired. It still holds on the day that it names."""
        return self.expires is not None and self.expires < today

    def reaches(self, unit: str) -> bool:
        """Returns whether it is for that package. What concerns the whole commit is every package's."""
        return not unit or self.unit in (None, unit, places.folder_of(unit))

    def within(self, unit: str) -> Self | None:
        """Returns the entry as it would be if that package were released alone, or None."""
        return replace(self, unit=None) if self.reaches(unit) else None


class AdvisoryException(_ExceptionEntry, frozen=True, kw_only=True):
    kind = "advisory"
    checks = ("audit",)
    id: str
    package: str

    @property
    def subject(self) -> str:
        return f"{self.id} for {self.package}"

    def covers(self, finding: Finding) -> bool:
        return (
            finding.code == "audit.vulnerable"
            and self.reaches(finding.unit)
            and _normal_name(self.package) == _normal_name(finding.package or "")
            and self.id.upper() in map(str.upper, finding.ids or ())
        )


class SecretException(_ExceptionEntry, frozen=True, kw_only=True):
    kind = "secret"
    checks = ("secrets", "history")
    fingerprint: str
    path: str | None = None

    @property
    def subject(self) -> str:
        return f"{self.fingerprint:.19}"

    def covers(self, finding: Finding) -> bool:
        if finding.fingerprint != self.fingerprint or not self.reaches(finding.unit):
            return False
        # The same file is `tests/a.zip!key` in the commit and `sdist!tests/a.zip!key` in an archive.
        steps = places.unqualified(finding.where).split("!")
        starts = (0, 1, 2) if steps[0] == "asset" else (0, 1)
        spans = ("!".join(steps[start:end]) for start in starts for end in range(start + 1, len(steps) + 1))
        return self.path is None or any(text.matches(self.path, place) for place in (finding.where, *spans))


class FindingException(_ExceptionEntry, frozen=True, kw_only=True):
    kind = "finding"
    code: str
    where: str = "*"

    @property
    def checks(self) -> tuple[str, ...]:
        return ("secrets", "history") if self.code in _UNREADABLE else (self.code.partition(".")[0],)

    @property
    def subject(self) -> str:
        return f"{self.code} at {self.where}"

    def covers(self, finding: Finding) -> bool:
        return (
            (finding.code == self.code or (self.code, finding.code) == _UNREADABLE)
            and is_exceptable(self.code)
            and self.reaches(finding.unit)
            and any(
                text.matches(self.where, place)
                for place in {finding.where, places.unqualified(finding.where)}
            )
        )

    def within(self, unit: str) -> Self | None:
        if self.reaches(unit) and text.matches(places.unit_in(self.where) or unit, unit):
            return replace(self, unit=None, where=places.unqualified(self.where))
        return None


class Waiver(_ExceptionEntry, frozen=True, kw_only=True):
    kind = "waiver"
    check: str

    @property
    def checks(self) -> tuple[str, ...]:
        return (self.check,)

    @property
    def subject(self) -> str:
        return f"{self.check}@{self.unit}" if self.unit else self.check

    def is_for(self, check: str) -> bool:
        """A waiver for one package is none for a check of the whole commit."""
        unit = places.unit_of(check)
        return places.kind_of(check) == self.check and self.reaches(unit) and bool(unit or not self.unit)


Cover = AdvisoryException | SecretException | FindingException


class Exceptions(Struct, frozen=True):
    advisory: list[AdvisoryException] = []
    secret: list[SecretException] = []
    finding: list[FindingException] = []
    waiver: list[Waiver] = []

    @classmethod
    def of(cls, entries: Iterable[Cover | Waiver]) -> "Exceptions":
        exceptions = cls()
        for entry in entries:
            getattr(exceptions, entry.kind).append(entry)
        return exceptions

    @property
    def covers(self) -> list[Cover]:
        return [*self.advisory, *self.secret, *self.finding]

    @property
    def entries(self) -> list[Cover | Waiver]:
        return [*self.covers, *self.waiver]

    def covering(self, finding: Finding, today: datetime.date) -> Cover | None:
        """Returns the first entry that covers `finding` and has not expired, or None."""
        return next(
            (entry for entry in self.covers if entry.covers(finding) and not entry.expired(today)), None
        )


def _normal_name(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def load_exceptions(data: bytes, settings: Settings) -> Exceptions:
    with locating(FILE, data):
        exceptions = _as_reports_spell(convert(parse_toml(data, FILE), Exceptions), settings)
        for kind in Exceptions.__struct_fields__:
            for number, entry in enumerate(getattr(exceptions, kind)):
                _check(entry, (kind, number))
    return exceptions


def _as_reports_spell(written: Exceptions, settings: Settings) -> Exceptions:
    written = Exceptions.of(map(_with_plain_unit, written.entries))
    return Exceptions(
        [replace(entry, id=entry.id.strip(), package=entry.package.strip()) for entry in written.advisory],
        [
            replace(
                entry,
                fingerprint=entry.fingerprint.strip().lower(),
                path=entry.path and spelt_place(entry.path),
            )
            for entry in written.secret
        ],
        [
            replace(entry, code=settings.spelt(entry.code), where=spelt_place(entry.where))
            for entry in written.finding
        ],
        [replace(entry, check=settings.spelt(entry.check)) for entry in written.waiver],
    )


def _with_plain_unit(entry: Cover | Waiver) -> Cover | Waiver:
    if isinstance(entry, Waiver) and (unit := places.unit_of(entry.check)):
        entry = replace(entry, check=places.kind_of(entry.check), unit=unit)
    return (
        replace(entry, unit=posixpath.normpath(entry.unit.strip().replace("\\", "/")))
        if entry.unit
        else entry
    )


def _check(entry: Cover | Waiver, place: Place) -> None:
    # The fingerprint is checked first and never echoed, because it may be the secret itself.
    if isinstance(entry, SecretException) and not re.fullmatch(r"sha256:[0-9a-f]{64}", entry.fingerprint):
        raise Mistake(
            (*place, "fingerprint"),
            "a [[secret]] entry's fingerprint is not `sha256:` and 64 hexadecimal digits.",
            "Copy the entry that the finding prints.",
        )
    if entry.reason.strip(" .…<>\n\t").lower() in _EMPTY_REASONS:
        raise Mistake(
            (*place, "reason"), f"{entry} has no reason.", "Say in `reason` why this is safe to release."
        )
    if isinstance(entry, AdvisoryException | Waiver) and entry.expires is None:
        raise Mistake(place, f"{entry} has no expiry.", f"Add `expires = {_suggested_expiry()}`.")
    if isinstance(entry, AdvisoryException) and not _PACKAGE.fullmatch(entry.package):
        raise Mistake(
            (*place, "package"),
            f"`{entry.package}` is no package's name.",
            "Write the name alone, with no version.",
        )
    if isinstance(entry, FindingException):
        check_code((*place, "code"), entry.code)
    if isinstance(entry, Waiver) and (fault := _why_not_waivable(entry.check)):
        raise Mistake((*place, "check"), *fault)


def check_waivable(check: str, source: str) -> None:
    if fault := _why_not_waivable(check):
        raise UsageError(f"{source}: {fault[0]}", fault[1])


def _why_not_waivable(check: str) -> tuple[str, str] | None:
    """Returns why the check cannot be waived and the remedy, or None if it can be."""
    if not is_check(check):
        waivable = (name for name in CHECKS if name not in NEVER_WAIVED)
        return f"there is no check `{check}` to waive.", suggest(check, waivable)
    if check in NEVER_WAIVED:
        return (
            f"`{check}` cannot be waived, because every other check rests on it.",
            "Remove the waiver, and mend what the check reports.",
        )
    return None


def entry_to_paste(finding: Finding) -> str | None:
    """Returns the entry that would cover `finding`, or None if no exception can."""
    if finding.code == "audit.vulnerable" and finding.ids:
        table, keys = "advisory", {"id": finding.ids[0], "package": finding.package or ""}
    elif finding.fingerprint:
        table, keys = "secret", {"fingerprint": finding.fingerprint}
    elif is_exceptable(finding.code):
        table, keys = "finding", {"code": finding.code, "where": finding.where}
    else:
        return None
    # A secret is the same in every package, and a place in an archive names its package itself.
    if finding.unit and table != "secret" and not places.unit_in(keys.get("where", "")):
        keys["unit"] = finding.unit
    lines = [
        f"{key} = {text.toml_string(value)}" for key, value in (keys | {"reason": PLACEHOLDER_REASON}).items()
    ]
    if table == "advisory":
        lines.append(f"expires = {_suggested_expiry()}")
    return "\n".join([f"[[{table}]]", *lines])


def _suggested_expiry() -> datetime.date:
    return datetime.date.today() + datetime.timedelta(days=_SUGGESTED_DAYS)
