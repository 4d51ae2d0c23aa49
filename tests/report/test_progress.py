"""What is told while a run is still going on."""

import subprocess

from support.projects import command_line


def test_a_fault_in_the_file_list_is_told_while_the_tests_still_run(project, env, tmp_path):
    go = tmp_path / "go"
    loop = f"while not os.path.exists({str(go)!r}): time.sleep(0.05)"
    waiting = f"import os, time\n\ndef test_it():\n    {loop}\n"
    files = {"tests/test_acme.py": waiting, "release/files.txt": "sdist!*\n"}
    repository = project(files, tables="[tool.draftgate.tests]\ntimeout = 100\n")
    command = command_line("check", "--project", repository.path, "--only", "files,tests")
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        told = next(line for line in run.stderr if line.startswith("Found "))
        go.touch()
        printed = run.communicate()[0]
    assert told.startswith("Found files.unlisted at wheel!")
    assert "1 passed" in printed
