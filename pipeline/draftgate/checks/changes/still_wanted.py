"""What the previous wheel had and this one lacks, while the project itself still counts on it."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterator

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.model import Finding
from draftgate.source.checkout import Checkout
from draftgate.source.paths import PathsByEnding, folders_above

_LOOKS_BESIDE_ITSELF = re.compile(rb"__file__|__path__|resources|pkgutil|PackageLoader")
_FENCED = re.compile(r"(?ms)^ *(```|~~~).*?\n(.*?)^ *\1")


def data(before: Archive, after: Archive, checkout: Checkout, previous: str) -> Iterator[Finding]:
    """Yields each tracked folder of data that is gone as a whole, though the code looks for it."""
    installed, tracked = set(distribution.installed_paths(after)), PathsByEnding(checkout.project_files())
    kept = {folder for path in installed for folder in folders_above(path)}
    lost: dict[str, list[str]] = {}
    for path in distribution.installed_paths(before):
        folder = next((one for one in folders_above(path) if one not in kept), "")
        if "/" in folder and not _is_for_tests(path) and tracked.find(path):
            lost.setdefault(folder, []).append(path)
    # A folder with code is a subpackage, of which `files` tells.
    lost = {folder: paths for folder, paths in lost.items() if not distribution.modules(paths)}
    for folder, paths in lost.items():
        if reader := _reader(after, folder):
            yield finding(
                "changes.lost",
                after.where(folder),
                f"{previous} had {text.count(len(paths), 'file')} in this folder, which {reader} still "
                "names. They are tracked, but not in the wheel.",
                "Include them through the back end's settings for package data.",
                detail="\n".join(paths),
                witness=witness.holding(after.path, paths[0]),
            )


def _is_for_tests(path: str) -> bool:
    return any(map(layout.is_test, path.removesuffix(".py").split("/")))


def _reader(wheel: Archive, folder: str) -> str:
    """Returns a module of the same package that finds files beside itself, and spells the folder's name."""
    package, name = folder.partition("/")[0], posixpath.basename(folder)
    for path, source in wheel.read(lambda one: one.startswith(f"{package}/") and one.endswith(".py")).items():
        may_read = name.encode("utf-8", "replace") in source and _LOOKS_BESIDE_ITSELF.search(source)
        tree = parse_python(source) if may_read and not _is_for_tests(path) else None
        for node in ast.walk(tree) if tree else ():
            value = node.value if isinstance(node, ast.Constant) else None
            if isinstance(value, str) and not re.search(r"\s|://", value) and name in value.split("/"):
                return path
    return ""


def commands(
    before: Archive, after: Archive, checkout: Checkout, previous: str, told: Collection[str]
) -> Iterator[Finding]:
    """Yields each command that is gone, though its code is still shipped and the README still runs it."""
    new = distribution.entry_points(after)
    modules = distribution.modules(distribution.installed_paths(after))
    names = {name for _, name in new} | {posixpath.basename(member.name) for member in after.members}
    for (group, name), target in distribution.entry_points(before).items():
        is_gone = group.endswith("_scripts") and name not in names and f"the command {name}" not in told
        # One that has only got another name is no slip of the build.
        if not is_gone or target in new.values() or target.partition(":")[0] not in modules:
            continue
        if readme := next((path for path in checkout.project_files() if _runs(checkout, path, name)), ""):
            yield finding(
                "changes.lost",
                f"the command {name}",
                f"{previous} installed the command `{name}`, and this wheel does not, though it has "
                f"its code and {readme} still runs it.",
                f'Declare the script `{name} = "{target}"` again, or take it out of {readme}.',
            )


def _runs(checkout: Checkout, path: str, command: str) -> bool:
    if not re.fullmatch(r"(?i)readme[.\w]*", path) or (file := checkout.project / path).is_symlink():
        return False
    page, name = file.read_text("utf-8", "replace"), re.escape(command)
    fenced = "".join(block[2] for block in _FENCED.finditer(page))
    with_arguments = rf"{name} +[^\s=]"
    return bool(
        re.search(rf"(?m)^(?: *\$ +{name}(?!\S)|(?: {{4,}}|\t){with_arguments})", page)
        or re.search(rf"(?m)^ *{with_arguments}", fenced)
    )
