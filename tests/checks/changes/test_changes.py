"""changes: this release against the last one."""

import base64
import hashlib
import os
import subprocess

import pytest

from support.projects import OUR_PYTHON, pyproject
from support.servers import closed_address, serving
from support.wheelhouse import write_wheel

OLD_CODE = b"def greet():\n    return 'hi'\n\n\ndef wave(): ...\n\n\ndef _private(): ...\n"


def release(folder, version, files=None, fields=f"Requires-Python: {OUR_PYTHON}"):
    folder.mkdir(exist_ok=True)
    metadata = f"Metadata-Version: 2.4\nName: acme\nVersion: {version}\n{fields}\n"
    own = {
        "acme/__init__.py": b"def greet():\n    return 'hello'\n",
        f"acme-{version}.dist-info/METADATA": metadata.encode(),
    }
    return write_wheel(folder, "acme", version, own | (files or {}))


def with_index(env, address):
    """The build's own requirements still come from the folder of wheels."""
    return {name: value for name, value in env.items() if name != "PIP_NO_INDEX"} | {
        "PIP_INDEX_URL": f"{address}/simple"
    }


def test_the_surprising_comes_first(project, check, tmp_path):
    release(tmp_path / "old", "1.0.0")
    release(
        tmp_path / "old",
        "1.1.0",
        {
            "acme/__init__.py": OLD_CODE,
            "acme/legacy.py": b"",
            "acme/_internal.py": b"",
            "acme/words.dat": os.urandom(200_000),
            "acme/locale/de/acme.mo": b"\xde\x12\x04\x95",
            "acme/_fast.cpython-311-darwin.so": b"\xcf\xfa\xed\xfe",
        },
        "Requires-Python: >=3.8",
    )
    repository = project(
        {"src/acme/locale/de/acme.po": ""},
        dependencies=["helper"],
        project="scripts = { acme = 'acme:greet' }",
    )
    run = check(repository, "--previous", tmp_path / "old", only="changes")

    assert [(found["code"], found["where"]) for found in run.findings()] == [
        ("changes.lost", "wheel!acme/locale/de/acme.mo"),
        ("changes.native-code", "wheel!acme/_fast.cpython-311-darwin.so"),
        ("changes.dependency", "wheel!acme.dist-info/METADATA"),
        ("changes.entry-point", "wheel"),
        ("changes.removed", "wheel!acme/words.dat"),
        ("changes.public-name", "wheel!acme/legacy.py"),
        ("changes.python-range", "wheel!acme.dist-info/METADATA"),
    ]
    assert run.exit_code == 1
    assert run.findings("changes.public-name")[0]["message"].endswith("gone: acme.legacy, acme.wave.")
    changed = {file["where"]: file for file in run.report["comparison"]["files"]}
    assert run.report["comparison"]["previous"] == "1.1.0"
    assert changed["wheel!acme/locale/de/acme.po"]["change"] == "added"
    assert "-    return 'hi'" in changed["wheel!acme/__init__.py"]["diff"]
    assert "1.1.0 has no sdist to compare this one with." in run.report["limitations"]


@pytest.mark.parametrize(("rest", "is_gone"), [("globals().update(wave=print)", False), ("", True)])
def test_a_name_that_is_exported_but_not_spelt_out(project, check, tmp_path, rest, is_gone):
    release(tmp_path / "old", "1.1.0", {"acme/__init__.py": OLD_CODE})
    repository = project({"src/acme/__init__.py": f"__all__ = ['greet', 'wave']\ngreet = str\n{rest}\n"})
    run = check(repository, "--previous", tmp_path / "old", only="changes")
    assert ("changes.public-name" in run.codes) == is_gone


