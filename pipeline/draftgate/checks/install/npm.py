"""Loads all that the installed tarball promises, and starts its commands."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.codes import finding
from draftgate.ecosystems.npm import loading, targets
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manifest import PRODUCTION, Package
from draftgate.ecosystems.npm.targets import Load
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Step
from draftgate.layout import Role
from draftgate.model import Finding, Level, Limitation, Outcome
from draftgate.products import BUILD, PLAIN_INSTALL, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs.job import Job

START_SECONDS = 20
_NOT_FOUND = re.compile(r"Cannot find (?:module|package) '((?:@[\w.-]+/)?[\w-][\w.-]*(?=[/']))?")
_NEEDS_A_BROWSER = re.compile(
    r"ReferenceError: (?:window|document|navigator|self|location|localStorage|"
    r"customElements|(?:HTML\w*|SVG\w*)?Element|CSS\w*) is not defined"
)
_CANNOT_START = re.compile(
    r"(?m)^.*(?:Cannot find (?:module|package)|SyntaxError|ReferenceError|ENOENT.*node_modules|"
    r"\[ERR_(?:REQUIRE_ESM|PACKAGE_\w+|UNKNOWN_FILE\w+|UNSUPPORTED_DIR\w+)\]).*"
)
_THROWN = re.compile(r"(?m)^\w*Error\b(?!.*ERR_PARSE_ARGS).*(?=\n +at )")
_RELATIVE_IMPORT = re.compile(
    r"""(?m)^(?:(?:import|export)\b[^;'"]{0,500}\bfrom|import) *["'](\.\.?/[^"'?#]+)"""
)
_IMPLIED_ENDINGS = ("", ".js", ".mjs", ".json", ".ts", ".tsx", ".d.ts")
_IMPLIED_FILES = ("/index.js", "/index.d.ts", "/package.json")
_OWN_CODE = re.compile(r"(?!node_modules/|.*\.(?:test|spec|config)\.).*\.[cm]?js")
_LATE_IMPORT = re.compile(
    r"""(?m)^(?![ \t]*(?://|/?\*)).{0,200}?\b(?:require|import)\(\s*["']((?:@[\w.-]+/)?[\w-][\w.-]*)"""
)


def check(step: Step[Subject]) -> Outcome[Built]:
    job, built, settings = step.job, step[BUILD], step.subject.settings
    folder, refusal, siblings = step[PLAIN_INSTALL]
    tarball = built.archive("tarball")
    package, names = Package.in_archive(tarball), {member.name for member in tarball.members}
    promised = list(targets.declared(package))
    if not promised and "index.js" in built.source.project_files():
        promised.append(targets.PromisedFile("main", "index.js"))
    findings = [*_absent(promised, names), *_broken_links(tarball, promised, names)]
    if refusal is not None:
        remedy = "Mend the declared dependencies and install scripts, or publish the missing packages first."
        message = "The tarball cannot be installed."
        return Outcome([*findings, finding("install.failed", "tarball", message, remedy, detail=refusal)])
    npm = NpmEnvironments(settings, step.subject.indexes).plain_npm(job, built.source, step[RUNTIME])
    env, loads = npm.environment(folder, passed=settings.env), list(targets.loads(package, names))
    told = _load(job, folder, package, loads, env)
    findings += {(found.code, found.where): found for found in told if found}.values()
    findings += _commands(job, folder, tarball, package, env)
    if not any(found.level == "error" for found in findings):
        findings += _late_imports(tarball, package, Package.in_folder(built.source.project))
    examined = {"targets": len(promised), "loads": len(loads), "commands": len(package.commands)}
    summary = (
        f"{text.count(len(promised), 'target')}, {text.count(len(loads), 'load')} and "
        f"{text.count(len(package.commands), 'command')}"
    )
    limitations = []
    if siblings:
        packages = f"this commit's {text.some(siblings)}"
        limitations.append(f"The tarball was installed with {packages}, which must be published too.")
    if not loads and not package.commands:
        limitations.append("The tarball declares nothing that Node can load, so none of it was run.")
    return Outcome(findings, examined, summary, [*map(Limitation, limitations)], product=built)


def _absent(promised: list[targets.PromisedFile], names: set[str]) -> Iterator[Finding]:
    lowercase = {name.lower(): name for name in names}
    for target in (target for target in promised if not target.among(names)):
        other = [lowercase[name] for name in target._replace(path=target.path.lower()).among(lowercase)]
        yield finding(
            "install.entry-point",
            f"tarball!{posixpath.normpath(target.path)}",
            f"`{target.field}` names this file, but the tarball "
            f"{f'has it as {other[0]}' if other else 'lacks it'}.",
            "Mend the name, or add it to `files`. If it is generated, make it in the `build` or `prepack` "
            "script, or in the `prepare` setting.",
            level=None if target.is_standard else "warning",
        )


def _broken_links(
    tarball: Archive, promised: list[targets.PromisedFile], names: set[str]
) -> Iterator[Finding]:
    """Yields the broken imports in the types and in the entry for bundlers, which Node does not load."""
    unloaded = {
        name
        for target in promised
        if re.search(r"(?:module|types|typings|browser)$", target.field)
        for name in target.among(names)
    }
    for name, content in tarball.read(unloaded.__contains__).items():
        code = re.sub(r"(?s)/\*.*?\*/", "", content.decode("utf-8", "replace"))
        for wanted in _RELATIVE_IMPORT.findall(code):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), wanted))
            types = re.sub(r"\.([cm]?)[jt]sx?$", r".d.\1ts", path)
            implied = (posixpath.normpath(path + ending) for ending in (*_IMPLIED_ENDINGS, *_IMPLIED_FILES))
            if names.isdisjoint([types, *implied]):
                message = f"It imports {wanted}, which the tarball lacks."
                yield finding("install.import-failed", tarball.where(name), message, "Add that to `files`.")


