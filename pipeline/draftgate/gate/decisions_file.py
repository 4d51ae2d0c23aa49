"""The review without a terminal: a template of decisions, which a person fills in and hands back."""

import json
from pathlib import Path

import msgspec

from draftgate.drafts.approval import Decisions, normal_id
from draftgate.errors import Refused, UsageError
from draftgate.filesystem.files import read_within
from draftgate.gate.review import Review
from draftgate.policy.reading import MAX_FILE_BYTES, parse_json
from draftgate.report.agenda import Item
from draftgate.report.screen import shortened
from draftgate.scan.redaction import mask_message, masked

_MOST_LINES = 200


def write_template(review: Review, path: Path) -> None:
    if path.resolve().is_relative_to(review.draft.folder.resolve()):
        raise UsageError(f"{path} would be an extra file in the draft.", "Write the template elsewhere.")
    content = _template(review)
    # A template that nobody has touched may give way to one that carries decisions over.
    untouched = (b"", content, _template(review.afresh()))
    if path.exists() and (path.stat().st_size > MAX_FILE_BYTES or read_within(path) not in untouched):
        raise UsageError(f"{path} exists, and may hold decisions.", "Name a new file, or remove that one.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _template(review: Review) -> bytes:
    def entry(item: Item) -> dict[str, object]:
        carried = review.carried.get(normal_id(item.id))
        decision = msgspec.to_builtins(carried) if carried else {"id": item.id, "passed": None, "reason": ""}
        return {**decision, "question": item.question, "about": _about(item)}

    template = {"report_sha256": review.run.report_sha256, "reviewer": ""}
    since = {"since": str(review.earlier.folder)} if review.earlier and review.carried else {}
    decisions = masked([entry(item) for item in review.items], mask_message)
    document = json.dumps({**template, **since, "decisions": decisions}, indent=2, ensure_ascii=False)
    return f"{document}\n".encode(errors="backslashreplace")


def _about(item: Item) -> list[str]:
    lines = []
    for entry in item.entries:
        lines += [entry.title, *(f"  {line}" for line in entry.quoted.splitlines())]
    return shortened(lines, _MOST_LINES)


def read(path: Path) -> Decisions:
    if (content := read_within(path, MAX_FILE_BYTES)) is None:
        raise UsageError(f"{path} is not a file.", "Write one with `draftgate review RUN --template FILE`.")
    document = parse_json(content, str(path))
    try:
        # Through bytes, which refuses text that could not be stored.
        return msgspec.json.decode(msgspec.json.encode(document), type=Decisions)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Refused(
            f"There is no approval, because {path} is not a list of decisions: {error}.",
            "Write `passed` as true or false, without quotes, and the rest as text.",
        ) from error
