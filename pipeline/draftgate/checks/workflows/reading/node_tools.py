"""The commands that pack or upload an npm package, and those that start its scripts."""

import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from draftgate.checks.workflows.reading.deeds import Build, Deed, Script, Shell, Upload, Work
from draftgate.checks.workflows.reading.shell import Arguments, arguments
from draftgate.checks.workflows.reading.tree import Tree, is_within, joined

_VALUED = (
    "--registry --tag --access --otp --prefix --cwd -C --dir --filter -F --workspace --publish-branch "
    "--new-version --loglevel --userconfig --pack-destination --from --include --exclude --scope --projects "
    "--dist-tag --preid -t --target --targets"
)
MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SERVES_A_BUILD = "ci i install clean-install version config set pkg whoami view info cache run run-script"
# Each tool that uploads: the words that it needs for that, and whether it takes a whole workspace.
_RELEASERS = {
    "changeset": ("publish", True),
    "lerna": ("publish", True),
    "nx": ("release(?! (?:version|changelog|plan))", True),
    "rush": ("publish", True),
    "beachball": ("publish", True),
    "multi-semantic-release": ("", True),
    "auto": ("shipit|latest|next|canary", False),
    "semantic-release": ("$", False),
    "release-it": ("", False),
    "np": ("", False),
    "clean-publish": ("", False),
    "npm-publish": ("", False),
}
_WITHOUT_UPLOAD = "--dry-run --dryRun -d --preview --no-publish --without-publish --skip-publish --no-npm "
_WITHOUT_UPLOAD += "--no-npm.publish --release-version --changelog --help --version"
_SCRIPT_RUNNERS = ("run-s", "run-p", "npm-run-all", "turbo")
_SETTINGS_FILES = {
    "semantic-release": (r"\.releaserc.*|release\.config\..*", "release"),
    "release-it": (r"\.release-it\..*", "release-it"),
    "auto": (r"\.autorc.*|auto\.config\..*", "auto"),
}
PROGRAMS = (*MANAGERS, *_RELEASERS, *_SCRIPT_RUNNERS)


def deeds(program: str, words: list[str], shell: Shell, tree: Tree) -> Iterator[Deed | Script]:
    given = arguments(words, _VALUED + " -w" * (program == "npm"))
    if program in MANAGERS:
        yield from _of_a_manager(program, words, given, shell, tree)
    elif program in _SCRIPT_RUNNERS or (program, given.plain[:1]) == ("lerna", ["run"]):
        members = _members(given) or ["*"] * (program in ("turbo", "lerna"))
        for name in given.plain:
            yield from _scripts(name, given.rest, shell, members, tree)
    elif (program, given.plain[:1]) == ("lerna", ["exec"]):
        yield from _in_each(given.rest or given.plain[1:], shell, _members(given) or ["*"], tree)
    else:
        verb, takes_all = _RELEASERS[program]
        if given.has(*_WITHOUT_UPLOAD.split()) or not re.match(verb, " ".join(given.plain)):
            yield Work()
        else:
            yield from released_by(program, shell, tree, given.value("--registry"), takes_all=takes_all)


def released_by(
    program: str, shell: Shell, tree: Tree, registry: str = "", *, takes_all: bool = False
) -> Iterator[Deed]:
    """Yields the upload of a tool that makes whole releases, unless its settings leave the upload out."""
    package = tree.package(shell.folder)
    if program in _SETTINGS_FILES:
        pattern, key = _SETTINGS_FILES[program]
        start = "" if shell.folder == "." else re.escape(f"{shell.folder}/")
        files = [path for path in tree.paths if re.fullmatch(f"(?:{start})?(?:{pattern})", path)]
        settings = re.sub(
            r"(?m)^\s*(?:#|//).*", "", "\n".join([*map(tree.text, files), str(package.table(key))])
        )
        is_off = re.search(r"""(?i)(?:publish|\bnpm)["']?\s*[:=]\s*false""", settings)
        lacks_the_plugin = program != "release-it" and "plugins" in settings and "npm" not in settings
        is_private = package.is_private and "pkgRoot" not in settings and program != "auto"
        if is_off or lacks_the_plugin or is_private or not package.name:
            yield Work()
            return
    tool = " ".join([program, *["publish"] * (_RELEASERS[program][0] == "publish")])
    tags = program not in ("clean-publish", "npm-publish")
    destination = registry_of(shell, tree, registry)
    yield Upload("npm", tool, shell.folder, (), destination, True, ["*"] * takes_all, tags)