def _load(
    job: Job, folder: Path, package: Package, loads: list[Load], env: dict[str, str]
) -> Iterator[Finding | None]:
    """Yields the judgement of each failed load."""
    commands = set(map(posixpath.normpath, package.commands.values()))
    for load, error, _, ended_node in loading.load(job, folder, loads, env):
        # A command may well end the process as it loads.
        is_doubtful = load.is_doubtful or (ended_node and load.file in commands)
        yield _judge(package, load.file, f"`{load.how}` of {load.specifier}", error, is_doubtful)


def _judge(package: Package, file: str, action: str, error: str, is_doubtful: bool) -> Finding | None:
    missing = found[1] if (found := _NOT_FOUND.search(error)) else None
    is_installed = missing and f"'{missing}/" in error and missing not in package.optional_peers
    if missing in (*package.optional_peers, *package.needs("optionalDependencies")) and not is_installed:
        return None
    browser_targets = (target for target in targets.declared(package) if "browser" in target.field)
    for_browsers = {posixpath.normpath(target.path) for target in browser_targets}
    if (file in for_browsers and not missing) or (_NEEDS_A_BROWSER.search(error) and not for_browsers):
        return None
    where = f"tarball!{file}"
    level: Level | None = "warning" if is_doubtful else None
    if missing and missing not in (package.name, *package.needs(*PRODUCTION, "peerDependencies")):
        message = f"{action} needs {missing}, which is not a production dependency."
        remedy = "Add it to `dependencies`, or make it an optional peer."
        return finding("install.undeclared-import", where, message, remedy, detail=error, level=level)
    remedy = "Put what it needs into the tarball, or mend how it is declared."
    return finding("install.import-failed", where, f"{action} fails: {error:.300}", remedy, level=level)


def _commands(
    job: Job, folder: Path, tarball: Archive, package: Package, env: dict[str, str]
) -> Iterator[Finding]:
    paths = {name: posixpath.normpath(path) for name, path in package.commands.items()}
    heads = tarball.read(set(paths.values()).__contains__, 200)
    for name, path in ((name, path) for name, path in paths.items() if path in heads):
        first = heads[path].partition(b"\n")[0]
        if b"\0" not in heads[path] and not first.startswith(b"#!"):
            message = f"The command {name} has no `#!` line, so a shell would read it as its own."
            remedy = "Start it with `#!/usr/bin/env node`."
            yield finding("install.entry-point", tarball.where(path), message, remedy)
        elif b"node" in first:
            # Whatever it makes of the option, or of an empty folder, it has started by then.
            argv = ["node", str(folder / "node_modules" / package.name / path), "--help"]
            done = job.run(argv, cwd=job.folder("empty"), env=env, timeout=START_SECONDS)
            error = None if done.ok else _CANNOT_START.search(done.output) or _THROWN.search(done.output)
            found = error and _judge(package, path, f"The command {name}", error[0], error.re is _THROWN)
            if found:
                yield found


def _late_imports(tarball: Archive, package: Package, source: Package) -> Iterator[Finding]:
    """Yields a warning for each file that imports a development dependency where loading did not reach."""
    brought = {package.name, *package.needs(*PRODUCTION, "peerDependencies"), *package.optional_peers}
    suspects = source.needs("devDependencies").keys() - brought

    def is_code(name: str) -> bool:
        is_aside = layout.is_under(name, Role.SUITE, Role.EXAMPLES, Role.SCRIPTS, Role.BENCHMARKS)
        return not is_aside and bool(_OWN_CODE.fullmatch(name))

    for name, content in tarball.read(is_code).items() if suspects else ():
        if used := sorted(suspects.intersection(_LATE_IMPORT.findall(content.decode("utf-8", "replace")))):
            message = f"It may import {text.some(used)}, which is only a development dependency."
            remedy = "Declare it as a dependency, or as an optional peer."
            yield finding("install.optional-import", tarball.where(name), message, remedy)
