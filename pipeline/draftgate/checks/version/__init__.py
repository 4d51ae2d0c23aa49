"""version: the tag, the file names and the metadata agree."""

from collections.abc import Callable, Iterator

from packaging.version import Version

from draftgate import places
from draftgate.checks.version import npm, python, unused_news
from draftgate.codes import finding
from draftgate.ecosystems import version_marks
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Check, Node, Scope, Step
from draftgate.model import Finding, Outcome
from draftgate.products import BUILD, CHECKOUT, NOTES
from draftgate.products.subject import Subject
from draftgate.source import tags
from draftgate.source.notes import release_notes

# Each gives the archives and files that state the version, by their places and parts, with what they state.
_CLAIMS: dict[str, Callable[[Subject, Built], dict[tuple[str, str], str]]] = {
    "python": python.claims,
    "npm": npm.claims,
    "source": lambda _, built: {("snapshot", "file name"): built.version},
}


def declare(subject: Subject) -> Iterator[Node]:
    yield Check(NOTES.id, Scope.PACKAGE, run, needs=[BUILD, CHECKOUT], uses=[BUILD.of(subject.members)])


def run(step: Step[Subject]) -> Outcome[str]:
    """Compares the versions. The product is the release notes."""
    subject, checkout, built = step.subject, step[CHECKOUT], step[BUILD]
    version = tags.version_of(built.version)
    if version is None:
        message = f"The version `{built.version}` follows neither PEP 440 nor SemVer."
        remedy = "Use a version such as 1.2.0 or 1.2.0rc1."
        return Outcome([finding("version.mismatch", built.archives[-1].role, message, remedy)])
    claims = _CLAIMS[subject.ecosystem.name](subject, built)
    remedy = "Take the version from one place, and build every archive from this commit."
    findings = [
        finding(
            "version.mismatch",
            where,
            f"The version is {built.version}, but the {part} says {claimed}.",
            remedy,
        )
        for (where, part), claimed in claims.items()
        if tags.version_of(claimed) != version
    ]
    tag = subject.request.tag or tags.of_release(checkout, built.name, built.version)
    public = checkout
    if built.is_snapshot:
        # A changelog that a snapshot leaves out is private, and so may the commits' messages be.
        exported = {checkout.prefix + entry.path for entry in built.source.files}
        public = checkout._replace(files=tuple(entry for entry in checkout.files if entry.path in exported))
    is_private = built.is_snapshot and subject.settings.snapshot.private_history
    notes = release_notes(public, built.name, version, tag, may_list_commits=not is_private)
    if tag is None and subject.release_tag(checkout):
        summary = f"{built.version}, its own version"
        return Outcome(findings, {"places": len(claims)}, summary, product=notes.markdown)
    if tag is None:
        notice = (
            "This commit has no version tag, so the run is a rehearsal. To try one, add `--tag vVERSION`."
        )
        if subject.settings.version_from == "tag" and not built.elsewhere:
            notice += f" Without one, `version_from` leaves the version at {built.version}."
        if others := [other for other in checkout.tags if tags.parse(other)]:
            notice += f" {', '.join(others)} was taken to be another project's."
        summary = f"{built.version}, untagged"
        return Outcome(findings, {"places": len(claims)}, summary, notices=[notice], product=notes.markdown)

    is_its_own = _keeps_its_own_version(step, tag, version)
    findings += _against_tag(subject, built, tag, version, is_its_own=is_its_own)
    unused = list(unused_news.faults(built, version))
    findings += unused
    if notes.changelog and not notes.from_changelog:
        message = f"The changelog has no entry for {built.version}, so the notes cannot come from it."
        no_notes = finding("version.no-notes", notes.changelog, message, "Add a heading with the version.")
        # Using the fragments up writes that entry.
        if not unused or subject.policy.asks_for(no_notes):
            findings.append(no_notes)
    summary = (
        f"{built.version}, its own version under {tag}" if is_its_own else f"{built.version}, tagged {tag}"
    )
    return Outcome(findings, {"places": len(claims) + (not is_its_own)}, summary, product=notes.markdown)


def _keeps_its_own_version(step: Step[Subject], tag: str, version: Version) -> bool:
    """Returns whether the tag is another package's of this release, and asks nothing of this one."""
    subject, parsed = step.subject, tags.parse(tag)
    if (
        not subject.unit
        or parsed is None
        or parsed.version == version
        or subject.settings.version_from == "tag"
    ):
        return False
    if subject.unit != places.ROOT and tags.is_named_after(
        parsed, step[BUILD].name, subject.repository.prefix
    ):
        return False
    builds = step.by_package(BUILD.of(subject.members))
    # A package that could not be built may be the one, and stops the draft by itself.
    return len(builds) < len(subject.members) or any(
        tags.version_of(built.version) == parsed.version for built in builds.values()
    )


def _against_tag(
    subject: Subject, built: Built, tag: str, version: Version, *, is_its_own: bool
) -> Iterator[Finding]:
    parsed, where, written = tags.parse(tag), f"tag {tag}", built.version
    agrees = parsed and parsed.version in (version, tags.version_of(written.partition("+")[0]))
    if not agrees and not is_its_own:
        message = (
            f"The tag names {parsed.written if parsed else 'no version'}, but the archives are {written}."
        )
        yield finding("version.mismatch", where, message, _remedy(subject, built, parsed))
    if "+" in written:
        message = f"{version} is a local version, which the index refuses."
        yield finding("version.local", where, message, f"Release it without `+{version.local}`.")


def _remedy(subject: Subject, built: Built, tag: tags.VersionTag | None) -> str:
    versioning, setting = subject.ecosystem.versioning, '`version_from = "tag"` under [tool.draftgate]'
    if tag is None or not (built.is_snapshot or versioning.spelt(tag.written)):
        return "Use a tag whose version the index takes, such as v1.2.0 or v1.2.0-rc.1."
    if built.elsewhere:
        return (
            f"Build the archives again with the version {tag.written}. If CI writes the tag's version over "
            f"the manifest's, also set {setting}."
        )
    if subject.settings.version_from == "tag":
        return (
            "`version_from` did not reach the place that the build reads. State the version in the manifest. "
            "If it comes from git, check that `prepare` changes no tracked file."
        )
    if version_marks.is_placeholder(built.version):
        return f"{built.version} is a placeholder. To release the tag's version, set {setting}."
    if not built.is_snapshot and versioning.stated(built.source.project) is None:
        return (
            "If the version comes from git, check that `prepare` changes no tracked file. If CI gives it to "
            f"the build, set {setting}."
        )
    return (
        f"Set the version to {tag.written} wherever it is stated, commit that, and move the tag there. Or, "
        f"if the tag alone gives the version, set {setting}."
    )
