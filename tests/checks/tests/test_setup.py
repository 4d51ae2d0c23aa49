"""tests: the commands of `tests.setup` run first, in the tests' environment, and fail as themselves."""

import json
import sys
from pathlib import Path

import psutil
import pytest

from draftgate.programs import isolation
from support import wheelhouse, workspaces
from support.programs import require
from support.projects import TEST, Repository
from support.registry import package_files
from support.runtimes import offer, tried
from support.servers import closed_address
from support.witnesses import what_it_shows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux follows a server that detaches.")
# It detaches and drops its variables, as a database does. It notes its id, and that it was asked to end.
SERVE = """
import os, signal, socket, sys
port, journal = int(sys.argv[1]), sys.argv[2]
server = socket.create_server(("127.0.0.1", port))
if os.fork():
    sys.exit()
os.setsid()
os.set_inheritable(server.fileno(), True)
os.execve(sys.executable, [sys.executable, "-S", "-c", f'''
import os, signal, socket, sys
server = socket.socket(fileno={server.fileno()})
def note(line):
    with open({journal!r}, "a") as file:
        print(line, file=file)
signal.signal(signal.SIGTERM, lambda *_: (note("ended"), sys.exit()))
note(os.getpid())
while True:
    server.accept()[0].sendall(b"ready")
'''], {})
"""
ASK = (
    "import socket\n\n\ndef test_server():\n"
    "    assert socket.create_connection(('127.0.0.1', {})).recv(9) == b'ready'\n"
)
NOXFILE = "import nox\n\n@nox.session\ndef tests(session):\n"
NOXFILE += "    session.install('.', 'pytest', 'helper')\n    session.run('pytest')\n"


def settings(*setup, **others):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in ({"setup": setup} | others).items())
    return "[tool.draftgate.tests]\n" + "".join(lines)


@pytest.fixture
def served(project, tmp_path):
    """Makes a project whose tests need the server that its setup starts."""

    def make(*more, needs=(), **others):
        port = closed_address().rpartition(":")[2]
        files = {"tests/serve.py": SERVE, "tests/test_server.py": ASK.format(port), "noxfile.py": None}
        files |= {"noxfile.py": NOXFILE} if "command" in others else {}
        start = ["python", "tests/serve.py", port, str(tmp_path / "journal")]
        return project(files, tables=settings(start, *more, **others), dependencies=needs)

    return make


def servers_were_ended(tmp_path):
    """Returns how many there were. Each ended before the next began."""
    journal = (tmp_path / "journal").read_text().split()
    assert set(journal[1::2]) == {"ended"} and not any(psutil.pid_exists(int(pid)) for pid in journal[::2])
    return len(journal) // 2


def only_finding(run, check="tests"):
    (found,) = run.check(check)["findings"]
    return found


def test_the_setup_has_the_environment_of_the_tests(project, check, env):
    seen = "import acme, helper, os, sys\nSEEN = repr([sys.executable, acme.__file__, os.getcwd(), "
    seen += "os.environ['DATABASE'], os.environ['HOME'], 'UNNAMED' in os.environ])\n"
    files = {
        "tests/first.py": seen + "open('seen.txt', 'w').write(SEEN)\n",
        "tests/test_seen.py": seen + "def test_seen():\n    assert open('moved.txt').read() == SEEN\n",
    }
    env |= {"DATABASE": "shop", "UNNAMED": "1"}
    steps = ("python tests/first.py", ["mv", "seen.txt", "moved.txt"])
    run = check(
        project(files, tables=settings(*steps, env=["DATABASE"], dependencies=["helper"])), only="tests"
    )

    assert (run.status("tests"), run.check("tests")["examined"]["passed"], run.codes) == ("PASS", 2, set())
    commands = [record["command"] for record in run.check("tests")["commands"]]
    assert commands[-3:-1] == ["python tests/first.py", "mv seen.txt moved.txt"]


@pytest.mark.parametrize("others", [{}, {"isolated": True}, {"command": "nox -s tests", "isolated": True}])
def test_its_server_is_there_for_each_attempt_and_is_ended(served, check, tmp_path, others):
    run = check(served(**others), "--repeat", "2", only="tests")

    assert (run.status("tests"), run.codes) == ("PASS", set())
    assert servers_were_ended(tmp_path) == 2


