"""What a run has built, as its report and its draft hold it: one package's, or those of several together."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from draftgate import places, products, text
from draftgate.drafts import manifest
from draftgate.gate.session import Session
from draftgate.model import Comparison, PackageRecord, ProjectRecord, PublishedFile, SourceRecord
from draftgate.products.subject import Subject
from draftgate.report.grouping import grouped
from draftgate.source import tags

MIXED = "mixed"


class Contents:
    def __init__(self, session: Session, subject: Subject) -> None:
        self._session, self._subject = session, subject
        self._checkout = session.product(products.CHECKOUT)
        builds = session.products(products.BUILD)
        self._builds = {unit: built for unit, built in builds.items() if subject.members[unit].builds_first}
        self._packages = self._package_records() if subject.is_the_whole else []
        self._left_out = {package.unit for package in self._packages if package.left_out}
        in_order = [package.unit for package in self._packages] or [""]
        self._builds = {unit: self._builds[unit] for unit in in_order if unit in self._builds}

    def _package_records(self) -> list[PackageRecord]:
        """Returns those of the `packages` check. Of the others, only what the manifests say is known."""
        family, known = self._subject.family, self._session.product(products.PACKAGES) or []
        assert family is not None
        others = (unit for unit in family.members if all(record.unit != unit for record in known))
        return known + [
            PackageRecord(
                unit,
                built.name if (built := self._builds.get(unit)) else family.outlines[unit].name or unit,
                built.version if built else None,
                family.members[unit].ecosystem.name,
            )
            for unit in others
        ]

    def identity(self) -> tuple[ProjectRecord, SourceRecord]:
        subject, checkout = self._subject, self._checkout
        built = self._builds.get("")
        name = built.name if built else checkout and subject.ecosystem.project.declared_name(checkout)
        project = ProjectRecord(
            name or subject.repository.label, built.version if built else None, subject.ecosystem.name
        )
        tag = subject.request.tag
        if self._packages:
            tag = subject.release_tag(checkout) if checkout else tag
            ecosystems = {package.ecosystem for package in self._packages}
            project = ProjectRecord(
                project.name, self._version(tag), MIXED if len(ecosystems) > 1 else ecosystems.pop()
            )
        elif checkout and not tag:
            tag = tags.of_release(checkout, project.name, project.version)
        return project, SourceRecord(subject.commit, tag, subject.repository.folder)

    def _version(self, tag: str | None) -> str | None:
        """Returns the version that the tag gives, or else that of the last package to be published."""
        wanted = (parsed := tags.parse(tag or "")) and parsed.version
        built = [package for package in reversed(self._packages) if package.version]
        ranked = sorted(
            built, key=lambda one: (tags.version_of(str(one.version)) != wanted, bool(one.left_out))
        )
        return ranked[0].version if ranked else None

    def published(self) -> dict[str, Any]:
        """Returns the fields of the report that tell what would be published."""
        builds = self._builds if self._subject.command != "audit" else {}
        artifacts = [
            archive
            for unit, built in builds.items()
            for archive in (built.assets if unit in self._left_out else built.artifacts)
        ]
        names = {archive.path.name for archive in artifacts}
        return {
            "artifacts": [archive.asset for archive in artifacts],
            "other_assets": [archive.path.name for archive in artifacts if archive.is_other_asset],
            "comparison": self._comparison(),
            "files": [file for unit in builds for file in self._files(unit) if file.archive in names],
            "packages": self._packages,
        }

    def _files(self, unit: str) -> Iterator[PublishedFile]:
        untraced = (
            PublishedFile(archive.where(member.name), member.sha256, member.size, archive.path.name)
            for archive in self._builds[unit].artifacts
            for member in archive.members
        )
        for file in self._session.product(products.PUBLISHED_FILES, unit) or untraced:
            yield replace(file, where=places.qualified(file.where, unit)) if unit else file

    def _comparison(self) -> Comparison | None:
        each = self._session.products(products.COMPARISON)
        each = {unit: each[unit] for unit in self._builds if unit in each and unit not in self._left_out}
        if not self._packages or not each:
            return each.get("")
        versions = {comparison.previous for comparison in each.values()}
        named = (f"{self._builds[unit].name} {comparison.previous}" for unit, comparison in each.items())
        return Comparison(
            text.some(named, 4) if len(versions) > 1 else versions.pop(),
            [archive for comparison in each.values() for archive in comparison.archives],
            [
                replace(file, where=places.qualified(file.where, unit))
                for unit, comparison in each.items()
                for file in comparison.files
            ],
            sum(comparison.unchanged for comparison in each.values()),
        )

    def to_draft(self) -> list[Path]:
        return [
            archive.path
            for unit, built in self._builds.items()
            for archive in (built.assets if unit in self._left_out else built.artifacts)
            if not archive.not_drafted
        ]

    def documents(self) -> dict[str, str]:
        notes, bills = (
            self._released(self._session.products(key)) for key in (products.NOTES, products.SBOM)
        )
        documents = {manifest.sbom_of(unit): bill for unit, bill in bills.items()}
        if self._packages and notes:
            notes = {"": "\n".join(self._under_headings(notes))}
        return documents | ({manifest.NOTES: notes[""]} if notes else {})

    def _released(self, by_unit: Mapping[str, str]) -> dict[str, str]:
        return {
            unit: by_unit[unit] for unit in self._builds if unit in by_unit and unit not in self._left_out
        }

    def _under_headings(self, notes: Mapping[str, str]) -> Iterator[str]:
        """Yields each text once, since packages may share a changelog."""
        for words, units in grouped(notes, notes.__getitem__).items():
            names = (f"{self._builds[unit].name} {self._builds[unit].version}" for unit in units)
            yield f"## {text.markdown(', '.join(names))}\n\n{words}"
