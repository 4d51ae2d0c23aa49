"""A command on a real pseudo-terminal."""

import contextlib
import os
import subprocess


def converse(command, env, typed):
    """Types all the lines ahead, and returns the exit code with all that the terminal showed."""
    import pty

    ours, theirs = pty.openpty()
    with subprocess.Popen(
        command, env=env | {"NO_COLOR": "1"}, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        os.write(ours, "".join(f"{line}\n" for line in typed).encode() + b"\x04")
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 1 << 16):
                shown += piece
    os.close(ours)
    return process.returncode, shown.decode()
