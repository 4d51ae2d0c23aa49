"""Metadata that makes an installer fetch or run something which the commit does not declare."""

from packaging.metadata import parse_email
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.ecosystems.python import declared, distribution
from draftgate.ecosystems.python.manifest import Manifest, table

# These back ends, and hatchling's hooks, may add a dependency of their own.
_ADD_DEPENDENCIES = ("maturin", "hooks.custom", "hatch_build")


def undeclared(manifest: Manifest, name: str, content: bytes) -> str:
    """What this metadata file claims beyond the commit. Empty if nothing, or if only a build could tell."""
    if name.endswith(("METADATA", "PKG-INFO")) and (extra := _dependencies(manifest, content)):
        return f"It requires {text.some(extra)}, which the commit does not declare."
    if name.endswith("entry_points.txt") and (extra := _entry_points(manifest, content)):
        return f"It has the entry point {text.some(extra)}, which the commit does not declare."
    return ""


def _dependencies(manifest: Manifest, content: bytes) -> list[str]:
    project = manifest.declared
    if project is None or any(word in manifest.build_configuration for word in _ADD_DEPENDENCIES):
        return []
    own = canonicalize_name(project.name)
    everywhere = {own, *(canonicalize_name(each.name) for each in project.with_extras(project.extras))}
    always = {own, *(canonicalize_name(each.name) for each in project.with_extras(()))}
    return [
        str(each)
        for each in declared.requirements(parse_email(content)[0].get("requires_dist", ()))
        if canonicalize_name(each.name) not in (everywhere if "extra" in str(each.marker) else always)
    ]


def _entry_points(manifest: Manifest, content: bytes) -> list[str]:
    project = manifest.project
    if (
        not project
        or manifest.poetry
        or {"scripts", "gui-scripts", "entry-points"} & set(project.get("dynamic", ()))
    ):
        return []
    groups = table(project, "entry-points") | {
        "console_scripts": table(project, "scripts"),
        "gui_scripts": table(project, "gui-scripts"),
    }
    return [
        f"`{name} = {target}`"
        for (group, name), target in distribution.parse_entry_points(content).items()
        if str(table(groups, group).get(name, "")).partition("[")[0].replace(" ", "") != target
    ]
