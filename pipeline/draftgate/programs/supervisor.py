"""A script for Linux: `supervisor.py NETWORK REPORT PATIENCE PROGRAM...`.

It runs the program, in a new network namespace if NETWORK is `own`. Orphans come to it, however they detach.
When the program has ended, it writes the names of those that still run to REPORT, and ends them.
They have PATIENCE seconds to shut down by themselves.
"""

import contextlib
import ctypes
import os
import signal
import socket
import struct
import sys
import time
from pathlib import Path

assert sys.platform == "linux"

_NEW_NETWORK, _NEW_USER = 0x40000000, 0x10000000
_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41
_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 0.5
_FAILED = 125


def _enter_namespace(libc: ctypes.CDLL) -> None:
    import fcntl

    user, group = os.geteuid(), os.getegid()
    # With a user namespace too, not even root can step back into the machine's network.
    if libc.unshare(_NEW_USER | _NEW_NETWORK) == 0:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, content in maps.items():
            Path("/proc/self", name).write_text(content)
    elif libc.unshare(_NEW_NETWORK) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))


def _children() -> dict[int, str]:
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            head, _, tail = path.read_bytes().rpartition(b") ")
            state, parent = tail.split()[:2]
            if int(parent) == os.getpid() and state != b"Z":
                found[int(path.parent.name)] = head.partition(b"(")[2].decode("utf-8", "replace")
    return found


def _end_the_rest(patience: float) -> list[str]:
    # A helper may be on its way out already.
    deadline, asked = time.monotonic() + (patience or _GRACE_SECONDS), set[int]()
    while (left := _children()) and time.monotonic() < deadline:
        for pid in left.keys() - asked if patience else ():
            os.kill(pid, signal.SIGTERM)
            asked.add(pid)
        time.sleep(0.05)
    names: list[str] = []
    while left := _children():
        names += left.values()
        for pid in left:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    # A container's first process may never reap those that ended by themselves.
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return names


def main(network: str, report: str, patience: str, *argv: str) -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    if network == "own":
        _enter_namespace(libc)
    if not argv:
        return 0
    libc.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    program = os.posix_spawn(argv[0], argv, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    while (ended := os.wait())[0] != program:
        pass
    left = _end_the_rest(float(patience))
    Path(report).write_text("".join(f"{name}\n" for name in left), encoding="utf-8")
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except OSError as error:
        print(error.strerror, file=sys.stderr)
        sys.exit(_FAILED)
