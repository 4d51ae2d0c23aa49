"""build: a Linux wheel is repaired before any check sees it."""

import ctypes.util
import json
import shutil

import pytest

from support import compiled
from support.archives import SDIST
from support.compiled import ON_LINUX, extension, library

pytestmark = ON_LINUX
GREETING = extension("greeting()", "long greeting(void);")


@pytest.fixture
def greeter(project, tmp_path):
    """Makes a project that links to a library in a folder which only its build knows of."""
    (folder := tmp_path / "opt").mkdir()
    library(folder / "libgreet.so", "long greeting(void) { return 42; }", "-Wl,-soname,libgreet.so")
    files = compiled.files(GREETING, f"libraries=['greet'], library_dirs=['{folder}']")
    return lambda more=None, **options: project(files | (more or {}), back_end="setuptools", **options)


def drafted(run):
    return sorted(path.name for path in run.folder.glob("draft/acme*"))


def test_the_repaired_wheel_is_tested_traced_and_drafted(greeter, check, env, tmp_path):
    env["LD_LIBRARY_PATH"] = str(tmp_path / "opt")
    # The list is from before the wheel had libraries.
    listed = "sdist!*\nwheel!acme/*\nwheel!acme.dist-info/top_level.txt\nwheel!acme.libs/libgone-*.so*\n"
    run = check(greeter({"release/files.txt": listed}, tables="[tool.draftgate.runtimes]\nversions = []"))

    wheel, sdist = drafted(run)
    assert (run.report["verdict"], sdist, "manylinux" in wheel) == ("VALIDATED", SDIST, True)
    assert sorted(path.name for path in run.folder.glob("artifacts/*")) == [wheel, sdist]
    assert run.check("reproducible")["examined"]["identical"] == 2
    assert any("musl (Alpine)" in notice for notice in run.report["notices"])
    (copy,) = (file for file in run.report["files"] if file["where"].startswith("wheel!acme.libs/"))
    assert copy["made_by"] == f"auditwheel, which copied in {tmp_path / 'opt/libgreet.so'}"
    (found,) = run.findings()
    assert (found["code"], found["level"], found["where"]) == ("files.unlisted", "warning", copy["where"])
    assert "`wheel!acme.libs/libgreet-*.so*`" in found["remedy"]
    (component,) = json.loads((run.folder / "draft/sbom.cdx.json").read_bytes())["components"]
    assert component["name"] == "libgreet.so"
    assert component["properties"][0]["value"] == copy["where"].replace("wheel", wheel, 1)


@pytest.mark.skipif(
    not shutil.which("dpkg") or not ctypes.util.find_library("zstd"), reason="needs Debian's zstd"
)
def test_the_system_package_of_a_library_is_told(project, check):
    source = extension("ZSTD_versionNumber()", "unsigned ZSTD_versionNumber(void);")
    repository = project(
        compiled.files(
            source, "extra_link_args=['-Wl,--no-as-needed', '-l:libzstd.so.1', '-l:liblzma.so.5']"
        ),
        back_end="setuptools",
    )
    own = check(repository, only="files,sbom")
    given = check(repository, "--artifacts", own.folder, only="files,sbom,wheels")
    for run in (own, given):
        copies = [file["made_by"] for file in run.report["files"] if "!acme.libs/" in file["where"]]
        packages = [made_by.partition(", of the package ")[2].split()[:1] for made_by in copies]
        assert (run.findings(), packages) == ([], [["liblzma5"], ["libzstd1"]])
        assert run.check("sbom")["examined"] == {"components": 2}


def test_a_wheel_that_cannot_be_repaired_leaves_the_sdist_to_draft(project, check, tmp_path):
    library(tmp_path / "libgreet.so", "", "-Wl,-soname,libgreet.so")
    options = f"extra_link_args=['-Wl,--no-as-needed', '-L{tmp_path}', '-lgreet']"
    # Only the tests can find the library, as with one that another wheel brings.
    loading = f"import ctypes\nctypes.CDLL('{tmp_path}/libgreet.so')\n\n\ndef greet():\n    return 'hello'\n"
    files = compiled.files(options=options) | {"src/acme/__init__.py": loading}
    quick = "[tool.draftgate.runtimes]\nversions = []\n"
    repository = project(files, back_end="setuptools", tables=quick)
    run = check(repository)
    assert (run.report["verdict"], run.status("tests"), drafted(run)) == (
        "VALIDATED_WITH_LIMITATIONS",
        "PASS",
        [SDIST],
    )
    (why,) = run.report["limitations"]
    assert "linux_x86_64" in why and "it needs libgreet.so" in why

    setting = why.split("`")[1]
    pyproject = (repository.path / "pyproject.toml").read_text()
    declared = (
        "[tool.cibuildwheel.linux]\nrepair-wheel-command = 'auditwheel repair --exclude libgreet.so {wheel}'"
    )
    for table in (f"[tool.draftgate.wheels]\n{setting}", declared):
        repository.commit({"pyproject.toml": f"{pyproject}{table}\n"})
        mended = check(repository, only="wheels")
        assert (mended.findings(), mended.check("wheels")["examined"]) == (
            [],
            {"wheels": 1, "compiled_files": 1},
        )


def test_a_wheel_with_no_library_to_copy_keeps_no_path_of_this_python(project, check):
    run = check(project(compiled.files(), back_end="setuptools"), only="files,wheels")
    assert (run.findings(), run.report["limitations"], run.check("wheels")["examined"]["wheels"]) == (
        [],
        [],
        1,
    )


def test_a_module_that_does_not_show_its_c_library(project, check):
    files = compiled.files(options="py_limited_api=True, extra_link_args=['-nostdlib']")
    run = check(project(files, back_end="setuptools"), only="build")
    assert run.report["artifacts"][1]["name"].endswith("-manylinux1_x86_64.manylinux_2_5_x86_64.whl"), run


def test_a_back_ends_own_sbom_does_not_name_the_build_folder(project, check):
    hook = (
        "import pathlib\nfrom hatchling.builders.hooks.plugin.interface import BuildHookInterface\n"
        "class Hook(BuildHookInterface):\n    def initialize(self, version, build_data):\n"
        "        (bill := pathlib.Path('bill.json')).write_text(f'[\"path+{bill.absolute().as_uri()}\"]')\n"
        "        build_data['sbom_files'] = ['bill.json']\n"
    )
    tables = "[tool.hatch.build.targets.wheel.hooks.custom]"
    run = check(project({"hatch_build.py": hook}, back_end="hatch", tables=tables), only="files,reproducible")
    assert (run.findings(), run.check("reproducible")["examined"]["identical"]) == ([], 2)
    assert "wheel!acme.dist-info/sboms/bill.json" in [file["where"] for file in run.report["files"]]


def test_the_repair_can_be_switched_off(greeter, check):
    run = check(greeter(tables="[tool.draftgate.wheels]\nrepair = false"), only="build")
    assert "linux_x86_64, and `wheels.repair` is off" in run.report["limitations"][0]
