"""Runs the project's tests against the installed wheel, under the guard that proves it."""

import collections
import filecmp
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from draftgate import layout, text
from draftgate.archives.archive import Archive
from draftgate.ecosystems.evidence import FOLDER, TestCounts
from draftgate.ecosystems.protocol import Built, ImportOrigins, Launch, Raised, Repetition, TestRun
from draftgate.ecosystems.python import distribution, probing
from draftgate.errors import Blocked
from draftgate.filesystem.digests import describe_file
from draftgate.policy.settings import TestSettings
from draftgate.programs import bytecode
from draftgate.programs.job import Job
from draftgate.programs.uv import VirtualEnv
from draftgate.source.checkout import Checkout

_NO_TESTS_COLLECTED = 5
_OF_THE_TOOLS = re.compile(
    r"(?:PIP|UV|TOX|NOX|HATCH|MAKE|MFLAGS|PYTEST_(?:PLUGINS|VERSION)|COV|DRAFTGATE).*|_|PWD|SHLVL"
)


class StandIns(NamedTuple):
    command: list[str]
    """Starts one, given its name and its arguments."""
    folder: str


def run(
    job: Job,
    built: Built,
    workplace: Checkout,
    venv: VirtualEnv,
    command: list[str],
    settings: TestSettings,
    launch: Launch,
    stand_ins: StandIns | None = None,
) -> TestRun:
    roots = _source_roots(built.archive("wheel"), workplace) if not built.is_snapshot else {}
    evidence = job.folder("evidence")
    for probe in ("_draftgate_guard.py", "_draftgate_cases.py", "_draftgate_pytest.py"):
        shutil.copyfile(probing.PROBES / probe, venv.site_packages / probe)
    given = (str(workplace.root), str(evidence), roots, *(stand_ins or ()))
    start = f"import _draftgate_guard; _draftgate_guard.start(*{given!a})\n"
    (venv.site_packages / "_draftgate_guard.pth").write_text(start, encoding="ascii")

    env = job.environment(programs=venv.programs, passed=settings.env)
    env["PYTEST_PLUGINS"] = ",".join(filter(None, [env.get("PYTEST_PLUGINS"), "_draftgate_pytest"]))
    # pytest finds a test module in the checkout, and may then be handed the wheel's copy.
    env["PY_IGNORE_IMPORTMISMATCH"] = "1"
    if built.is_snapshot:
        env["PYTHONPATH"] = os.pathsep.join(map(str, (workplace.project, workplace.project / "src")))
    done = launch(command, env | {FOLDER: str(evidence)} if settings.setup else env)
    bytecode.keep(venv.site_packages)

    records = [record for path in sorted(evidence.iterdir()) for record in probing.read_answers(path)]
    counts = _counts(records)
    if settings.setup and not (counts and counts.failed) and (changed := altered(built, venv)):
        raise Blocked(
            f"`tests.setup` or the tests changed or removed the installed {text.some(changed, 3)}, so "
            "nothing shows that the wheel was tested.",
            "The release is installed already. Let no command install the project again, or write into it.",
        )
    found_none = done.exit_code == _NO_TESTS_COLLECTED and counts is not None and not counts.passed
    return TestRun(
        shlex.join(command),
        done,
        counts,
        subject="the installed wheel",
        to_start="Start pytest or unittest directly",
        needs="`dependencies`, `env` or another `command`",
        found_no_tests=found_none,
        origins=None if built.is_snapshot else _origins(records, roots, workplace, venv, built.name),
        raised={
            record["case"]: Raised(record["error"], [*map(tuple, record["places"])], record["is_warning"])
            for record in reversed(records)
            if record["event"] == "raised"
        },
        repeat=_repetition(records, env, workplace.project, job.workspace.root),
    )


def altered(built: Built, venv: VirtualEnv) -> list[str]:
    """Returns the wheel's files that are no longer installed as it has them."""
    site_packages, found = venv.site_packages, []
    for member in () if built.is_snapshot else built.archive("wheel").members:
        if (path := distribution.installed_path(member.name)) and ".dist-info/" not in path:
            file = site_packages / path
            if not file.is_file() or describe_file(file).sha256 != member.sha256:
                found.append(path)
    return found


