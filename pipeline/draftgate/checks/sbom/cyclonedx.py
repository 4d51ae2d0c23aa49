"""The SBOM: the audited set as CycloneDX 1.6, the same bytes for the same inputs.

CycloneDX's model is slow to import, so each function imports the part that it needs.
"""

import datetime
import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from packageurl import PackageURL

from draftgate import __version__
from draftgate.advisories.matching import Registry
from draftgate.checks.sbom import copied
from draftgate.drafts import bills
from draftgate.ecosystems.protocol import Built, Dependency, DependencySet
from draftgate.model import Finding, Release
from draftgate.policy.exceptions import AdvisoryException

if TYPE_CHECKING:
    from cyclonedx.model.vulnerability import Vulnerability

Accepted = Sequence[tuple[Finding, AdvisoryException]]
Described = Sequence[tuple[Registry, str]]
"""Other CycloneDX documents, each of one registry's packages."""


def write(
    built: Built,
    closures: Sequence[DependencySet],
    registry: Registry,
    described: Described,
    accepted: Accepted,
) -> str:
    """Returns the SBOM. Licences and descriptions come from `described`."""
    from cyclonedx.model import Property
    from cyclonedx.model.bom import Bom
    from cyclonedx.model.component import Component, ComponentType
    from cyclonedx.schema.schema import SchemaVersion1Dot6

    known = [(origin, json.loads(document)) for origin, document in described]
    details = {
        (origin, origin.normalize(entry["name"]), entry.get("version")): entry
        for origin, document in known
        for entry in document.get("components", ())
    }

    def reference(release: Release, origin: Registry) -> str:
        return ("" if origin == registry else f"{origin.purl_type}:") + "@".join(filter(None, release))

    def component(package: Dependency, origin: Registry) -> Component:
        entry = details.get((origin, *package.release), {})
        # Its other fields speak of the environment in which it was found, with that one's paths.
        taken = {field: entry[field] for field in ("description", "licenses") if field in entry}
        made: Component = Component.from_json({"name": package.name, **taken})  # type: ignore[attr-defined]
        made.bom_ref.value, made.version = reference(package.release, origin), package.version or None
        # A purl would claim that it is the index's package of that name.
        if not package.unauditable:
            namespace, _, name = package.name.rpartition("/")
            made.purl = PackageURL(origin.purl_type, namespace or None, name, made.version)
        if package.marker:
            made.properties.add(Property(name="draftgate:marker", value=package.marker))
        return made

    bom, own = Bom(), Dependency(registry.normalize(built.name), built.version, via=())
    bom.metadata.timestamp = datetime.datetime.fromtimestamp(built.source.commit_time, datetime.UTC)
    bom.metadata.component = root = component(own, registry)
    root.name = built.name
    if built.is_snapshot:
        # It is on no index, where a stranger's package may have its name.
        root.type, root.purl = (
            ComponentType.APPLICATION,
            PackageURL("generic", None, built.name, built.version),
        )
    tools = [
        tool
        for _, document in known
        for tool in document.get("metadata", {}).get("tools", {}).get("components", ())
    ]
    bom.metadata.tools.components = [
        Component(type=ComponentType(tool["type"]), name=tool["name"], version=tool["version"])
        for tool in ({"type": "application", "name": "draftgate", "version": __version__}, *tools)
    ]
    components: dict[str, Component] = {}
    needs: dict[str, set[str]] = {str(root.bom_ref): set()}
    references: dict[tuple[str, Release], str] = {}
    for closure in closures:
        for package in closure.dependencies:
            name = reference(package.release, closure.registry)
            references[f"{closure.source}!{package.name}", package.release] = name
            components.setdefault(name, component(package, closure.registry))
            needs[str(root.bom_ref)].update([name] if package.direct else [])
            needs.setdefault(name, set()).update(
                reference(needed, closure.registry) for needed in package.requires
            )
    for library in copied.components(built):
        components[str(library.bom_ref)] = library
        needs[str(root.bom_ref)].add(str(library.bom_ref))
    bom.components = components.values()
    # The place tells the ecosystem, since both may have a package of one name and version.
    bom.vulnerabilities = [
        _statement(found, entry, references[place])
        for found, entry in accepted
        if (place := (found.where, (found.package or "", found.version or ""))) in references
    ]
    # The library's outputter would add random references, and takes quadratic time over the graph.
    written = json.loads(bom.as_json(view_=SchemaVersion1Dot6))  # type: ignore[attr-defined]
    return bills.finished(written, needs, [one.asset for one in built.archives if not one.not_drafted])


def _statement(found: Finding, entry: AdvisoryException, affected: str) -> "Vulnerability":
    from cyclonedx.model import Property
    from cyclonedx.model import vulnerability as model
    from cyclonedx.model.impact_analysis import ImpactAnalysisState

    first, *aliases = found.ids or ("",)
    severity = model.VulnerabilitySeverity("medium" if found.severity == "moderate" else found.severity)
    return model.Vulnerability(
        id=first,
        references=[
            model.VulnerabilityReference(id=alias, source=model.VulnerabilitySource(name=alias.split("-")[0]))
            for alias in aliases
        ],
        ratings=[model.VulnerabilityRating(severity=severity)],
        affects=[model.BomTarget(ref=affected)],
        # An exception accepts a risk until a date. It does not say that the release is not affected.
        analysis=model.VulnerabilityAnalysis(state=ImpactAnalysisState.IN_TRIAGE, detail=entry.reason),
        properties=[Property(name="draftgate:expires", value=str(entry.expires))],
    )


def fault(document: str) -> str | None:
    """Returns why the document is not valid CycloneDX 1.6, or None if it is."""
    # jsonschema would spend ten seconds loading this parser of IRIs. Without it, it uses none.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    error = JsonStrictValidator(SchemaVersion.V1_6).validate_str(document)
    return str(error).partition("\n")[0] if error else None
