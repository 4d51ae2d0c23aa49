"""Loads a command without running it: Node parses its own files, and imports the packages that they name."""

import json
import posixpath
import re
from typing import NamedTuple

from draftgate.archives.archive import Archive
from draftgate.ecosystems.npm.manifest import Package

MOST_PROBES = 80
# Only what stands at the start of a line is sure to run.
_IMPORT = re.compile(
    r"""(?m)^(?:import|export)\b[\w\s{},*$]{0,2000}?(?:\bfrom)?\s*["']([^"'\n]+)["'](?:\s*(?:with|assert)\s*\{[^}]*\})?"""
)
_REQUIRE = re.compile(
    r"""(?m)^(?:(?:const|let|var)\b[\w\s{},:$]{0,500}=\s*(?:\w+\()?)?require\(["']([^"'\n]+)["']\)"""
)
_BLOCK = re.compile(r"(?s)/\*.*?\*/|`(?:\\.|[^`\\])*`")


class Probe(NamedTuple):
    file: str
    command: list[str]
    """To run in the installed package's folder."""
    is_the_command: bool = False


def probes(tarball: Archive, package: Package) -> dict[str, Probe]:
    """Returns the probes, by what each of them loads."""
    if not package.commands:
        return {}
    starts = {posixpath.normpath(path): name for name, path in package.commands.items()}
    sources = tarball.read(lambda name: name in starts or name.endswith((".js", ".cjs", ".mjs")))
    waiting = [path for path in starts if b"node" in sources.get(path, b"").partition(b"\n")[0]]
    found: dict[str, Probe] = {}
    for file in waiting:
        name = f"The command `{starts[file]}`" if file in starts else f"A command's {file}"
        found[name] = Probe(file, ["node", "--check", f"./{file}"], file in starts)
        code = _BLOCK.sub("", sources[file].decode("utf-8", "replace"))
        for statement in (*_IMPORT.finditer(code), *_REQUIRE.finditer(code)):
            if not statement[1].startswith("."):
                loads = statement[0] if statement.re is _IMPORT else f"require({json.dumps(statement[1])})"
                kind = "module" if statement.re is _IMPORT else "commonjs"
                command = ["node", f"--input-type={kind}", "-e", loads]
                found.setdefault(f"A command's `{' '.join(loads.split())}`", Probe(file, command))
                continue
            path = posixpath.normpath(posixpath.join(posixpath.dirname(file), statement[1]))
            target = next(filter(sources.__contains__, (path, f"{path}.js", f"{path}/index.js")), None)
            waiting += [target] if target and target not in waiting else []
        if len(found) >= MOST_PROBES:
            break
    return found
