"""Finding the previous release's archives."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from draftgate import text
from draftgate.archives.archive import Archive, Unreadable
from draftgate.archives.assets import open_asset, unversioned
from draftgate.ecosystems.protocol import Built, Ecosystem, Labelled
from draftgate.engine import Node, Scope, SharedWork, Step
from draftgate.errors import Blocked
from draftgate.model import Outcome
from draftgate.products import BUILD, CHECKOUT, PREVIOUS
from draftgate.products.subject import Subject
from draftgate.products.supplied import Supplied, archives_of, own_assets, sort_out
from draftgate.source import tags

NONE = "none"
_REMEDY = "Give --previous the archives of this project's previous release, or `none`."
_FIRST = "a first release: no lower version has a tag here"
# Until a tag gives it a version, a commit follows the newest release, whatever its placeholder says.
_AFTER_EVERY_RELEASE = Version("9999!0")


class Previous(NamedTuple):
    archives: Sequence[Labelled] = ()
    is_published: bool = False
    """Whether the version under release is on the index already."""
    why_none: str = ""
    limitations: Sequence[str] = ()
    is_hidden: bool = False
    """Whether there is such a release, which could not be had."""
    assets: Sequence[Archive] | None = None
    """Its other assets, or None if they are not at hand. An index has none."""
    file_names: Sequence[str] = ()
    """Those of all its archives. Only a few of them are downloaded."""


def declare(subject: Subject) -> Iterator[Node]:
    if (given := subject.request.previous) not in (None, NONE):
        # A folder with no archives is a mistake in the command, which is told before any work.
        archives_of(subject, Path(str(given)), "--previous")
    yield SharedWork(
        PREVIOUS.id, Scope.PACKAGE, lambda step: Outcome(product=_find(step)), needs=[CHECKOUT, BUILD]
    )


def _find(step: Step[Subject]) -> Previous:
    job, checkout, built = step.job, step[CHECKOUT], step[BUILD]
    ecosystem, given = step.subject.ecosystem, step.subject.request.previous
    if given == NONE:
        return Previous(why_none="no previous release, as --previous says")
    version = _version(built.version)
    if step.subject.settings.version_from == "tag" and not built.elsewhere and not _is_tagged(step):
        version = _AFTER_EVERY_RELEASE
    if given:
        made = [asset.path.name for asset in built.assets]
        if not (found := archives_of(step.subject, Path(given), "--previous")):
            return Previous(why_none="a first release: --previous has no archive of this package")
        supplied = sort_out(Path(given), found, step.subject.settings.assets, built.name, made)
        supplied = supplied._replace(assets=own_assets(step.subject, supplied.assets, made))
        if not (opened := _open(ecosystem, built, supplied.archives)):
            raise Blocked(f"--previous has only other assets, and no archive of {built.name}.", _REMEDY)
        versions = {_version(labelled.version) for labelled in opened}
        chosen = next(iter(tags.preceding(version, versions)), min(versions))
        later = f"The release that was compared with, {chosen}, is not an earlier one."
        archives = [labelled for labelled in opened if _version(labelled.version) == chosen]
        written = {built.version, *(labelled.version for labelled in opened)}
        limitations = [later] if chosen > version else []
        names = [labelled.archive.path.name for labelled in archives]
        others = _assets(supplied, archives[0].version, written)
        return Previous(archives, limitations=limitations, assets=others, file_names=names)

    family = tags.of_project(checkout.git.lines("tag"), built.name, checkout.prefix)
    lower = tags.preceding(version, (tag.version for tag in family))
    try:
        published = ecosystem.published(job, checkout, built)
    except Blocked as error:
        if lower:
            raise
        unknown = f"It is not known whether {built.version} is already published. {error.message}"
        return Previous(why_none=_FIRST, limitations=[unknown])
    if published is None:
        limitations = (
            [f"The project is private, so {lower[0]} was not looked up to compare with."] if lower else []
        )
        return Previous(why_none="a private project", is_hidden=bool(lower), limitations=limitations)

    if step.subject.unit and tags.has_earlier(checkout):
        # The tags of a release of several packages need not name this one's versions.
        lower = tags.preceding(version, published.versions) or lower
    previous = next((tagged for tagged in lower if tagged in published.versions), None)
    if previous is None:
        why = f"a first release: the index has none of the tagged versions, {text.some(map(str, lower), 3)}"
        # With a shallow clone, the previous release's tag may be all that is missing.
        hidden = not checkout.whole_history and any(listed < version for listed in published.versions)
        limitations = ["The index has earlier releases, but this clone lacks their tags."] if hidden else []
        return Previous((), version in published.versions, why if lower else _FIRST, limitations, hidden)
    job.note(f"Comparing with {previous}, from the index.")
    archives = _open(ecosystem, built, published.download(previous, job.folder("previous")))
    if not archives:
        raise Blocked(f"{previous} has no archive of a kind that can be compared.", _REMEDY)
    return Previous(archives, version in published.versions, file_names=published.file_names(previous))


def _is_tagged(step: Step[Subject]) -> bool:
    return bool(step.subject.request.tag or tags.of_release(step[CHECKOUT], step[BUILD].name, None))


def _open(ecosystem: Ecosystem, built: Built, paths: Iterable[Path]) -> list[Labelled]:
    opened = []
    for path in paths:
        try:
            opened.append(ecosystem.archives.open_archive(path))
        except Unreadable as error:
            raise Blocked(f"The previous release's {path.name} cannot be read: {error}.", _REMEDY) from error
    normal = ecosystem.registry.normalize
    own = [labelled for labelled in opened if normal(labelled.name) == normal(built.name)]
    if opened and not own:
        raise Blocked(f"The archives to compare with are of {opened[0].name}, not of {built.name}.", _REMEDY)
    return own


def _assets(supplied: Supplied, version: str, every: Collection[str]) -> list[Archive] | None:
    """Returns the assets in the folder, but for those that are named after another release in it."""
    opened = []
    for name, path in supplied.assets.items():
        if supplied.is_listed or unversioned(name, every) == unversioned(name, [version]):
            try:
                opened.append(open_asset(path, name))
            except Unreadable as error:
                raise Blocked(f"The previous release's {name} cannot be read: {error}.", _REMEDY) from error
    return opened if opened or supplied.is_listed else None


def _version(written: str) -> Version:
    if (version := tags.version_of(written)) is None:
        raise Blocked(f"`{written}` is no version that can be put in order.", _REMEDY)
    return version
