"""What checks take from one another and from shared work, and the subject that all of them are about."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from draftgate.engine import Key

if TYPE_CHECKING:
    from draftgate.ecosystems.evidence import Cases
    from draftgate.ecosystems.protocol import Built, PlainInstall, Production
    from draftgate.model import AuditRecord, Comparison, PackageRecord, PublishedFile
    from draftgate.products.losses import Losses
    from draftgate.products.prepared import Prepared
    from draftgate.products.previous import Previous
    from draftgate.programs.siblings import Sibling
    from draftgate.scan.pool import Scanned
    from draftgate.source.checkout import Checkout

CHECKOUT: "Key[Checkout]" = Key("checkout", as_seen_by=lambda found, subject: subject.view_of(found))
BUILD: "Key[Built]" = Key("build")
PREPARED: "Key[Prepared]" = Key("prepared")
"""Of several packages: the commit after the root's `prepare`."""
PREPARED_AGAIN: "Key[Prepared]" = Key("prepared-again")
SIBLINGS: "Key[Sequence[Sibling]]" = Key("siblings")
PACKAGES: "Key[list[PackageRecord]]" = Key("packages")
SECOND_BUILD: "Key[Built]" = Key("second-build")
DEPENDENCIES: "Key[Production]" = Key("dependencies")
PREVIOUS: "Key[Previous]" = Key("previous-release")
RUNTIME: Key[Path] = Key("runtime")
PLAIN_INSTALL: "Key[PlainInstall]" = Key("plain-install")
INSTALLABLE: "Key[Built]" = Key("install")
"""The build again, if a user can install it."""
CASES: "Key[Cases]" = Key("tests")
AUDIT: "Key[AuditRecord]" = Key("audit")
SCANNED: "Key[Scanned]" = Key("secrets")
PUBLISHED_FILES: "Key[list[PublishedFile]]" = Key("files")
COMPARISON: "Key[Comparison]" = Key("changes")
LOSSES: "Key[Losses]" = Key("compatibility")
NOTES: Key[str] = Key("version")
SBOM: Key[str] = Key("sbom")
