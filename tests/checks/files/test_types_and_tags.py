"""files: what type checkers, other Pythons and packagers need of the archives."""

import shutil

from support.archives import SDIST, WHEEL, copy_wheel
from support.wheelhouse import write_wheel
from support.witnesses import what_it_shows

PLAIN = "def run(task):\n    return task\n"
TYPED = "def run(task: int) -> int:\n    return task\n"


def test_types_and_a_conftest_that_are_left_out(project, check, env, tmp_path):
    tracked = ("py.typed", "core.pyi", "typings/other.pyi", "_vendor/six/py.typed", "_vendor/six/__init__.py")
    files = {f"src/acme/{name}": "" for name in tracked}
    files |= {"src/acme/core.py": PLAIN, "tests/conftest.py": "", "docs/conftest.py": ""}
    files |= {"src/more/__init__.py": PLAIN, "src/typed/__init__.py": TYPED, "src/typed/py.typed": ""}
    tables = (
        '[tool.hatch.build.targets.sdist]\nexclude = ["conftest.py"]\n[tool.hatch.build.targets.wheel]\n'
        'packages = ["src/acme", "src/more", "src/typed"]\nexclude = ["*.pyi", "src/acme/**/py.typed"]'
    )
    before = ["acme/py.typed", "more/py.typed", "more/__init__.pyi", "more/gone.pyi", "gone/py.typed"]
    before += ["typed/__init__.pyi", "acme-1.1.0.dist-info/METADATA"]
    (tmp_path / "old").mkdir()
    write_wheel(tmp_path / "old", "acme", "1.1.0", dict.fromkeys(before, b"Name: acme\nVersion: 1.1.0\n"))
    repository = project(files, back_end="hatch", tables=tables)
    run = check(repository, "--previous", tmp_path / "old", only="files,changes")

    tracked, lost = (found for found in run.findings() if found["level"] == "error")
    assert (tracked["code"], tracked["detail"]) == (
        "files.missing-data",
        "src/acme/py.typed\nsrc/acme/core.pyi",
    )
    assert (lost["code"], lost["where"]) == ("changes.lost", "wheel!more/py.typed")
    assert lost["message"].endswith(": more/py.typed, more/__init__.pyi.")
    assert [found["detail"] for found in run.findings("changes.removed")] == ["gone/py.typed"]
    assert [(found["where"], found["level"]) for found in run.findings("files.test-support")] == [
        ("tests/conftest.py", "warning")
    ]
    assert what_it_shows(tracked, env) == "AssertionError: no acme/py.typed"


def test_a_tag_that_admits_a_python_which_cannot_load_a_module(project, draftgate, check, env, tmp_path):
    repository = project(python=">=3.9")
    artifacts = draftgate("build", "--project", repository.path).folder / "artifacts"
    modules = {
        "cp39-abi3-macosx_11_0_arm64": ["stable.abi3.so", "one.cpython-311-darwin.so", "plain.so"],
        "cp311-abi3-macosx_11_0_arm64": ["newest.cpython-311-darwin.so", "__init__.cpython-311-darwin.so"],
        "cp312-cp312-win_amd64": ["old.cp311-win_amd64.pyd", *(f"two.cp31{n}-win_amd64.pyd" for n in (1, 2))],
        "cp313-cp313t-win_amd64": ["locked.cp313-win_amd64.pyd", "free.cp313t-win_amd64.pyd"],
        "py3-none-win_amd64": [f"each.cp3{minor}-win_amd64.pyd" for minor in (9, 10, 11)],
        "pp310-pypy310_pp73-win_amd64": ["right.pypy310-pp73-win_amd64.pyd", "other.cp310-win_amd64.pyd"],
        "py3-none-any": ["pure.cpython-36m-darwin.so"],
    }
    for tag, names in modules.items():
        target = tmp_path / "dist" / f"acme-1.2.0-{tag}.whl"
        copy_wheel(artifacts / WHEEL, target, {f"acme/{name}": "" for name in names})
    shutil.copy(artifacts / SDIST, tmp_path / "dist")
    run = check(repository, "--artifacts", tmp_path / "dist", only="files")

    told = {found["where"].split("/")[1].split(".")[0]: found for found in run.findings("files.abi-tag")}
    assert {module: found["level"] for module, found in told.items()} == {
        **dict.fromkeys(("one", "newest", "old", "locked", "other"), "error"),
        **dict.fromkeys(("__init__", "each"), "warning"),
    }
    assert "cp39-abi3, admits CPython 3.9" in told["one"]["message"]
    assert what_it_shows(told["old"], env).endswith("or acme/old.cp312-win_amd64.pyd")
    assert "acme.pure" in run.findings("files.pure-tag")[0]["witness"].replace("/", ".")
