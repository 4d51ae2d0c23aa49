"""Other Pythons and Nodes for the gate to find."""

import os

from support.programs import require_fetched


def offer(env, *names):
    """Lets the gate find these runtimes of .tools."""
    env["DRAFTGATE_RUNTIMES"] = os.pathsep.join(str(require_fetched(name)) for name in names)


def tried(run):
    """Returns each environment of the report, with the runtime's version cut to its series."""
    return {
        (
            ".".join(place["version"].split(".")[: 2 if place["runtime"] == "python" else 1]),
            place["dependencies"],
            place["evidence"],
        )
        for place in run.report["environments"]
    }
