"""Made-up OSV records."""

import json

from packaging.version import Version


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


class OsvApi:
    """OSV's three endpoints over some records. It gives one record a page, after a page with none."""

    def __init__(self, *records):
        self.records = {each["id"]: each for each in records}
        self.asked = []

    def __call__(self, request, body):
        self.asked.append((request.path, body))
        if request.path == "/v1/query":
            return 200, self._page(body, lambda each: each)
        if request.path == "/v1/querybatch":
            assert len(body["queries"]) <= 1000
            return 200, {
                "results": [self._page(query, lambda each: {"id": each["id"]}) for query in body["queries"]]
            }
        found = self.records.get(request.path.removeprefix("/v1/vulns/"))
        return (200, found) if found else (404, {"code": 5})

    def _page(self, query, shown):
        found = [shown(each) for each in self.records.values() if self._affects(each, query)]
        if "page_token" not in query:
            return {"next_page_token": "0"} if found else {}
        number = int(query["page_token"])
        return {"vulns": [found[number]]} | (
            {"next_page_token": str(number + 1)} if found[number + 1 :] else {}
        )

    def _affects(self, each, query):
        [affected] = each["affected"]
        bounds = {
            key: Version(value) for event in affected["ranges"][0]["events"] for key, value in event.items()
        }
        in_range = bounds["introduced"] <= Version(query["version"]) < bounds.get("fixed", Version("999"))
        return affected["package"] == query["package"] and in_range
