"""files: where each published file came from, and the archives' own form."""

import gzip
import stat
import tarfile
import zipfile

import pytest

from draftgate.archives import differences
from draftgate.checks.files.python.origins.inert import is_inert
from support.archives import ROOT, SDIST, WHEEL, copy_both, copy_sdist, copy_wheel, entry, read_wheel
from support.projects import pyproject
from support.secrets import github_token, private_key

ELF = b"\x7fELF\0\0\0"
INFO = "acme-1.2.0.dist-info"
EVIL = "def greet():\n    return __import__('os').getcwd()\n"


def places(run, *codes):
    return {
        (found["code"], found["where"]) for found in run.findings() if not codes or found["code"] in codes
    }


def origins(run):
    return {file["where"]: file["origin"] for file in run.report["files"]}


class TestArchivesBuiltElsewhere:
    def test_they_are_drafted_byte_for_byte(self, built, check, tmp_path):
        given = copy_both(
            built.run / "artifacts", tmp_path / "dist", wheel={"absent": None}, sdist={"absent": None}
        )
        run = check(built.project, "--artifacts", given)
        assert (run.report["verdict"], run.findings()) == ("VALIDATED", [])
        assert all(
            (run.folder / "draft" / name).read_bytes() == (given / name).read_bytes()
            for name in (WHEEL, SDIST)
        )
        assert origins(run)["wheel!acme/__init__.py"] == "commit"
        assert origins(run)["sdist!PKG-INFO"] == "metadata"
        assert "2 the same but for times" in run.check("reproducible")["reason"]

    def test_a_changed_line_and_an_added_file_are_shown(self, built, check, tmp_path):
        changes = {"wheel": {"acme/__init__.py": EVIL}, "sdist": {"m4/build-to-host.m4": "eval `tr`\n"}}
        run = check(
            built.project,
            "--artifacts",
            copy_both(built.run / "artifacts", tmp_path / "dist", **changes),
            only="files",
        )
        assert (run.exit_code, places(run)) == (
            1,
            {
                ("files.modified", "wheel!acme/__init__.py"),
                ("files.unexplained", "sdist!m4/build-to-host.m4"),
            },
        )
        for shown in ("| -    return 'hello'", "| +    return __import__('os').getcwd()", "| +eval `tr`"):
            assert shown in run.stdout

    def test_nothing_hides_behind_a_name_or_a_copy(self, built, check, tmp_path):
        metadata = read_wheel(built.run / "artifacts" / WHEEL)[f"{INFO}/METADATA"]
        wheel = {
            "acme/__init__.py": (built.project / "tests/test_acme.py").read_bytes(),
            "acme/_version.py": "__version__ = '1.2.0'\n",
            "acme/empty.py": "",
            "acme/copy.py": (built.project / "README.md").read_bytes(),
            f"{INFO}/sboms/more.json": "{}",
            "acme/fast.cpython-311-x86_64-linux-gnu.so": ELF,
            f"{INFO}/hook.py": EVIL,
            f"{INFO}/METADATA": metadata.replace(b"Summary:", b"Requires-Dist: helper\nSummary:"),
            f"{INFO}/entry_points.txt": "[pytest11]\nsly = acme\n",
            "other-1.0.dist-info/METADATA": "Name: other\n",
        }
        sdist = {
            "setup.py": EVIL,
            "setup.cfg": "[egg_info]\n[aliases]\nbuild = test\n",
            "acme.egg-info/PKG-INFO": "x",
        }
        given = copy_both(built.run / "artifacts", tmp_path / "dist", wheel=wheel, sdist=sdist)
        run = check(built.project, "--artifacts", given, only="files")
        expected = {f"wheel!{name}".replace("-1.2.0", "").replace("-1.0", "") for name in wheel}
        assert {where for where, origin in origins(run).items() if origin == "unexplained"} == expected | {
            f"sdist!{name}" for name in sdist
        }
        assert places(run, "files.pure-tag") == {
            ("files.pure-tag", "wheel!acme/fast.cpython-311-x86_64-linux-gnu.so")
        }

    def test_what_they_lack_is_found_too(self, project, check, tmp_path):
        repository = project(
            {"src/acme/core.py": "A = 1\n", "tests/acme/__init__.py": ""},
            project="scripts = { acme = 'acme:greet' }",
        )
        own = check(repository, only="build").folder / "artifacts"
        wheel = {
            "acme/__init__.py": "",
            f"{INFO}/entry_points.txt": None,
            "acme-1.2.0.data/purelib/acme/core.py": "A = 1\n",
        }
        given = copy_both(own, tmp_path / "dist", wheel=wheel, sdist={"src/acme/core.py": None})
        assert places(check(repository, "--artifacts", given, only="files")) == {
            ("files.modified", "wheel!acme/__init__.py"),
            ("files.missing", "wheel!acme.dist-info/entry_points.txt"),
            ("files.missing", "sdist!src/acme/core.py"),
            ("files.duplicate", "wheel!acme.data/purelib/acme/core.py"),
        }

    def test_without_a_build_here_their_metadata_is_a_gap(self, built, check, env):
        run = check(
            built.project,
            "--artifacts",
            built.run,
            only="files",
            env=env | {"PIP_FIND_LINKS": str(built.run)},
        )
        assert (run.exit_code, run.codes) == (3, {"files.unverified"})

    @pytest.mark.parametrize(("version", "is_faulty"), [("2.1", False), ("2.2", True)])
    def test_an_sdist_that_lists_no_dependencies(self, project, check, tmp_path, version, is_faulty):
        repository = project(dependencies=["helper"])
        own = check(repository, only="build").folder / "artifacts"
        with tarfile.open(own / SDIST) as sdist:
            written = sdist.extractfile(f"{ROOT}/PKG-INFO").read().decode()
        rest = written.partition("\n")[2].replace("Requires-Dist: helper\n", "")
        changed = {"PKG-INFO": f"Metadata-Version: {version}\n{rest}"}
        run = check(repository, "--artifacts", copy_both(own, tmp_path / "dist", sdist=changed), only="files")
        assert places(run) == ({("files.unexplained", "sdist!PKG-INFO")} if is_faulty else set())

    def test_faults_of_form(self, built, check, tmp_path):
        link = zipfile.ZipInfo("acme/link")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        metadata = read_wheel(built.run / "artifacts" / WHEEL)[f"{INFO}/METADATA"]
        wheel = copy_wheel(
            built.run / "artifacts" / WHEEL,
            tmp_path / "dist" / WHEEL,
            {f"{INFO}/METADATA": metadata.replace(b"Summary:", b"License-File: COPYING\nSummary:")},
            extra=[
                ("acme/__init__.py", EVIL),
                ("../up.py", ""),
                ("acme/aux.py", ""),
                ("ACME/__INIT__.py", ""),
                (link, "x"),
            ],
            keep_record=True,
        )
        wheel.write_bytes(b"#!/bin/sh\n" + wheel.read_bytes())
        sdist = copy_sdist(
            built.run / "artifacts" / SDIST,
            tmp_path / "dist" / SDIST,
            extra=[
                entry(f"{ROOT}/here", type=tarfile.SYMTYPE, linkname="."),
                entry(f"{ROOT}/out", type=tarfile.SYMTYPE, linkname="here/.."),
                entry(f"{ROOT}/root", type=tarfile.LNKTYPE, linkname="/etc/absent"),
                entry(f"{ROOT}/setuid", mode=0o4755),
                entry(f"{ROOT}/pipe", type=tarfile.FIFOTYPE),
                entry("elsewhere/file"),
                entry("/folder", type=tarfile.DIRTYPE),
            ],
        )
        sdist.write_bytes(sdist.read_bytes() + gzip.compress(b"payload"))
        run = check(built.project, "--artifacts", tmp_path / "dist", only="files")
        assert places(run) - places(run, "files.unexplained", "files.modified", "files.record") == {
            ("files.duplicate", "wheel!acme/__init__.py"),
            ("files.unsafe-name", "wheel!../up.py"),
            ("files.unsafe-name", "sdist!elsewhere/file"),
            ("files.unsafe-name", "sdist!/folder"),
            ("files.illegal-name", "wheel!acme/aux.py"),
            ("files.collision", "wheel!ACME/__INIT__.py"),
            ("files.link", "wheel!acme/link"),
            ("files.link", "sdist!out"),
            ("files.link", "sdist!root"),
            ("files.mode", "sdist!setuid"),
            ("files.mode", "sdist!pipe"),
            ("files.hidden-data", "wheel"),
            ("files.hidden-data", "sdist"),
            ("files.license", "wheel!acme.dist-info/licenses/COPYING"),
        }
        assert {"wheel!acme/aux.py", "wheel!acme.dist-info/METADATA"} < {
            where for _, where in places(run, "files.record")
        }

    def test_each_must_open_and_be_of_this_project(self, built, shared, check, tmp_path):
        given = copy_both(built.run / "artifacts", tmp_path / "dist")
        (given / SDIST).write_bytes((given / SDIST).read_bytes()[:200])
        copy_wheel(shared / "wheels/leaf-1.0-py3-none-any.whl", given / "leaf-1.0-py3-none-any.whl")
        run = check(built.project, "--artifacts", given, only="build")
        assert places(run) == {
            ("build.unreadable", SDIST),
            ("build.other-project", "leaf-1.0-py3-none-any.whl"),
        }

    def test_an_sdist_alone_is_tested_through_a_wheel_that_is_not_drafted(self, built, check):
        run = check(built.project, "--artifacts", built.run / "artifacts" / SDIST, only="install")
        assert (run.exit_code, run.status("install")) == (0, "PASS")
        assert f"{WHEEL} is not in the draft" in run.report["limitations"][0]

    def test_a_wheel_for_another_system_alone_cannot_pass(self, built, check, tmp_path):
        copy_wheel(built.run / "artifacts" / WHEEL, tmp_path / "dist/acme-1.2.0-cp27-cp27m-win32.whl")
        run = check(built.project, "--artifacts", tmp_path / "dist", only="install,files")
        assert (run.exit_code, run.status("install"), run.status("files")) == (3, "BLOCKED", "PASS")

    def test_a_folder_without_archives_is_bad_usage(self, built, check, tmp_path):
        run = check(built.project, "--artifacts", tmp_path)
        assert (run.exit_code, run.folder.exists()) == (2, False)