class TestTheIndex:
    @pytest.fixture
    def tagged(self, project):
        repository = project(tag="v1.0.0")
        repository.commit(tag="v1.1.0")
        repository.commit(tag="v1.2.0")
        return repository

    @pytest.fixture
    def index(self, tmp_path):
        """It has 1.0.0, 1.0.5, 1.2.0rc1 and 1.2.0, and wants a password."""
        wheels = {
            path.name: path.read_bytes()
            for path in (
                release(tmp_path / "index", each) for each in ("1.0.0", "1.0.5", "1.2.0rc1", "1.2.0")
            )
        }
        page = "".join(
            f'<a href="../../files/{name}#sha256={hashlib.sha256(content).hexdigest()}">x</a>'
            for name, content in wheels.items()
        )
        asked = []

        def respond(request, _):
            asked.append(request.path)
            if request.headers["Authorization"] != f"Basic {base64.b64encode(b'me:open-sesame').decode()}":
                return 401, b""
            if request.path == "/simple/acme/":
                return 200, page.encode(), {"Content-Type": "text/html"}
            return (
                (200, wheels[name])
                if (name := request.path.removeprefix("/files/")) in wheels
                else (404, b"")
            )

        with serving(respond) as address:
            yield address.replace("://", "://me:open-sesame@"), asked, wheels

    def test_the_highest_published_version_that_has_a_tag(self, tagged, index, check, env):
        run = check(tagged, only="changes", env=with_index(env, index[0]))
        assert (run.exit_code, run.codes, run.report["comparison"]["previous"]) == (
            0,
            {"changes.published"},
            "1.0.0",
        )
        assert "open-sesame" not in run.everything()

    @pytest.mark.parametrize(("version", "previous"), [("1.2.0", "1.0.0"), ("1.2.0rc2", "1.2.0rc1")])
    def test_a_pre_release_hides_nothing_from_a_final_one(
        self, project, index, check, env, version, previous
    ):
        repository = project(tag="v1.0.0")
        repository.commit(tag="v1.2.0rc1")
        repository.commit({"pyproject.toml": pyproject().replace("1.2.0", version)}, tag=f"v{version}")
        run = check(repository, only="changes", env=with_index(env, index[0]))
        assert run.report["comparison"]["previous"] == previous

    def test_a_download_with_another_digest_is_a_gap(self, tagged, index, check, env, tmp_path):
        index[2]["acme-1.0.0-py3-none-any.whl"] += b"0"
        run = check(
            tagged,
            only="changes",
            env=with_index(env, index[0]) | {"DRAFTGATE_CACHE": str(tmp_path / "cache")},
        )
        assert (run.status("changes"), run.report["comparison"]) == ("BLOCKED", None)

    def test_a_passing_failure_is_tried_again(self, tagged, check, env):
        statuses = iter([503, 502])

        def respond(request, _):
            return next(statuses, 404) if request.path == "/simple/acme/" else 404, b""

        with serving(respond) as address:
            run = check(tagged, only="changes", env=with_index(env, address))
        assert (list(statuses), "answered with status" in run.everything()) == ([], False)

    def test_a_private_project_is_never_looked_up(self, tagged, index, check, env):
        tagged.commit({"pyproject.toml": pyproject(project="classifiers = ['Private :: Do Not Upload']")})
        run = check(tagged, only="changes", env=with_index(env, index[0]))
        assert (run.status("changes"), [path for path in index[1] if "acme" in path]) == ("PASS", [])

    def test_one_that_cannot_be_reached_is_a_limitation(self, built, check, env, tmp_path):
        clone = tmp_path / "clone"
        subprocess.run(["git", "clone", "--quiet", built.project, clone], env=env, check=True)
        subprocess.run(["git", "tag", "v1.1.0"], cwd=clone, env=env, check=True)
        run = check(clone, "--artifacts", built.run, only="changes", env=with_index(env, closed_address()))
        assert (run.exit_code, run.status("changes")) == (0, "BLOCKED")
        assert "`changes` did not complete: The index cannot be reached" in "".join(run.report["limitations"])


def test_each_change_is_told_once_unless_the_policy_names_the_other_code(project, check, tmp_path):
    left_out = {"acme/words.txt": b"a", "acme/extra.py": b"def more(): ...\n"}
    gone = {"acme/tests/sample.json": b"", "acme_old.py": b""}
    release(tmp_path / "old", "1.1.0", left_out | gone)
    tables = "[tool.hatch.build.targets.wheel]\npackages = ['src/acme']\nexclude = ['words.txt', 'extra.py']"
    files = {f"src/{name}": content for name, content in left_out.items()}
    repository = project(files | {"src/acme/table.txt": "0 " * 400_000}, back_end="hatch", tables=tables)
    run = check(repository, "--previous", tmp_path / "old", only="changes,files")
    assert [(found["code"], found["where"]) for found in run.findings()] == [
        ("files.missing", "src/acme/extra.py"),
        ("files.missing-data", "src/acme/words.txt"),
        ("changes.public-name", "wheel!acme_old.py"),
        ("changes.size", "wheel"),
    ]

    levels = 'levels = { "changes.removed" = "error", "changes.entry-point" = "error" }'
    repository.commit({"release/policy.toml": levels})
    run = check(repository, "--previous", tmp_path / "old", only="changes,files")
    errors = {found["code"] for found in run.findings() if found["level"] == "error"}
    assert errors == {"changes.removed", "changes.entry-point"}


def test_growth_that_both_archives_have_is_one_warning(project, draftgate, check):
    repository = project(version="1.1.0")
    before = draftgate("build", "--project", repository.path)
    repository.commit({"pyproject.toml": pyproject(), "src/acme/table.txt": "0 " * 400_000})
    run = check(repository, "--previous", before.folder, only="changes")
    assert run.places == {("changes.size", "wheel", None)}
