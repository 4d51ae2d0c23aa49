"""What `init` makes of a repository that has several packages."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from draftgate import layout, places, text
from draftgate.adoption import workflows
from draftgate.ecosystems import detection
from draftgate.ecosystems.protocol import Automation
from draftgate.policy import folder_patterns
from draftgate.policy.settings import Settings
from draftgate.products import family
from draftgate.products.subject import Subject
from draftgate.source import tags
from draftgate.source.repository import Repository


class Offer(NamedTuple):
    patterns: list[str]
    """A value for `packages`. It is empty if there is nothing to release together."""
    folders: Sequence[str] = ()
    is_taken: bool = False
    """Otherwise it is only told. Plain folders may as well be the parts of one application."""

    @property
    def line(self) -> str:
        return f"packages = [{', '.join(map(text.toml_string, self.patterns))}]"

    @property
    def notes(self) -> list[str]:
        names = text.some(self.folders, 8)
        if self.is_taken:
            instead = 'To release the source instead, set `kind = "source"` in its place.'
            return [f"`packages` releases {names} together. {instead}"]
        return [f"To release {names} together, set `{self.line}`, and run `draftgate init` again."] * bool(
            self.patterns
        )


def offer(repository: Repository, commit: str, settings: Settings, *, is_adopted: bool) -> Offer:
    if settings.packages or settings.kind:
        return Offer([])
    read = functools.partial(repository.read, commit)
    listed = [pattern for relations in detection.RELATIONS.values() for pattern in relations.workspace(read)]
    every = family.manifest_folders(repository, commit)
    near = [one for one in every if folder_patterns.select([places.ROOT, *(listed or ("*", "*/*"))], one)]
    public = [
        folder
        for folder in near
        if any(
            family.is_for_an_index(one, settings) for one in family.packages_in(repository, commit, folder)
        )
    ]
    folders = [
        folder for folder in public if folder == places.ROOT or not layout.purpose(f"{folder}/package.json")
    ]
    if not listed:
        return Offer(folders if folders[1:] else [], folders)
    used = [pattern for pattern in listed if any(folder_patterns.matches(pattern, one) for one in folders)]
    excluded = [pattern for pattern in listed if pattern.startswith("!")]
    patterns = [
        *([places.ROOT] * (places.ROOT in folders)),
        *(one for one in used if one[0] != "!"),
        *excluded,
    ]
    patterns += [f"!{one}" for one in public if one not in folders and folder_patterns.select(patterns, one)]
    if not set(folders) - {places.ROOT}:
        return Offer([])
    return Offer(list(dict.fromkeys(patterns)), folders, is_taken=not is_adopted)


def tag_prefixes(whole: Subject) -> tuple[str, ...]:
    """Returns the plain ones, and those that are named after the root or a package and are in use."""
    assert whole.family is not None
    repository = whole.repository
    owners = [
        (one.name, whole.members[unit].repository.prefix) for unit, one in whole.family.outlines.items()
    ]
    owners.append((repository.label, repository.prefix))
    every = sorted(filter(None, map(tags.parse, repository.git.lines("tag"))), key=lambda tag: tag.version)
    newest = {tag.family: tag for tag in every if any(tags.is_named_after(tag, *owner) for owner in owners)}
    return ("v", "", *filter(None, map(tags.prefix_of, newest.values())))


def update_bots(subject: Subject, automations: Sequence[Automation]) -> Iterator[tuple[str, str]]:
    """Yields each package manager with its folder. A workspace has one lock, at its root."""
    read, root = functools.partial(subject.repository.read, subject.commit), subject.repository
    for member, automation in zip(subject.members.values(), automations, strict=True):
        folder = member.repository.folder.removeprefix(root.prefix)
        if member.unit and folder_patterns.select(member.ecosystem.relations.workspace(read), folder):
            yield automation.update_bot.replace("pip", "uv"), root.folder
        else:
            yield automation.update_bot, member.repository.folder


def earlier_workflows(whole: Subject, folder: str) -> list[str]:
    """Returns a note if a package has workflows of its own, which would draft it a second time."""
    stems = {workflows.stem(member.repository.folder) for member in whole.members.values()}
    stems -= {workflows.stem(whole.repository.folder)}
    names = (
        f"{stem}-{kind}.yml" for stem in sorted(stems) for kind in ("release", "checks", "audit", "publish")
    )
    found = [name for name in names if (whole.repository.git.folder / folder / name).is_file()]
    return [f"One set of workflows now serves every package, so remove {text.some(found, 40)}."] * bool(found)
