"""Remedies for assets and archives that are not there, or not whole."""

import re
import shutil

import uv

from support.following import edit, given, replacing
from support.remedies import Case, each_of, python
from support.settings import POLICY

MAKING = "python -c \"open('acme.txt', 'w').write('hello')\""
CASES = {
    "a folder": Case(
        "build.no-asset",
        python({POLICY: 'assets = ["out"]\n', "out/acme.txt": "hello"}),
        replacing(POLICY, "out", r"name its files: `(.+)`"),
        checks="files",
    ),
    "a file that nothing makes": Case(
        "build.no-asset", python({POLICY: 'assets = ["acme.txt"]\n'}), given("prepare", [MAKING])
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)


def test_a_given_sdist_that_cannot_be_built(follow, project, tmp_path):
    """Outside the gate the wheel is built from the tree, so the sdist goes untried."""
    setup = "from setuptools import setup\n\nopen('NEWS').read()\nsetup()\n"
    files = python({"setup.py": setup, "NEWS": ""}, back_end="setuptools")
    folder, maker = tmp_path / "dist", project(files, folder="maker", back_end="setuptools")

    def build():
        shutil.rmtree(folder, ignore_errors=True)
        maker.run(uv.find_uv_bin(), "build", "--sdist", "--wheel", "--out-dir", folder)
        (folder / ".gitignore").unlink()

    def include(repository, remedy):
        for each in (repository, maker):
            edit(each, re.search(r"through (\S+)\)", remedy)[1], lambda _: "include NEWS\n")
        build()

    build()
    follow(Case("files.unbuildable", files, include), "--artifacts", folder)