def test_it_is_behind_the_boundary_of_the_tests(project, check):
    if isolation.why_no_namespace():
        pytest.skip("This machine makes no network namespace.")
    ours = Path("/proc/self/ns/net").readlink()
    own = f"import os; assert os.readlink('/proc/self/ns/net') != '{ours}'"
    run = check(project(tables=settings(["python", "-c", own], isolated=True)), only="tests")
    assert run.status("tests") == "PASS"


def test_a_failure_is_its_own_and_nothing_runs_after_it(served, check, tmp_path):
    fail = "python -c 'exit(\"no such table\")'"
    run = check(served(fail, ["touch", str(tmp_path / "late")]), only="tests")

    found = only_finding(run)
    assert (run.exit_code, found["code"], found["where"]) == (1, "tests.setup-failed", fail)
    assert (found["detail"], run.check("tests")["examined"]["tests"]) == ("no such table", 0)
    assert not (tmp_path / "late").exists() and not run.report["environments"]
    assert servers_were_ended(tmp_path) == 1


@pytest.mark.parametrize(
    ("command", "said"), [("sleep 600", "deadline of 2 seconds"), ("no-such-program", "was not found")]
)
def test_a_command_that_does_not_end_or_start_is_a_gap(project, check, command, said):
    run = check(project(tables=settings(command, timeout=2)), only="tests")

    found = only_finding(run)
    assert (run.exit_code, found["code"], found["where"]) == (3, "tests.setup-incomplete", command)
    assert said in found["message"]


def test_tests_that_hang_or_cannot_start_are_told_as_without_a_setup(project, check):
    repository = project(tables=settings("true", command="sleep 600", timeout=2, dependencies=[]))
    found = only_finding(check(repository, only="tests"))
    assert (found["code"], found["where"]) == ("tests.incomplete", "sleep 600")

    repository = project(folder="other", tables=settings("true", command="absent", dependencies=[]))
    assert "The program `absent` was not found" in only_finding(check(repository, only="tests"))["message"]


def test_what_it_runs_or_writes_is_no_evidence(project, check):
    junit = "import subprocess, sys; "
    junit += "subprocess.run([sys.executable, '-m', 'pytest', '--junitxml=r.xml'], env={})"
    others = {"command": "python -c pass", "dependencies": ["pytest"], "junit": "r.xml"}
    run = check(project(tables=settings("pytest", ["python", "-c", junit], **others)), only="tests")

    assert (only_finding(run)["code"], run.check("tests")["examined"]["passed"]) == ("tests.no-evidence", 0)
    assert (run.folder / "logs/tests.log").read_text().count("1 passed") == 2


def test_a_setup_that_replaces_the_wheel_is_a_gap(project, check):
    unlink = "import acme, os; text = open(acme.__file__).read(); os.remove(acme.__file__); "
    rewrite = unlink + "open(acme.__file__, 'w').write(text + '# Built again')"
    run = check(project(tables=settings(["python", "-c", rewrite])), only="tests")
    assert run.exit_code == 3 and "the installed acme/__init__.py" in only_finding(run)["message"]


