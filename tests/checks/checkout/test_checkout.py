"""Only the commit reaches the clone, all of it does, and the user's repository is left alone."""

import hashlib
import shutil
import tarfile
import zipfile

import pytest

from support.programs import put_on_path
from support.projects import Repository, healthy_files
from support.secrets import github_token
from support.servers import closed_address


def wheel_files(run):
    with zipfile.ZipFile(next(run.folder.glob("artifacts/*.whl"))) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if ".dist-info" not in name}


def state_of(folder):
    return {
        path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in (folder, *folder.rglob("*"))
    }


def lfs_pointer(content):
    digest = hashlib.sha256(content).hexdigest()
    return digest, f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"


def test_nothing_uncommitted_is_shipped_and_nothing_is_written(project, check):
    repository = project({".gitignore": "build/\n"}, back_end="setuptools")
    repository.write({"src/acme/staged.py": f"TOKEN = '{github_token()}'\n"})
    repository.git("add", "src")
    repository.write(
        {"src/acme/.env": "A=1\n", "build/lib/acme/deleted.py": "", "src/acme/__init__.py": "broken("}
    )
    before = state_of(repository.path)

    run = check(repository, only="files,secrets,history")

    assert (run.exit_code, run.findings()) == (0, [])
    assert wheel_files(run) == {"acme/__init__.py": healthy_files()["src/acme/__init__.py"].encode()}
    assert "uncommitted changes" in run.report["notices"][0]
    assert state_of(repository.path) == before


def test_no_git_configuration_of_the_user_reaches_the_clone(project, check, env, tmp_path):
    repository = project({"src/acme/data.txt": "one\ntwo\n"}, back_end="hatch")
    home, witness = tmp_path / "home", tmp_path / "hook-ran"
    for folder in (home / "hooks", repository.path / ".git/hooks"):
        folder.mkdir(exist_ok=True)
        for hook in ("post-checkout", "reference-transaction", "post-index-change"):
            (folder / hook).write_text(f"#!/bin/sh\ntouch '{witness}'\n")
            (folder / hook).chmod(0o755)
    (home / ".gitconfig").write_text(f"[core]\nautocrlf = true\nhooksPath = {home.as_posix()}/hooks\n")
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/attributes").write_text("*.txt text eol=crlf\n")
    (home / ".config/git/ignore").write_text("*.txt\n")
    env |= {"GIT_DIR": str(tmp_path / "elsewhere"), "GIT_INDEX_FILE": str(tmp_path / "index")}

    run = check(repository, only="build")

    assert wheel_files(run)["acme/data.txt"] == b"one\ntwo\n"
    assert not witness.exists()
    assert not (tmp_path / "index").exists()


def test_a_parent_folders_ignore_file_does_not_empty_the_wheel(project, check, env, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / ".gitignore").write_text("*\n")
    env["TMPDIR"] = str(tmp_path / "scratch")
    assert list(wheel_files(check(project(back_end="hatch"), only="build"))) == ["acme/__init__.py"]


def test_from_a_subfolder_of_a_detached_linked_worktree_with_an_odd_name(check, env, tmp_path):
    main = Repository(tmp_path / "it's: $HOME ü [x] %s", env)
    commit = main.commit(
        {f"my lib/{name}": content for name, content in healthy_files().items()}, tag="acme-v1.2.0"
    )
    main.git("worktree", "add", "--detach", tmp_path / "linked $PWD", commit)
    main.commit({"my lib/README.md": "later"})
    run = check(".", only="tests,commands,history", cwd=tmp_path / "linked $PWD/my lib")
    assert (run.exit_code, run.report["source"]) == (
        0,
        {"commit": commit, "tag": "acme-v1.2.0", "path": "my lib"},
    )


def test_a_sha256_repository(check, env, tmp_path):
    repository = Repository(tmp_path / "acme", env, "--object-format=sha256")
    repository.commit(healthy_files())
    assert check(repository, only="commands,history").exit_code == 0


def test_a_ref_is_checked_with_its_own_settings(project, check):
    repository = project(tag="v1.2.0")
    repository.commit({"release/policy.toml": "misspelt = true"})
    assert check(repository, "--ref", "v1.2.0", only="version").report["source"]["tag"] == "v1.2.0"


class TestSubmodules:
    @pytest.fixture
    def parent(self, project, env, tmp_path):
        inner = Repository(tmp_path / "inner", env)
        inner.commit({"deep.txt": "deep"})
        data = Repository(tmp_path / "data", env)
        data.git("submodule", "add", "../inner", "inner")
        data.commit({"words.txt": "committed"})
        repository = project()
        repository.git("submodule", "add", "../data", "src/acme/data")
        repository.git("submodule", "update", "--init", "--recursive")
        repository.commit()
        return repository

    def test_they_come_from_the_local_copy_when_the_remote_is_gone(self, parent, check, tmp_path):
        shutil.rmtree(tmp_path / "data")
        shutil.rmtree(tmp_path / "inner")
        parent.write({"src/acme/data/words.txt": "edited"})
        run = check(parent, only="files")
        assert (run.exit_code, run.findings()) == (0, [])
        assert wheel_files(run)["acme/data/words.txt"] == b"committed"
        with tarfile.open(next(run.folder.glob("artifacts/*.tar.gz"))) as sdist:
            assert "acme-1.2.0/src/acme/data/inner/deep.txt" in sdist.getnames()

    def test_they_are_fetched_when_not_initialized(self, parent, check, tmp_path):
        parent.git("clone", "--quiet", ".", tmp_path / "plain")
        run = check(tmp_path / "plain", only="checkout")
        assert (run.exit_code, run.check("checkout")["examined"]["submodules"]) == (0, 2)
        assert not (tmp_path / "plain/.git/modules").exists()

    def test_one_that_cannot_be_had_is_a_gap(self, parent, check, tmp_path):
        parent.git("config", "--file", ".gitmodules", "submodule.src/acme/data.url", closed_address())
        parent.commit()
        parent.git("clone", "--quiet", ".", tmp_path / "plain")
        run = check(tmp_path / "plain", only="checkout")
        assert (run.exit_code, [each["where"] for each in run.findings("checkout.submodule")]) == (
            3,
            ["src/acme/data"],
        )


class TestLfs:
    CONTENT = b"\x00model" * 500

    def tracked(self, project):
        return project(
            {".gitattributes": "*.bin filter=lfs -text\n", "src/acme/m.bin": lfs_pointer(self.CONTENT)[1]}
        )

    def store(self, folder, content):
        digest = lfs_pointer(self.CONTENT)[0]
        path = folder / f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}"
        path.parent.mkdir(parents=True)
        path.write_bytes(content)

    def test_content_replaces_the_pointer(self, project, check):
        repository = self.tracked(project)
        self.store(repository.path, self.CONTENT)
        assert wheel_files(check(repository, only="build"))["acme/m.bin"] == self.CONTENT

    def test_content_is_fetched_into_the_clone_only(self, project, check, env, tmp_path):
        put_on_path(env, "git-lfs")
        repository = self.tracked(project)
        self.store(repository.path, self.CONTENT)
        repository.git("clone", "--quiet", repository.path.as_uri(), tmp_path / "plain")
        assert wheel_files(check(tmp_path / "plain", only="build"))["acme/m.bin"] == self.CONTENT
        assert not (tmp_path / "plain/.git/lfs").exists()

    def test_damaged_content_is_a_gap_and_the_pointer_is_not_shipped(self, project, check):
        repository = self.tracked(project)
        self.store(repository.path, b"damaged")
        assert check(repository, only="files").codes == {"checkout.lfs", "files.lfs-pointer"}
