"""A workspace whose root builds its packages, so that they need no `build` script of their own."""

from pathlib import Path

from draftgate.ecosystems.npm import scripts, targets
from draftgate.ecosystems.npm.manifest import Package


def may_serve(root: Path, folder: Path) -> bool:
    has_its_own = scripts.reached(Package.in_folder(folder), "build", *scripts.ON_PACK)
    return folder != root and not has_its_own and "build" in Package.in_folder(root).table("scripts")


def is_needed(root: Path, folder: Path) -> bool:
    """Returns whether the package promises a file that is not there, and that only the root can make."""
    if not may_serve(root, folder):
        return False
    package = Package.in_folder(folder)
    # pnpm lays these over the entry points as it packs.
    package.fields |= package.table("publishConfig")
    promised = (file for file in targets.declared(package) if file.is_standard)
    return not all(any(_is_there(folder, path) for path in file.spellings()) for file in promised)


def _is_there(folder: Path, path: str) -> bool:
    """For a pattern, it is enough that the folder before its star is there."""
    before, star, _ = path.partition("*")
    return (folder / before.rpartition("/")[0]).is_dir() if star else (folder / path).is_file()
