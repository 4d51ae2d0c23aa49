"""What a package's scripts would run, read without running them."""

import fnmatch
import re

from draftgate.ecosystems.npm.manifest import Package

ON_INSTALL = ("preinstall", "install", "postinstall")
ON_PACK = ("prepack", "prepare", "postpack")
_RUNNER = re.compile(r"\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|node --run)\b([^&|;]*)")
_PUBLISHES = re.compile(
    r"\b(?:npm|pnpm|yarn|bun|lerna|changeset|jsr|vsce|deno)\b[^&|;]*?\s(?:un)?publish(?![\w:-])(?![^&|;]*--dry-run)"
    r"|(?:^|[&|;]|\bnpx|\bexec|\bdlx)\s*(?:semantic-release|release-it|np|clean-publish)(?![\w./-])(?![^&|;]*--(?:dry-run|without-publish|preview))"
    r"|\bgh release (?:create|upload|edit)|\bgit push\b|\btwine upload\b"
)


def reached(package: Package, *names: str) -> dict[str, str]:
    """These scripts, with those that run before, after or inside them."""
    scripts, found, waiting = package.needs("scripts"), {}, list(names)
    for name in waiting:
        for each in (
            each for each in (f"pre{name}", name, f"post{name}") if each in scripts and each not in found
        ):
            found[each] = scripts[each]
            for word in (
                word.strip("\"'\\").removeprefix("npm:")
                for call in _RUNNER.findall(scripts[each])
                for word in call.split()
            ):
                waiting += [other for other in scripts if _names(word, other)]
    return found


def that_may_publish(package: Package, *names: str) -> str | None:
    """The first such script, as a sentence."""
    for name, script in reached(package, *names).items():
        if found := _PUBLISHES.search(script):
            return (
                f"The script `{name}` may publish, since it has `{found[0].strip('&|; ')}`, so it was not "
                f"run."
            )
    return None


def _names(word: str, script: str) -> bool:
    # pnpm takes a regular expression between slashes. Its literal start is enough to err on the safe side.
    if literal := re.match(r"/\^?([\w:-]*).*/$", word):
        return literal[1] in script
    return fnmatch.fnmatchcase(script, word)
