"""Requests to a forge. The token goes to the origins that were named as its own, and nowhere else."""

import contextlib
import email.utils
import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec
import requests

from draftgate import __version__, text
from draftgate.errors import Blocked
from draftgate.network import session_for

SILENCE_SECONDS = 60
PAUSES = (1, 3)
MAX_WAIT_SECONDS = 3700
"""A limit that counts by the hour has ended by then."""
MAX_PAGES = 1000
_BYTES = "application/octet-stream"
_MAX_REDIRECTS = 5
_DEFAULT_PORTS = {"http": 80, "https": 443}
_WRONG_FORGE = "Check --to and --url."
_AGAIN = "Run the command again: it goes on from what is there."

Origin = tuple[str, str, int | None]
Shape = TypeVar("Shape")


class Unclear(Blocked):
    """A change may or may not have been made, so look before repeating it."""


class Rejected(Blocked):
    def __init__(self, status: int, message: str, remedy: str) -> None:
        super().__init__(message, remedy)
        self.status = status

    @property
    def is_conflict(self) -> bool:
        """Returns whether the thing is already there or gone, as after a request that did get through."""
        return self.status in (404, 409, 422)


class Withheld(Blocked):
    """The forge lists an asset, but will not give its bytes to this token."""


def origin(address: str) -> Origin:
    parts = urlsplit(address)
    return parts.scheme, parts.hostname or "", parts.port or _DEFAULT_PORTS.get(parts.scheme)


