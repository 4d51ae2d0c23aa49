"""files: a given sdist must be one that can be installed from."""

import tarfile

import pytest

from support.witnesses import what_it_shows

SETUP = "from setuptools import setup\n\nopen('NEWS').read()\nsetup()\n"


@pytest.mark.parametrize(("left_out", "is_broken"), [("NEWS", True), ("NOTES", False)])
def test_one_that_lacks_a_file(project, check, env, tmp_path, left_out, is_broken):
    files = {"setup.py": SETUP, "NEWS": "", "NOTES": "", "MANIFEST.in": "include NEWS NOTES\n"}
    repository = project(files, back_end="setuptools")
    given = check(repository, only="build").folder / "artifacts"
    whole = next(given.glob("*.tar.gz")).rename(tmp_path / "whole.tar.gz")
    with tarfile.open(whole) as source, tarfile.open(given / "acme-1.2.0.tar.gz", "w:gz") as target:
        for member in source:
            if not member.name.endswith(left_out):
                target.addfile(member, source.extractfile(member))
    found = check(repository, "--artifacts", given, only="files").findings("files.unbuildable")
    assert ["It lacks NEWS" in one["detail"] for one in found] == [True] * is_broken
    assert all("NEWS" in what_it_shows(one, env, lines=30) for one in found)
