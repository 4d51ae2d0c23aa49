"""Where the gate's processor time goes, in one environment, on the projects of gate.py."""

import sys
from pathlib import Path

import gate
from measuring import in_turns, processor_time

# Each step adds its checks to those before it, so work that they share is counted once.
STEPS = {
    "Start, clone, build and report": "build",
    "Tests": "tests",
    "The second build": "reproducible",
    "Audit and SBOM": "audit,sbom",
    "The previous release": "changes,compatibility",
}


def of_project(project: Path, needs: str, work: Path) -> dict[str, float]:
    commands, selected = {}, []
    for step, checks in STEPS.items():
        selected.append(checks)
        commands[step] = gate.gate(project, work, ".one", "--only", ",".join(selected))
    commands["All other checks"] = gate.gate(project, work, ".one")
    floor = {"The floor": gate.floor(project, work, needs, sys.executable)}
    times = in_turns(commands | floor, work, rounds=3, measure=processor_time)
    sums = [times[step] for step in commands]
    added = {step: now - before for step, now, before in zip(commands, sums, [0, *sums], strict=False)}
    return added | {"The gate": sums[-1], "The floor": times["The floor"]}


def main(folder: Path) -> None:
    costs = {name: of_project(*project, folder / "work") for name, *project in gate.projects(folder)}
    print(f"| Processor time | {' | '.join(costs)} |\n{'|---' * (len(costs) + 1)}|")
    for step in next(iter(costs.values())):
        print(f"| {step} | {' | '.join(f'{one[step]:.1f} s' for one in costs.values())} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