def shaped(answer: Any, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(answer, shape)
    except msgspec.ValidationError as error:
        raise Blocked(f"The forge's answer has an unknown shape: {error}.", _WRONG_FORGE) from error


class ForgeClient:
    def __init__(
        self, server: str, repository: str, token: str, variable: str, on_wait: Callable[[str], None]
    ) -> None:
        self.server, self.repository, self.token_variable = server, repository, variable
        self.has_token = bool(token)
        self._token = token
        self._on_wait = on_wait
        self._own: set[Origin] = set()
        self._waited = 0.0

    def find_repository(self, bases: list[str], probe: str = "") -> str:
        """Returns the repository's address in the first of these APIs, all of one origin, that shows it."""
        self.trust(bases[0])
        for address in (f"{base}/repos/{self.repository}" for base in bases):
            if self.get(address + probe) is not None:
                return address
        raise Blocked(
            f"{self.server} shows no repository {self.repository}.",
            f"Check --repo and --url, and that {self.token_variable} may read it.",
        )

    def trust(self, address: str) -> None:
        self._own.add(origin(address))

    def get(self, address: str) -> Any:
        """Returns the answer, or None if there is no such thing."""
        try:
            return self._read(address)[0]
        except Rejected as error:
            if error.status == 404:
                return None
            raise

    def pages(self, address: str) -> Iterator[Any]:
        for _ in range(MAX_PAGES):
            entries, following = self._read(address)
            if not isinstance(entries, list):
                raise Blocked("The forge answered with something other than a list.", _WRONG_FORGE)
            yield from entries
            if not following:
                return
            # Behind a proxy, a server may not know its own address. Only the query says which page is next.
            address = urlsplit(address)._replace(query=urlsplit(following).query).geturl()
        raise Blocked(f"The forge's list has more than {MAX_PAGES} pages.", "Check the address in --url.")

    def change(self, method: str, address: str, body: object = None, *, file: Path | None = None) -> Any:
        """Sends the request once, unless a rate limit turns it away, and returns the answer."""
        with self._exchange(method, address, body, file) as reply:
            return reply.json() if reply.content else None

    def download(self, address: str, target: Path) -> None:
        def once() -> None:
            with (
                self._exchange("GET", address, accept=_BYTES) as reply,
                target.open("wb") as file,
            ):
                file.writelines(reply.iter_content(1 << 16))

        _repeated(once)

    def _read(self, address: str) -> tuple[Any, str | None]:
        def once() -> tuple[Any, str | None]:
            with self._exchange("GET", address) as reply:
                return reply.json(), reply.links.get("next", {}).get("url")

        return _repeated(once)

    @contextlib.contextmanager
    def _exchange(
        self,
        method: str,
        address: str,
        body: object = None,
        file: Path | None = None,
        accept: str = "application/json",
    ) -> Iterator[requests.Response]:
        headers = {"Accept": accept, "User-Agent": f"draftgate/{__version__}"}
        headers |= {"Content-Type": _BYTES} if file else {}
        redirects_left = _MAX_REDIRECTS if method == "GET" else 0
        try:
            while True:
                with (
                    session_for(address) as session,
                    file.open("rb") if file else contextlib.nullcontext() as content,
                    session.request(
                        method,
                        address,
                        json=body,
                        data=content,
                        headers=headers,
                        auth=functools.partial(self._authorize, address),
                        timeout=SILENCE_SECONDS,
                        allow_redirects=False,
                        stream=True,
                    ) as reply,
                ):
                    if reply.is_redirect and redirects_left:
                        redirects_left -= 1
                        address = urljoin(address, reply.headers["Location"])
                    elif (seconds := self._rate_limit(reply)) is not None:
                        self._wait(seconds)
                    else:
                        self._check(reply, method)
                        yield reply
                        return
        except requests.JSONDecodeError as error:
            raise Unclear(
                f"{urlsplit(address).hostname} did not answer as a forge's API does.", _WRONG_FORGE
            ) from error
        except (requests.RequestException, ValueError) as error:
            raise Unclear(f"The connection to the forge failed ({type(error).__name__}).", _AGAIN) from error

    def _authorize(self, address: str, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Adds the token. Given as a plain header, requests would put a password from .netrc in its place."""
        if self._token and origin(address) in self._own:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _rate_limit(self, reply: requests.Response) -> float | None:
        """Returns how long the forge wants us to wait, if that is why it refused."""
        if reply.status_code not in (403, 429):
            return None
        now = _date(reply.headers.get("Date", "")) or time.time()
        if after := reply.headers.get("Retry-After", "").strip():
            return float(after) if after.isdecimal() else (_date(after) or now + 60) - now
        reset = reply.headers.get("X-RateLimit-Reset", "")
        if reply.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
            return int(reset) - now + 1
        # With no time given: a minute, and longer each time.
        return (
            max(60, self._waited) if reply.status_code == 429 or "rate limit" in reply.text.lower() else None
        )

    def _wait(self, seconds: float) -> None:
        seconds = max(seconds, 1, min(self._waited / 4, 60))
        self._waited += seconds
        if self._waited > MAX_WAIT_SECONDS:
            raise Blocked(f"The forge's rate limit lasts for another {seconds:.0f} seconds.", _AGAIN)
        self.pause(seconds, "The forge's rate limit is reached.")

    def pause(self, seconds: float, why: str) -> None:
        self._on_wait(f"{why} Waiting {seconds:.0f} s.")
        time.sleep(seconds)

    def _check(self, reply: requests.Response, method: str) -> None:
        status = reply.status_code
        if status < 300:
            return
        said = reply.text.replace(self._token, "[redacted]") if self._token else reply.text
        message = (
            f"The forge answered {method} {urlsplit(reply.url).path} with status {status}: "
            f"{text.one_line(said):.300}"
        )
        if status >= 500 or status == 408:
            raise Unclear(message, _AGAIN)
        remedy = "Check --repo and --url. If the repository has moved, use its new name."
        if status in (401, 403, 404):
            remedy = (
                f"Check --repo, and that {self.token_variable} is a valid token that may write its releases."
            )
        raise Rejected(status, message, remedy)


def _repeated(read: Callable[[], Shape]) -> Shape:
    for pause in PAUSES:
        with contextlib.suppress(Unclear):
            return read()
        time.sleep(pause)
    try:
        return read()
    except Unclear as error:
        # Nothing was changed, so there is nothing to look for.
        raise Blocked(error.message, error.remedy) from error


def _date(header: str) -> float | None:
    parsed = email.utils.parsedate_tz(header)
    return email.utils.mktime_tz(parsed) if parsed else None
