"""The JSON Schemas of the files that draftgate reads and writes, from the code's own types."""

import json

import msgspec

from draftgate.drafts.approval import Approval, Decisions
from draftgate.drafts.manifest import Manifest
from draftgate.model import Report
from draftgate.policy.exceptions import Exceptions
from draftgate.policy.settings import Settings

RECORDS = {
    "settings": Settings,
    "exceptions": Exceptions,
    "report": Report,
    "manifest": Manifest,
    "approval": Approval,
    "decisions": Decisions,
}


def schema(name):
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(
        RECORDS[name]
    )
    for definition in document["$defs"].values():
        # An unknown key is a mistake in what people write. In what draftgate writes, it is a later addition.
        definition |= {"additionalProperties": False} if name in ("settings", "exceptions") else {}
    return json.dumps(document, indent=1) + "\n"
