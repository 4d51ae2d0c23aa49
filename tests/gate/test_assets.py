"""Other assets, from `prepare` to the download."""

import json
import secrets
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support import following, github
from support.archives import SDIST, WHEEL
from support.assets import BUNDLE, LOOKALIKE, NOTE, make_with_assets, making, three_assets
from support.containers import tarred
from support.programs import require
from support.projects import Repository, pyproject
from support.registry import package_files
from support.remedies import assert_cleared
from support.runs import Sample, approve, contents
from support.secrets import github_token
from support.settings import POLICY

ASSETS = [LOOKALIKE, BUNDLE, NOTE]
LIST = "release/files.txt"


@pytest.fixture(scope="module")
def sample(once):
    return Sample(once(make_with_assets) / "acme", once(make_with_assets) / "run")


@pytest.fixture
def given(sample, tmp_path):
    return Path(shutil.copytree(sample.run / "artifacts", tmp_path / "given"))


def places(run):
    return {(found["code"], found["where"]) for found in run.findings()}


def of_assets(files, *fields):
    return {
        file["where"]: tuple(file.get(field) for field in fields)
        for file in files
        if file["where"].startswith("asset!")
    }


def test_assets_are_drafted_listed_and_built_twice(sample):
    report, manifest = sample.report, json.loads((sample.run / "draft/release.json").read_bytes())
    assert (report["verdict"], [found for check in report["checks"] for found in check["findings"]]) == (
        "VALIDATED",
        [],
    )
    assert (manifest["format"], manifest["other_assets"], report["other_assets"]) == (2, ASSETS, ASSETS)
    assert all(f"  {name}\n" in (sample.run / "draft/SHA256SUMS").read_text() for name in ASSETS)
    assert subprocess.check_output([sys.executable, sample.run / "draft" / BUNDLE], text=True) == "hello\n"
    assert of_assets(report["files"], "archive", "origin", "source") == {
        f"asset!{LOOKALIKE}!acme-1.2.0/index.html": (LOOKALIKE, "generated", None),
        f"asset!{BUNDLE}!acme/__init__.py": (BUNDLE, "commit", "src/acme/__init__.py"),
        f"asset!{BUNDLE}!__main__.py": (BUNDLE, "generated", None),
        f"asset!{NOTE}": (NOTE, "generated", None),
    }
    reasons = {check["id"]: check["reason"] for check in report["checks"]}
    assert "5 of 5 archives and assets came out the same" in reasons["reproducible"]
    assert NOTE in (sample.run / "report.html").read_text("utf-8").partition("<h3>Other assets")[2]


def test_the_approval_covers_them_and_the_upload_leaves_them_out(sample, command, tmp_path):
    run = sample.copy_run(tmp_path / "run")
    by_hand = approve(command, run).out.partition("To publish by hand: ")[2]
    assert [Path(word).name for word in shlex.split(by_hand)] == ["twine", "upload", WHEEL, SDIST]
    assert "This is acme 1.2.0." in (run / "decisions.json").read_text("utf-8")
    approved = json.loads((run / "draft/approval.json").read_bytes())["assets"]
    assert set(ASSETS) < {asset["name"] for asset in approved}
    (run / "draft" / NOTE).write_text("This is acme 1.2.1.\n")
    assert f"{NOTE} was changed" in command("verify", run / "draft").err
    (run / "draft" / NOTE).unlink()
    assert f"{NOTE} is missing" in command("verify", run / "draft").err


def test_a_workflow_that_uploads_by_ending_finds_no_asset(sample, command, tmp_path, monkeypatch):
    with github.running(secrets.token_hex(12)) as server:
        server.tags["v1.2.0"] = sample.report["source"]["commit"]
        monkeypatch.setenv("GITHUB_TOKEN", server.token)
        monkeypatch.delenv("DRAFTGATE_PIN", raising=False)
        where = ("github", "--repo", github.REPOSITORY, "--url", server.api)
        assert command("draft", sample.run, "--to", *where).exit_code == 0
        assert command("download", "v1.2.0", tmp_path / "by-hand", "--from", *where).exit_code == 0
        monkeypatch.setenv("DRAFTGATE_PIN", "any")
        said = command("download", "v1.2.0", tmp_path / "assets", "--from", *where)
    assert contents(tmp_path / "by-hand") == contents(sample.run / "draft")
    taken = [path.name for ending in ("*.whl", "*.tar.gz") for path in (tmp_path / "assets").rglob(ending)]
    assert (taken, f"saved as {LOOKALIKE}.not-for-index" in said.out) == ([WHEEL, SDIST], True)
    assert command("verify", tmp_path / "assets", "--tag", "v1.2.0").exit_code == 0
    (tmp_path / f"assets/{LOOKALIKE}.not-for-index").write_bytes(b"other")
    assert f"{LOOKALIKE} was changed" in command("verify", tmp_path / "assets").err


