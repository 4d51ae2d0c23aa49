"""Remedies that are git commands."""

import copy
import shutil

import pytest

from support.following import (
    commands,
)
from support.programs import put_on_path
from support.projects import Repository
from support.remedies import assert_cleared
from support.servers import closed_address


def test_a_shallow_clone(project, check, env, tmp_path):
    origin = project(folder="origin")
    origin.commit()
    clone = Repository(tmp_path / "acme", env)
    clone.git("remote", "add", "origin", origin.path.as_uri())
    clone.git("pull", "--quiet", "--depth=1", "origin", "main")
    assert_cleared(clone, lambda: check(clone, only="history"), "history.truncated", commands)


def test_a_partial_clone(project, check, env, tmp_path):
    origin = project({"old.txt": "old"}, folder="origin")
    origin.commit({"old.txt": None})
    origin.git("config", "uploadpack.allowFilter", "true")
    clone = cloned(origin, tmp_path / "acme", "--filter=blob:none")

    def clone_again(repository, remedy):
        assert "`git " not in remedy
        shutil.rmtree(repository.path)
        cloned(origin, repository.path)

    said = "Clone it again, without `--filter`"
    assert_cleared(clone, lambda: check(clone, only="history"), "history.truncated", clone_again, said)


def cloned(origin, path, *options):
    origin.git("clone", "--quiet", *options, origin.path.as_uri(), path)
    clone = copy.copy(origin)
    clone.path = path
    return clone


@pytest.mark.parametrize("update", ["checkout", "none"])
def test_a_submodule_that_the_gate_cannot_fetch(project, check, env, tmp_path, update):
    data = Repository(tmp_path / "data", env)
    data.commit({"words.txt": "words"})
    origin = project(folder="origin")
    origin.git("submodule", "add", data.path, "data")
    address = f"{closed_address()}/data"
    for key, value in {"url": address, "update": update}.items():
        origin.git("config", "--file", ".gitmodules", f"submodule.data.{key}", value)
    origin.commit()
    clone = cloned(origin, tmp_path / "acme")

    def with_access(repository, remedy):
        """The user can reach it, as one can whom git asks for a password."""
        with_it = copy.copy(repository)
        with_it.env = env | {"GIT_CONFIG_GLOBAL": str(tmp_path / "access")}
        with_it.git("config", "--global", f"url.{data.path}.insteadOf", address)
        with_it.git("config", "--global", "protocol.file.allow", "always")
        commands(with_it, remedy)

    assert_cleared(clone, lambda: check(clone, only="checkout"), "checkout.submodule", with_access)


@pytest.mark.parametrize("kind", ["plain", "excluded", "an earlier commit", "in a submodule"])
def test_lfs_content_that_was_not_fetched(project, check, env, tmp_path, kind):
    put_on_path(env, "git-lfs")
    origin = project(folder="origin")
    holder = Repository(tmp_path / "data", env) if kind == "in a submodule" else origin
    holder.git("lfs", "install", "--local")
    holder.commit({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": "weights"})
    if holder is not origin:
        origin.git("submodule", "add", holder.path.as_uri(), "the data")
    commit = origin.commit()
    if kind == "an earlier commit":
        origin.commit({"model.bin": "other weights"})
    clone = cloned(origin, tmp_path / "acme", "--recurse-submodules")
    if kind == "excluded":
        clone.git("config", "lfs.fetchexclude", "*.bin")
    store, aside = holder.path / ".git/lfs", tmp_path / "aside"
    store.rename(aside)

    def once_the_server_is_back(repository, remedy):
        shutil.copytree(aside, store, dirs_exist_ok=True)
        commands(repository, remedy)
        shutil.rmtree(store)

    def run():
        return check(clone, "--ref", commit, only="checkout")

    assert_cleared(clone, run, "checkout.lfs", once_the_server_is_back)


def test_a_pointer_that_nothing_tracks(project, check, env, tmp_path):
    put_on_path(env, "git-lfs")
    origin = project(folder="origin")
    origin.git("lfs", "install", "--local")
    origin.commit({".gitattributes": "*.bin filter=lfs -text\n", "src/acme/m.bin": "weights"})
    clone = cloned(origin, tmp_path / "acme")
    clone.commit({".gitattributes": None})

    def track(repository, remedy):
        commands(repository, remedy.replace("lfs track`", "lfs track src/acme/m.bin`"))
        repository.git("add", ".gitattributes")
        repository.git("commit", "--allow-empty", "--message", "Track it")

    assert_cleared(clone, lambda: check(clone, only="files"), "files.lfs-pointer", track)
