"""Bringing a forge's draft into line with a local one.

Each attempt first looks at what is there, and then makes only the changes that are still needed. So a rerun,
or a repeat after a dropped connection, is the same code as the first run.
"""

import functools
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from draftgate.drafts import public
from draftgate.drafts.body import UNFINISHED, Body
from draftgate.drafts.comparison import VOUCHERS, AssetComparison, Permissions, Surplus
from draftgate.drafts.manifest import CHECKSUMS, MANIFEST
from draftgate.drafts.verification import Draft
from draftgate.errors import Blocked, Refused
from draftgate.filesystem.digests import describe_file
from draftgate.forges.client import Rejected, Unclear
from draftgate.forges.protocol import DraftStore, RemoteAsset, RemoteRelease

PAUSES = (1, 2, 4)
# What vouches for the others goes last, so that a draft that was cut short cannot be verified.
_LAST = (MANIFEST, CHECKSUMS, *VOUCHERS)
_MOST_ROUNDS = 8


Say = Callable[[str], None]


class Change(NamedTuple):
    description: str
    make: Callable[[], object]


class Uploader:
    def __init__(
        self, store: DraftStore, draft: Draft, may: Permissions, scratch: Path, keep_in: Path, say: Say
    ) -> None:
        """What is removed from the forge is first saved to `keep_in`."""
        self._store, self._repository = store, store.client.repository
        self._draft = draft
        self._may = may
        self._comparison = AssetComparison(store, draft, may, scratch, say)
        self._scratch, self._keep_in = scratch, keep_in
        self._say = say
        self._tag = str(draft.manifest.tag)
        self._body = Body.of(draft.manifest, draft.notes)
        self._prerelease = draft.manifest.is_prerelease
        self.release: RemoteRelease | None = None

    @property
    def unread(self) -> list[str]:
        """Returns the names of the uploads that could be checked only by their size."""
        return sorted(self._comparison.unread)

    def upload(self) -> RemoteRelease:
        """Makes the needed changes until a look finds none left, and returns the draft."""
        pauses = iter(PAUSES)
        for _ in range(_MOST_ROUNDS):
            changes = self.needed_changes()
            if self.release and not changes:
                return self.release
            try:
                for change in changes:
                    self._say(change.description)
                    self._require_draft()
                    change.make()
            except (Unclear, Rejected) as error:
                is_final = isinstance(error, Rejected) and not error.is_conflict
                if is_final or (pause := next(pauses, None)) is None:
                    raise
                self._say(f"{error.message} Looking at what is there.")
                time.sleep(pause)
        raise Blocked(
            "The draft on the forge keeps changing.",
            "Wait for whatever else writes to it, and run this again.",
        )

    def needed_changes(self) -> list[Change]:
        """Returns the changes that the forge still needs. Any refusal comes before the first of them."""
        # First, since a release that has become public matters more than where its tag is now.
        release, spares = self._find()
        self._check_tag()
        self.release = release
        if release is None:
            creation = Change(f"Create a draft for {self._tag}", self._create)
            return [creation, *self._uploads(set()), self._finishing(self._body)]
        written = Body.parse(release.body)
        is_of_this_run = written.account_digest == self._body.account_digest
        surplus, present = self._comparison.sort(release, may_resend=is_of_this_run)
        changing = {extra.asset.name for extra in surplus} | (self._draft.files.keys() - present)
        # A draft is whole with or without an approval.
        will_be_partial = bool(changing.difference(VOUCHERS))
        is_marked = UNFINISHED in release.body
        body = self._merged(written, must_update=will_be_partial or is_marked)

        changes = [
            Change("Remove a second, empty draft of ours", functools.partial(self._delete, spare))
            for spare in spares
        ]
        if will_be_partial and not is_marked:
            changes.append(Change("Mark the draft as incomplete", self._mark_unfinished))
        changes += [*map(self._removal, surplus), *self._uploads(present)]
        lacks_flag = self._prerelease and not release.is_prerelease
        if will_be_partial or is_marked or lacks_flag or body != written:
            changes.append(self._finishing(body))
        return changes

    def _check_tag(self) -> None:
        found, expected = self._store.commit_of(self._tag), self._draft.manifest.commit
        if found is None:
            raise Refused(
                f"{self._repository} has no tag {self._tag}.",
                f"Tag commit {expected} as {self._tag}, and push the tag.",
            )
        if found != expected:
            raise Refused(
                f"The tag {self._tag} of {self._repository} is on {found:.12}, but the run validated "
                f"{expected:.12}.",
                "Run the gate on the commit that is tagged there.",
            )

    def _find(self) -> tuple[RemoteRelease | None, list[RemoteRelease]]:
        """Returns the tag's draft, and any empty twins that two runs at once have left."""
        releases = sorted(self._store.releases.of_tag(self._tag), key=lambda release: release.id)
        for release in (release for release in releases if not release.is_draft):
            raise self._published(release)
        # A forge's list may lag behind a draft that was just made.
        if not releases and self.release and (made := self._store.releases.current(self.release)):
            releases = [made] if made.tag == self._tag else []
        if len(releases) < 2:
            return next(iter(releases), None), []
        spares = list(filter(self._is_ours_and_empty, releases))
        kept = [release for release in releases if release not in spares] or spares[:1]
        if len(kept) > 1:
            raise Refused(
                f"{self._tag} has {len(kept)} drafts that hold something.",
                "Delete all but one of them on the forge.",
            )
        return kept[0], [spare for spare in spares if spare != kept[0]]

    def _is_ours_and_empty(self, release: RemoteRelease) -> bool:
        body = Body.parse(release.body)
        is_edited = release.title != self._tag or body.has_edited_notes or body.has_edited_account
        return bool(body.account_digest) and not is_edited and not self._store.assets(release)

    def _merged(self, written: Body, *, must_update: bool) -> Body:
        if self._may.replace_notes:
            return self._body
        if written.has_edited_account and written.account_digest != self._body.account_digest:
            raise Refused(
                "Someone has edited the draft's list of digests, which must now change.",
                "Move those edits above the line, or add --replace-notes to write the whole body again.",
            )
        # A person who took our account out of a whole draft meant it.
        is_taken_out = written.before and not written.account_digest
        return written if is_taken_out and not must_update else written.updated(self._body)

    def _removal(self, surplus: Surplus) -> Change:
        remove = functools.partial(self._remove, surplus.asset, keep=surplus.is_worth_keeping)
        return Change(f"Remove {surplus.what} {surplus.asset.name}", remove)

    def _uploads(self, present: set[str]) -> Iterator[Change]:
        lacking = self._draft.files.keys() - present
        names = [*sorted(lacking.difference(_LAST)), *(name for name in _LAST if name in lacking)]
        return (Change(f"Upload {name}", functools.partial(self._upload, name)) for name in names)

    def _mark_unfinished(self) -> None:
        self._write(Body.parse(self._draft_there.body), unfinished=True)

    def _finishing(self, body: Body) -> Change:
        def finish() -> None:
            # A person may have edited the notes while the assets went up.
            written = Body.parse(self._draft_there.body)
            self._write(self._merged(written, must_update=bool(body.account_digest)), unfinished=False)

        return Change("Write the body of the whole draft", finish)

    @property
    def _draft_there(self) -> RemoteRelease:
        assert self.release is not None
        return self.release

    def _require_draft(self) -> None:
        """Refuses a release that is no longer a draft, since a person may press Publish at any moment."""
        if self.release:
            now = self._store.releases.current(self.release)
            if now is None:
                raise Unclear("The draft was deleted during the upload.", "Run the command again.")
            if not now.is_draft:
                raise self._published(now)
            self.release = now

    def _published(self, release: RemoteRelease) -> Refused:
        return public.refusal(self._store, release, self._scratch, is_under_way=bool(self.release))

    def _create(self) -> None:
        body = self._body.render(unfinished=True)
        self.release = self._store.releases.create_draft(self._tag, body, prerelease=self._prerelease)

    def _write(self, body: Body, *, unfinished: bool) -> None:
        prerelease = self._draft_there.is_prerelease or self._prerelease
        self._store.releases.edit(
            self._draft_there, body.render(unfinished=unfinished), prerelease=prerelease
        )

    def _delete(self, spare: RemoteRelease) -> None:
        if (now := self._store.releases.current(spare)) and now.is_draft:
            self._store.releases.delete(spare)

    def _remove(self, asset: RemoteAsset, *, keep: bool) -> None:
        if keep:
            self._keep_in.mkdir(exist_ok=True)
            kept = self._keep_in / f"{asset.id}-{re.sub(r'[^A-Za-z0-9._+-]', '_', asset.name):.200}"
            self._store.download(asset, kept)
            self._say(f"  A copy is in {kept}")
        self._require_draft()
        self._store.delete_asset(self._draft_there, asset)

    def _upload(self, name: str) -> None:
        path = self._draft.folder / name
        if describe_file(path) != self._draft.files[name]:
            raise Refused(f"{path} changed after it was verified.", "Run the gate again.")
        stored = self._store.upload(self._draft_there, path)
        self._comparison.sent.add(stored.id)
        if stored.name != name:
            self._remove(stored, keep=False)
            raise Refused(
                f"The forge renamed {name} to {stored.name}, which {CHECKSUMS} would not find. The draft is "
                f"incomplete.",
                "Choose a name and a version with only letters, digits, dots, hyphens and underscores.",
            )
        if not stored.is_whole or not self._comparison.is_same(stored, self._draft.files[name]):
            self._remove(stored, keep=False)
            raise Unclear(f"The forge stored other bytes than those of {name}.", "Run the command again.")
