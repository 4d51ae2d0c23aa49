"""Every command, with its options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from draftgate.forges import FORGES

Option = tuple[str, dict[str, Any]]
"""A name, with the keywords of `ArgumentParser.add_argument`."""


class Command(NamedTuple):
    module: str
    """The module of `cli` that has a function of the command's name."""
    summary: str
    options: Sequence[Option]


def _positive(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError(f"`{word}` is no number from 1 up")
    return int(word)


def _whole(word: str) -> int:
    return 0 if word == "0" else min(_positive(word), 100_000)


def _flag(name: str, help: str) -> Option:
    return name, {"action": "store_true", "help": help}


def _value(usage: str, help: str, **more: Any) -> Option:
    """Returns the option that `usage` spells as its name and then its placeholder."""
    name, _, placeholder = usage.partition(" ")
    return name, {"metavar": placeholder or None, "help": help, **more}


def _path(usage: str, help: str, **more: Any) -> Option:
    return _value(usage, help, type=Path, **more)


def _repeated(usage: str, help: str) -> Option:
    return _value(usage, help, action="append", default=[])


_PROJECT = _path("--project DIR", "the project's folder (default: this one)", default=Path())
_COMMIT = (
    _PROJECT,
    _value("--ref", "the commit to check (default: HEAD)", default="HEAD"),
    _path("--policy DIR", "read settings and exceptions from this folder instead"),
)
_JSON = _flag("--json", "print only report.json on standard output")
_VERBOSE = _flag("--verbose", "print every check and warning in full")
_OUTPUT = (
    _path("--out DIR", "the run folder, which must not exist (default: a new one)"),
    _JSON,
    _VERBOSE,
    _flag("--public-log", "print only counts of secrets, not their places"),
    _path("--summary FILE", "in CI: if the run fails, add its findings to this Markdown file"),
)
_NEW_RUN = (*_COMMIT, *_OUTPUT)
_STORED_RUN = _path("run RUN", "the run's folder")
_TAG = _value("--tag", "the release's tag; a new one is made in the fresh clone only")
_ADVISORIES = _value(
    "--advisories PATH|URL", "OSV records, or an OSV API (default: DRAFTGATE_ADVISORIES, else osv.dev)"
)
_ARTIFACTS = _path("--artifacts DIR", "take archives that were built elsewhere")
_TOKENS = " or ".join(forge.token_variable for forge in FORGES.values())
_SERVER = (
    _value("--repo OWNER/NAME", "default: in a workflow, its own repository"),
    _value("--url SERVER", "default: in a workflow, its own server; else github.com"),
    _flag("--allow-http", "send the token to another machine without encryption"),
)

_INIT = (
    _PROJECT,
    _value("--source URL[@COMMIT]", "draftgate's git address (default: where it was installed from)"),
    _value("--to", "whose workflows to write (default: by the repository's remote)", choices=FORGES),
    _flag("--publish", "add the workflow that uploads a release that you have published"),
    _flag("--take-over", "edit the workflows that upload without the gate, so that it does their job"),
    _flag("--update", "move the pin of draftgate in the files that have one"),
    _flag("--dry-run", "show what would be written, and write nothing"),
)
_CHECK = (
    *_NEW_RUN,
    _ADVISORIES,
    _TAG,
    _value("--previous PATH|none", "the previous release's archives (default: from the index)"),
    _ARTIFACTS,
    _value("--repeat N", "run the tests and lanes N times; one failure fails", type=_positive, default=1),
    _repeated("--live LANE", "let this live lane run, with its credentials"),
    _repeated("--waive CHECK=REASON", "accept that a check cannot run"),
    _repeated("--only CHECK", "run this check and what it needs; no draft"),
)
_REVIEW = (
    _STORED_RUN,
    _path("--template FILE", "write the items to decide into this file"),
    _path("--decisions FILE", "take the decisions from that file, once it is filled in"),
    _path("--since RUN", "ask only what is new since this approved run, or these assets"),
    _path("--sign KEY", "sign the approval with this SSH key, or with the agent's for a .pub file"),
    _path("--signers FILE", "carry over only from an approval that one of these has signed"),
)
_DRAFT = (
    _STORED_RUN,
    _value("--to", f"the token is in {_TOKENS}", choices=FORGES, required=True),
    *_SERVER,
    _flag("--dry-run", "say what would change, and change nothing"),
    _flag("--replace-assets", "replace assets that have other bytes"),
    _flag("--replace-notes", "replace a body that a person has edited"),
)
_DOWNLOAD = (
    _value("tag TAG", "the release's tag"),
    _path("folder DIR", "a new folder for its assets"),
    _value("--from", "the token is as for `draft`", dest="forge", choices=FORGES, required=True),
    *_SERVER,
    _flag("--published", "refuse a release that is still a draft"),
)
_VERIFY = (
    _path("folder DIR", "a draft folder, a run's folder, or downloaded assets"),
    _flag("--require-approval", "refuse a draft that nobody has approved"),
    _value("--tag", "refuse a draft of another tag"),
    _value("--commit ID", "refuse a draft of another commit"),
    _path("--signers FILE", "demand an approval that one of these has signed (OpenSSH's allowed_signers)"),
)
_PENDING = (_VERIFY[0], _flag("--dist-tags", "after a tab, add the tag to give `npm publish`"))
_CONFIRM = (
    _VERIFY[0],
    _value("--wait SECONDS", "how long the index may take (default: 600)", type=_whole, default=600),
)
_SUPPORTED = (
    _PROJECT,
    _value("--from", "also ask this forge what it has published", dest="forge", choices=FORGES),
    *_SERVER,
)
_SHOW = (_STORED_RUN, _JSON, _VERBOSE, _path("--html FILE", "also write the report's page to this file"))
_RUNS = (_value("--prune DAYS", "remove those of this age or older, unless approved", type=_whole),)
_MERGE = (_path("runs RUN", "each platform's run folder", nargs="+"), *_OUTPUT)
_AUDIT = (
    *_NEW_RUN,
    _ADVISORIES,
    _path("--lock FILE", "audit this lock or requirements file, not a commit"),
    _flag("--last-release", "audit the last release that the index has"),
    _path("--since RUN", "say what has changed since this run, or its report.json"),
)
_SCAN = (_path("paths PATH", "default: the commit and its history", nargs="*"), *_NEW_RUN)
_SNAPSHOT = (*_NEW_RUN, _path("--repository DIR", "also make it a new repository with one commit"))
_FIXTURES = (
    _PROJECT,
    _flag("--write", "write the manifest; without this, only compare"),
    _flag("--replace", "accept fixtures that have changed or gone"),
    _value("--origin TEXT", "where the new fixtures came from", default=""),
    _value("--license TEXT", "the new fixtures' licence", default=""),
)
_FILES = (*_COMMIT, _ARTIFACTS, _VERBOSE, _flag("--write", "write the list; without this, only compare"))
_EXPLAIN = (_value("code CODE", "a finding's code, or a check for all of its codes"),)
_RECORDS = (
    _path("folder DIR", "where the data goes; give it to --advisories afterwards"),
    _value("--ecosystem", "default: PyPI", choices=["PyPI", "npm"], default="PyPI"),
    _value("--url BASE", "a mirror of OSV's bulk data"),
)

COMMANDS = {
    "init": Command("adopting", "write what a project lacks to use the gate", _INIT),
    "check": Command("running", "run the whole gate on one commit, and end in a local draft", _CHECK),
    "review": Command("approving", "go through what needs a person, and approve the draft", _REVIEW),
    "draft": Command("uploading", "upload a run's draft to GitHub or Gitea, as a draft", _DRAFT),
    "download": Command("uploading", "download a release's assets, to verify them", _DOWNLOAD),
    "verify": Command("reviewing", "check a draft, or its downloaded assets, against its manifest", _VERIFY),
    "pending": Command("reviewing", "list the archives that the indexes still lack, in order", _PENDING),
    "confirm": Command(
        "indexes", "check that the indexes serve a draft's bytes, and that they install", _CONFIRM
    ),
    "supported": Command("indexes", "list the last published release of each supported line", _SUPPORTED),
    "show": Command("reviewing", "print a stored run again", _SHOW),
    "runs": Command("reviewing", "list the runs in your state folder, or prune them", _RUNS),
    "build": Command("running", "clone and build, for other platforms to check", (*_NEW_RUN, _TAG)),
    "merge": Command("running", "join the runs of several platforms into one", _MERGE),
    "audit": Command("running", "audit the production dependencies, and do nothing else", _AUDIT),
    "scan": Command("running", "scan for secrets, and do nothing else", _SCAN),
    "snapshot": Command("running", "export the commit's source, scanned and with no history", _SNAPSHOT),
    "fixtures": Command("running", "compare the manifest of fixtures with the files, or write it", _FIXTURES),
    "files": Command("running", "compare release/files.txt with a build, or write it", _FILES),
    "doctor": Command("adopting", "look at this machine and the project, offline", (_PROJECT, _ADVISORIES)),
    "explain": Command("adopting", "explain a finding's code", _EXPLAIN),
    "download-advisories": Command("running", "download all of OSV's records, for use offline", _RECORDS),
}
