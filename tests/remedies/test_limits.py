"""Remedies that raise a limit on time or on size."""

import io
import zipfile

import pytest

from draftgate.scan.reader import ALWAYS_ALLOWED_BYTES
from support.advisories import OsvApi
from support.following import (
    given,
)
from support.remedies import Case, assert_cleared, each_of, node, python
from support.servers import serving
from support.settings import POLICY, table

SLOW = "python -c 'import time; time.sleep(1)'"
NO_TIME = "timeout = 0.01\n"
MORE_TIME = given("timeout", 600)
SOURCE = {"README.md": "# acme\n", "site/index.html": "<p>Hello</p>"}
SLOW_BUILD = {"setup.py": "import time, setuptools\n\ntime.sleep(0.4)\nsetuptools.setup()\n"}
SLOW_TEST = {"tests/test_slow.py": "import time\n\ntime.sleep(1)\n"}
LANE = "command = 'python -m pytest'\n"
CASES = {
    "a build's time": Case(
        "build.incomplete", python(SLOW_BUILD | {POLICY: NO_TIME}, back_end="setuptools"), MORE_TIME
    ),
    "npm's time": Case("build.incomplete", node() | {POLICY: NO_TIME}, MORE_TIME),
    "the time to prepare": Case(
        "build.incomplete", python({POLICY: f'{NO_TIME}prepare = ["{SLOW}"]'}), MORE_TIME, said="time.sleep"
    ),
    "a command's time": Case(
        "commands.incomplete", SOURCE | {POLICY: f'{NO_TIME}commands = ["{SLOW}"]'}, MORE_TIME
    ),
    "the docs' time": Case(
        "docs.build", SOURCE | {POLICY: f'{NO_TIME}[docs]\nhtml = "site"\nbuild = ["{SLOW}"]'}, MORE_TIME
    ),
    "the tests' time": Case(
        "tests.incomplete", python(SLOW_TEST, tables=f"[tool.draftgate.tests]\n{NO_TIME}"), MORE_TIME
    ),
    "a lane's time": Case(
        "lane:slow-one.incomplete",
        python(SLOW_TEST | {POLICY: f"[lanes.slow-one]\n{LANE}{NO_TIME}"}),
        MORE_TIME,
    ),
    "a large archive": Case(
        "files.too-large", python(tables=table("files", max_mb=0.0001)), given("max_mb", 200)
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("check_id", ["secrets", "history"])
@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("max_depth", lambda: zipped({"inner.zip": zipped({"a.txt": "a"})})),
        ("max_members", lambda: zipped({"a.txt": "a", "b.txt": "b"})),
        ("max_expanded_mb", lambda: zipped({"a.txt": "a\n" * 2**20})),
        ("max_ratio", lambda: zipped({"a.txt": bytes(ALWAYS_ALLOWED_BYTES + 1)})),
    ],
)
def test_a_limit_of_the_scan(project, check, check_id, limit, content):
    repository = project({"a.zip": content()}, tables=table("scan", **{limit: 1}))
    code, runs = f"{check_id}.unreadable", []
    if check_id == "history":
        repository.commit({"a.zip": None})

    def run():
        runs.append(check(repository, only=check_id))
        return runs[-1]

    def raise_it(repository, remedy):
        given(limit, 5000)(repository, runs[0].findings(code)[0]["message"])
        repository.commit()

    assert_cleared(repository, run, code, raise_it, said="Raise that limit")


def test_the_time_for_the_advisory_service(follow):
    files = python(dependencies=["helper"], tables=table("audit", timeout=1e-9))
    with serving(OsvApi()) as address:
        follow(Case("audit.incomplete", files, MORE_TIME), "--advisories", address)
