"""Requests to an advisory service: each with a deadline, and a few bounded retries."""

import contextlib
import threading
import time
from urllib.parse import urlsplit

import requests

from draftgate.errors import Blocked
from draftgate.network import session_for
from draftgate.programs import process

# OSV works on a batch for up to 35 seconds before it answers with a first page.
REQUEST_SECONDS = 60
MAX_REPLY_BYTES = 64 << 20
PAUSES = (0.5, 1.5)
MAX_RETRY_AFTER = 10
_PASSING = (429, 500, 502, 503, 504)
_REMEDY = (
    "Try again later, or give --advisories local records: `draftgate download-advisories DIR` fetches them."
)


class Client:
    """Threads may share it. Once one request has failed, the others give up."""

    def __init__(self, address: str, seconds: float) -> None:
        self.host = urlsplit(address).hostname or ""
        self._address = address.rstrip("/")
        self._session = session_for(address)
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._failure: Blocked | None = None

    def failure(self, what: str, remedy: str = _REMEDY) -> Blocked:
        self._failure = self._failure or Blocked(f"The advisory service at {self.host} {what}.", remedy)
        return self._failure

    def request(self, path: str, body: object = None) -> bytes | None:
        """Returns the reply to a GET, or to a POST if there is a body. An unknown path gives None."""
        # urllib3's Retry would read a failed reply to its end, with no regard for the deadline.
        for pause in (*PAUSES, None):
            process.raise_if_stopping()
            if self._failure:
                raise self._failure
            try:
                status, retry_after, content = self._once(path, body)
            except (requests.Timeout, TimeoutError) as error:
                raise self.failure("did not answer in time") from error
            except requests.RequestException as error:
                status, retry_after, content = 0, "", type(error).__name__.encode()
            if status in (200, 404):
                return content if status == 200 else None
            if pause is None or (status and status not in _PASSING):
                break
            time.sleep(min(int(retry_after), MAX_RETRY_AFTER) if retry_after.isdecimal() else pause)
        what = f"answered with status {status}" if status else f"cannot be reached ({content.decode()})"
        raise self.failure(what)

    def _once(self, path: str, body: object) -> tuple[int, str, bytes]:
        seconds = min(REQUEST_SECONDS, self._deadline - time.monotonic())
        if seconds <= 0:
            remedy = f"{_REMEDY} Or raise `timeout` under [tool.draftgate.audit]."
            raise self.failure(f"took longer than the {self._seconds:g} seconds of `audit.timeout`", remedy)
        deadline, method = time.monotonic() + seconds, "GET" if body is None else "POST"
        with self._session.request(
            method, self._address + path, json=body, timeout=seconds, stream=True
        ) as reply:
            content = bytearray()
            # The timeout above is for silence. This one is for a reply that trickles.
            timer = threading.Timer(deadline - time.monotonic(), _hang_up, (reply,))
            timer.daemon = True
            timer.start()
            try:
                for piece in reply.iter_content(1 << 16):
                    content += piece
                    if len(content) > MAX_REPLY_BYTES:
                        raise self.failure(f"sent more than {MAX_REPLY_BYTES >> 20} MiB in one reply")
            finally:
                timer.cancel()
                if time.monotonic() >= deadline:
                    raise TimeoutError
            return reply.status_code, reply.headers.get("Retry-After", ""), bytes(content)


def _hang_up(reply: requests.Response) -> None:
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        reply.raw.shutdown()
