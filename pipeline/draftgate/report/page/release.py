"""The parts of a release: its packages, and the places in which it was tried."""

from typing import NamedTuple

from draftgate import places
from draftgate.model import Environment, PackageRecord, Report
from draftgate.report.grouping import grouped


class Grid(NamedTuple):
    platforms: list[str]
    rows: list[tuple[str, list[list[Environment]]]]
    """Each runtime, with what was tried on each of the platforms."""


class PackageRow(NamedTuple):
    package: PackageRecord
    standing: str
    tone: str
    needs: list[str]


def grid(report: Report) -> Grid:
    """A platform that is still owed has its column too."""
    platforms = list(
        dict.fromkeys([*(one.platform for one in report.environments), *report.missing_platforms])
    )
    oldest_first = sorted(report.environments, key=lambda one: (one.runtime, _numbers(one.version)))
    # Each platform's runner has a patch release of its own.
    by_series = grouped(oldest_first, _series)
    rows = [
        (series, [[one for one in tried if one.platform == platform] for platform in platforms])
        for series, tried in by_series.items()
    ]
    return Grid(platforms, rows)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]


def _series(place: Environment) -> str:
    numbers = place.version.split(".")[: 2 if place.runtime == "python" else 1]
    return f"{place.runtime.capitalize()} {'.'.join(numbers)}"


def packages(report: Report) -> list[PackageRow]:
    names = {package.unit: package.name for package in report.packages}
    return [
        PackageRow(package, *_standing(report, package), [names.get(unit, unit) for unit in package.needs])
        for package in report.packages
    ]


def _standing(report: Report, package: PackageRecord) -> tuple[str, str]:
    own = [check for check in report.checks if places.unit_of(check.id) == package.unit]
    if any(check.status == "FAIL" for check in own):
        return "Failed", "bad"
    if any(check.required and check.status != "PASS" and check.waiver is None for check in own):
        return "Incomplete", "warn"
    return ("Left out", "plain") if package.left_out else ("Passed", "good")
