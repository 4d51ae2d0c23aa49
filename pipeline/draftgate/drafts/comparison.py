"""How the assets on a forge differ from a local draft's files. Nothing here changes the forge."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import msgspec

from draftgate import text
from draftgate.drafts import approval
from draftgate.drafts.manifest import APPROVAL, MANIFEST, SIGNATURE
from draftgate.drafts.verification import Draft
from draftgate.errors import Refused
from draftgate.filesystem.digests import describe_file
from draftgate.filesystem.files import staged
from draftgate.forges.client import Withheld
from draftgate.forges.protocol import DraftStore, RemoteAsset, RemoteRelease
from draftgate.model import Asset

VOUCHERS = (APPROVAL, SIGNATURE)


class Permissions(NamedTuple):
    replace_assets: bool = False
    replace_notes: bool = False
    withdraw_approval: bool = False
    remove_others: bool = True


class Surplus(NamedTuple):
    asset: RemoteAsset
    what: str
    """Words to stand before its name."""
    is_worth_keeping: bool = False


class AssetComparison:
    def __init__(
        self, store: DraftStore, draft: Draft, may: Permissions, scratch: Path, say: Callable[[str], None]
    ) -> None:
        self._store = store
        self._draft = draft
        self._may = may
        self._scratch = scratch
        self._say_once = functools.cache(say)
        self.sent: set[int] = set()
        """The ids of this process's own uploads."""
        self.unread: set[str] = set()
        """The names of those among them whose bytes the forge would not give back."""

    def sort(self, release: RemoteRelease, *, may_resend: bool) -> tuple[list[Surplus], set[str]]:
        """Returns the assets that must go, what vouches first, and the names of those that can stay.

        With `may_resend`, an earlier upload that cannot be read is replaced, which makes its bytes known.
        """
        present: set[str] = set()
        surplus, conflicts = [], []
        assets = sorted(self._store.assets(release), key=lambda asset: (asset.name not in VOUCHERS, asset.id))
        vouchers = self._vouchers_to_keep([asset for asset in assets if asset.is_whole])
        for asset in assets:
            wanted = self._draft.files.get(asset.name)
            if not asset.is_whole:
                surplus.append(Surplus(asset, "the unfinished upload of"))
            elif may_resend and wanted and self._is_withheld(asset, wanted):
                surplus.append(Surplus(asset, "the unreadable copy of"))
            elif asset in vouchers if asset.name in VOUCHERS else wanted and self.is_same(asset, wanted):
                if asset.name in present:
                    surplus.append(Surplus(asset, "a second copy of"))
                present.add(asset.name)
            else:
                what = "the other" if wanted else "what is not of this run:"
                surplus.append(Surplus(asset, what, is_worth_keeping=True))
                if (wanted or not self._may.remove_others) and asset.name not in VOUCHERS:
                    conflicts.append(asset.name)
        if conflicts and not self._may.replace_assets:
            raise Refused(
                f"The draft has assets that are not this run's bytes: {text.some(conflicts)}.",
                "If this run should take their place, add --replace-assets.",
            )
        # A signature that outlived its approval would make the draft fail `verify`.
        return sorted(surplus, key=lambda extra: extra.asset.name != SIGNATURE), present

    def _vouchers_to_keep(self, assets: list[RemoteAsset]) -> list[RemoteAsset]:
        """Returns the approval and the signature that stay. A signature stays or goes with its approval."""
        approvals, signatures = ([one for one in assets if one.name == name] for name in VOUCHERS)
        own, own_signature = map(self._draft.files.get, VOUCHERS)
        if same := [one for one in approvals if own and self.is_same(one, own)]:
            return same + [one for one in signatures if not own_signature or self.is_same(one, own_signature)]
        # A signed approval takes the place of an unsigned one, which anyone could have attached.
        if own_signature and not signatures:
            return []
        others = list(filter(self._is_good_approval, approvals))
        return others + signatures if others else []

    def is_same(self, asset: RemoteAsset, wanted: Asset) -> bool:
        if asset.size != wanted.size:
            return False
        try:
            return (asset.sha256 or describe_file(self._fetched(asset)).sha256) == wanted.sha256
        except Withheld:
            if asset.id not in self.sent:
                raise
            self.unread.add(asset.name)
            return True

    def _is_withheld(self, asset: RemoteAsset, wanted: Asset) -> bool:
        try:
            self.is_same(asset, wanted)
        except Withheld:
            return True
        return False

    def _is_good_approval(self, asset: RemoteAsset) -> bool:
        """Returns whether this is an approval of these bytes, attached earlier, that may stay."""
        is_replaced = self._may.withdraw_approval or (self._draft.approval and self._may.replace_assets)
        if is_replaced:
            return False
        try:
            attached = msgspec.json.decode(self._fetched(asset).read_bytes(), type=approval.Approval)
        except (msgspec.MsgspecError, UnicodeError):
            return False
        if self._draft.approval and attached != self._draft.approval:
            self._say_once(
                f"The draft has an approval by {attached.reviewer}. --replace-assets puts this one in its "
                f"place."
            )
        return approval.mismatch(attached, self._draft.manifest, self._draft.files[MANIFEST].sha256) is None

    def _fetched(self, asset: RemoteAsset) -> Path:
        path = self._scratch / str(asset.id)
        if not path.exists():
            with staged(path) as partial:
                self._store.download(asset, partial)
        return path
