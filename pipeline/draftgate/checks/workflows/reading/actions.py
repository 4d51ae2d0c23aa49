"""What other people's actions and reusable workflows do. Their code is out of reach, so their names tell."""

import re
from collections.abc import Iterator

from draftgate.checks.workflows.reading import node_tools
from draftgate.checks.workflows.reading.deeds import Announcement, Build, Deed, Script, Shell, Upload, Work
from draftgate.checks.workflows.reading.tree import Tree, joined
from draftgate.ecosystems.python.project import MANIFESTS

_UPLOADS = re.compile(r"publish|upload|deploy|release")
_INDEXES = {
    "pypi": re.compile(
        r"pypi|twine|(?:poetry|pdm|hatch|flit|python|\buv)\W?publish|publish\W(?:python|poetry)"
    ),
    "npm": re.compile(r"npm|(?:yarn|node)\W?publish|publish\W(?:yarn|node)"),
}
_FOR_SOMETHING_ELSE = "doc|pages|site|image|container|helm|chart|artifact|coverage|check|setup|preview|crate"
_SERVES_AN_UPLOAD = re.compile(
    r"^actions/(?:checkout|cache|download-artifact|attest)|setup|install|harden-runner|sigstore|rust-toolchain"
)
_ANNOUNCES = re.compile(
    r"action-gh-release|/create-release|/release-action|automatic-releases|upload-release"
)
# The inputs that hold commands, by a part of the action's name.
_COMMANDS = {
    "changesets/action": ("publish", ""),
    "retry": ("command", ""),
    "xvfb": ("run", ""),
    "maturin-action": ("command", "maturin "),
    "actions-yarn": ("cmd", "yarn "),
}


def deeds(uses: str, inputs: dict[str, str], shell: Shell, tree: Tree) -> Iterator[Deed | Script]:
    """`inputs` has a reusable workflow's secrets and permissions too."""
    action = uses.partition("@")[0]
    name = action.lower()
    given = {key.lower().replace("_", "-"): value for key, value in inputs.items()}

    def first(*keys: str) -> str:
        return next(filter(None, map(given.get, keys)), "")

    # Other actions start at the top, whatever the job's default folder is.
    shell = shell.child("/" + first("working-directory", "cwd", "package-directory", "directory"))
    if name == "actions/setup-node" and given.get("registry-url"):
        shell.lasting["registry"] = given["registry-url"]
    if known := next((value for part, value in _COMMANDS.items() if part in name), None):
        key, start = known
        yield Script(f"{start}{given.get(key, 'build' * bool(start))} {given.get('args', '')}", shell)
        # It also keeps a pull request for the next version.
        yield from [Work()] * ("changesets" in name)
    elif re.search("cibuildwheel|build-and-inspect", name):
        yield Build("pypi", joined(".", first("package-dir", "path")))
    elif first("dry-run", "dryrun") == "true" or first("publish", "upload-to-pypi") == "false":
        yield Work()
    elif "semantic-release" in name and "python" not in name:
        yield from node_tools.released_by("semantic-release", shell, tree)
    elif index := _index(name, given):
        where = first(
            "repository-url", "registry", "registry-url", "repository", "repository-name", "pypi-url"
        )
        where = where or "test" * bool(re.search(r"test\W?pypi", name))
        if index == "npm":
            package = first("package", "path").removesuffix("package.json")
            files = [package] if re.search(r"\.tgz|[$*]", package) else []
            shell = shell.child("." if files else package)
            yield Upload(
                index, action, shell.folder, files, node_tools.registry_of(shell, tree, where), not files
            )
        else:
            files = [first("packages-dir") or "dist"]
            yield Upload(index, action, shell.folder, files, where, "gh-action-pypi-publish" not in name)
    elif _is_a_publishing_workflow(name, given):
        index = "npm" if tree.below(".", "npm") and not tree.find(".", *MANIFESTS) else "pypi"
        members = ["*"] * (index == "npm" and not tree.package(".").publishes)
        yield Upload(index, action, ".", builds=True, members=members, is_a_guess=True)
    elif _ANNOUNCES.search(name):
        yield Announcement(action)
    elif not _SERVES_AN_UPLOAD.search(name):
        yield Work()


def _is_a_publishing_workflow(name: str, given: dict[str, str]) -> bool:
    """Returns whether a reusable workflow is told to publish, and may prove to an index who it is."""
    file = name.partition("/workflows/")[2]
    is_told = "publish" in file or given.get("publish") == "true"
    return is_told and given.get("id-token") == "write" and not re.search(_FOR_SOMETHING_ELSE, file)


def _index(name: str, given: dict[str, str]) -> str | None:
    """An action must be named for an upload. Its name or the token that it gets tells the index."""
    own_name = name.partition("/")[2].replace("_", "-")
    if not _UPLOADS.search(own_name) or re.search(_FOR_SOMETHING_ELSE, own_name):
        return None
    tokens = " ".join(f"{key} {value}" for key, value in given.items() if "secrets" in value).lower()
    named = (index for index, pattern in _INDEXES.items() if pattern.search(own_name))
    return (
        next(named, None)
        or ("pypi" if re.search(r"(?<!test.)(?<!test)pypi", tokens) else None)
        or ("npm" if "npm" in tokens and "publish" in own_name else None)
    )
