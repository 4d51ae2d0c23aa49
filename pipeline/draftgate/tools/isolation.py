"""Running a program with no network but a loopback of its own."""

import functools
import os
import sys
from pathlib import Path

from draftgate.tools import process

_LAUNCHER = Path(__file__).with_name("namespace_launcher.py")


def in_namespace(argv: list[str]) -> list[str]:
    return [sys.executable, "-I", "-S", str(_LAUNCHER), *argv]


@functools.cache
def why_no_namespace() -> str | None:
    """Found by trying, since a kernel, a container or a security module may each forbid it."""
    if sys.platform != "linux":
        return "this is not Linux"
    done = process.run(in_namespace([]), cwd=Path(os.sep), env={}, timeout=30, may_detach=False)
    return None if done.ok else done.tail(1) or done.describe()
