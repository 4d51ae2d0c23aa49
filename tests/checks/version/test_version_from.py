"""`version_from = "tag"`: the tag's version is written over the manifest's, in the clone only."""

import json
import os
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
import uv

from draftgate.ecosystems.npm import versioning as npm_versioning
from draftgate.ecosystems.python import versioning
from draftgate.ecosystems.version_marks import MARK
from draftgate.source.checkout import Checkout
from support import registry
from support.programs import require
from support.projects import Repository, command_line, pyproject
from support.registry import package_files

SETTING = 'version_from = "tag"\n'
TABLE = f"[tool.draftgate]\n{SETTING}"
POLICY = "release/policy.toml"
INIT = "src/acme/__init__.py"
CODE = "__version__ = '0.0.0'\n\n\ndef greet():\n    return 'hello'\n"


def dynamic(back_end, tables=""):
    return pyproject(back_end=back_end, version=None, tables=tables)


# In each project, `@` stands where the version must be written. It is 0.0.0 in the files.
PLACES = {
    "static": {
        "pyproject.toml": pyproject(
            version="@", dependencies=["leaf>=0.0.0"], tables="[tool.x]\nversion = '0.0.0'"
        )
    },
    "beside": {
        "pyproject.toml": pyproject(version="@"),
        INIT: "from .const import VERSION as __version__\n",
        "src/acme/const.py": "# é\r\nSCHEMA = '0.0.0'\r\nVERSION: str = '@'\r\n",
        "src/acme/_vendor/six/__init__.py": "__version__ = '0.0.0'\n",
        "tests/__init__.py": "__version__ = '0.0.0'\n",
    },
    "poetry": {"pyproject.toml": '[tool.poetry]\nname = "acme"\nversion = "@" # 0.0.0\n'},
    "setup.cfg": {"setup.cfg": "[metadata]\nname = acme\nversion = @\n"},
    "setup.cfg attr": {"setup.cfg": "[metadata]\nversion = attr: acme.V\n", INIT: "V = '@'\n"},
    "setup.cfg file": {"setup.cfg": "[metadata]\nversion = file: VERSION\n", "VERSION": "@\n"},
    "setup.py": {"setup.py": "\ufeffsetup(name='é', version='@')\n"},
    "setup.py name": {
        "setup.py": "import acme\nsetup(version=acme.__version__)\n",
        "acme.py": "__version__ = '@'",
    },
    "a file that the code reads": {
        "pyproject.toml": pyproject(version="@"),
        INIT: "",
        "src/acme/VERSION": "@\n",
        "tests/VERSION": "0.0.0\n",
    },
    "flit": {
        "pyproject.toml": dynamic("flit"),
        INIT: "from .v import *\n",
        "src/acme/v.py": "__version__ = '@'",
    },
    "hatch": {
        "pyproject.toml": dynamic("hatch", "[tool.hatch.version]\npath = 'a/b/c.py'"),
        "a/b/c.py": "VERSION = '@'",
    },
    "hatch pattern": {
        "pyproject.toml": dynamic(
            "hatch", "[tool.hatch.version]\npath = 'v'\npattern = 'is (?P<version>.+)'"
        ),
        "v": "It is @\n",
    },
    "pdm": {
        "pyproject.toml": dynamic("hatch", "[tool.pdm.version]\nsource = 'file'\npath = 'v.py'"),
        "v.py": "__version__ = '@'",
    },
    "setuptools": {
        "pyproject.toml": dynamic(
            "setuptools", "[tool.setuptools]\npackage-dir.'' = 'lib'\ndynamic.version.attr = 'acme.V'"
        ),
        "lib/acme/__init__.py": "V = '@'\n",
    },
    "from git": {"pyproject.toml": dynamic("hatch", "[tool.hatch.version]\nsource = 'vcs'"), INIT: CODE},
    "poetry's plugin": {
        "pyproject.toml": '[build-system]\nbuild-backend = "poetry_dynamic_versioning.backend"\n'
        '[tool.poetry]\nversion = "0.0.0"\n'
    },
}


@pytest.mark.parametrize("files", PLACES.values(), ids=list(PLACES))
def test_the_places_of_a_python_version(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.replace("@", "0.0.0").encode())
    marked = versioning.marked(Checkout(tmp_path, "", "", 0, (), (), (), True), with_siblings=True)
    expected = {
        tmp_path / name: each.encode().replace(b"@", MARK) for name, each in files.items() if "@" in each
    }
    assert (marked, versioning.stated(tmp_path)) == (expected, "0.0.0" if expected else None)