def registry_of(shell: Shell, tree: Tree, given: str = "") -> str:
    own = str(tree.package(shell.folder).table("publishConfig").get("registry", ""))
    names = ("npm_config_registry", "YARN_NPM_PUBLISH_REGISTRY", "npmPublishRegistry", "YARN_REGISTRY")
    return given or own or shell.setting(*names, "registry", "npmRegistryServer")


def _members(given: Arguments) -> list[str]:
    names = ("--filter", "-F", "--workspace", "-w", "--scope", "--from", "--include")
    chosen = [one for name in names for one in given.options.get(name, []) if one]
    return chosen or ["*"] * given.has("-r", "--recursive", "--workspaces", "-ws", "--ws")


def folders_of(members: Sequence[str], folder: str, tree: Tree, index: str = "npm") -> list[str]:
    """Returns the packages that these filters take. A filter that cannot be read takes them all."""
    every = tree.below("." if "$" in folder else folder, index)
    patterns = [one.replace("...", "").strip("{}^").removeprefix("./") for one in members if one[0] != "!"]
    left_out = [one[1:].removeprefix("./") for one in members if one[0] == "!"]

    def is_among(one: str, patterns: list[str]) -> bool:
        name = tree.name(one, index)
        return any(
            fnmatchcase(known, pattern) or is_within(one, joined(folder, pattern))
            for pattern in patterns
            for known in (name, name.rpartition("/")[2], one)
        )

    chosen = [one for one in every if is_among(one, patterns)] or every
    return [one for one in chosen if not is_among(one, left_out)]


def _of_a_manager(
    program: str, words: list[str], given: Arguments, shell: Shell, tree: Tree
) -> Iterator[Deed | Script]:
    shell = shell.child(given.value("--prefix", "--cwd", "-C", "--dir"))
    members, plain = _members(given), given.plain
    if plain[:1] == ["workspace"] and plain[1:]:
        members, plain = plain[1:2], plain[2:]
    elif plain[:1] in (["workspaces"], ["recursive"]):
        members, plain = members or ["*"], [word for word in plain[1:] if word != "foreach"]
    plain = plain[1:] if plain[:2] in (["npm", "publish"], ["stage", "publish"]) else plain
    verb, *others = plain or ["install"]
    following = words[words.index(verb) + 1 :] if plain else []
    # Yarn 2 has no `publish` of its own, so that may be a script.
    is_a_script = verb in tree.package(shell.folder).table("scripts") and "npm" not in given.plain
    if verb == "publish" and not (program == "yarn" and is_a_script):
        if given.has("--dry-run", "--help", "-h") or shell.setting("npm_config_dry_run") == "true":
            return
        files = [word for word in others[:1] if re.search(r"\.tgz|\.tar\.gz|[$*]", word)]
        shell = shell.child(others[0]) if others and not files else shell
        registry = registry_of(shell, tree, given.value("--registry"))
        yield Upload("npm", f"{program} publish", shell.folder, files, registry, not files, members)
    elif verb == "pack":
        yield Build("npm", joined(shell.folder, "".join(others[:1])), members)
    elif verb in ("exec", "x", "dlx"):
        yield from _in_each(["npx", *following], shell, members, tree)
    elif verb in ("run", "run-script") and others:
        passed = given.rest if program == "npm" else words[words.index(others[0]) + 1 :]
        scripts = list(_scripts(others[0], passed, shell, members, tree))
        yield from scripts or _in_each([others[0], *passed], shell, members, tree)
    elif verb not in _SERVES_A_BUILD.split():
        scripts = list(_scripts(verb, following, shell, members, tree))
        if scripts or program != "npm":
            yield from scripts or _in_each([verb, *following], shell, members, tree)
        else:
            yield Work()


def _in_each(words: list[str], shell: Shell, members: Sequence[str], tree: Tree) -> Iterator[Script]:
    for folder in folders_of(members, shell.folder, tree) if members else [shell.folder]:
        yield Script(shlex.join(words), shell.child(f"/{folder}"))


def _scripts(
    pattern: str, passed: list[str], shell: Shell, members: Sequence[str], tree: Tree
) -> Iterator[Script]:
    """Yields the scripts of that name, with those that run before and after them."""
    tail = shlex.join(word for word in passed if word != "--")
    for folder in folders_of(members, shell.folder, tree) if members else [shell.folder]:
        folder = tree.owner(folder, "npm") or folder
        scripts = tree.package(folder).needs("scripts")
        for name in (name for name in scripts if fnmatchcase(name, pattern)):
            for hook in (hook for hook in (f"pre{name}", name, f"post{name}") if hook in scripts):
                text = f"{scripts[hook]} {tail}" if hook == name else scripts[hook]
                where = f"the script `{hook}` of {joined(folder, 'package.json')}"
                yield Script(text, shell.child(f"/{folder}"), where)
