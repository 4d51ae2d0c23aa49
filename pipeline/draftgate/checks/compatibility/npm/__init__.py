"""Installs the previous tarball beside this one, and finds what works only there."""

import nodesemver

from draftgate import text
from draftgate.checks.compatibility.breaks import Bench, Compared, Trial
from draftgate.checks.compatibility.npm import suspects
from draftgate.checks.compatibility.npm.offers import Offers
from draftgate.checks.compatibility.npm.suspects import Way
from draftgate.ecosystems import witness
from draftgate.ecosystems.npm import installer
from draftgate.ecosystems.npm.environments import NpmEnvironments
from draftgate.ecosystems.npm.interface import Installation
from draftgate.ecosystems.npm.manifest import Package
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.products import BUILD, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs import isolation

_WITHOUT_REQUIRING_MODULES = "--no-experimental-require-module"
_LAST_THAT_CANNOT = [*(f"{major}.99.0" for major in (*range(20), 21)), "20.18.99", "22.11.99"]


def compare(step: Step[Subject], pages: list[str], *, is_strict: bool) -> Compared:
    job, built, settings, node = step.job, step[BUILD], step.subject.settings, step[RUNTIME]
    before, _, version = step[PREVIOUS].archives[0]
    tarball, folder = built.archive("tarball"), job.folder("previous")
    npm = NpmEnvironments(settings, step.subject.indexes).plain_npm(job, built.source, node)
    if (refusal := installer.install(npm, folder, before, {}, settings)) is not None:
        remedy = "Give --previous the tarball of an earlier release that can be installed here."
        raise Blocked(f"{before.path.name} cannot be installed, so nothing was compared.\n{refusal}", remedy)
    package, offers = Package.in_archive(tarball), Offers(before, pages)
    # A new Node can require an ES module. Users of an older one that the package admits cannot.
    admits_older = any(
        nodesemver.satisfies(each, package.node_range or "*", True) for each in _LAST_THAT_CANNOT
    )
    asking = ["node", _WITHOUT_REQUIRING_MODULES, "--version"]
    options = asking[1:2] if admits_older and job.run(asking, env=npm.environment()).ok else []
    old, new = (
        Installation(job, user, npm.environment(user), isolation.offline(settings.isolation), options)
        for user in (folder, step[PLAIN_INSTALL].folder)
    )

    subpaths = offers.subpaths({member.name for member in tarball.members})
    ways = {(each.specifier, how): Way(each, how) for each in subpaths for how in each.ways}
    was = old.survey(list(ways))
    now = new.survey([key for key, loaded in was.items() if not loaded.error])
    working = {specifier for specifier, _ in now}
    suspected = [found for key in now for found in suspects.of_a_load(ways[key], was[key], now[key], offers)]
    suspected += [
        suspects.of_a_file(each, package.name) for each in subpaths if each.specifier not in working
    ]
    suspected += map(suspects.of_a_command, sorted(offers.package.commands.keys() - package.commands.keys()))

    def command(trial: Trial) -> str:
        return witness.in_node(node, tarball.path, "node", *options, "-e", trial.test)

    breaks = suspects.joined(Bench(old.attempt, new.attempt, command).confirm(suspected, apart=False))
    limitations = []
    if unloaded := {key[0]: was[key].error for key in reversed(ways) if key[0] not in working}:
        error = next(iter(unloaded.values()))
        listed = text.some(unloaded, 3)
        limitations.append(
            f"The exports of {listed} were not compared, since {version} fails there: {error:.150}"
        )
    names = {(specifier, name) for specifier, how in now for name in was[specifier, how].exported}
    examined = {"subpaths": len(working), "names": len(names), "commands": len(offers.package.commands)}
    tried = {str(way) for way in ways.values() if way.subpath.specifier in working}
    return Compared(breaks, examined, tried, limitations)
