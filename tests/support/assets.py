"""Projects whose `prepare` makes other assets."""

import json

from support.projects import Repository, healthy_files, run_command
from support.settings import POLICY

BUNDLE, NOTE, LOOKALIKE = "acme-1.2.0.pyz", "acme-1.2.0.txt", "acme-1.2.0-docs.tar.gz"
# Every time is fixed, so that two builds give the same bytes.
_TOOLS = """import gzip, io, os, pathlib, tarfile, zipfile

def write(name, content):
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

def zipped(members, before=b""):
    packed = io.BytesIO()
    packed.write(before)
    with zipfile.ZipFile(packed, "w") as bundle:
        for name, content in members.items():
            bundle.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()

def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as bundle:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            bundle.addfile(member, io.BytesIO(content.encode()))
    return gzip.compress(packed.getvalue(), mtime=0)
"""


def making(script, *patterns, **settings):
    """The files that let `prepare` run the script, which has `write`, `zipped` and `tarred`."""
    settings = {"prepare": ["python make.py"], "assets": patterns or ["out/*"], **settings}
    policy = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    return {"make.py": f"{_TOOLS}\n{script}\n", POLICY: policy}


def three_assets(version="1.2.0", more=""):
    """A zipapp, a plain file, and a tar that is named much like the sdist."""
    return making(
        "code = open('src/acme/__init__.py').read()\n"
        "program = {'acme/__init__.py': code, '__main__.py': 'import acme\\nprint(acme.greet())\\n'}\n"
        f"write('out/acme-{version}.pyz', zipped(program, b'#!/usr/bin/env python3\\n'))\n"
        f"write('out/acme-{version}.txt', 'This is acme {version}.\\n')\n"
        f"write('out/acme-{version}-docs.tar.gz', tarred({{'acme-{version}/index.html': '<p>Hello'}}))\n"
        f"{more}"
    )


def make_with_assets(folder, env):
    Repository(folder / "acme", env).commit(healthy_files() | three_assets(), "Add the greeting", "v1.2.0")
    run = run_command(("check", "--project", folder / "acme"), folder / "run", env)
    assert run.has_draft, run
