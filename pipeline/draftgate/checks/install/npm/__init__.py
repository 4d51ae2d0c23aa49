"""Loads all that the installed tarball promises, and starts its commands."""

import functools
import json
import posixpath
import re
from collections.abc import Iterator

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.checks.install.npm import commands, promises, siblings
from draftgate.checks.install.npm.held_back import HeldBack
from draftgate.checks.install.npm.trial import Trial
from draftgate.codes import finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.npm import loading, scripts, sources, targets
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.manifest import PRODUCTION, Package
from draftgate.ecosystems.npm.targets import Load, PromisedFile
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Step
from draftgate.layout import Role
from draftgate.model import Finding, Limitation, Outcome
from draftgate.products import BUILD, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.subject import Subject

_NEEDS_ANOTHER_RUNTIME = re.compile(
    r"ReferenceError: (?:Deno|Bun) is not defined|protocol '(?:bun|cloudflare):'"
)
_OWN_CODE = re.compile(r"(?!node_modules/|.*\.(?:test|spec|config)\.).*\.[cm]?js")
_LATE_IMPORT = re.compile(
    r"""(?m)^(?![ \t]*(?://|/?\*)).{0,200}?\b(?:require|import)\(\s*["']((?:@[\w.-]+/)?[\w-][\w.-]*)"""
)


def check(step: Step[Subject]) -> Outcome[Built]:
    built, settings, node = step[BUILD], step.subject.settings, step[RUNTIME]
    folder, refusal, from_the_commit = step[PLAIN_INSTALL]
    tarball, tracked = built.archive("tarball"), built.source.project_files()
    package, names = Package.in_archive(tarball), {member.name for member in tarball.members}
    npm = NpmEnvironments(settings, step.subject.indexes).plain_npm(step.job, built.source, node)
    runs_scripts = bool(settings.npm.scripts or scripts.on_install(tarball, package))
    env = npm.environment(folder, passed=settings.env)
    trial = Trial(step.job, folder, env, node, tarball, package, runs_scripts)
    promised = promises.promised(package, tracked)
    failed_loads = _failed_loads(trial, promised, names) if refusal is None else {}
    # Of several packages that are released together, `packages` tells the same.
    of_siblings = [] if step.subject.unit else list(siblings.faults(trial, npm, built.source, refusal or ""))
    findings = [
        *(each for each in of_siblings if isinstance(each, Finding)),
        *promises.absent(tarball, promised, tracked, failed_loads, lambda: _previous(step)),
        *promises.broken_links(tarball, promised),
    ]
    if refusal is not None:
        remedy = "Mend the declared dependencies and install scripts, or publish the missing packages first."
        message = "The tarball cannot be installed."
        failed = finding(
            "install.failed", "tarball", message, remedy, detail=refusal, witness=trial.witness()
        )
        is_explained = any(found.code == failed.code for found in findings)
        return Outcome(findings if is_explained else [*findings, failed])
    loads = list(targets.loads(package, names))
    held_back = HeldBack(step, trial)
    findings += {(found.code, found.where): found for found in _load(step, trial, loads, held_back)}.values()
    findings += commands.faults(trial, held_back)
    if not any(found.level == "error" for found in findings):
        findings += _late_imports(tarball, package, Package.in_folder(built.source.project))
    examined = {"targets": len(promised), "loads": len(loads), "commands": len(package.commands)}
    summary = (
        f"{text.count(len(promised), 'target')}, {text.count(len(loads), 'load')} and "
        f"{text.count(len(package.commands), 'command')}"
    )
    limitations = [each.message for each in of_siblings if isinstance(each, Limitation)]
    if from_the_commit and not step.subject.unit:
        packages = f"this commit's {text.some(from_the_commit)}"
        limitations.append(
            f"The tarball was installed with {packages}, which must be published too, and first."
        )
    if not loads and not package.commands:
        limitations.append("The tarball declares nothing that Node can load, so none of it was run.")
    return Outcome(findings, examined, summary, [*map(Limitation, limitations)], product=built)


def _failed_loads(trial: Trial, promised: list[PromisedFile], names: set[str]) -> dict[str, str]:
    """Returns a witness for each absent target whose load fails."""
    absent = {posixpath.normpath(target.path) for target in promised if not target.among(names)}
    loads = targets.loads(trial.package, names | absent) if absent else ()
    asked = [load for load in loads if load.file in absent and not load.is_from_a_pattern]
    failures = loading.load(trial.job, trial.folder, asked, trial.env) if asked else ()
    return {failure.load.file: _witness(trial, failure.load) for failure in failures}


def _load(step: Step[Subject], trial: Trial, loads: list[Load], held_back: HeldBack) -> Iterator[Finding]:
    """Yields the judgement of each failed load."""
    package, failures = trial.package, list(loading.load(trial.job, trial.folder, loads, trial.env))
    started = set(map(posixpath.normpath, package.commands.values()))
    of_subpaths = [failure for failure in failures if failure.load.specifier != package.name]
    # The users of such a subpath have always brought that package themselves.
    as_before = {
        load.specifier
        for load, error, *_ in of_subpaths
        if (needed := trial.undeclared(error)) and sources.had_the_need(_previous(step), load.file, needed)
    }
    for load, error, stack, ended_node in failures:
        if load.specifier != package.name and _NEEDS_ANOTHER_RUNTIME.search(error):
            continue
        # A command may well end the process as it loads.
        is_doubtful = load.is_doubtful or (ended_node and load.file in started) or load.specifier in as_before
        action = f"`{load.how}` of {load.specifier}"
        shown_by = _witness(trial, load, ended_node)
        if found := trial.judge(load.file, action, error, shown_by, "warning" if is_doubtful else None):
            yield held_back.explain(found, f"{error} {stack}", functools.partial(_loads, load))


def _loads(load: Load, trial: Trial) -> bool:
    return not any(loading.load(trial.job, trial.folder, [load], trial.env))


def _witness(trial: Trial, load: Load, ended_node: bool = False) -> str:
    if not ended_node:
        return trial.witness(*witness.loading_in_node(load.specifier, load.how))
    # It may end the process with a status of 0.
    guard = "let done; process.on('exit', () => { process.exitCode = done ? 0 : 1 })"
    asking = f"(async () => {load.how}({json.dumps(load.specifier)}))()"
    return trial.witness("node", "-e", f"{guard}; {asking}.then(() => {{ done = true; process.exit() }})")


def _previous(step: Step[Subject]) -> Archive | None:
    found = step.get(PREVIOUS)
    return found.archives[0].archive if found and found.archives else None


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
