"""twine's check, and what the index would refuse after it."""

import re
from collections.abc import Iterator
from email.utils import getaddresses
from urllib.parse import urlsplit

import trove_classifiers
from packaging.metadata import InvalidMetadata, Metadata, RawMetadata, parse_email
from packaging.utils import canonicalize_name

from draftgate.archives.archive import Archive
from draftgate.checks.metadata import too_new
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import declared, distribution
from draftgate.engine import Step
from draftgate.errors import Blocked, suggest
from draftgate.model import Finding, Outcome
from draftgate.products import BUILD
from draftgate.products.subject import Subject
from draftgate.programs.job import Job

MAX_SUMMARY = 512
MAX_URL_LABEL = 32
_MEND = "Mend that field where the project declares its metadata."


def check(step: Step[Subject]) -> Outcome[None]:
    job, built = step.job, step[BUILD]
    findings: list[Finding] = []
    # The wheel first: a fault that both archives have is told once.
    for archive in reversed(built.archives):
        name, content = distribution.metadata_file(archive) or ("", b"")
        fields = parse_email(content)[0]
        where = archive.where(name)
        findings += _invalid(where, content)
        findings += [finding("metadata.invalid", where, why, _MEND) for why in _refusals(fields)]
        findings += [finding("metadata.classifier", where, *fault) for fault in _classifiers(fields)]
        findings += _email_addresses(where, fields, is_private=distribution.is_private(archive))
        findings += [*_dependencies(where, fields, archive.role), *_file_name(archive, fields)]
    findings += _twine(job, built, already_explained=any(found.level == "error" for found in findings))
    findings = list({(found.code, found.message): found for found in reversed(findings)}.values())[::-1]

    findings += too_new.check(job, built, step.subject.ecosystem.project.runtime(built.source.project))
    notices = []
    if distribution.is_private(built.archive("wheel")):
        notices.append("The project has a `Private ::` classifier, so the public index will refuse it.")
    summary = "twine's check and the index's rules"
    return Outcome(findings, {"archives": len(built.archives)}, summary, notices=notices)


def _twine(job: Job, built: Built, *, already_explained: bool) -> list[Finding]:
    done = job.run_module("twine", "--no-color", "check", *(archive.path for archive in built.archives))
    said = re.sub(r"\s+", " ", done.output)
    if done.ok and said.count("PASSED") == len(built.archives):
        warnings = dict.fromkeys(re.findall(r"WARNING (.*?)(?= WARNING| Checking|\s*$)", said))
        remedy = "Give the project a README as its long description, with its content type."
        return [finding("metadata.description", "wheel", f"twine: {warning}", remedy) for warning in warnings]
    if "ERROR" not in said or "Traceback" in said:
        message = f"twine {done.describe()} without a result.\n{done.tail(4)}"
        raise Blocked(message, "Install draftgate again.")
    if already_explained and "InvalidDistribution" in said:
        return []
    remedy = "Mend what it reports. Markup errors are in the file that the long description comes from."
    detail = re.findall(r"ERROR (.*?)(?= Checking|\s*$)", said)[0]
    return [finding("metadata.twine", "wheel", "twine refuses the archives.", remedy, detail=detail)]


def _invalid(where: str, content: bytes) -> Iterator[Finding]:
    try:
        parsed = Metadata.from_email(content)
    except ExceptionGroup as group:
        for error in group.exceptions:
            if isinstance(error, InvalidMetadata) and error.field == "license-expression":
                remedy = "Use an SPDX expression, such as `MIT` or `Apache-2.0 OR BSD-3-Clause`."
                yield finding("metadata.license", where, f"{error}.", remedy)
            # Older setuptools writes License-File under any metadata version, and uploaders drop it.
            elif not str(error).startswith("license-file introduced in"):
                yield finding("metadata.invalid", where, f"{error}.", _MEND)
        return
    if parsed.license_expression and parsed.license:
        message = "The metadata has both `License` and `License-Expression`."
        yield finding("metadata.license", where, message, "Keep the SPDX expression alone.")


def _refusals(fields: RawMetadata) -> Iterator[str]:
    """Yields each reason for which the index would refuse the summary or the addresses."""
    allowed, urls = "characters that the index allows", fields.get("project_urls", {})
    if len(fields.get("summary", "")) > MAX_SUMMARY:
        yield f"The summary is longer than the {MAX_SUMMARY} {allowed}."
    for label in urls:
        if len(label) > MAX_URL_LABEL:
            yield f"The URL label `{label}` is longer than the {MAX_URL_LABEL} {allowed}."
    optional = (fields.get("home_page"), fields.get("download_url"))
    for url in (*urls.values(), *(url for url in optional if url and url != "UNKNOWN")):
        if not _is_web_address(url):
            yield f"`{url}` is not an http or https address."


def _email_addresses(where: str, fields: RawMetadata, *, is_private: bool) -> Iterator[Finding]:
    """Yields what the index's validator refuses. The index applies it only to a field of one address."""
    # It is slow to import, and here the build does not wait for it.
    import email_validator

    for field in (fields.get("author_email"), fields.get("maintainer_email")):
        if not field or field == "UNKNOWN":
            continue
        parsed = [address for _, address in getaddresses([field])]
        # A comma in a name splits it off as if it were an address.
        for address in [address for address in parsed if "@" in address] if "@" in field else [field]:
            try:
                email_validator.validate_email(address, check_deliverability=False)
            except email_validator.EmailNotValidError as error:
                yield finding(
                    "metadata.invalid",
                    where,
                    f"`{address}` is not an email address that the index takes. {error}",
                    "Give a public address where the project declares its authors, or give none.",
                    level="warning" if is_private or len(parsed) > 1 else None,
                )


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def _classifiers(fields: RawMetadata) -> Iterator[tuple[str, str]]:
    """Yields a message and a remedy for each classifier that the index refuses."""
    for classifier in fields.get("classifiers", ()):
        if (successors := trove_classifiers.deprecated_classifiers.get(classifier)) is not None:
            remedy = f"Use `{'` or `'.join(successors)}`." if successors else "Remove it."
            yield f"The index refuses the deprecated classifier `{classifier}`.", remedy
        elif classifier not in trove_classifiers.classifiers and not classifier.startswith("Private ::"):
            remedy = suggest(classifier, trove_classifiers.sorted_classifiers, "Remove it.")
            remedy += " If it is new, upgrade the trove-classifiers package."
            yield f"The index knows no classifier `{classifier}`.", remedy


def _dependencies(where: str, fields: RawMetadata, role: str) -> Iterator[Finding]:
    for requirement in declared.requirements(fields.get("requires_dist", ())):
        if requirement.url:
            message = f"The index refuses the direct URL in `{requirement}`."
            remedy = "Depend on a released version, or move it to a dependency group, which is not published."
            yield finding("metadata.url-dependency", where, message, remedy)
    if role == "wheel" and not fields.get("requires_python"):
        message = "Without `Requires-Python`, installers give this release to every Python, however old."
        remedy = "Declare `requires-python` with the oldest version that you test."
        yield finding("metadata.no-requires-python", where, message, remedy)


def _file_name(archive: Archive, fields: RawMetadata) -> Iterator[Finding]:
    stem = canonicalize_name(fields.get("name", "")).replace("-", "_")
    if not archive.path.name.startswith(f"{stem}-"):
        message = f"The index wants the file name {archive.path.name} to start with `{stem}-`."
        remedy = "Allow a current version of the back end under [build-system]."
        yield finding("metadata.name", archive.role, message, remedy)
