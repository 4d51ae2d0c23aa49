"""The stand-in for Hatch. It is Hatch itself, with one kind of environment: ours."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import click
from hatch.cli import hatch
from hatch.cli.application import Application
from hatch.env.collectors.custom import CustomEnvironmentCollector
from hatch.env.collectors.default import DefaultEnvironmentCollector
from hatch.env.collectors.plugin.interface import EnvironmentCollectorInterface
from hatch.env.plugin.interface import EnvironmentInterface
from hatch.plugin.manager import PluginManager
from hatch.project.core import Project

from draftgate import text
from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside import acting, installers, leaving_out, picking

_TEST_SCRIPTS = ("test", "tests", "pytest", "unit", "run", "no-cov", "test-cov", "cov")
_INTERNAL = "hatch-test"


def run(context: Context, name: str, arguments: list[str]) -> int:
    if leaving_out.is_left_out(context, [name, *arguments]):
        return 0
    if arguments[:1] == ["build"]:
        return installers.build(context, arguments)
    other_pythons, used = list[str](), list[str]()
    kind = _environment_class(context, other_pythons, used)

    class OneKind:
        def get(self, _: str) -> type:
            return kind

    class BuiltInCollectors:
        def get(self, name: str) -> type:
            known = {"default": DefaultEnvironmentCollector, "custom": CustomEnvironmentCollector}
            return known.get(name, EnvironmentCollectorInterface)

    PluginManager.environment = OneKind()  # type: ignore[attr-defined]
    PluginManager.environment_collector = BuiltInCollectors()  # type: ignore[attr-defined]
    Application.ensure_environment_plugin_dependencies = lambda self: None  # type: ignore[method-assign]
    is_asking = arguments == [acting.ASKING]
    if is_asking:
        hatch.command("choose")(click.pass_obj(lambda app: _choose(context, app.project)))
    try:
        status = hatch.main(["choose"] if is_asking else arguments, prog_name="hatch", standalone_mode=False)
    except Exception as error:
        why = f"Hatch cannot read its configuration ({error})."
        return acting.tell(context, name, [], [], why) if is_asking else acting.give_up(context, why)
    if not used and not is_asking and other_pythons:
        acting.give_up_for_python(context, other_pythons)
    if not used and not is_asking and status:
        acting.give_up(context, "Hatch ran no environment.")
    return int(status or 0)


def _environment_class(context: Context, other_pythons: list[str], used: list[str]) -> type:
    class Ours(EnvironmentInterface):
        PLUGIN_NAME = "virtual"
        # Hatch would write a lock of its own, from an index of its own.
        locked = False

        def check_compatibility(self) -> None:
            super().check_compatibility()  # type: ignore[no-untyped-call]
            if not acting.is_this_python(context, python := self.config.get("python")):
                other_pythons.append(str(python))
                raise OSError("it is for another Python")

        def find(self) -> str:
            return context.venv

        def exists(self) -> bool:
            return used[-1:] == [self.name]

        def create(self) -> None:
            used.append(self.name)
            acting.demand(context, "fresh")
            wanted = [f"--extra={feature}" for feature in self.config.get("features", ())]
            wanted += [f"--group={group}" for group in self.config.get("dependency-groups", ())]
            acting.demand(context, "install", *wanted, *self.environment_dependencies)

        def remove(self) -> None:
            pass

        # `create` has installed all, and the wheel was there before.
        install_project = install_project_dev_mode = sync_dependencies = remove

        def dependencies_in_sync(self) -> bool:
            return True

        def dependency_hash(self) -> str:
            return ""

        def run_shell_command(self, command: str, **options: Any) -> Any:
            if all(leaving_out.is_left_out(context, words) for words in _commands_in(command)):
                return subprocess.CompletedProcess(command, 0)
            sys.stdout.flush()
            return super().run_shell_command(command, **options)

    return Ours


def _commands_in(line: str) -> Iterator[list[str]]:
    for part in re.split(r"&&|\|\||;", line.removeprefix("- ")):
        try:
            yield shlex.split(part) or ["true"]
        except ValueError:
            yield part.split()


def _choose(context: Context, project: Project) -> int:
    configured = project.config.config.get("envs", {})
    offered, tiers = ["hatch test"] * (_INTERNAL in configured), [dict[str, object]() for _ in range(3)]
    for name in project.config.envs:
        environment, base = project.get_environment(name), name.partition(".")[0]
        testing = [
            script
            for script in environment.scripts
            if picking.is_plain(script)
            and leaving_out.runs_tests(
                context, [words for line in environment.scripts[script] for words in _commands_in(line)]
            )
        ]
        offered += [f"hatch run {base}:{script}" for script in testing]
        is_for_tests = picking.is_named_for_tests(base)
        known = [script for script in _TEST_SCRIPTS if script in testing]
        scripts = known or (testing if is_for_tests and len(testing) == 1 else [])
        if (
            scripts
            and picking.is_plain(name)
            and acting.is_this_python(context, environment.config.get("python"))
        ):
            tier = 0 if is_for_tests else 1 if base == "default" or base not in configured else 2
            tiers[tier][f"{name}:{scripts[0]}"] = environment.scripts[scripts[0]]
    offered = list(dict.fromkeys(offered))
    if _INTERNAL in configured:
        return acting.tell(context, "hatch", ["hatch", "test"], offered)
    suites = next(filter(None, tiers), {})
    if chosen := picking.one_of(suites):
        return acting.tell(context, "hatch", ["hatch", "run", chosen.removeprefix("default:")], offered)
    why = f"It is unclear which of Hatch's {text.some(suites)} to run." if suites else ""
    return acting.tell(context, "hatch", [], offered, why)
