"""wheels: given wheels against their tags, against one another, and against the previous release's."""

import pytest

from draftgate.checks.wheels import lost, reach
from support import compiled
from support.archives import WHEEL, copy_wheel, read_wheel
from support.compiled import ON_LINUX, extension, for_arm, library, mach_o, pe, universal
from support.wheelhouse import write_wheel

INIT = "def greet():\n    return 'hello'\n"
METADATA = "acme-1.2.0.dist-info/METADATA"
PATCH = '''"""""" # start delvewheel patch
def _delvewheel_patch_1_9_0():
    import os
    if os.path.isdir(libs_dir := os.path.abspath(os.path.join(os.path.dirname(__file__), 'acme.libs'))):
        os.add_dll_directory(libs_dir)


_delvewheel_patch_1_9_0()
del _delvewheel_patch_1_9_0
# end delvewheel patch

'''
# No Python at hand has this version, so each wheel is only read.
PY = "cp339-cp339"
ON_X86 = "acme/_fast.cpython-339-x86_64-linux-gnu.so"
ON_MAC, ON_WINDOWS = "acme/_fast.cpython-339-darwin.so", "acme/_fast.cp339-win_amd64.pyd"


@pytest.fixture
def given(built, check, tmp_path):
    """Checks one wheel for each tag: the sample's, with those changes."""

    def run(wheels, *options, only="wheels"):
        for tag, changes in wheels.items():
            copy_wheel(built.run / "artifacts" / WHEEL, tmp_path / f"dist/acme-1.2.0-{tag}.whl", changes)
        return check(built.project, "--artifacts", tmp_path / "dist", *options, only=only)

    return run


def told(run, code, tags):
    """Returns the level and the message of the finding that names each of these wheels."""
    found = run.findings(code)
    named = {
        tag: (one["level"], one["message"]) for one in found for tag in tags if f" {tag} " in one["message"]
    }
    assert len(named) == len(found), found
    return named


