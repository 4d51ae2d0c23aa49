"""Sets the stand-ins up, and answers their requests while a session runs."""

import contextlib
import json
import shlex
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from draftgate.ecosystems.python.sessions.context import CONTEXT, POLL_SECONDS, Context, deliver
from draftgate.ecosystems.python.sessions.inside import STAND_INS
from draftgate.ecosystems.python.sessions.supply import Supply
from draftgate.programs.job import libraries


def set_up(context: Context) -> list[str]:
    """Returns the command that starts a stand-in, given its name and its arguments."""
    start = Path(context.folder, "start.py")
    context.stand_ins.mkdir(exist_ok=True)
    context.requests.mkdir(exist_ok=True)
    deliver(Path(context.folder, CONTEXT), context._asdict())
    start.write_text(
        f"import sys; sys.path += {libraries()!a}\n"
        f"from draftgate.ecosystems.python.sessions.inside import main; main({context.folder!a})\n",
        encoding="ascii",
    )
    command = [sys.executable, "-I", str(start)]
    for name in STAND_INS:
        script = context.stand_ins / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join([*command, name])} "$@"\n', encoding="utf-8")
        script.chmod(0o755)
        if sys.platform == "win32":
            script.with_suffix(".cmd").write_text(f'@"{sys.executable}" -I "{start}" {name} %*\n', "utf-8")
    return command


@contextlib.contextmanager
def serving(context: Context, supply: Supply) -> Iterator[None]:
    is_over, mishaps = threading.Event(), list[BaseException]()

    def answer(asked: Path) -> str:
        request = json.loads(asked.read_bytes())
        try:
            return supply.answer(request["verb"], request["arguments"], Path(request["cwd"]))
        except BaseException as error:
            # It is raised again where the check can tell it, and the session must not wait for ever.
            mishaps.append(error)
            return str(error) or "It was interrupted."

    def serve() -> None:
        while not is_over.wait(POLL_SECONDS):
            for asked in sorted(context.requests.glob("*.request")):
                deliver(asked.with_suffix(".answer"), answer(asked))
                asked.unlink()

    server = threading.Thread(target=serve, daemon=True)
    server.start()
    try:
        yield
    finally:
        is_over.set()
        server.join()
    if mishaps:
        raise mishaps[0]