class TestWhatTheBuildMakes:
    def test_a_version_file_is_listed_and_needs_no_setting(self, project, check):
        settings = pyproject(back_end="hatch", version=None).replace(
            '["hatchling"]', '["hatchling", "hatch-vcs"]'
        )
        settings += (
            '[tool.hatch.version]\nsource = "vcs"\n[tool.hatch.build.hooks.vcs]\nversion-file = '
            '"src/acme/_version.py"\n'
        )
        run = check(project({"pyproject.toml": settings}, tag="v1.2.0"), only="files")
        generated = [file for file in run.report["files"] if file["origin"] == "generated"]
        assert run.findings() == []
        assert [file["where"] for file in generated] == [
            "sdist!src/acme/_version.py",
            "wheel!acme/_version.py",
        ]
        assert "'1.2.0'" in generated[0]["diff"]

    def test_setuptools_rewrites_are_metadata_and_its_hooks_must_be_declared(self, project, check):
        setup = (
            "import os, setuptools\nopen('src/acme/table.py', 'w').write(f'PATH = {os.getcwd()!r}')\n"
            "setuptools.setup(scripts=['bin/acme'])\n"
        )
        files = {
            "setup.py": setup,
            "setup.cfg": "# style\n[flake8]\nignore =\n  E1\n",
            "bin/acme": "#!/usr/bin/env python\npass\n",
        }
        repository = project(files, back_end="setuptools")
        run = check(repository, only="files")
        assert places(run) == {
            ("files.unexplained", "sdist!src/acme/table.py"),
            ("files.unexplained", "wheel!acme/table.py"),
        }
        assert (
            origins(run)["sdist!setup.cfg"]
            == origins(run)["sdist!src/acme.egg-info/SOURCES.txt"]
            == "metadata"
        )
        assert origins(run)["wheel!acme.data/scripts/acme"] == "generated"

        repository.commit({"release/policy.toml": "[files]\ngenerated = ['src/acme/table.py']\n"})
        run = check(repository, only="files,reproducible")
        assert (run.exit_code, run.codes) == (0, {"files.builder-path", "reproducible.differs"})
        assert {found["message"] for found in run.findings("reproducible.differs")} == {
            "It differs in a second build: it holds the path of the build folder."
        }

    def test_a_renamed_folder_with_empty_files(self, project, check):
        files = {
            "src/acme/__init__.py": None,
            "lib/__init__.py": "",
            "lib/core.py": "A = 1\n",
            "tools/acme/__init__.py": "B = 2\n",
        }
        tables = "[tool.setuptools]\npackages = ['acme']\npackage-dir = { acme = 'lib' }"
        run = check(project(files, back_end="setuptools", tables=tables), only="files")
        assert (run.findings(), origins(run)["wheel!acme/__init__.py"]) == ([], "commit")

    def test_prepare_may_add_a_file_but_not_silently_change_one(self, project, check):
        script = (
            "open('src/acme/new.txt', 'w').write('new')\nopen('src/acme/__init__.py', 'a').write('LEAK = 1\\n"
            "')\n"
        )
        run = check(
            project({"make.py": script}, tables="[tool.draftgate]\nprepare = ['python make.py']"),
            only="files",
        )
        assert origins(run)["wheel!acme/new.txt"] == "generated"
        assert places(run) == {
            ("files.modified", "sdist!src/acme/__init__.py"),
            ("files.modified", "wheel!acme/__init__.py"),
        }
        assert "changed by `prepare`" in run.stdout


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "from typing import Tuple\n__version__: str = '1'\nif TYPE_CHECKING := False:\n    V = "
            "Tuple[int]\n",
            True,
        ),
        ("import json\nv = '{}'\ndef get_versions():\n    return json.loads(v)\n", True),
        ("import os\n", False),
        ("v = eval('1')\n", False),
        ("v = ().__class__\n", False),
        ("import json\nv = json.codecs\n", False),
        ("import typing\nv = typing.sys\n", False),
        ("def f(x): pass\n@f\ndef g(): pass\n", False),
        ("class A(metaclass=dict): pass\n", False),
        ("import json\njson.loads = str\n", False),
        ("from typing import get_type_hints\n", False),
        ("while 1: pass\n", False),
        ("not python at all", False),
    ],
)
def test_a_version_file_may_only_give_values_to_names(source, expected):
    assert is_inert(source.encode()) is expected


class TestDifferences:
    def show(self, before, after):
        return differences.show(before, after, ("old", "new"), ["a.py"])

    def test_a_change_far_into_a_line_or_a_file_is_in_sight(self):
        assert "evil" in self.show(b"a;" * 9000 + b"\n", b"a;" * 8000 + b"evil" + b"a;" * 1000 + b"\n")
        assert "evil" in self.show(b"a\n", b"a" + b" " * 5000 + b"evil\n")
        assert "@@ -49999,2 +49999,3 @@" in self.show(b"a\n" * 50_000, b"a\n" * 50_000 + b"evil\n")

    def test_binary_files_give_the_place(self):
        assert self.show(b"\0abc", b"\0abd") == "They are binary, and first differ at byte 3."

    def test_no_secret_is_quoted(self):
        shown = self.show(f"{'x' * 180} {github_token()}\n{private_key()}".encode(), b"clean\n")
        assert github_token()[4:14] not in shown
        assert private_key().split("\n")[1][:20] not in shown
