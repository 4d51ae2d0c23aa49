"""Reading a package index's list of files, and downloading one, with the installer's settings."""

import contextlib
import html
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import url2pathname

import requests
from requests.adapters import HTTPAdapter, Retry

from draftgate.errors import Blocked
from draftgate.filesystem import cache
from draftgate.filesystem.digests import describe_file
from draftgate.network import session_for
from draftgate.programs import process
from draftgate.programs.index import IndexSettings
from draftgate.programs.uv import Locations

SILENCE_SECONDS = 15
DOWNLOAD_SECONDS = 600
MAX_PAGE_BYTES = 128 << 20
MAX_FILE_BYTES = 4 << 30
_AGAIN = Retry(2, status_forcelist=(502, 503, 504), raise_on_status=False, respect_retry_after_header=False)
_HREF = re.compile(r"""(?i)\shref\s*=\s*(?:"([^"<]*)"|'([^'<]*)'|([^\s"'<>]+))""")
_REMEDY = "Try again later, or give --previous a folder with the previous release's archives, or `none`."


class Link(NamedTuple):
    name: str
    address: str
    sha256: str


class IndexClient:
    def __init__(self, locations: Locations, settings: IndexSettings) -> None:
        self._locations = locations
        self._settings = settings

    def links(self, project: str) -> list[Link]:
        pages = [f"{index.rstrip('/')}/{project}/" for index in self._locations.indexes]
        return [link for page in (*pages, *self._locations.flat) for link in self._page(page)]

    def download(self, link: Link, into: Path) -> Path:
        target, kept = into / link.name, cache.folder() / "releases" / (link.sha256 or "-")
        if local := _local(link.address):
            shutil.copyfile(local, target)
        elif kept.is_file() and describe_file(kept).sha256 == link.sha256:
            return Path(shutil.copyfile(kept, target))
        else:
            with self._get(link.address) as reply, target.open("wb") as file:
                reply.raise_for_status()
                file.writelines(_pieces(reply, MAX_FILE_BYTES))
        if link.sha256 and describe_file(target).sha256 != link.sha256:
            raise Blocked(f"{link.name} does not have the SHA-256 that the index gives for it.", _REMEDY)
        if link.sha256 and not local:
            with contextlib.suppress(OSError):
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(target, kept)
        return target

    def _page(self, address: str) -> list[Link]:
        if local := _local(address):
            page = local / "index.html" if local.is_dir() else local
            if page.is_file():
                return _links(page.read_bytes(), page.as_uri())
            return [Link(path.name, path.as_uri(), "") for path in sorted(local.glob("*"))]
        if self._settings.installer.get("UV_OFFLINE", "0").lower() not in ("0", "false"):
            raise Blocked("The installer is set to work offline, so the index was not asked.", _REMEDY)
        with self._get(address) as reply:
            if reply.status_code == 404:
                return []
            reply.raise_for_status()
            if "html" not in reply.headers.get("Content-Type", "html"):
                raise requests.exceptions.ContentDecodingError
            return _links(b"".join(_pieces(reply, MAX_PAGE_BYTES)), reply.url)

    def _login(self, address: str) -> tuple[str, str] | None:
        """Returns an index's credentials if the address is on its server. Its files may be elsewhere."""
        for index in (*self._locations.indexes, *self._locations.flat):
            if _server(index) == _server(address):
                parts = urlsplit(index)
                if parts.username:
                    return unquote(parts.username), unquote(parts.password or "")
                variable = re.sub(r"\W", "_", f"UV_INDEX_{self._locations.names.get(index, '')}").upper()
                if password := self._settings.installer.get(f"{variable}_PASSWORD"):
                    return self._settings.installer.get(f"{variable}_USERNAME", ""), password
        return None

    @contextlib.contextmanager
    def _get(self, address: str) -> Iterator[requests.Response]:
        parts, network = urlsplit(address), self._settings.network
        is_trusted = parts.hostname in self._settings.installer.get("UV_INSECURE_HOST", "").split()
        session = session_for(address)
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_AGAIN))
        if session.trust_env and not requests.utils.should_bypass_proxies(address, network.get("NO_PROXY")):
            session.proxies = {
                name[:-6].lower(): value for name, value in network.items() if name.endswith("_PROXY")
            }
        session.headers["Accept"] = "application/vnd.pypi.simple.v1+html, text/html;q=0.9, */*;q=0.1"
        session.auth, session.cert = self._login(address), self._settings.installer.get("SSL_CLIENT_CERT")
        verify = not is_trusted and (network.get("SSL_CERT_FILE") or True)
        try:
            with session, session.get(address, verify=verify, timeout=SILENCE_SECONDS, stream=True) as reply:
                yield reply
        except requests.HTTPError as error:
            raise Blocked(f"The index answered with status {error.response.status_code}.", _REMEDY) from error
        except requests.RequestException as error:
            raise Blocked(f"The index cannot be reached ({type(error).__name__}).", _REMEDY) from error


def _server(address: str) -> tuple[str, str]:
    parts = urlsplit(address)
    return parts.scheme, parts.netloc.rpartition("@")[2]


def _local(address: str) -> Path | None:
    if address.startswith("file:"):
        return Path(url2pathname(urlsplit(address).path))
    return None if "://" in address else Path(address)


def _pieces(reply: requests.Response, most: int) -> Iterator[bytes]:
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    for piece in reply.iter_content(1 << 16):
        process.raise_if_stopping()
        most -= len(piece)
        if most < 0 or time.monotonic() > deadline:
            raise Blocked("The index's answer is too large, or too slow.", _REMEDY)
        yield piece


def _links(page: bytes, base: str) -> list[Link]:
    links = []
    # pypi-simple is not used: it is slow to import, and odd markup stalls its HTML parser.
    for target in _HREF.findall(page.decode("utf-8", "replace")):
        address, fragment = urldefrag(urljoin(base, html.unescape("".join(target))))
        name = unquote(urlsplit(address).path.rpartition("/")[2])
        digest = re.fullmatch(r"sha256=([0-9a-f]{64})", fragment)
        # A server must not name a file of this machine, or a place to write to.
        if re.fullmatch(r"\w[\w.+!-]*", name) and (_local(base) or not _local(address)):
            links.append(Link(name, address, digest[1] if digest else ""))
    return links