@ON_LINUX
def test_headers_are_held_against_tags(given, tmp_path):
    elf = library(tmp_path / "a.so", extension("getentropy(0, 0)"))  # It came with glibc 2.25.
    library(tmp_path / "libgreet-0a1b2c3d.so", "", "-Wl,-soname,libgreet-0a1b2c3d.so")
    library(tmp_path / "libdriver.so.1", "", "-Wl,-soname,libdriver.so.1")
    needing = {
        name: library(tmp_path / "b.so", extension(), f"-L{tmp_path}", "-Wl,--no-as-needed", f"-l:{name}")
        for name in ("libgreet-0a1b2c3d.so", "libdriver.so.1")
    }
    windows = pe("amd64", "python339.dll")
    healthy = {
        f"{PY}-manylinux_2_25_x86_64": {
            ON_X86: elf,
            "acme/data/probe": for_arm(elf),
            "acme/lib.so.1": "INPUT(a)",
        },
        f"{PY}-manylinux_2_28_aarch64": {ON_X86.replace("x86_64", "aarch64"): for_arm(elf)},
        f"{PY}-macosx_11_0_universal2": {ON_MAC: universal("x86_64", "arm64")},
        f"{PY}-macosx_10_9_arm64": {ON_MAC: mach_o("arm64")},
        f"{PY}-win_amd64": {ON_WINDOWS: windows, "acme/launcher-arm64.exe": pe("arm64")},
    }
    damaged = {
        f"{PY}-manylinux_2_26_x86_64": {ON_X86: elf[: len(elf) // 2]},
        f"{PY}-manylinux_2_27_x86_64": {ON_X86: b""},
        f"{PY}-macosx_12_0_arm64": {ON_MAC: mach_o("arm64")[:2000]},
        f"{PY}-macosx_12_0_universal2": {ON_MAC: universal("x86_64", "arm64")[:-100]},
        "cp338-cp338-win_amd64": {"acme/_fast.pyd": windows[:700]},
    }
    wrong = {
        f"{PY}-manylinux_2_29_x86_64": ({ON_X86: for_arm(elf)}, "compiled for Linux on aarch64"),
        f"{PY}-manylinux2014_x86_64": ({ON_X86: elf}, "needs glibc 2.25"),
        f"{PY}-musllinux_1_2_x86_64": ({ON_X86.replace("gnu", "musl"): elf}, "linked to glibc"),
        f"{PY}-manylinux_2_30_aarch64": ({ON_X86: for_arm(elf)}, "ending .cpython-339-x86_64"),
        f"{PY}-macosx_13_0_universal2": ({ON_MAC: universal("arm64")}, "is for macOS on x86_64"),
        f"{PY}-macosx_13_0_x86_64": ({ON_MAC: elf}, "compiled for Linux"),
        f"{PY}-macosx_14_0_arm64": ({ON_MAC: mach_o("arm64", 15)}, "compiled for macOS 15.0"),
        f"{PY}-win_arm64": ({"acme/_fast.pyd": windows}, "Windows on x86_64"),
        "cp337-cp337-win_amd64": ({"acme/_fast.pyd": windows}, "python339.dll"),
    }
    unbundled = {
        f"{PY}-manylinux_2_31_x86_64": ({ON_X86: needing["libgreet-0a1b2c3d.so"]}, "error"),
        f"{PY}-manylinux_2_32_x86_64": ({ON_X86: needing["libdriver.so.1"]}, "warning"),
        f"{PY}-macosx_15_0_arm64": ({ON_MAC: mach_o("arm64", needs="/opt/brew/libgreet.dylib")}, "warning"),
    }
    wheels = healthy | damaged | {tag: changes for tag, (changes, _) in (wrong | unbundled).items()}
    run = given(wheels)

    assert (run.exit_code, run.codes) == (1, {"wheels.damaged", "wheels.wrong-platform", "wheels.unbundled"})
    assert told(run, "wheels.damaged", wheels).keys() == damaged.keys()
    misfits = told(run, "wheels.wrong-platform", wheels)
    assert misfits.keys() == wrong.keys()
    assert all(words in misfits[tag][1] for tag, (_, words) in wrong.items()), misfits
    assert [tag for tag, (level, _) in misfits.items() if level == "warning"] == [f"{PY}-macosx_14_0_arm64"]
    levels = {tag: level for tag, (level, _) in told(run, "wheels.unbundled", wheels).items()}
    assert levels == {tag: level for tag, (_, level) in unbundled.items()}


@ON_LINUX
def test_abi3_is_audited_for_the_oldest_python_that_is_admitted(given, tmp_path):
    def module(answer, before):
        return {"acme/_fast.abi3.so": library(tmp_path / "a.so", extension(answer, before))}

    later = module("later()", 'long later(void) __asm__("PyList_GetItemRef");')  # It came with 3.13.
    wheels = {
        # The package itself requires a Python that has this function of 3.10.
        "cp37-abi3-manylinux_2_28_x86_64": module("Py_Is(0, 0) + (Py_IsNone)(0)", ""),
        "cp38-abi3-manylinux_2_28_x86_64": module("PyAcme_Own()", "long PyAcme_Own(void) { return 1; }"),
        "cp39-abi3-manylinux_2_28_x86_64": module("PyRun_SimpleString(0)", ""),
        "cp313-abi3-manylinux_2_28_x86_64": later,
        "cp311-abi3-win_amd64": {"acme/_fast.pyd": pe("amd64", "python3.dll")},
    }
    if compiled.OURS < "cp313":
        wheels["cp310-abi3-manylinux_2_28_x86_64"] = later
    run = given(wheels)
    found = told(run, "wheels.not-abi3", wheels)
    assert (run.exit_code, run.codes) == (1, {"wheels.not-abi3"})
    assert "PyRun_SimpleStringFlags" in found.pop("cp39-abi3-manylinux_2_28_x86_64")[1]
    assert ["PyList_GetItemRef (3.13)" in message for _, message in found.values()] == [True] * (
        len(wheels) - 5
    )


def test_what_windows_and_its_repair_do_to_a_wheel_is_no_fault(given, built):
    metadata = read_wheel(built.run / "artifacts" / WHEEL)[METADATA]
    windows = {
        "acme/__init__.py": (PATCH + INIT).replace("\n", "\r\n"),
        "acme/extra/__init__.py": PATCH,
        "acme.libs/.load-order-acme-1.2.0": "greet-0a1b2c3d.dll\r\n",
        "acme-1.2.0.dist-info/DELVEWHEEL": r"Arguments: C:\Users\runner\delvewheel",
        METADATA: metadata.replace(b"\n", b"\r\n"),
    }
    run = given({"py3-none-any": {}, "py3-none-win_amd64": windows}, only="wheels,files")
    assert (run.exit_code, run.findings()) == (0, [])

    smuggled = windows["acme/__init__.py"].replace("os.add_dll_directory(libs_dir)", "os.system(libs_dir)")
    run = given({"py3-none-win_amd64": windows | {"acme/__init__.py": smuggled}}, only="wheels,files")
    assert run.codes == {"wheels.differ", "files.modified"}


def test_wheels_that_are_not_one_release(given, built):
    metadata = read_wheel(built.run / "artifacts" / WHEEL)[METADATA]
    usual = {ON_MAC: mach_o("arm64"), "acme/_built.py": "MACHINE = 'arm64'\n", "acme/_table.py": "SIZE = 1\n"}
    intel = {
        ON_MAC: mach_o("x86_64"),
        "acme/_built.py": "MACHINE = 'x86_64'\n",
        "acme/_table.py": "SIZE = 2\n",
    }
    run = given(
        {
            f"{PY}-macosx_11_0_arm64": usual,
            f"{PY}-macosx_11_0_x86_64": intel,
            f"{PY}-macosx_12_0_arm64": usual | {"acme/__init__.py": INIT.replace("hello", "stale")},
            f"{PY}-macosx_13_0_arm64": usual
            | {METADATA: metadata.replace(b"\n", b"\nRequires-Dist: leaf\n", 1)},
            f"{PY}-macosx_14_0_arm64": usual | {ON_MAC: None},
            f"{PY}-macosx_15_0_arm64": usual | {"acme-1.2.0.dist-info/entry_points.txt": "[a]\nb = acme\n"},
        }
    )
    found = {one["where"].partition("/")[2]: one for one in run.findings("wheels.differ")}
    assert {name: one["level"] for name, one in found.items()} == {
        **dict.fromkeys(("__init__.py", "METADATA", "entry_points.txt", ON_MAC.partition("/")[2]), "error"),
        "_table.py": "warning",
    }
    assert f"not the same in the {PY}-macosx_12_0_arm64 wheel" in found["__init__.py"]["message"]
    assert "+    return 'stale'" in found["__init__.py"]["detail"]
    assert "macosx_13_0_arm64 wheel adds the dependency `leaf`" in found["METADATA"]["message"]


def test_a_wheel_that_the_previous_release_had(project, draftgate, check, env, tmp_path):
    repository = project(tag="v1.1.0")
    repository.commit(tag="v1.2.0")
    wheel = draftgate("build", "--project", repository.path).folder / "artifacts" / WHEEL
    copy_wheel(wheel, tmp_path / f"dist/acme-1.2.0-{PY}-win_amd64.whl")
    (tmp_path / "old").mkdir()
    for tag in (f"{PY}-win_amd64", f"{PY}-macosx_11_0_arm64", "cp338-cp338-win_amd64", "cp36-cp36m-win32"):
        files = {"acme-1.1.0.dist-info/METADATA": b"Name: acme\nVersion: 1.1.0\n"}
        write_wheel(tmp_path / "old", "acme", "1.1.0", files, tag)

    named = check(repository, "--artifacts", tmp_path / "dist", "--previous", tmp_path / "old", only="wheels")
    assert (named.exit_code, named.codes) == (0, {"wheels.lost"})
    assert named.findings()[0]["message"].endswith("for: CPython 3.38; macOS on aarch64.")
    env["PIP_FIND_LINKS"] = str(tmp_path / "old")
    assert check(repository, "--artifacts", tmp_path / "dist", only="wheels").findings() == named.findings()


@pytest.mark.parametrize(
    ("before", "now", "words"),
    [
        ("cp310-cp310-win32 cp312-cp312-win32", "cp39-abi3-win32", ""),
        ("cp37-abi3-win32", "cp39-abi3-win32", ""),
        ("cp39-cp39-macosx_10_9_x86_64", "cp39-cp39-macosx_11_0_universal2", ""),
        ("cp39-cp39-manylinux1_x86_64", "cp39-cp39-manylinux_2_17_x86_64", ""),
        ("cp39-cp39-win32 pp310-pypy310_pp73-win32 py2.py3-none-any", "py3-none-any", ""),
        ("cp39-abi3-win32", "cp311-abi3-win32", "the stable ABI of CPython 3.9"),
        ("cp313-cp313t-win32", "cp39-abi3-win32", "CPython 3.13t"),
        ("cp39-cp39-macosx_10_9_universal2", "cp39-cp39-macosx_11_0_arm64", "macOS on x86_64"),
        ("cp39-cp39-manylinux2014_i686", "cp39-cp39-manylinux_2_28_i686", "glibc before 2.28 on i686"),
        ("cp39-cp39-musllinux_1_2_i686", "cp39-cp39-manylinux1_i686", "Linux with musl on i686"),
        ("cp39-cp39-win32", "cp39-cp39-win_amd64 cp310-cp310-win32", "CPython 3.9 on Windows i686"),
        ("py3-none-any", "cp39-cp39-win32", "every platform (it was pure)"),
    ],
)
def test_who_loses_a_wheel(before, now, words):
    old, new = ([f"acme-1-{tag}.whl" for tag in tags.split()] for tags in (before, now))
    said = [found.message.partition("for: ")[2] for found in lost.faults("acme", old, new, ">=3.9")]
    assert said == ([f"{words}."] if words else [])


def test_the_systems_that_the_tags_leave_out():
    def said(*platforms):
        return " ".join(reach.notices([f"acme-1-py3-none-{platform}.whl" for platform in platforms]))

    narrow = said("manylinux_2_34_x86_64")
    assert [name in narrow for name in ("Debian 11", "RHEL 8", "Alpine", "RHEL 9")] == [
        True,
        True,
        True,
        False,
    ]
    assert said("manylinux_2_34_x86_64", "manylinux2014_x86_64", "musllinux_1_2_x86_64", "win32") == ""
    assert said("manylinux_2_34_x86_64", "any") == ""


@ON_LINUX
def test_another_systems_wheel_may_lack_what_is_for_this_one(project, draftgate, check, tmp_path):
    files = compiled.files() | {"src/acme/_linux.py": "", "src/acme/common.py": ""}
    repository = project(files, back_end="setuptools")
    own = next(draftgate("build", "--project", repository.path).folder.glob("artifacts/*.whl"))
    copy_wheel(own, tmp_path / "dist" / own.name)
    changes = dict.fromkeys((f"acme/_fast{compiled.SUFFIX}", "acme/_linux.py", "acme/common.py"))
    changes[ON_MAC] = mach_o("arm64")
    copy_wheel(own, tmp_path / f"dist/acme-1.2.0-{PY}-macosx_11_0_arm64.whl", changes)
    run = check(repository, "--artifacts", tmp_path / "dist", only="files,wheels")
    errors = {(found["code"], found["where"]) for found in run.findings() if found["level"] == "error"}
    assert errors == {(code, "wheel!acme/common.py") for code in ("files.missing", "wheels.differ")}
