"""A draft's body: the notes, which a person may edit, and our account of the run below them.

The account stands between two comments. The first holds digests of what we wrote, so that an edit shows.
"""

import hashlib
import re
from typing import NamedTuple

from draftgate import text
from draftgate.drafts.manifest import CHECKSUMS, NOTES, Manifest

MAX_CHARACTERS = 125_000
UNFINISHED = (
    "> **This draft is incomplete. Do not publish it.** Its upload is under way, or was cut short. "
    "Run `draftgate draft` again to finish it."
)
_ACCOUNT = re.compile(
    r"<!-- draftgate notes=(\w+) account=(\w+) -->\n(.*?)(?:\n<!-- /draftgate -->|\Z)", re.DOTALL
)
_COMMIT = re.compile(r"verdict on commit ([0-9a-f]{40,64}) ")
_MOST_LIMITATIONS = 50


class Body(NamedTuple):
    before: str
    account: str = ""
    after: str = ""
    notes_digest: str = ""
    account_digest: str = ""
    """With the one above: of the text as we wrote it. Empty for a body that is not ours."""

    @classmethod
    def of(cls, manifest: Manifest, notes: str) -> "Body":
        account = _account(manifest)
        notes = _normal(notes).replace("<!-- draftgate", "&lt;!-- draftgate")
        room = MAX_CHARACTERS - len(account) - 1000
        if len(notes) > room:
            notes = notes[:room].rpartition("\n")[0] + f"\n\nThe rest is in {NOTES}."
        return cls(notes, account, "", _digest(notes), _digest(account))

    @classmethod
    def parse(cls, written: str) -> "Body":
        whole = _normal(written.replace(UNFINISHED, ""))
        if (found := _ACCOUNT.search(whole)) is None:
            return cls(whole)
        before, after = whole[: found.start()], whole[found.end() :]
        return cls(before.strip(), found[3].strip(), after.strip(), found[1], found[2])

    @property
    def commit(self) -> str | None:
        """Returns the commit that our account names."""
        return found[1] if (found := _COMMIT.search(self.account)) else None

    @property
    def has_edited_notes(self) -> bool:
        is_changed = _digest(self.before) != self.notes_digest if self.notes_digest else self.before
        return bool(is_changed or self.after)

    @property
    def has_edited_account(self) -> bool:
        return bool(self.account_digest) and _digest(self.account) != self.account_digest

    def updated(self, ours: "Body") -> "Body":
        """Returns the body with all that is new in `ours`, and with every edit to the notes."""
        notes = self if self.has_edited_notes else ours
        account = self if self.account_digest == ours.account_digest else ours
        return Body(notes.before, account.account, notes.after, ours.notes_digest, account.account_digest)

    def render(self, *, unfinished: bool = False) -> str:
        marks = f"<!-- draftgate notes={self.notes_digest} account={self.account_digest} -->"
        account = f"{marks}\n\n{self.account}\n\n<!-- /draftgate -->" if self.account_digest else ""
        return "\n\n".join(filter(None, (UNFINISHED if unfinished else "", self.before, account, self.after)))


def _account(manifest: Manifest) -> str:
    limitations = [f"- {text.markdown(message):.500}" for message in manifest.limitations[:_MOST_LIMITATIONS]]
    if len(manifest.limitations) > _MOST_LIMITATIONS:
        limitations.append("- The others are in release.json.")
    tried = [f"- {text.markdown(str(place))}" for place in manifest.environments]
    return "\n".join(
        [
            "---",
            "",
            f"draftgate's verdict on commit {manifest.commit} is `{manifest.verdict}`.",
            *(["", "It was tried in:", "", *tried] if tried else []),
            *(["", "Limitations:", "", *limitations] if limitations else []),
            "",
            f"| Asset | SHA-256, as in {CHECKSUMS} |",
            "|---|---|",
            *(f"| {text.markdown(asset.name)} | `{asset.sha256}` |" for asset in manifest.assets),
        ]
    )


def _normal(written: str) -> str:
    """Returns the text with plain line ends, since a forge's editor saves others."""
    return written.replace("\r\n", "\n").strip()


def _digest(written: str) -> str:
    return hashlib.sha256(written.encode("utf-8", "replace")).hexdigest()[:12]