@pytest.mark.parametrize(
    ("tagged", "written"),
    [("1.2.0-next.3", "1.2.0-next.3"), ("1.2", "1.2.0"), ("1.2.0b2", "1.2.0-beta.2"), ("1.2.0.post1", None)],
)
def test_a_tag_in_semver(tagged, written):
    assert npm_versioning.spelt(tagged) == written


def generated(run):
    return {file["where"] for file in run.report["files"] if "`version_from`" in file.get("made_by", "")}


def test_a_placeholder_from_the_first_run_to_the_draft(project, check, env):
    repository = project({INIT: CODE}, back_end="hatch", version="0.0.0-dev", dependencies=["leaf>=2"])
    lock = [uv.find_uv_bin(), "lock", "-q", "--no-index", "-f", env["PIP_FIND_LINKS"]]
    subprocess.run(lock, cwd=repository.path, env=env, check=True)
    repository.commit()
    [mismatch] = check(repository, "--tag", "v1.2.0", only="version").findings()
    assert SETTING.strip() in mismatch["remedy"]

    init = command_line("init", "--source", f"https://forge.invalid/draftgate@{'1' * 40}")
    subprocess.run(init, cwd=repository.path, env=env, check=True, capture_output=True)
    assert (repository.path / "pyproject.toml").read_text().endswith(TABLE)
    repository.commit()
    untagged = check(repository, only="version,files")
    assert (untagged.codes, untagged.report["project"]["version"]) == (set(), "0.0.0-dev")

    repository.git("tag", "v1.2.0-rc.1")
    run = check(repository, only="version,files,install,commands,reproducible")
    assert (run.codes, run.report["project"]["version"]) == (set(), "1.2.0rc1")
    assert generated(run) == {
        "sdist!pyproject.toml",
        "sdist!uv.lock",
        f"sdist!{INIT}",
        "wheel!acme/__init__.py",
    }
    with zipfile.ZipFile(next(run.folder.glob("artifacts/*.whl"))) as wheel:
        assert wheel.read("acme/__init__.py").decode() == CODE.replace("0.0.0", "1.2.0rc1")
    assert repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "files",
    [
        {
            "pyproject.toml": None,
            "setup.py": "from setuptools import setup\nsetup()\n",
            "setup.cfg": "# Ours\n[metadata]\nname = acme\nversion = 0.0.0\n",
        },
        {
            "pyproject.toml": None,
            "setup.py": "import os, setuptools\nsetuptools.setup(name='acme', version=os.getenv('V', '0'))\n",
        },
        {"pyproject.toml": dynamic("hatch", "[tool.hatch.version]\nsource = 'env'\nvariable = 'V'")},
        {
            "pyproject.toml": pyproject(
                back_end="hatch",
                version="0.0.0",
                tables="[tool.hatch.build.targets.wheel.force-include]\n'pyproject.toml' = 'acme/about.toml'",
            )
        },
    ],
    ids=["rewritten by the back end", "computed", "from a variable", "under another name"],
)
def test_a_build_takes_the_version(project, check, files):
    run = check(project(files | {POLICY: SETTING}, tag="acme-v1.2.0"), only="version,files")
    assert (run.codes, run.report["project"]["version"]) == (set(), "1.2.0")


def test_nothing_but_the_version_is_explained(project, check):
    prepare = f"prepare = [['python', '-c', 'open(\"{INIT}\", \"a\").write(\"x = 1\")']]"
    run = check(project({INIT: CODE}, version="0.0.0", tables=TABLE + prepare, tag="v1.2.0"), only="files")
    assert {found["where"] for found in run.findings("files.modified")} == {
        f"sdist!{INIT}",
        "wheel!acme/__init__.py",
    }


def test_archives_that_were_built_elsewhere(project, check, draftgate):
    repository = project({INIT: CODE}, version="0.0.0", tables=TABLE)
    # As a workflow would, with the tag's own spelling.
    elsewhere = project(
        {INIT: CODE.replace("0.0.0", "1.2.0-rc.1")}, version="1.2.0-rc.1", tables=TABLE, folder="ci"
    )
    given = draftgate("build", "--project", elsewhere.path, "--tag", "v1.2.0-rc.1").folder / "artifacts"
    assert check(repository, "--artifacts", given, only="version,files").codes == set()
    other = check(repository, "--artifacts", given, "--tag", "v1.3.0", only="version,files")
    assert ["again with the version 1.3.0" in found["remedy"] for found in other.findings()] == [True]


