"""metadata: what the index would refuse is refused first."""

import pytest

from support.projects import pyproject

MATCH = "def f(x):\n    match x:\n        case 1:\n            pass\n"
GUARDED = "import sys\nif sys.version_info >= (3, 10):\n    from . import modern\n"


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ('classifiers = ["Typing :: Typd"]', "metadata.classifier", "Typing :: Typed"),
        ('classifiers = ["Natural Language :: Ukranian"]', "metadata.classifier", "Ukrainian"),
        (
            '[project.optional-dependencies]\nx = ["a @ https://example.invalid/a.zip"]',
            "metadata.url-dependency",
            "a.zip",
        ),
        ('[project.urls]\nHome = "example.invalid"', "metadata.invalid", "http or https"),
    ],
)
def test_what_the_index_refuses(project, check, fields, code, words):
    run = check(project(project=fields), only="metadata")
    [found] = run.findings()
    assert (run.exit_code, found["code"], found["where"]) == (1, code, "wheel!acme.dist-info/METADATA")
    assert words in found["message"] + found["remedy"]


def test_markup_that_would_not_render(project, check):
    files = {
        "README.rst": "Title\n=====\n\n`unclosed\n",
        "pyproject.toml": pyproject().replace("README.md", "README.rst"),
    }
    run = check(project(files), only="metadata")
    assert (run.exit_code, run.codes) == (1, {"metadata.twine"})
    assert "line 4" in run.findings()[0]["detail"]


def test_what_a_lenient_back_end_lets_through(project, check):
    back_end = """
import io, pathlib, tarfile, zipfile
FIELDS = (
    b"Metadata-Version: 2.4\\nName: Acme.Lib\\nVersion: 1.2.0\\nLicense-Expression: Free "
    b"Beer\\nRequires-Python: >=3.9\\n"
)
def build_sdist(folder, config_settings=None):
    pathlib.Path("PKG-INFO").write_bytes(FIELDS)
    with tarfile.open(folder + "/Acme.Lib-1.2.0.tar.gz", "w:gz") as tar:
        for name in ("PKG-INFO", "pyproject.toml", "lenient.py"):
            tar.add(name, "Acme.Lib-1.2.0/" + name)
    return "Acme.Lib-1.2.0.tar.gz"
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(folder + "/acme_lib-1.3-py3-none-any.whl", "w") as wheel:
        wheel.writestr("acme_lib-1.3.dist-info/METADATA", FIELDS)
    return "acme_lib-1.3-py3-none-any.whl"
"""
    system = '[build-system]\nrequires = []\nbuild-backend = "lenient"\nbackend-path = ["."]\n'
    run = check(project({"lenient.py": back_end, "pyproject.toml": system}), only="metadata,version")
    assert run.codes - {"metadata.description"} == {"metadata.license", "metadata.name", "version.mismatch"}


def test_a_private_project_is_no_fault(project, check):
    run = check(project(project='classifiers = ["Private :: Do Not Upload"]'), only="metadata")
    assert (run.findings(), len(run.report["notices"])) == ([], 1)


def test_postponed_annotations_need_python_3_7(project, check):
    repository = project({"src/acme/new.py": "from __future__ import annotations\n"}, python=">=3.6")
    (found,) = check(repository, only="metadata").findings("metadata.too-new")
    assert "`>=3.7`" in found["remedy"]


def test_code_that_is_too_new_for_requires_python(project, check):
    files = {
        "src/acme/syntax.py": MATCH,
        "src/acme/library.py": "\nimport tomllib\n",
        "src/acme/hints.py": "def f(x: int | None): pass\n",
        "src/acme/alias.py": "Number = int | float\n",
        "src/acme/postponed.py": "from __future__ import annotations\ndef f(x: int | None): pass\n",
        "src/acme/fallback.py": "try:\n    import tomllib\nexcept ImportError:\n    pass\n",
        "src/acme/chooser.py": GUARDED,
        "src/acme/modern.py": MATCH,
    }
    run = check(project(files, python=">=3.9"), only="metadata")
    remedies = {found["where"]: found["remedy"] for found in run.findings("metadata.too-new")}
    assert "`>=3.11`" in remedies["wheel!acme/library.py"]
    assert {(found["where"], found["level"]) for found in run.findings("metadata.too-new")} == {
        ("wheel!acme/syntax.py", "error"),
        ("wheel!acme/library.py", "error"),
        ("wheel!acme/hints.py", "error"),
        ("wheel!acme/alias.py", "error"),
        ("wheel!acme/modern.py", "warning"),
    }