def test_merging_keeps_them_apart_from_the_archives(sample, command, tmp_path):
    assert command("merge", sample.run, "--out", tmp_path / "merged").exit_code == 0
    said = command("verify", tmp_path / "merged")
    assert (said.exit_code, LOOKALIKE in said.out) == (0, False)
    assert all(
        (tmp_path / "merged/draft" / name).read_bytes() == (sample.run / "draft" / name).read_bytes()
        for name in ASSETS
    )
    assert LOOKALIKE not in (tmp_path / "merged/draft/sbom.cdx.json").read_text()


def test_a_secret_and_refused_files_are_found_inside(project, check):
    token = github_token()
    script = (
        f"token = {token[:10]!r} + {token[10:]!r}\n"
        "write('out/app.zip', zipped({'.env': 'A=1', 'a.pyc': 'a', '../up': 'a', "
        "'lib.tgz': tarred({'conf': token})}))\n"
        "write('out/site.tgz', tarred({'site/.git/config': 'a'}))\n"
        "write('out/tool', b'\\x7fELF\\0' + token.encode() + b'\\0' + os.getcwd().encode())\n"
        "write('out/id_rsa', 'no key')\n"
        "write('out/a.deb', b'!<arch>\\ndebian-binary'.ljust(56) + b'4'.ljust(10) + b'`\\n2.0\\n')"
    )
    run = check(project(making(script)), only="secrets,files")
    assert places(run) == {
        ("secrets.found", "asset!app.zip!lib.tgz!conf"),
        ("secrets.found", "asset!tool"),
        ("files.builder-path", "asset!tool"),
        ("files.unsafe-name", "asset!app.zip!../up"),
        *(
            ("files.denied", f"asset!{name}")
            for name in ("app.zip!.env", "app.zip", "site.tgz!site/.git/config", "id_rsa")
        ),
    }
    assert any("inside a.deb are not listed" in notice for notice in run.report["notices"])
    assert (run.exit_code, token in run.stdout + json.dumps(run.report)) == (1, False)


def test_an_asset_that_does_not_repeat_is_told_why(project, check):
    script = (
        "write('out/random.txt', os.urandom(8).hex())\n"
        "write(f'out/{os.urandom(8).hex()}.bin', 'a')\n"
        "write('out/member.zip', zipped({'where': os.getcwd()}))\n"
        "write('out/header.tgz', (packed := tarred({'a': 'a'}))[:4] + os.urandom(4) + packed[8:])"
    )
    run = check(project(making(script)), only="reproducible")
    said = {found["where"].removeprefix("asset!"): found["message"] for found in run.findings()}
    assert "random value" in said.pop("random.txt")
    assert "path of the build folder" in said.pop("member.zip!where")
    assert "their times, order or modes" in said.pop("header.tgz")
    assert list(said.values()) == ["The second build made no such asset."]


def test_an_asset_that_is_altered_after_the_build_stops_the_draft(project, check, tmp_path):
    alter = ["python", "-c", f"open({str(tmp_path / 'run-1/artifacts/a.txt')!r}, 'a').write('b')"]
    run = check(project(making("write('out/a.txt', 'a')", commands=[alter])), only="build,commands")
    assert (run.exit_code, places(run)) == (1, {("build.altered", "asset!a.txt")})