def test_without_a_tag_the_newest_release_is_compared_with(project, check, draftgate, env, tmp_path):
    repository = project(
        {"src/acme/old.py": "def wave(): ...\n"}, version="0.0.0", tables=TABLE, tag="v1.1.0"
    )
    released = draftgate("build", "--project", repository.path).folder / "artifacts"
    env["PIP_FIND_LINKS"] += f" {released}"
    repository.commit({"src/acme/old.py": None})
    run = check(repository, only="compatibility")
    assert (run.codes, run.check("compatibility")["reason"][:11]) == (
        {"compatibility.allowed"},
        "since 1.1.0",
    )


def test_a_tag_that_python_cannot_spell(project, check):
    run = check(project(version="0.0.0", tables=TABLE, tag="v1.2.0-next.1"), only="version")
    assert ["Use a tag" in found["remedy"] for found in run.findings()] == [True]


def test_a_snapshot_is_named_by_the_tag(project, check):
    run = check(
        project(version="0.0.0", tables=f'{TABLE}kind = "source"', tag="v1.2.0"), only="version,files"
    )
    assert (run.codes, run.report["project"]["version"]) == (set(), "1.2.0")


class TestNpm:
    @pytest.fixture
    def locked(self, env, tmp_path):
        def make(manager, files):
            env["PATH"] = os.pathsep.join([str(Path(require(manager, "Install it.")).parent), env["PATH"]])
            repository = Repository(tmp_path / "acme", env)
            repository.write(files)
            only = "--package-lock-only" if manager == "npm" else "--lockfile-only"
            subprocess.run(
                [manager, "install", only], cwd=repository.path, env=env, check=True, capture_output=True
            )
            repository.commit()
            return repository

        with registry.running(None) as address:
            (tmp_path / "home/.npmrc").write_text(
                f"registry={address}/\naudit=false\nupdate-notifier=false\n"
            )
            yield make

    @pytest.mark.parametrize("version", ["0.0.0-development", None])
    def test_a_package(self, locked, check, version):
        files = package_files(version=version, dependencies={"leaf": "^2"}) | {POLICY: SETTING}
        run = check(
            locked("npm", files), "--tag", "v1.2.0-next.1", only="version,files,commands,reproducible"
        )
        assert (run.codes, run.report["project"]["version"]) == (set(), "1.2.0-next.1")
        assert generated(run) == {"tarball!package.json"}

    def workspace(self, manager, version, wanted):
        files = {
            "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
            "packages/core/package.json": json.dumps({"name": "core", "version": version}),
            "packages/site/package.json": json.dumps(
                {"name": "site", "version": "1.0.0", "dependencies": {"acme": wanted.replace("0.0.0", "0")}}
            ),
        }
        files |= {"pnpm-workspace.yaml": "packages: ['packages/*']\n"} if manager == "pnpm" else {}
        own = package_files(version=version, dependencies={"core": wanted})
        return files | {f"packages/acme/{name}": content for name, content in own.items()}

    @pytest.mark.parametrize(("manager", "wanted"), [("npm", "^0.0.0"), ("pnpm", "workspace:^0.0.0")])
    def test_a_member_of_a_workspace(self, locked, check, manager, wanted):
        repository = locked(
            manager, self.workspace(manager, "0.0.0", wanted) | {f"packages/acme/{POLICY}": SETTING}
        )
        for tag, sibling in (("v1.2.0", "^1.2.0"), ("acme@1.2.0", "^0.0.0")):
            run = check(repository.path / "packages/acme", "--tag", tag, only="version,files")
            assert run.codes == set(), run
            with tarfile.open(run.folder / "artifacts/acme-1.2.0.tgz") as tarball:
                assert json.load(tarball.extractfile("package/package.json"))["dependencies"] == {
                    "core": sibling
                }

    @pytest.mark.parametrize("folder", ["", "packages/acme/"])
    def test_a_lock_that_is_behind_in_the_version_alone(self, locked, check, folder):
        repository = locked(
            "npm", self.workspace("npm", "1.1.0", "*") if folder else package_files(version="1.1.0")
        )
        manifest = json.loads((repository.path / folder / "package.json").read_text())
        repository.commit(
            {f"{folder}package.json": json.dumps(manifest | {"version": "1.2.0"})}, tag="v1.2.0"
        )
        run = check(repository.path / folder, only="version,commands,audit")
        assert [(each["code"], each["level"]) for each in run.findings()] == [
            ("commands.stale-lock", "warning")
        ]
