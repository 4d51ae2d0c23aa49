"""Lanes: their boundaries, their cases, and what they leave behind."""

import json
import os
import secrets
import shutil
import socket
import sys

import psutil
import pytest

from draftgate.programs.isolation import why_no_namespace
from support.runs import approve

POLICY = "release/policy.toml"
REACH = """import socket, sys
own = socket.create_server(("127.0.0.1", 0))
socket.create_connection(own.getsockname(), 5)
try:
    socket.create_connection((sys.argv[1], int(sys.argv[2])), 5)
except OSError:
    sys.exit(0)
sys.exit("reached")
"""
REACH_FROM_NODE = """const net = require("net");
const own = net.createServer().listen(0, "127.0.0.1", () => net.connect(own.address().port, "127.0.0.1", () =>
  net.connect(+process.argv[3], process.argv[2], () => process.exit(1)).on("error", () => process.exit(0))));
"""
WRITE_JUNIT = """import os, sys
cases = '<testcase classname="a" name="fine[1]"/><testcase classname="a" name="left"><skipped/></testcase>'
open(os.environ["DRAFTGATE_JUNIT"], "w").write(f"<testsuite>{cases}</testsuite>")
"""


def lane(name, command=None, **keys):
    keys = ({"command": command, "dependencies": []} if command else {}) | keys
    return f"[lanes.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


@pytest.fixture
def outside():
    """A stand-in for another host: our own server, on this machine's address that is not loopback."""
    own = (
        each.address
        for addresses in psutil.net_if_addrs().values()
        for each in addresses
        if each.family == socket.AF_INET
    )
    if (address := next((each for each in own if not each.startswith("127.")), None)) is None:
        pytest.skip("this machine has only loopback")
    with socket.create_server((address, 0)) as server:
        yield f"{address} {server.getsockname()[1]}"


@pytest.mark.parametrize("isolation", ["namespace", "guard"])
def test_a_deterministic_lane_reaches_its_own_server_and_no_other(project, check, outside, isolation):
    policy = f'isolation = "{isolation}"\n' + lane("closed", f"python reach.py {outside}")
    policy += lane("open", f"python reach.py {outside}", layer="live")
    policy += lane("node", f"node reach.cjs {outside}" if shutil.which("node") else "python -V")
    repository = project({POLICY: policy, "reach.py": REACH, "reach.cjs": REACH_FROM_NODE})
    run = check(repository, "--live", "open", only="lane:closed,lane:open,lane:node")
    if isolation == "namespace" and why_no_namespace():
        assert "demands a network namespace" in run.check("lane:closed")["reason"]
        return
    assert run.codes == {"lane:open.failed"}
    assert [run.check(name)["isolation"] for name in ("lane:closed", "lane:node", "lane:open")] == [
        isolation,
        isolation,
        None,
    ]


def test_a_live_lane_needs_its_name_and_its_variables_and_never_shows_them(project, check, env):
    env |= {"ACME_TOKEN": (token := f"{secrets.token_hex(5)}/x"), "OTHER_TOKEN": "ambient"}
    script = (
        "import base64, os, urllib.parse\nassert 'OTHER_TOKEN' not in os.environ\nt = "
        "os.environ['ACME_TOKEN']\n"
        "print(t, urllib.parse.quote(t, safe=''), base64.b64encode(t.encode()))\nraise SystemExit(t)"
    )
    lanes = (
        lane(name, "python live.py", layer="live", env=[variable])
        for name, variable in (("named", "ACME_TOKEN"), ("unnamed", "ACME_TOKEN"), ("lacking", "ABSENT"))
    )
    run = check(
        project({POLICY: "".join(lanes), "live.py": script}),
        "--live",
        "named",
        "--live",
        "lacking",
        only="lane:named,lane:unnamed,lane:lacking",
    )
    assert [run.status(f"lane:{name}") for name in ("named", "unnamed", "lacking")] == [
        "FAIL",
        "NOT_RUN",
        "BLOCKED",
    ]
    assert token[:10] not in run.everything()
    assert "[redacted] [redacted]" in (run.folder / "logs/lane-named.log").read_text()


def test_one_failure_in_three_attempts_fails(project, check, tmp_path):
    test = (
        f"import acme, os\ndef test_it():\n    open({str(tmp_path / 'count')!r}, 'a').write('x')\n    assert "
        f"os.path.getsize({str(tmp_path / 'count')!r}) != 2\n"
    )
    run = check(
        project({POLICY: lane("flaky", "pytest flaky"), "flaky/test_it.py": test}),
        "--repeat",
        "3",
        only="lane:flaky",
    )
    assert (run.exit_code, run.codes) == (1, {"lane:flaky.failed"})
    assert [each["ok"] for each in run.check("lane:flaky")["attempts"]] == [True, False, True]
    assert run.findings()[0]["message"].startswith("In attempt 2 of 3")


