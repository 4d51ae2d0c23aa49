"""The commands that build or upload a Python package."""

import re
from collections.abc import Iterator

from draftgate.checks.workflows.reading.deeds import Build, Deed, Shell, Upload
from draftgate.checks.workflows.reading.shell import Arguments, arguments
from draftgate.checks.workflows.reading.tree import Tree, joined
from draftgate.ecosystems.python.config_files import parse_toml, table

_DESTINATION = ("--repository-url", "--publish-url", "--repository", "--repo", "--index", "-r")
_VALUED = (
    f"{' '.join(_DESTINATION)} -u --username --user -p --password -t --token -a --auth -C --directory -P "
    "--project --package --python --config-file --cert --client-cert --check-url --trusted-publishing -f "
    "--format -o --outdir --out-dir --out --output --output-dir -d --dest --dist-dir -m --manifest-path "
    "--target -i --interpreter --installer --config-setting --platform --only --archs --manylinux --pypirc"
)
# Each tool's command that uploads, and the variables that send it elsewhere.
_UPLOADERS = {
    "twine": ("upload", "TWINE_REPOSITORY_URL", "TWINE_REPOSITORY"),
    "uv": ("publish", "UV_PUBLISH_URL", "UV_PUBLISH_INDEX"),
    "poetry": ("publish",),
    "hatch": ("publish", "HATCH_INDEX_REPO"),
    "pdm": ("publish", "PDM_PUBLISH_REPO"),
    "flit": ("publish", "FLIT_INDEX_URL"),
    "rye": ("publish",),
    "maturin": ("publish|upload", "MATURIN_REPOSITORY_URL", "MATURIN_REPOSITORY"),
}
_BUILDERS = ("build", "pyproject-build", "cibuildwheel")
PROGRAMS = (*_UPLOADERS, *_BUILDERS, "setup.py")


def deeds(program: str, words: list[str], shell: Shell, tree: Tree) -> Iterator[Deed]:
    given = arguments(words, _VALUED)
    folder = shell.folder
    if program in ("uv", "poetry", "pdm"):
        folder = joined(
            folder, given.value("--directory", "--project", "-C", "-P", "-p" * (program == "pdm"))
        )
    verb, *files = given.plain or [""]
    if program in _BUILDERS:
        yield Build("pypi", joined(folder, verb))
    elif program == "setup.py":
        if any(word.startswith(("sdist", "bdist")) for word in given.plain):
            yield Build("pypi", folder)
        if "upload" in given.plain and not given.has("--dry-run", "-n"):
            yield Upload("pypi", "setup.py upload", folder, destination=given.value("-r", "--repository"))
    elif verb in ("build", "sdist"):
        members = ["*"] if given.has("--all-packages", "--all") else given.options.get("--package", [])
        yield Build("pypi", joined(folder, files[0]) if files and program == "uv" else folder, members)
    elif re.fullmatch(_UPLOADERS[program][0], verb) and not given.has("--dry-run", "--help", "-h"):
        builds = given.has("--build") or (
            program in ("pdm", "flit", "maturin") and verb == "publish" and not given.has("--no-build")
        )
        destination = _destination(program, given, shell, tree)
        yield Upload("pypi", f"{program} {verb}", folder, files, destination, builds)


def _destination(program: str, given: Arguments, shell: Shell, tree: Tree) -> str:
    """Returns an address, or else the name that stands for one."""
    options = (given.value(option) for option in _DESTINATION)
    named = [*options, *map(shell.setting, _UPLOADERS[program][1:])]
    uv = table(parse_toml(tree.text(tree.find(shell.folder, "pyproject.toml"))), "tool", "uv")
    named += [str(uv.get("publish-url", ""))] if program == "uv" else []
    name = next((one for one in named if "//" in one), next(filter(None, named), ""))
    indexes = uv["index"] if isinstance(uv.get("index"), list) else []
    declared = (table(one).get("publish-url") for one in indexes if table(one).get("name") == name)
    configured = shell.setting(f"repositories.{name}", f"POETRY_REPOSITORIES_{name}_URL")
    return configured or str(next(declared, None) or ("" if name == "main" else name))
