"""What the project's code can see, and that nothing outlives it."""

import base64
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from draftgate.programs import index, process
from support.projects import command_line
from support.secrets import characters
from support.servers import serving

RECORD = "import json, os; json.dump(dict(os.environ), open(os.environ['WITNESS'] + '/{}.json', 'w'))\n"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX sessions and signals")


def is_running(pid):
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return False
        except psutil.NoSuchProcess:
            return False
        time.sleep(0.05)
    return True


def test_index_passwords_reach_the_installer_alone(project, check, env, shared, tmp_path):
    password = characters(12)
    expected = "Basic " + base64.b64encode(f"ci:{password}".encode()).decode()

    def private_index(request, _):
        if request.headers["Authorization"] != expected:
            return 401, b""
        _, kind, name = request.path.rstrip("/").split("/")
        if kind == "files":
            return 200, (shared / "wheels" / name).read_bytes()
        wheels = (shared / "wheels").glob(f"{name.replace('-', '_')}-*")
        return (
            200,
            "".join(f'<a href="/files/{each.name}">{each.name}</a>' for each in wheels).encode(),
            {"Content-Type": "text/html"},
        )

    files = {
        "setup.py": RECORD.format("build") + "import setuptools; setuptools.setup()\n",
        "tests/conftest.py": RECORD.format("tests"),
        "release/policy.toml": 'env = ["WITNESS"]\n[tests]\nenv = ["WITNESS", "ACME_MODE"]\n',
    }
    repository = project(files, back_end="setuptools", dependencies=["helper"])
    with serving(private_index) as address:
        del env["PIP_NO_INDEX"], env["PIP_FIND_LINKS"]
        env["PIP_INDEX_URL"] = address.replace("://", f"://ci:{password}@") + "/simple"
        env |= {
            "WITNESS": str(tmp_path),
            "ACME_MODE": "quick",
            "CLOUD_LOGIN": "hunter",
            "PYTHONPATH": str(tmp_path),
        }
        env["SSL_CERT_DIR"] = str(tmp_path)
        run = check(repository, only="tests")

    assert run.exit_code == 0, run
    assert password not in run.everything()
    build, tests = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("build", "tests"))
    for seen in (build, tests):
        assert password not in str(seen)
        assert not {"CLOUD_LOGIN", "PYTHONPATH", "DRAFTGATE_ADVISORIES"} & seen.keys()
        assert env["HOME"] != seen["HOME"] != seen["TMPDIR"]
    assert (tests["ACME_MODE"], "ACME_MODE" in build, "SSL_CERT_DIR" in tests) == ("quick", False, False)


def test_uv_settings_outrank_those_of_pip(monkeypatch, tmp_path):
    for name in [*index.os.environ]:
        if name.startswith(("UV_", "PIP_")):
            monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = http://pip.invalid/simple\nproxy = http://u:pass%21word@proxy.invalid\n"
    )
    (tmp_path / "uv.toml").write_text("resolution = 'lowest'\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    settings = index.read_index_settings()
    assert settings.installer["UV_INDEX_URL"] == "http://pip.invalid/simple"
    assert "lowest" not in str(settings)

    (tmp_path / "uv.toml").write_text("[[index]]\nurl = 'http://me:p%40ss@uv.invalid'\ndefault = true\n")
    settings = index.read_index_settings()
    assert "pip.invalid" not in str(settings.installer)
    assert {"p@ss", "p%40ss"} <= settings.passwords()


@posix_only
@pytest.mark.parametrize(("ending", "exit_code"), [("pass", 0), ("time.sleep(60)", None)])
def test_a_process_tree_ends_with_its_root(tmp_path, ending, exit_code):
    script = (
        "import subprocess, sys, time\n"
        "for detached in (False, True):\n"
        "    child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'], "
        "start_new_session=detached)\n"
        f"    print(child.pid, flush=True)\n{ending}"
    )
    done = process.run([sys.executable, "-c", script], cwd=tmp_path, env={}, timeout=3)
    assert done.exit_code == exit_code
    assert [is_running(int(pid)) for pid in done.output.split()] == [False, False]


@posix_only
def test_a_program_that_yields_has_a_lower_priority_in_our_own_session(tmp_path):
    # The priority is set just after the start, so the program waits for it.
    script = (
        f"import os, time\nwhile os.nice(0) <= {os.nice(0)}: time.sleep(0.01)\n"
        "print(os.getsid(0), os.getpgrp() == os.getpid())"
    )
    done = process.run([sys.executable, "-c", script], cwd=tmp_path, env={}, timeout=30, yields=True)
    assert done.output.split() == [str(os.getsid(0)), "True"]


def test_a_flood_of_output_keeps_both_ends(tmp_path):
    script = "print('first'); print('line\\n' * 2_000_000); print('last')"
    done = process.run([sys.executable, "-c", script], cwd=tmp_path, env={}, timeout=60)
    assert (done.output[:5], done.output[-5:]) == ("first", "last\n")
    assert len(done.output) < process.KEPT_OUTPUT_BYTES + 100


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_children_and_keeps_a_report(project, env, tmp_path, stop):
    witness = tmp_path / "started"
    script = (
        f"import os, time\nopen({str(witness)!r}, 'w').write(f'{{os.getpid()}} {{os.getcwd()}}')\n"
        "time.sleep(120)\n"
    )
    repository = project({"wait.py": script}, tables='[tool.draftgate]\nprepare = ["python wait.py"]')
    command = command_line("check", "--project", repository.path, "--out", tmp_path / "run")
    with subprocess.Popen(
        command,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as gate:
        while gate.poll() is None and not (witness.exists() and witness.read_text()):
            time.sleep(0.05)
        gate.send_signal(stop)
        output = gate.communicate(timeout=60)[0]
    pid, workplace = witness.read_text().split(" ", 1)
    assert (gate.returncode, is_running(int(pid)), "Traceback" in output) == (130, False, False)
    assert not (tmp_path / workplace).exists()
    assert json.loads((tmp_path / "run/report.json").read_bytes())["verdict"] == "INCOMPLETE"