def test_the_list_outlives_a_release_and_the_previous_one_is_compared(sample, project, check):
    repository = project(three_assets())
    following.run(repository, "draftgate files --write")
    assert [
        line for line in (repository.path / LIST).read_text().splitlines() if line.startswith("asset!")
    ] == [
        "asset!acme-*-docs.tar.gz",
        "asset!acme-*-docs.tar.gz!acme-*/index.html",
        "asset!acme-*.pyz",
        "asset!acme-*.pyz!__main__.py",
        "asset!acme-*.pyz!acme/__init__.py",
        "asset!acme-*.txt",
    ]
    more = (
        "write('out/acme-1.3.0.pyz', zipped(program | {'new.py': 'new = 1'}))\n"
        "os.rename('out/acme-1.3.0.txt', 'out/about.txt')"
    )
    repository.commit(three_assets("1.3.0", more) | {"pyproject.toml": pyproject(version="1.3.0")})
    run = check(repository, "--previous", sample.run, only="files,changes")
    assert places(run) == {
        ("files.unlisted", "asset!acme-1.3.0.pyz!new.py"),
        ("files.unlisted", "asset!about.txt"),
        ("files.gone", LIST),
        ("changes.removed", f"asset!{NOTE}"),
    }
    assert of_assets(run.report["comparison"]["files"], "change") == {
        "asset!acme-1.3.0.pyz!new.py": ("added",),
        "asset!about.txt": ("added",),
        f"asset!{NOTE}": ("removed",),
    }


def test_a_previous_folder_needs_no_manifest_and_may_lack_the_assets(given, project, check):
    repository = project(three_assets("1.3.0"), version="1.3.0")
    run = check(repository, "--previous", given, only="changes")
    ((where, (diff,)),) = of_assets(run.report["comparison"]["files"], "diff").items()
    assert (where, "-This is acme 1.2.0.\n+This is acme 1.3.0." in diff, run.codes) == (
        "asset!acme-1.3.0.txt",
        True,
        set(),
    )
    for name in ASSETS:
        (given / name).unlink()
    run = check(repository, "--previous", given, only="changes")
    assert (of_assets(run.report["comparison"]["files"]), run.report["limitations"]) == ({}, [])
    assert any("assets were not compared with those of 1.2.0" in notice for notice in run.report["notices"])


def test_given_assets_are_taken_byte_for_byte(sample, given, check):
    (given / LOOKALIKE).write_bytes(tarred({"acme-1.2.0/index.html": "<p>Hello"}, "gz"))
    run = check(sample.project, "--artifacts", given, only="files,reproducible")
    assert (run.codes, run.report["limitations"], run.report["other_assets"]) == (set(), [], ASSETS)
    assert contents(run.folder / "artifacts") == contents(given) != contents(sample.run / "artifacts")


def test_given_assets_that_the_commit_does_not_build_are_errors(sample, given, check):
    (given / NOTE).write_text("This is acme 1.2.0!\n")
    (given / "stray.txt").write_text("Left over.\n")
    (given / LOOKALIKE).unlink()
    with zipfile.ZipFile(sample.run / "artifacts" / BUNDLE) as honest, (given / BUNDLE).open("wb") as file:
        file.write(b"#!/bin/sh\n")
        with zipfile.ZipFile(file, "w") as bundle:
            bundle.writestr("__main__.py", honest.read("acme/__init__.py"))
    run = check(sample.project, "--artifacts", given, only="files")
    assert places(run) == {
        ("files.unexplained", f"asset!{NOTE}"),
        ("files.unexplained", "asset!stray.txt"),
        ("files.unexplained", f"asset!{BUNDLE}!__main__.py"),
        ("files.missing", f"asset!{BUNDLE}!acme/__init__.py"),
        ("files.missing", f"asset!{LOOKALIKE}"),
        ("files.hidden-data", f"asset!{BUNDLE}"),
    }


def test_a_given_asset_that_differs_can_be_declared(given, project, check):
    (given / NOTE).write_text("This is acme, as it was built elsewhere.\n")
    repository = project(three_assets())

    def run():
        repository.commit()
        return check(repository, "--artifacts", given, only="files")

    def declare(repository, remedy):
        following.put(repository, POLICY, "files.generated", following.quoted(r'add "(.*)" to')(remedy))

    assert_cleared(repository, run, "files.unexplained", declare)


