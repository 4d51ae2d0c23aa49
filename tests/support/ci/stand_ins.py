"""Stand-ins for the actions that the workflows use, which cannot be fetched here.

act runs this file for each such step. A function does what its action documents, and takes only the inputs
that it knows, so a workflow that gives another one fails.
"""

import base64
import glob
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path


def checkout(fetch_depth="1", persist_credentials="true"):
    assert (fetch_depth, persist_credentials) == ("0", "false"), "Only a whole, anonymous clone is known."
    ref, commit = os.environ["GITHUB_REF"], os.environ["GITHUB_SHA"]
    login = base64.b64encode(f"x-access-token:{os.environ['JOB_TOKEN']}".encode()).decode()
    wanted = ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"]
    wanted += [f"+{ref}:refs/remotes/{ref.removeprefix('refs/')}"] if ref.startswith("refs/pull/") else []
    branch = ["-B", ref.removeprefix("refs/heads/")] if ref.startswith("refs/heads/") else []
    _git("init", "--quiet")
    _git("remote", "add", "origin", f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}")
    _git("-c", f"http.extraheader=Authorization: Basic {login}", "fetch", "--quiet", "origin", *wanted)
    _git("checkout", "--quiet", *branch, commit)


def _git(*arguments):
    subprocess.run(["git", *arguments], check=True)


def setup_python(python_version):
    for version in python_version.split():
        _put_on_path("python", version)


def setup_node(node_version, package_manager_cache):
    assert package_manager_cache == "false"
    _put_on_path("nodejs", node_version)


def _put_on_path(runtime, version):
    folder = Path(os.environ["STAND_IN_RUNTIMES"], f"{runtime}-{version}", "bin")
    assert folder.is_dir(), f"Add {runtime}={version} to WORKFLOW_RUNTIMES in noxfile.py."
    with Path(os.environ["GITHUB_PATH"]).open("a") as added:
        print(folder, file=added)


def upload_artifact(name, path, if_no_files_found="warn", retention_days=None):
    places = [Path(found).absolute() for line in path.splitlines() for found in glob.glob(line)]  # noqa: PTH207
    files = [file for place in places for file in (place, *place.rglob("*")) if file.is_file()]
    if not files:
        assert if_no_files_found != "error", f"No files were found with the provided path: {path}"
        return
    root = os.path.commonpath([place if place.is_dir() else place.parent for place in places])
    _artifact(name).mkdir(parents=True)
    for file in files:
        inside = file.relative_to(root)
        if not any(part.startswith(".") for part in inside.parts):
            (_artifact(name) / inside).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, _artifact(name) / inside)


def download_artifact(name, path):
    shutil.copytree(_artifact(name), path, dirs_exist_ok=True)


def _artifact(name):
    return Path(os.environ["STAND_IN_ARTIFACTS"], os.environ["GITHUB_RUN_ID"], name)


def attest(subject_path):
    """It keeps the subjects, where the real one signs their digests."""
    upload_artifact("attested", subject_path, "error")


def gh_action_pypi_publish(skip_existing="false"):
    """It logs in with a password, where the real one trades the job's identity for a token."""
    options = ("--non-interactive", "--username", "trusted", "--password", "publisher")
    address = ("--repository-url", os.environ["TWINE_REPOSITORY_URL"])
    upload = [sys.executable, "-m", "twine", "upload", *options, *address, *sorted(Path("dist").iterdir())]
    subprocess.run(upload, check=True)


if __name__ == "__main__":
    given = {
        name.replace("-", "_"): value for name, value in json.loads(os.environ["GIVEN"]).items() if value
    }
    globals()[sys.argv[1].replace("-", "_")](**given)
