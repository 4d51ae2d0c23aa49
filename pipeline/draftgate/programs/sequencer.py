"""A script: `sequencer.py PLAN`. It runs commands in turn, and leaves running whatever they start.

PLAN is a JSON file. How each command ended is added to the plan's `results`, as one line of JSON. The first
command that fails is the last.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

_POLL_SECONDS = 0.02


def _run(command: dict[str, Any], plan: dict[str, Any]) -> dict[str, Any]:
    name, *arguments = command["argv"]
    # An earlier command may have made the program, so it is looked for only now.
    program = shutil.which(name) or (name if Path(name).name != name and Path(name).is_file() else None)
    if program is None:
        return {"unstarted": "it was not found"}
    started, ended_because = time.monotonic(), ""
    with Path(command["output"]).open("ab") as output:
        try:
            process = subprocess.Popen(
                [program, *arguments], env=os.environ | command["variables"], stdout=output, stderr=output
            )
        except OSError as error:
            return {"unstarted": str(error.strerror).lower()}
        while process.poll() is None and not ended_because:
            time.sleep(_POLL_SECONDS)
            if time.monotonic() > started + plan["timeout"]:
                ended_because = f"it passed its deadline of {plan['timeout']:g} seconds"
            elif os.fstat(output.fileno()).st_size > plan["most_bytes"]:
                ended_because = f"it printed more than {plan['most_bytes'] >> 20} MiB"
    if ended_because:
        process.kill()
    exit_code = None if ended_because else process.returncode
    return {"exit_code": exit_code, "ended_because": ended_because, "seconds": time.monotonic() - started}


def main(path: str) -> None:
    plan = json.loads(Path(path).read_bytes())
    for command in plan["commands"]:
        for stale in map(Path, command["removing"]):
            for file in stale.glob("*.jsonl") if stale.is_dir() else [stale]:
                file.unlink(missing_ok=True)
        result = _run(command, plan)
        with Path(plan["results"]).open("a", encoding="utf-8") as results:
            print(json.dumps(result), file=results)
        if result.get("exit_code") != 0:
            return


if __name__ == "__main__":
    main(sys.argv[1])
