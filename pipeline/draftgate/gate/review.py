"""`draftgate review`: a person's decisions on one run, and the approval that follows from them."""

import contextlib
import copy
from collections.abc import Iterator
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from draftgate import text
from draftgate.drafts import approval, signature
from draftgate.drafts.approval import Approval, Decision, Decisions, normal_id
from draftgate.drafts.manifest import APPROVAL, MANIFEST, SIGNATURE, WITHDRAWN
from draftgate.errors import Refused
from draftgate.filesystem.files import write_whole
from draftgate.gate.earlier_review import EarlierReview
from draftgate.gate.stored import StoredRun
from draftgate.model import encode
from draftgate.programs import shell
from draftgate.report import agenda
from draftgate.report.interview import Interview
from draftgate.scan.redaction import mask_message

_UNSIGNED = "decisions.unsigned.json"


class Review:
    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self.draft = run.draft(ignore_approval=True)
        self.items = self._unmarked = agenda.items(run.report, self.draft.notes)
        self.earlier: EarlierReview | None = None
        self.carried: dict[str, Decision] = {}

    def carry_over(self, earlier: EarlierReview) -> None:
        self.earlier, self.carried = earlier, earlier.carried(self.items)
        self.items = [
            item if normal_id(item.id) in self.carried or not item.subject else earlier.with_news_first(item)
            for item in self.items
        ]

    def afresh(self) -> "Review":
        """Returns the same review with nothing carried over."""
        other = copy.copy(self)
        other.items, other.earlier, other.carried = self._unmarked, None, {}
        return other

    @property
    def open_items(self) -> list[agenda.Item]:
        return [item for item in self.items if normal_id(item.id) not in self.carried]

    @property
    def account(self) -> list[str]:
        """Returns what to tell the reviewer about the earlier approval."""
        return [self.earlier.account([one.id for one in self.carried.values()])] if self.earlier else []

    @staticmethod
    @contextlib.contextmanager
    def until_the_input_ends() -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise Refused("The input ended, so there is no approval.", "Start the review again.") from None

    def ask(self, interview: Interview) -> Decisions:
        reviewer = interview.reviewer()
        decided = [Decision(*answer) for answer in interview.answers(self.open_items)]
        decisions = Decisions(self.run.report_sha256, reviewer, decided)
        if len(decided) < len(self.open_items) and not decisions.rejected:
            raise Refused("The review was left unfinished, so there is no approval.", "Start it again.")
        return decisions

    def conclude(self, decisions: Decisions, key: Path | None = None) -> Approval:
        """Writes the approval, signed with the key if there is one, or refuses."""
        decisions = self._with_carried(decisions)
        self._require_agreement(decisions)
        # A review takes minutes, in which the draft may have changed.
        manifest = self.run.draft(ignore_approval=True).files[MANIFEST]
        if manifest != self.draft.files[MANIFEST]:
            raise Refused("The draft changed during the review.", "Run the gate again.")
        subjects = {item.id: sorted(set().union(*item.subject)) for item in self.items if item.subject}
        approved = approval.approve(decisions, subjects, self.draft.manifest, manifest.sha256)
        content = encode(approved)
        signed = self._signed(content, key, decisions) if key else None
        (self.draft.folder / SIGNATURE).unlink(missing_ok=True)
        write_whole(self.draft.folder / APPROVAL, content, beside=self.run.folder)
        if signed:
            write_whole(self.draft.folder / SIGNATURE, signed, beside=self.run.folder)
        return approved

    def _with_carried(self, decisions: Decisions) -> Decisions:
        """Returns the decisions with those of the earlier approval. Only it can mark one as carried."""
        completed, unfounded = [], []
        for decision in decisions.decisions:
            carried = self.carried.get(normal_id(decision.id))
            if carried and decision.passed is not False:
                completed.append(replace(carried, reason=decision.reason or carried.reason))
                continue
            unfounded += [decision.id] if decision.carried_from and decision.passed else []
            completed.append(replace(decision, carried_from=UNSET, first_decided=UNSET))
        if unfounded and decisions.is_for(self.run.report_sha256) and not decisions.rejected:
            raise Refused(
                f"There is no approval. No earlier approval vouches for what is marked as carried over: "
                f"{text.some(unfounded, 10)}.",
                "Give --since the run that they come from, or decide them and remove `carried_from`.",
            )
        named = {normal_id(decision.id) for decision in completed}
        completed += [carried for item, carried in self.carried.items() if item not in named]
        order = {normal_id(item.id): position for position, item in enumerate(self.items)}
        return replace(
            decisions, decisions=sorted(completed, key=lambda one: order.get(normal_id(one.id), -1))
        )

    def _require_agreement(self, decisions: Decisions) -> None:
        path = self.draft.folder / APPROVAL
        asked = [item.id for item in self.items]
        objections = list(approval.objections(decisions, asked, self.run.report_sha256))
        is_rejection = decisions.rejected and decisions.is_for(self.run.report_sha256)
        if is_rejection:
            (self.draft.folder / SIGNATURE).unlink(missing_ok=True)
        if is_rejection and path.exists():
            path.replace(self.run.folder / WITHDRAWN)
            objections.append(f"The earlier approval is withdrawn, and kept as {WITHDRAWN}.")
        elif is_rejection:
            # By this file, `draft` knows to take another copy's approval off the forge.
            (self.run.folder / WITHDRAWN).touch()
        if objections:
            raise Refused(
                "There is no approval." + "".join(f"\n  {text.one_line(why)}" for why in objections),
                "Mend what was rejected, and run the gate again. `draftgate draft` takes an attached "
                "approval off the forge."
                if is_rejection
                else "Give each item of `--template` one decision, with `passed` true or false.",
            )

    def _signed(self, content: bytes, key: Path, decisions: Decisions) -> bytes:
        if signed := signature.sign(content, key):
            return signed
        # A mistyped passphrase must not cost the reviewer their answers.
        kept = self.run.folder / _UNSIGNED
        answers = [replace(one, reason=mask_message(one.reason)) for one in decisions.decisions]
        since = str(self.earlier.folder) if self.earlier else ""
        write_whole(kept, encode(replace(decisions, decisions=answers, since=since)))
        again = shell.join(["draftgate", "review", self.run.folder, "--decisions", kept, "--sign", key])
        raise Refused(
            f"ssh-keygen could not sign with {key}, so this review gave no approval.",
            "Name a private key, or the .pub file of a key that your agent holds. Your decisions are kept. "
            f"To try again: {again}",
        )
