"""Starts with each Python of a lane that has no network namespace, and allows loopback alone."""

from __future__ import annotations

import errno
import sys

_ADDRESSED = ("socket.connect", "socket.sendto", "socket.sendmsg")
_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def is_loopback(host: object) -> bool:
    import ipaddress

    name = host.decode() if isinstance(host, bytes) else str(host or "localhost")
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback or address.is_unspecified


def audit(event: str, arguments: tuple[object, ...]) -> None:
    if event in _ADDRESSED and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in _LOOKUPS:
        host = arguments[0]
    else:
        return
    if not is_loopback(host):
        raise OSError(errno.ENETUNREACH, "draftgate allows only loopback here, not %r" % (host,))


# Python 3.7 has no such hook.
if hasattr(sys, "addaudithook"):
    sys.addaudithook(audit)
