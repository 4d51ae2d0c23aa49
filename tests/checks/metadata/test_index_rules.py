"""Addresses and platform tags that the index would refuse at the upload."""

import zipfile

import pytest

from draftgate.archives.archive import Archive
from draftgate.checks.build.python.repair import refused_platform


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ('authors = [{name = "A", email = "a@laptop.local"}]', "error"),
        ('maintainers = [{email = "root@localhost"}]', "error"),
        ('authors = [{email = "a@example.com"}, {email = "b@laptop"}]', "warning"),
        ('authors = [{email = "a@laptop.local"}]\nclassifiers = ["Private :: Do Not Upload"]', "warning"),
        ('authors = [{name = "Åcme, Inc.", email = "1+a@users.noreply.example.com"}]', None),
    ],
)
def test_email_addresses(project, check, fields, level):
    run = check(project(project=fields), only="metadata")
    expected = [("metadata.invalid", level)] if level else []
    assert [(found["code"], found["level"]) for found in run.findings()] == expected


@pytest.mark.parametrize(
    ("platform", "words"),
    [
        ("macosx_14_5_arm64", "MACOSX_DEPLOYMENT_TARGET=14.0"),
        ("macosx_10_9_x86_64.macosx_11_1_arm64", "MACOSX_DEPLOYMENT_TARGET=11.0"),
        ("macosx_10_15_x86_64", None),
        ("macosx_26_0_universal2", None),
    ],
)
def test_macos_tags(tmp_path, platform, words):
    path = tmp_path / f"acme-1.2.0-py3-none-{platform}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("acme/__init__.py", "")
    refusal = refused_platform(Archive.open("wheel", path))
    assert words in refusal if words else not refusal
