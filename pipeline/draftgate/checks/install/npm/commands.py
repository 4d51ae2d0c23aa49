"""Starts each command, and finds a way to show its failure that does not run it."""

import functools
import json
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator

from draftgate.checks.install.npm.held_back import HeldBack
from draftgate.checks.install.npm.trial import Trial
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.filesystem.files import read_text
from draftgate.model import Finding

START_SECONDS = 20
_CANNOT_START = re.compile(
    r"(?m)^.*(Cannot find(?= module| package)|SyntaxError|ReferenceError|ENOENT(?=.*node_modules)|"
    r"\[ERR_(?:REQUIRE_ESM|PACKAGE_\w+|UNKNOWN_FILE\w+|UNSUPPORTED_DIR\w+)\]).*"
)
_THROWN = re.compile(r"(?m)^\w*Error\b(?!.*ERR_PARSE_ARGS).*(?=\n +at )")
# `env -S` takes the carriage return for a space.
_ENDS_IN_CRLF = re.compile(rb"#!(?!\S*env +-\w*S).*\r")
_WANTED = re.compile(r"Cannot find (?:module|package) '([^']+)'")
_REQUIRED = re.compile(r"""require\(\s*["']([^"']+)["']""")
# Node finds, parses and links every static import before it runs the first, which ends the process.
_LINKING = 'import "data:text/javascript,process.exit(0)"; import {}'


def faults(trial: Trial, held_back: HeldBack) -> Iterator[Finding]:
    paths = {name: posixpath.normpath(path) for name, path in trial.package.commands.items()}
    heads = trial.tarball.read(set(paths.values()).__contains__, 200)
    for name, path in ((name, path) for name, path in paths.items() if path in heads):
        first, where = heads[path].partition(b"\n")[0], trial.tarball.where(path)
        first_line = f"{witness.reading(trial.tarball, path)} | head -n 1"
        if b"\0" not in heads[path] and not first.startswith(b"#!"):
            message = f"The command {name} has no `#!` line, so a shell would read it as its own."
            remedy, shown_by = "Start it with `#!/usr/bin/env node`.", f"{first_line} | grep -c '^#!'"
            yield finding("install.entry-point", where, message, remedy, witness=shown_by)
            continue
        if _ENDS_IN_CRLF.fullmatch(first):
            yield finding(
                "install.entry-point",
                where,
                f"The `#!` line of the command {name} ends in CRLF, so it does not start on Linux or macOS. "
                "npm and pnpm mend that as they install, but Yarn 1 does not.",
                "Save it with LF line ends, and keep them with `* text=auto eol=lf` in .gitattributes. If it "
                "is compiled, set the compiler's line ends, such as TypeScript's `newLine`.",
                line=1,
                # That line alone, as a script with no code of the package's.
                witness=f'(cd "$(mktemp -d)" && {first_line} > line && chmod +x line && ./line)'
                if len(first.split()) <= 2
                else f"! {first_line} | od -c | grep -F '\\r'",
            )
        if b"node" in first and (found := _start(trial, name, path)):
            yield held_back.explain(found, found.message, functools.partial(_starts, name, path))


def _starts(name: str, path: str, trial: Trial) -> bool:
    return _start(trial, name, path) is None


def _start(trial: Trial, name: str, path: str) -> Finding | None:
    # Whatever it makes of the option, or of an empty folder, it has started by then.
    script = trial.folder / "node_modules" / trial.package.name / path
    argv = ["node", "--stack-trace-limit=50", str(script), "--help"]
    done = trial.job.run(argv, cwd=trial.job.folder("empty"), env=trial.env, timeout=START_SECONDS)
    error = None if done.ok else _CANNOT_START.search(done.output) or _THROWN.search(done.output)
    action = f"The command {name}"
    if not error or not trial.judge(path, action, error[0], "", None):
        return None
    for command in _ways_to_show(trial, path, error[0], done.output) if error.re is _CANNOT_START else ():
        shown = trial.job.run(command, cwd=trial.folder, env=trial.env, timeout=START_SECONDS)
        if shown.exit_code and error[1] in shown.output:
            return trial.judge(path, action, error[0], trial.witness(*command), None)
    return trial.judge(path, action, error[0], "", "warning")


def _ways_to_show(trial: Trial, path: str, error: str, output: str) -> Iterator[list[str]]:
    """Yields commands that may meet the same failure, and that run none of the package's own code."""
    installed = f"./node_modules/{trial.package.name}"
    inside = rf"{re.escape(trial.folder.name)}/(node_modules/[^\s:')]+)"
    output, error = output.replace("\\", "/"), error.replace("\\", "/")
    yield ["node", "--input-type=module", "-e", _LINKING.format(json.dumps(f"{installed}/{path}"))]
    if "ENOENT" in error:
        yield from (["node", "-e", f"fs.statSync({json.dumps(lost)})"] for lost in re.findall(inside, error))
        return
    if wanted := _WANTED.search(error):
        # The first file after it is the one that asked.
        after = output.partition(wanted[0])[2]
        for asking in re.findall(inside, after)[:1]:
            lost = re.search(inside, wanted[1])
            specifier = f"path.resolve({json.dumps(lost[1])})" if lost else json.dumps(wanted[1])
            yield ["node", "-e", f"{_require_of(asking)}.resolve({specifier})"]
        return
    for file, line, column in re.findall(rf"{inside}:(\d+)(?::(\d+))?", output)[:3]:
        if "SyntaxError" in error:
            yield ["node", "--check", file]
        lines = read_text(trial.folder / file).split("\n")[int(line) - 1 :]
        asked = _REQUIRED.match("".join(lines[:1]), int(column or 1) - 1)
        if asked and not asked[1].startswith((".", "#", trial.package.name)):
            yield ["node", "-e", f"{_require_of(file)}({json.dumps(asked[1])})"]
        if shutil.which("sh") and (undefined := re.search(r"ReferenceError: (\w+) is not defined", error)):
            # A file of the same kind, in the same folder, has the same names in scope.
            beside = shlex.quote(f"{posixpath.dirname(file)}/witness{posixpath.splitext(file)[1]}")
            using = f"grep -n -w -m 1 {undefined[1]} {shlex.quote(file)} | cut -c 1-200 | grep ."
            yield ["sh", "-c", f"{using} && echo {undefined[1]} > {beside} && node {beside}"]


def _require_of(file: str) -> str:
    return f'require("module").createRequire(path.resolve({json.dumps(file)}))'
