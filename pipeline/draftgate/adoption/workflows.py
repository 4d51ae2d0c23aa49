"""The workflows that `init` writes."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import jinja2

from draftgate.adoption.fit import Fit
from draftgate.ecosystems.protocol import WheelBuild
from draftgate.errors import UsageError
from draftgate.filesystem.files import read_text
from draftgate.forges import FORGES
from draftgate.forges.protocol import Forge

RUNNERS = {"linux": "ubuntu-latest", "macos": "macos-latest", "windows": "windows-latest"}
_ACTIONS = {
    "checkout": "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1",
    "python": "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0",
    "node": "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0",
    "pypi": "pypa/gh-action-pypi-publish@dc37677b2e1c63e2034f94d8a5b11f265b73ba33 # v1.14.2",
}


class Setup(NamedTuple):
    forge: str
    pin: str
    platforms: list[str]
    pythons: list[str]
    """The last one runs the gate."""
    folder: str = "."
    tag_prefixes: tuple[str, ...] = ("v", "")
    submodules: bool = False
    lfs: bool = False
    publish: bool = False
    require_approval: bool = False
    node: str | None = None
    """Its version, for a project that needs it."""
    has_siblings: bool = False
    wheels: tuple[WheelBuild, ...] = ()
    indexes: tuple[str, ...] = ()
    """For a release of several packages, where they go: `pypi`, `npm` or both."""
    fit: Fit = Fit()

    @property
    def uploads_to(self) -> tuple[str, ...]:
        return self.indexes or ("npm" if self.node else "pypi",)

    @property
    def stem(self) -> str:
        return stem(self.folder)


def stem(folder: str) -> str:
    """Returns how the workflows' names start, which differs for each project of a repository."""
    return "draftgate" + ("" if folder == "." else "-" + re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-"))


def usual_platforms(forge: Forge, wheels: tuple[WheelBuild, ...], root: Path) -> list[str]:
    """Returns the forge's usual ones, and Windows too for a project that builds wheels there."""
    if not wheels or "macos" not in forge.platforms:
        return list(forge.platforms)
    own = map(read_text, root.glob(f"{forge.workflow_folder}/*.y*ml"))
    is_named = any(build.names_windows for build in wheels)
    on_windows = is_named or any("cibuildwheel" in one and "windows" in one for one in own)
    return [*forge.platforms, *["windows"] * on_windows]


def render(setup: Setup) -> dict[str, str]:
    """Returns each workflow's text, by its path in the repository."""
    if any("${{" in folder for folder in (setup.folder, *(build.folder for build in setup.wheels))):
        raise UsageError(
            "A workflow would read `${{` in the folder's name as an expression.", "Rename the folder."
        )
    # With delimiters of its own, since a workflow is full of Jinja's usual ones.
    environment = jinja2.Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    )
    forge = FORGES[setup.forge]
    environment.filters["quoted"] = json.dumps
    environment.filters["file_start"] = _file_start
    environment.globals |= {
        "setup": setup,
        "uses": _ACTIONS | forge.actions,
        "runners": RUNNERS,
        "project": "" if setup.folder == "." else ' --project "$PROJECT"',
        "forge": forge,
        "in_ci": '--public-log --summary "$GITHUB_STEP_SUMMARY"',
    }
    names = ["release", "checks", "audit", *(["publish"] if setup.publish else [])]
    templates = {name: environment.get_template(f"{name}.yml.jinja") for name in names}
    start = f"{forge.workflow_folder}/{setup.stem}"
    return {f"{start}-{name}.yml": template.render() for name, template in templates.items()}


def _file_start(name: str) -> str:
    """Returns a pattern for how a package's archives start, whichever way the back end spells its name."""
    return (re.sub(r"[^A-Za-z0-9]+", "?", name) or "*") + "-[0-9]*"


def update_proposals(folders: Iterable[tuple[str, str]]) -> str:
    """Returns the text of .github/dependabot.yml, for pairs of a package manager and its folder."""
    entries = [(name, "/" if folder == "." else f"/{folder}") for name, folder in dict.fromkeys(folders)]
    entries.append(("github-actions", "/"))
    return "version: 2\nupdates:\n" + "".join(
        f"  - package-ecosystem: {name}\n    directory: {json.dumps(directory)}\n"
        "    schedule:\n      interval: weekly\n    cooldown:\n      default-days: 7\n"
        for name, directory in entries
    )