def test_a_shell_operator_is_refused(project, check, tmp_path):
    run = check(project(tables=settings(f"touch {tmp_path}/ran", "createdb shop && true")), only="tests")
    assert run.exit_code == 3 and "`&&` needs a shell" in only_finding(run)["message"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("value", ['"python migrate.py"', '[""]', '["python \'open"]'])
def test_a_mistyped_setting_is_refused(project, check, value):
    run = check(project(tables=f"[tool.draftgate.tests]\nsetup = {value}"), only="tests")
    assert run.exit_code == 2 and "pyproject.toml" in run.stderr and "line 14" in run.stderr


def test_a_setup_that_needs_the_packages_of_the_tests_gets_them_without_the_session(project, check):
    tables = settings("python -c 'import helper'") + '[dependency-groups]\ntest = ["helper"]'
    run = check(project({"noxfile.py": NOXFILE}, tables=tables), only="tests")
    assert run.status("tests") == "PASS" and "lacks a package before the project's session" in run.stdout


def test_installers_in_the_setup_work_on_the_environment_of_the_tests(project, check):
    steps = ("pip install helper .", "uv run python -c 'import acme, helper'")
    files = {"tests/test_acme.py": "import helper\n" + TEST}
    run = check(project(files, dependencies=["leaf>=1"], tables=settings(*steps)), only="runtimes")

    assert (run.codes, [evidence for *_, evidence in tried(run)]) == (set(), ["tests"] * 2)
    assert run.check("tests")["reason"].endswith("against the installed wheel")


def test_a_node_package(env, check, tmp_path):
    require("node", "Install Node.")
    reads = "require('node:test')('seeded', () => require('fs').readFileSync('seed.txt'));\n"
    files = package_files() | {"seed.test.js": reads, "other.js": "require('node:test')('other', () => {});"}
    setup = ["node --test other.js", "node -e \"fs.writeFileSync('seed.txt', '')\""]
    repository = Repository(tmp_path / "acme", env)
    repository.commit(files | {"release/policy.toml": f"[tests]\nsetup = {json.dumps(setup)}\n"})
    run = check(repository, only="tests")
    assert (run.status("tests"), run.check("tests")["examined"]["passed"]) == ("PASS", 2)

    repository.commit({"release/policy.toml": "[tests]\nsetup = ['npm publish']\n"})
    refused = check(repository, only="tests")
    assert refused.exit_code == 3 and "$ npm publish" not in refused.everything()


def test_the_ends_take_turns_with_the_port(served, check, env, tmp_path):
    offer(env, "python-3.14")
    run = check(served(needs=["leaf>=1"]), only="runtimes")

    assert (run.codes, [evidence for *_, evidence in tried(run)]) == (set(), ["tests"] * 3)
    assert servers_were_ended(tmp_path) == 3


def test_the_packages_of_a_release_take_turns_with_the_port(env, check, tmp_path):
    port = closed_address().rpartition(":")[2]
    start = ["python", "tests/serve.py", port, str(tmp_path / "journal")]
    files = workspaces.uv_workspace(tables=settings(start, "sleep 1"))
    for name in ("app", "core"):
        files[f"packages/{name}/tests/serve.py"] = SERVE
        files[f"packages/{name}/tests/test_server.py"] = ASK.format(port)
    repository = Repository(tmp_path / "acme", env)
    repository.commit(files)

    assert check(repository, only="tests").exit_code == 0
    assert servers_were_ended(tmp_path) == 2


@pytest.fixture
def bounded(project, env, tmp_path):
    """Makes a project that admits lib 1.1, which lacks the function that its migration calls."""
    folder = wheelhouse.beside(env, tmp_path)
    wheelhouse.add_package(folder, "lib", "1.1")
    wheelhouse.add_package(folder, "lib", "1.2", code="def new(): ...\n")
    module = "import lib, os\n\ndef migrate():\n    lib.new()\n\ndef create(path):\n    os.mkdir(path)\n"
    files = {"src/acme/db.py": module}
    return lambda code: project(files, dependencies=["lib>=1.1"], tables=settings(["python", "-c", code]))


def test_a_setup_that_fails_in_the_package_at_an_end_is_an_error(bounded, check, env):
    run = check(bounded("import acme.db; acme.db.migrate()"), only="runtimes")

    found = only_finding(run, "runtimes")
    assert (found["code"], found["level"]) == ("runtimes.setup-failed", "error")
    assert (found["where"], found["line"]) == ("wheel!acme/db.py", 4)
    assert found["remedy"].startswith("Require `lib>=1.2`.")
    assert [place["evidence"] for place in run.report["environments"]] == ["tests", "load"]
    assert "no attribute 'new'" in what_it_shows(found, env)


def test_a_setup_that_cannot_run_twice_is_no_fault_of_the_release(bounded, check, tmp_path):
    run = check(bounded(f"import acme.db; acme.db.create({str(tmp_path / 'database')!r})"), only="runtimes")

    found = only_finding(run, "runtimes")
    assert (found["code"], found["level"]) == ("runtimes.setup-failed", "warning")
    assert "runs again at each end" in found["remedy"]
