"""sbom: a valid CycloneDX document of the production dependencies."""

import datetime
import json
from collections.abc import Iterator

from draftgate import text
from draftgate.advisories.matching import NPM, PYPI, Registry
from draftgate.checks.sbom import cyclonedx, npm, python
from draftgate.ecosystems.protocol import DependencySet
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import Outcome
from draftgate.policy.exceptions import AdvisoryException
from draftgate.products import AUDIT, BUILD, DEPENDENCIES, SBOM
from draftgate.products.subject import Subject

# Each gives a CycloneDX document with what is known of the packages, such as their licences.
_LICENCES = {PYPI: python.licences, NPM: npm.licences}


def declare(subject: Subject) -> Iterator[Node]:
    # The SBOM lists the very dependencies that are audited, and what was accepted there.
    uses = [AUDIT] if subject.request.selects(AUDIT.id) else []
    yield Check(SBOM.id, Scope.PACKAGE, run, needs=[BUILD, DEPENDENCIES], uses=uses, gives_way=False)


def run(step: Step[Subject]) -> Outcome[str]:
    ecosystem, built, sets = step.subject.ecosystem, step[BUILD], step[DEPENDENCIES].sets
    described = list(_described(step, sets))
    # Only now does it wait for the audit, when all else is ready.
    audits = step.observed(AUDIT) if step.subject.request.selects(AUDIT.id) else []
    audited = (found for audit in audits for found in audit.outcome.findings)
    exceptions, today = step.subject.policy.exceptions, datetime.date.today()
    covered = ((found, exceptions.covering(found, today)) for found in audited)
    accepted = [(found, entry) for found, entry in covered if isinstance(entry, AdvisoryException)]
    documents = [(registry, outcome.product or "{}") for registry, outcome in described]
    document = cyclonedx.write(built, sets, ecosystem.registry, documents, accepted)
    if fault := cyclonedx.fault(document):
        remedy = "Report this to draftgate's maintainers, and waive `sbom` until it is mended."
        raise Blocked(f"The SBOM is not valid CycloneDX 1.6: {fault}", remedy)
    components = len(json.loads(document)["components"])
    summary = f"CycloneDX 1.6 with {text.count(components, 'dependency', 'dependencies')}"
    findings = [found for _, outcome in described for found in outcome.findings]
    return Outcome(findings, {"components": components}, summary, product=document)


def _described(step: Step[Subject], sets: list[DependencySet]) -> Iterator[tuple[Registry, Outcome[str]]]:
    """Yields what is known of the release and its own set, and then of what each other set adds."""
    registry = step.subject.ecosystem.registry
    own = next((one for one in sets if one.registry == registry), DependencySet(registry, ".", ()))
    yield registry, _LICENCES[registry](step, step.job, own, with_the_release=True)
    known = {(registry, found.release) for found in own.dependencies}
    for number, other in enumerate(sets):
        if added := tuple(
            found for found in other.dependencies if (other.registry, found.release) not in known
        ):
            known |= {(other.registry, found.release) for found in added}
            job, rest = step.job.part(f"list-{number}"), other._replace(dependencies=added)
            yield other.registry, _LICENCES[other.registry](step, job, rest, with_the_release=False)
