"""What a project's manifests and settings ask of its workflows."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from packaging.version import Version

from draftgate import text
from draftgate.adoption import hosted
from draftgate.checks.runtimes.ends import Range
from draftgate.ecosystems.protocol import Automation
from draftgate.policy.settings import Settings
from draftgate.products.subject import Subject
from draftgate.programs.runtimes import Kind

_FOR_A_SHELL = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# No secret may have such a name, and GITHUB_TOKEN would be the job's own token.
_RESERVED = re.compile(r"(?:GITHUB|GITEA|FORGEJO)_.*|CI")


class Variable(NamedTuple):
    name: str

    @property
    def secret(self) -> str:
        """The name of the forge's secret that holds its value."""
        name = self.name.upper()
        return f"DRAFTGATE_{name}" if _RESERVED.fullmatch(name) else name


class Fit(NamedTuple):
    pythons: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    """Those that build and test the packages, the newest last."""
    ends: tuple[tuple[Kind, str], ...] = ()
    """The other runtimes that the `runtimes` check looks for."""
    variables: tuple[Variable, ...] = ()
    """Those that a build needs."""
    test_variables: tuple[Variable, ...] = ()
    """Those, and what the tests and the deterministic lanes need."""
    left_out: tuple[str, ...] = ()
    """Names that no shell can set."""
    isolates: bool = False
    demands_namespace: bool = False
    has_metadata: bool = True

    @property
    def pythons_with_the_gate(self) -> list[str]:
        """The last one runs the gate."""
        gate = next((one for one in self.pythons if one in hosted.GATE_RUNS_ON), hosted.GATE_PYTHON)
        return [*(one for one in self.pythons if one != gate), gate]

    @property
    def notes(self) -> list[str]:
        secrets = text.some(dict.fromkeys(variable.secret for variable in self.test_variables), 40)
        left_out = text.some(self.left_out, 40)
        return [
            *([f"The workflows pass on these secrets, if the forge has them: {secrets}."] if secrets else []),
            *([f"A shell cannot set {left_out}, so add it to the `env` of each job."] if left_out else []),
        ]


def of(members: Sequence[Subject], automations: Sequence[Automation], whole: Settings) -> Fit:
    mains: dict[tuple[Kind, str], None] = {}
    ends: dict[tuple[Kind, str], None] = {}
    for member, kind in zip(members, (automation.runtime for automation in automations), strict=True):
        folder = member.repository.git.folder / member.repository.prefix
        promised, settings = Range(kind, member.ecosystem.project.admitted_runtimes(folder)), member.settings
        mains[kind, hosted.main(promised, settings.python if kind == "python" else None)] = None
        if not member.ecosystem.is_source:
            ends |= dict.fromkeys((kind, version) for version in hosted.ends(promised, settings.runtimes))
    every = [whole, *(member.settings for member in members)]
    for_builds = [name for settings in every for name in settings.env]
    for_tests = [*for_builds, *(name for settings in every for name in _for_the_tests(settings))]
    isolations = {settings.isolation for settings in every if _isolates(settings)}
    return Fit(
        tuple(version for kind, version in mains if kind == "python"),
        tuple(sorted((version for kind, version in mains if kind == "node"), key=Version)),
        tuple(end for end in ends if end not in mains),
        _variables(for_builds),
        _variables(for_tests),
        tuple(name for name in dict.fromkeys(for_tests) if not _FOR_A_SHELL.fullmatch(name)),
        isolates=bool(isolations - {"guard"}) or any(one.isolation == "namespace" for one in every),
        demands_namespace="namespace" in isolations,
        has_metadata=not all(member.ecosystem.is_source for member in members),
    )


def _for_the_tests(settings: Settings) -> list[str]:
    """A live lane does not run in these workflows, so its credentials stay out of them."""
    lanes = (lane for lane in settings.lanes.values() if lane.layer == "deterministic")
    return [*settings.tests.env, *(name for lane in lanes for name in lane.env)]


def _isolates(settings: Settings) -> bool:
    return settings.tests.isolated or any(lane.layer == "deterministic" for lane in settings.lanes.values())


def _variables(names: Iterable[str]) -> tuple[Variable, ...]:
    return tuple(Variable(name) for name in dict.fromkeys(names) if _FOR_A_SHELL.fullmatch(name))
