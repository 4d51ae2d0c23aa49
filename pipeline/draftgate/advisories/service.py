"""Advisories from an OSV API."""

import ipaddress
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests

from draftgate.advisories.matching import Registry
from draftgate.advisories.records import Record
from draftgate.advisories.source import Answer
from draftgate.errors import Blocked
from draftgate.model import Release

DEFAULT_ADDRESS = "https://api.osv.dev"
REQUEST_SECONDS = 40
MAX_PAGES = 200
_PARALLEL_REQUESTS = 8


class _Page(msgspec.Struct, forbid_unknown_fields=True):
    vulns: list[Record] = []
    next_page_token: str = ""


class ServiceSource:
    def __init__(self, address: str) -> None:
        self._address = address.rstrip("/")
        self._host = urlsplit(address).hostname or ""

    def look_up(self, registry: Registry, releases: Sequence[Release]) -> Answer:
        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
            found = list(pool.map(lambda release: self._query(registry, *release), releases))
        total = len({record.id for each in found for record in each})
        return Answer(
            dict(zip(releases, found, strict=True)), {}, [], f"the OSV API at {self._host}", total, []
        )

    def _query(self, registry: Registry, name: str, version: str) -> list[Record]:
        query: dict[str, Any] = {
            "package": {"name": name, "ecosystem": registry.osv_name},
            "version": version,
        }
        found = []
        for _ in range(MAX_PAGES):
            page = self._post("/v1/query", query)
            found += [record for record in page.vulns if not record.withdrawn]
            if not page.next_page_token:
                return found
            query["page_token"] = page.next_page_token
        raise self._failure("never came to its last page")

    def _post(self, path: str, body: object) -> _Page:
        with requests.Session() as session:
            session.trust_env = not _is_loopback(self._host)
            try:
                reply = session.post(
                    self._address + path, json=body, timeout=REQUEST_SECONDS, allow_redirects=False
                )
            except requests.RequestException as error:
                raise self._failure(f"cannot be reached ({type(error).__name__})") from error
        if reply.status_code != 200:
            raise self._failure(f"answered with status {reply.status_code}")
        try:
            return msgspec.json.decode(reply.content, type=_Page)
        except msgspec.MsgspecError as error:
            raise self._failure(f"gave a reply that is not OSV's ({error})") from error

    def _failure(self, what: str) -> Blocked:
        return Blocked(
            f"The advisory service at {self._host} {what}.",
            "Try again later, or give --advisories a folder or zip of OSV records.",
        )


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
