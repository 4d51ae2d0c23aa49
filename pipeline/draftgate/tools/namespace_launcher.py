"""A script: enters a new network namespace, brings its loopback up, and becomes the given program."""

import ctypes
import os
import socket
import struct
import sys
from pathlib import Path

_NEW_NETWORK, _NEW_USER = 0x40000000, 0x10000000
_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41
FAILED = 125


def _enter() -> None:
    import fcntl

    user, group = os.geteuid(), os.getegid()
    libc = ctypes.CDLL(None, use_errno=True)
    # With a user namespace too, not even root can step back into the machine's network.
    if libc.unshare(_NEW_USER | _NEW_NETWORK) == 0:
        for name, content in (
            ("setgroups", "deny"),
            ("uid_map", f"{user} {user} 1"),
            ("gid_map", f"{group} {group} 1"),
        ):
            Path("/proc/self", name).write_text(content)
    elif libc.unshare(_NEW_NETWORK) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))


if __name__ == "__main__":
    try:
        _enter()
        if sys.argv[1:]:
            os.execv(sys.argv[1], sys.argv[1:])
    except OSError as error:
        print(error.strerror, file=sys.stderr)
        sys.exit(FAILED)