def test_what_a_build_here_cannot_repeat_is_a_limitation(project, draftgate, check, env):
    script = (
        "write('out/random.txt', os.urandom(8).hex())\n"
        "write(f'out/tool-{os.environ[\"SYSTEM\"]}', os.environ['SYSTEM'])\n"
        "write('out/same.txt', 'a')\n"
        "write('out/ends.txt', 'a\\n' if os.environ['SYSTEM'] == 'one' else 'a\\r\\n')"
    )
    repository = project(making(script, env=["SYSTEM"]))
    built = draftgate("build", "--project", repository.path, env=env | {"SYSTEM": "one"})
    run = check(repository, "--artifacts", built.folder, only="files", env=env | {"SYSTEM": "other"})
    assert (run.codes, contents(run.folder / "artifacts")) == (set(), contents(built.folder / "artifacts"))
    assert [record["subject"] for record in run.report["limitation_records"]] == [
        "ends.txt",
        "random.txt",
        "tool-one",
    ]


def test_what_the_back_end_makes_is_collected_also_beside_given_archives(project, draftgate, check):
    hook = (
        "import pathlib\nfrom hatchling.builders.hooks.plugin.interface import BuildHookInterface\n\n"
        "class Hook(BuildHookInterface):\n    def initialize(self, version, build_data):\n"
        "        pathlib.Path(f'{self.target_name}.txt').write_text(self.target_name)\n"
    )
    tables = "[tool.hatch.build.hooks.custom]\n[tool.draftgate]\nassets = ['*.txt']"
    repository = project({"hatch_build.py": hook}, back_end="hatch", tables=tables, folder="acme")
    built = draftgate("build", "--project", repository.path)
    assert built.report["other_assets"] == ["sdist.txt", "wheel.txt"]
    for path in (built.folder / "artifacts").glob("*.txt"):
        path.unlink()
    run = check(repository, "--artifacts", built.folder, only="build")
    assert run.report["artifacts"][2:] == built.report["artifacts"][2:]
    assert "--artifacts has no sdist.txt, wheel.txt, so this run's own is drafted." in run.report["notices"]


def test_an_npm_build_in_a_subfolder_gives_its_bundle(env, tmp_path, draftgate, check):
    require("npm", "Install Node.")
    script = "for (const to of ['acme.min.js', 'acme-1.2.0-cli.tgz']) require('fs').copyFileSync('t', to)"
    files = package_files(scripts={"build": "node make.cjs"}, dependencies={}, devDependencies={})
    files |= {"make.cjs": script, "t": tarred({"cli": "a"}, "gz"), POLICY: "assets = ['*.min.js', '*.tgz']"}
    Repository(tmp_path / "repository", env).commit({f"web/{name}": files[name] for name in files})
    built = draftgate("build", "--project", tmp_path / "repository/web")
    run = check(tmp_path / "repository/web", "--artifacts", built.folder, only="build")
    assert (run.report["other_assets"], run.report["artifacts"]) == (
        ["acme.min.js", "acme-1.2.0-cli.tgz"],
        built.report["artifacts"],
    )


def test_a_source_release_attaches_what_is_made_or_tracked(env, tmp_path, draftgate, check):
    files = making(
        "write('out/app-1.2.0-linux.tar.gz', tarred({'app': 'a'}))",
        "out/*.tar.gz",
        "manual.txt",
        kind="source",
    )
    files[POLICY] += "[snapshot]\nexclude = ['manual.txt']"
    repository = Repository(tmp_path / "app", env)
    repository.commit(files | {"manual.txt": "Run it."}, tag="v1.2.0")
    built = draftgate("build", "--project", repository.path)
    run = check(repository, "--artifacts", built.folder, only="files,secrets,reproducible")
    assert (run.exit_code, run.codes, run.report["artifacts"]) == (0, set(), built.report["artifacts"])
    assert of_assets(run.report["files"], "origin") == {
        "asset!app-1.2.0-linux.tar.gz!app": ("generated",),
        "asset!manual.txt": ("commit",),
    }
    assert [
        asset["name"] for asset in draftgate("snapshot", "--project", repository.path).report["artifacts"]
    ] == ["app-1.2.0.tar.gz"]


@pytest.mark.parametrize("pattern", ["../other/*.zip", "/etc/*", "C:\\out\\a.zip", "", "."])
def test_a_pattern_outside_the_project_is_a_mistake(project, command, pattern):
    said = command("build", "--project", project({POLICY: f"assets = [{json.dumps(pattern)}]"}).path)
    assert (said.exit_code, f"{POLICY}, line 1" in said.err) == (2, True)
