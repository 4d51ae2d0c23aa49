"""HTTP sessions."""

import ipaddress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import requests


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def session_for(address: str) -> "requests.Session":
    """Returns a session that uses the user's proxies and certificates, unless the server is local."""
    # Only now, since it takes a tenth of a second, and a scan needs no network.
    import requests

    session = requests.Session()
    session.trust_env = not is_loopback(address)
    return session
