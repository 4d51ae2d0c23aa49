"""A draft's SBOM as plain JSON. `merge` joins them, and so needs none of CycloneDX's libraries."""

import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from draftgate.model import Asset

COPIED_INTO = "draftgate:copied-into"
"""The property that names each place of a library that was copied into the wheels."""
Document = dict[str, Any]


def join(written: Sequence[str], archives: Sequence[Asset]) -> str:
    """Returns several platforms' SBOMs as one. Each knows the licences of what could be installed there."""
    documents = [json.loads(document) for document in written]
    components: dict[str, Document] = {}
    statements: dict[tuple[str, ...], Document] = {}
    needs: dict[str, set[str]] = {}
    for document in documents:
        for component in document["components"]:
            components[component["bom-ref"]] = _completed(components.get(component["bom-ref"], {}), component)
        for statement in document.get("vulnerabilities", ()):
            affected = (target["ref"] for target in statement.get("affects", ()))
            statements.setdefault((statement["id"], *affected), statement)
        for entry in document["dependencies"]:
            needs.setdefault(entry["ref"], set()).update(entry.get("dependsOn", ()))
    joined = documents[0] | {"components": [*components.values()]}
    joined |= {"vulnerabilities": [*statements.values()]} if statements else {}
    return finished(joined, needs, archives)


def _completed(first: Document, other: Document) -> Document:
    """Returns the first description of a component, with what only the other one knows."""
    component, known = other | first, first.get("properties", [])
    places = [one for one in other.get("properties", ()) if one["name"] == COPIED_INTO and one not in known]
    if known and places:
        component["properties"] = sorted([*known, *places], key=lambda one: (one["name"], one["value"]))
    return component


def finished(written: Document, needs: Mapping[str, set[str]], archives: Sequence[Asset]) -> str:
    """Returns the document, with its graph, its archives and a serial number that its content decides."""
    document: Document = {"bomFormat": "CycloneDX", "specVersion": "1.6", "components": []} | written
    if archives:
        root = document["metadata"]["component"]
        root["hashes"] = [*map(_hash, sorted({asset.sha256 for asset in archives}))]
        root["externalReferences"] = [
            {"type": "distribution", "url": address, "hashes": [_hash(digest)]}
            for address, digest in sorted({(quote(asset.name), asset.sha256) for asset in archives})
        ]
    # An empty `dependsOn` is how CycloneDX says that a package needs nothing.
    listed = {component["bom-ref"] for component in document["components"]}
    document["dependencies"] = [
        {"ref": ref, "dependsOn": sorted(needs[ref] & listed)} for ref in sorted(needs)
    ]
    del document["serialNumber"]
    serial = uuid.uuid5(uuid.NAMESPACE_URL, json.dumps(document, sort_keys=True))
    return json.dumps(document | {"serialNumber": serial.urn}, indent=2, sort_keys=True) + "\n"


def _hash(sha256: str) -> Document:
    return {"alg": "SHA-256", "content": sha256}