def test_planned_cases_stay_in_the_count_and_nothing_covers_a_safety_case(project, check):
    policy = lane("planned", "python cases.py", cases=["fine", "left", "absent"]) + lane(
        "safe", "python cases.py", safety=["fine", "a::left"]
    )
    policy += lane("silent", "python -V", junit="old.xml") + lane(
        "unasked", "python -V", layer="live", safety=["fine"]
    )
    names = [f"lane:{name}" for name in ("planned", "safe", "silent", "unasked")]
    files = {
        POLICY: policy,
        "cases.py": WRITE_JUNIT,
        "old.xml": "<testsuite><testcase name='a'/></testsuite>",
    }
    run = check(project(files), *(f"--waive={name}=Trust me" for name in names), only=",".join(names))
    assert {(found["code"], found["where"]) for found in run.findings() if found["level"] != "warning"} == {
        ("lane:planned.case-not-run", "left"),
        ("lane:planned.case-not-run", "absent"),
        ("lane:safe.safety", "a::left"),
        ("lane:silent.no-evidence", "python -V"),
    }
    assert run.check("lane:planned")["examined"] == {
        "cases": 3,
        "passed": 1,
        "skipped": 1,
        "not_run": 1,
        "failed": 0,
    }
    assert [run.check(name)["waiver"] is None for name in names] == [False, True, False, True]
    assert run.check("lane:unasked")["required"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux finds a process that hides")
def test_what_a_lane_leaves_behind(project, check):
    marker = f"9{secrets.randbelow(10**8)}"
    script = (
        "import os, subprocess\nos.mkdir('out'); open('out/fine', 'w'); open('new', 'w'); "
        "os.remove('README.md')\n"
        "open(os.environ['DRAFTGATE_STORAGE'] + '/fine', 'w'); os.utime('pyproject.toml', (1, 1))\n"
        "was = os.stat('data'); open('data', 'w').write('b'); os.utime('data', ns=(was.st_atime_ns, "
        "was.st_mtime_ns))\n"
        f"subprocess.Popen(['/bin/sleep', '{marker}'], env={{}}, start_new_session=True)\n"
        "import importlib.machinery as m, sys; sys.modules['acme'] = m.SourceFileLoader('acme', "
        "'src/acme/__init__.py').load_module()\n"
    )
    run = check(
        project(
            {
                POLICY: lane("messy", "python scripts/mess.py", writes=["out"]),
                "scripts/mess.py": script,
                "data": "a",
            }
        ),
        only="lane:messy",
    )
    assert run.codes == {"lane:messy.write", "lane:messy.left-processes", "lane:messy.source-imported"}
    assert {found["where"] for found in run.findings("lane:messy.write")} == {
        "new",
        "README.md",
        "pyproject.toml",
        "data",
    }
    counted = {
        name: number
        for name, number in run.check("lane:messy")["examined"].items()
        if name.startswith("files")
    }
    assert counted == {"files_added": 2, "files_deleted": 1, "files_content": 1, "files_time_only": 1}
    assert not [each for each in psutil.process_iter(["cmdline"]) if marker in (each.info["cmdline"] or ())]


def test_a_manual_lane_is_a_limitation_that_only_a_review_answers(project, check, command):
    policy = (
        '[tests]\nisolated = true\n[lanes.look]\nlayer = "manual"\nsteps = [{ action = "Open it", expect = '
        '"A greeting" }]\n'
    )
    policy += lane("smoke", "python -V", layer="live") + "[ledger]\nids = ['R1']\n"
    ledger = "[[requirement]]\nid = 'r1'\ncases = ['test_greeting']\nchecks = ['tests']\n"
    run = check(project({POLICY: policy, "release/ledger.toml": ledger}, tag="v1.2.0"), "--verbose")
    assert (
        run.report["verdict"],
        run.status("lane:look"),
        run.status("ledger"),
        len(run.report["limitations"]),
    ) == ("VALIDATED_WITH_LIMITATIONS", "NOT_RUN", "PASS", 2)
    assert run.check("tests")["isolation"]
    assert (
        run.stdout.index("Deterministic evidence")
        < run.stdout.index("Live evidence")
        < run.stdout.index("lane:smoke")
    )

    approve(command, run.folder)
    path = run.folder / "draft/approval.json"
    approval = json.loads(path.read_bytes())
    assert "lane:look:1" in [each["id"] for each in approval["decisions"]]
    path.write_text(
        json.dumps(
            approval | {"decisions": [each for each in approval["decisions"] if each["id"] != "lane:look:1"]}
        )
    )
    assert command("verify", path.parent).exit_code == 1


@pytest.mark.parametrize(
    ("policy", "options", "why"),
    [
        (lane("a", "true", env=["ACME_TOKEN"]), (), "no credential"),
        (lane("a", layer="manual"), (), "needs `steps`"),
        (lane("a", layer="live"), (), "needs a `command`"),
        (lane("a", "true", writs=[]), (), "Did you mean `writes`"),
        (lane("a", "true"), ("--live", "a"), "no live lane"),
        ("", ("--only", "lane:a"), "no check"),
        ("", ("--repeat", "0"), "from 1 up"),
    ],
)
def test_bad_settings_are_refused_before_any_work(built, command, tmp_path, policy, options, why):
    (tmp_path / "release").mkdir()
    (tmp_path / POLICY).write_text(policy)
    said = command(
        "check",
        "--project",
        built.project,
        "--policy",
        tmp_path,
        "--advisories",
        os.devnull,
        "--out",
        tmp_path / "run",
        *options,
    )
    assert (said.exit_code, why in said.err, (tmp_path / "run").exists()) == (2, True, False)
