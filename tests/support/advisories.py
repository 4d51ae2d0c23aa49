"""Made-up OSV records."""

import json


def record(id, package, *, introduced="0", fixed=None, label="HIGH", ecosystem="PyPI", **fields):
    events = [{"introduced": introduced}, *([{"fixed": fixed}] if fixed else [])]
    affected = {
        "package": {"ecosystem": ecosystem, "name": package},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
    }
    return {
        "id": id,
        "modified": "2026-01-01T00:00:00Z",
        "summary": "Synthetic advisory, not a real vulnerability",
        "affected": [affected],
        **({"database_specific": {"severity": label}} if label else {}),
        **fields,
    }


def write_records(folder, *records):
    folder.mkdir(parents=True, exist_ok=True)
    for each in records:
        (folder / f"{each['id']}.json").write_text(json.dumps(each), encoding="utf-8")
    return folder
