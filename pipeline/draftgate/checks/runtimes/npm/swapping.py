"""Gives the tests the dependencies of an end, while their tools keep those that they had."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from draftgate.ecosystems.npm.manifest import Package, Workspace
from draftgate.filesystem.files import remove_tree
from draftgate.source.checkout import Checkout


def swap_dependencies(workplace: Checkout, user: Path, package: Package, names: Sequence[str]) -> None:
    """Links the project's direct dependencies to those of the user's install."""
    if not names:
        return
    modules, root = workplace.project / "node_modules", Workspace.of(workplace).root
    if modules.is_dir() and not any(entry.is_symlink() for entry in _entries(modules)):
        _set_aside(modules)
    for name in names:
        holders = (user / "node_modules" / package.name, user)
        if theirs := _find(name, *holders):
            _link(modules / name, theirs)
    # Two copies of a peer, one for the tests and one for the dependencies, would not know each other.
    for name in package.needs("peerDependencies").keys() - set(names):
        if ours := _find(name, workplace.project, root):
            _link(user / "node_modules" / name, ours.resolve())


def _set_aside(modules: Path) -> None:
    """Moves the packages down, and links to them. Node resolves a tool's imports from its real place."""
    entries, aside = list(modules.iterdir()), modules / ".tools" / "node_modules"
    aside.mkdir(parents=True)
    for entry in entries:
        entry.rename(aside / entry.name)
    for entry in _entries(aside):
        _link(modules / entry.relative_to(aside), entry)


def _entries(modules: Path) -> Iterator[Path]:
    for entry in modules.iterdir():
        yield from entry.iterdir() if entry.name.startswith("@") else [entry]


def _find(name: str, *holders: Path) -> Path | None:
    return next((path for holder in holders if (path := holder / "node_modules" / name).is_dir()), None)


def _link(path: Path, target: Path) -> None:
    if path.is_symlink():
        path.unlink()
    remove_tree(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target, target_is_directory=target.is_dir())