def _repetition(
    records: list[dict[str, Any]], env: dict[str, str], project: Path, scratch: Path
) -> Repetition | None:
    runs = sorted((record for record in records if record["event"] == "runner"), key=lambda run: run["time"])
    if not runs:
        return None
    folder = Path(runs[-1]["cwd"])
    folder = folder if folder.is_relative_to(project) else project

    def outside_the_gate(word: str) -> str:
        return word.replace(str(project), os.path.relpath(project, folder))

    variables = {
        name: outside_the_gate(value) for name, value in runs[-1]["env"].items() if name.isidentifier()
    }
    return Repetition(
        [outside_the_gate(word) for word in runs[-1]["command"]],
        folder.relative_to(project).as_posix(),
        {
            name: value
            for name, value in variables.items()
            # A variable of `tests.env` may hold a credential, and a session may have copied it.
            if value not in env.values() and str(scratch) not in value and not _OF_THE_TOOLS.fullmatch(name)
        },
    )


def _source_roots(wheel: Archive, workplace: Checkout) -> dict[str, str]:
    modules = distribution.modules(distribution.installed_paths(wheel))
    found = distribution.source_roots(wheel, workplace.project_files())
    names = {module.partition(".")[0] for module in modules if not layout.is_test(module)} - {"conftest"}
    return {name: str(workplace.project / found[name]) if name in found else "" for name in sorted(names)}


def _counts(records: list[dict[str, Any]]) -> TestCounts | None:
    events = collections.Counter(record["event"] for record in records)
    started = events["start"] + max(events["loading"] - events["loaded"], 0)
    ends = [record for record in records if record["event"] == "end"]
    # A runner that we know only by its tests has no start and no end.
    singly = {record["case"]: record["ending"] for record in records if record["event"] == "case"}
    if not started and not singly:
        return None
    if singly:
        started += 1
        endings = collections.Counter(singly.values())
        ends.append(
            {
                "passed": endings["passed"],
                "skipped": endings["skipped"],
                "unfinished": "a test never ended" if endings["not run"] else "",
                "cases": singly,
            }
        )
    unfinished = [end["unfinished"] for end in ends if end["unfinished"]]
    if len(ends) < started:
        unfinished.append("the test runner's process ended before it gave a result")
    # Each failure is recorded at once as well, since the run may never reach its end.
    failed = dict.fromkeys(name for record in records for name in record.get("failed", ()))
    cases = {name: ending for end in ends for name, ending in end["cases"].items()}
    # A later run of the same test does not undo its failure.
    cases |= dict.fromkeys(cases.keys() & failed, "failed")
    deselected = {name for record in records for name in record.get("deselected", ())}
    return TestCounts(
        sum(end["passed"] for end in ends),
        tuple(failed),
        sum(end["skipped"] for end in ends),
        next(iter(unfinished), ""),
        cases if len(ends) == started else cases | dict.fromkeys(failed, "failed"),
        len(deselected - cases.keys()),
    )


def _origins(
    records: list[dict[str, Any]], roots: dict[str, str], workplace: Checkout, venv: VirtualEnv, project: str
) -> ImportOrigins:
    origins = [record for record in records if record["event"] == "origins"]
    from_wheel = {name for record in origins for name in record["wheel"]}
    elsewhere = {(name, Path(file)) for record in origins for name, file in record["elsewhere"]}
    # multiprocessing gives the running script a second name.
    elsewhere = {("__main__" if name == "__mp_main__" else name, file) for name, file in elsewhere}
    tracked = {workplace.project / path for path in workplace.project_files()}
    family = canonicalize_name(project).replace("-", "_")
    replacing, beside = set(), set[str]()
    for name, file in ((name, file) for name, file in elsewhere if file.is_relative_to(workplace.root)):
        place = file.relative_to(workplace.root).as_posix()
        if _stands_in_for_the_wheel(name, file, roots, venv.site_packages):
            replacing.add(place)
        elif (
            file in tracked and name != "__main__" and layout.is_product(place.removeprefix(workplace.prefix))
        ):
            # Code that is not in the wheel at all may be the tests' helper, unless it looks like the product.
            is_product = (
                not from_wheel or name.startswith(family) or place.startswith(f"{workplace.prefix}src/")
            )
            (replacing if is_product else beside).add(place)
    return ImportOrigins(bool(roots), bool(origins), len(from_wheel), sorted(replacing), sorted(beside))


def _stands_in_for_the_wheel(name: str, file: Path, roots: dict[str, str], site_packages: Path) -> bool:
    for top, root in ((top, Path(root)) for top, root in roots.items() if root and file.is_relative_to(root)):
        relative = file.relative_to(root)
        module = ".".join(relative.with_suffix("").parts)
        if module.partition(".")[0] == top and not layout.is_test(module):
            # A script that was started by its path, and is the very one that ships.
            twin = site_packages / relative
            return not (
                name == "__main__" and twin.is_file() and file.is_file() and filecmp.cmp(file, twin, False)
            )
    return name.partition(".")[0] in roots and not layout.is_test(name)
