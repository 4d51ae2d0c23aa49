"""Which forge a repository is on, as its remote tells."""

import os
import re

from draftgate.forges import DEFAULT, FORGES, gitea
from draftgate.forges.protocol import Forge
from draftgate.model import ForgeRecord
from draftgate.network import is_loopback
from draftgate.source.repository import Repository

# What stands before the last `@` is a user or a token, and is never kept.
_ADDRESS = re.compile(
    r"(?P<scheme>[a-z+]+)://(?:.*@)?(?P<host>[\w.-]+|\[[\w:]+\])(?P<port>:\d+)?/(?P<path>.+)"
)
_SCP_ADDRESS = re.compile(r"(?P<scheme>)(?:[^/]*@)?(?P<host>[\w.-]{2,})(?P<port>):(?!//)(?P<path>.+)")
_PATH = re.compile(r"(?P<below>(?:/[\w.~-]+)*)/(?P<repository>\w[\w.-]*/[\w.-]+?)(?:\.git)?/*", re.ASCII)
# An SSH alias, such as `github-work`, is no server's name.
_PUBLIC_GITHUB = re.compile(r"(?:ssh\.|www\.)?github\.com(?:[-_].*)?|[^.]*github[^.]*")
_WITHOUT_DRAFTS = re.compile(
    r"gitlab|bitbucket|sourceforge|launchpad|(?:sr\.ht|azure\.com|visualstudio\.com)$"
)


def forge_of(repository: Repository) -> ForgeRecord | None:
    """Returns None for a repository with no remote, or with one where `draft` could not upload."""
    remotes = repository.git.lines("remote")
    if not remotes:
        return None
    remote = "origin" if "origin" in remotes else remotes[0]
    # Not `config`, which would not expand an `insteadOf`.
    written = repository.git("ls-remote", "--get-url", "--", remote)
    address = _ADDRESS.fullmatch(written) or _SCP_ADDRESS.fullmatch(written)
    path = address and _PATH.fullmatch(f"/{address['path'].lstrip('/')}")
    if not address or not path or _WITHOUT_DRAFTS.search(host := address["host"].lower()):
        return None
    if _PUBLIC_GITHUB.fullmatch(host):
        return ForgeRecord(DEFAULT.name, path["repository"], remote=remote)
    server = f"https://{host}"
    if address["scheme"] in ("http", "https"):
        server = f"{address['scheme']}://{host}{address['port'] or ''}{path['below']}"
    known = _running_on(server) or _named_in(host) or _with_workflows_in(repository)
    is_unencrypted = server.startswith("http:") and not is_loopback(server)
    name = (known or gitea.FORGE).name
    return ForgeRecord(name, path["repository"], server, remote, not known, is_unencrypted)


def _running_on(server: str) -> Forge | None:
    if os.environ.get("GITHUB_SERVER_URL", "").rstrip("/") != server:
        return None
    return next((forge for forge in FORGES.values() if os.environ.get(forge.ci_variable) == "true"), DEFAULT)


def _named_in(host: str) -> Forge | None:
    named = (forge for forge in FORGES.values() if any(word in host for word in forge.remote_words))
    return next(named, DEFAULT if DEFAULT.name in host or host.endswith(".ghe.com") else None)


def _with_workflows_in(repository: Repository) -> Forge | None:
    """Gitea reads GitHub's folder too, so that one tells nothing."""
    others = (forge for forge in FORGES.values() if forge is not DEFAULT)
    return next((forge for forge in others if (repository.git.folder / forge.workflow_folder).is_dir()), None)
