"""What the patterns of `assets` take from a tree, and what cannot be an asset."""

import os

import pytest

from draftgate.archives import assets as opening
from draftgate.checks.build import assets
from draftgate.products.supplied import sort_out
from support import raised_codes
from support.containers import as_bytes, tarred, zipped, zstandard


@pytest.fixture
def take(tmp_path):
    """Collects from a tree with these files into a folder that has an sdist. Gives names and findings."""
    root, folder = tmp_path / "clone", tmp_path / "artifacts"
    (root / "project/out").mkdir(parents=True)
    folder.mkdir()
    (folder / "acme-1.2.0.tar.gz").write_bytes(b"sdist")

    def take(files, *patterns):
        for name, content in files.items():
            (root / "project" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "project" / name).write_bytes(as_bytes(content))
        collected = assets.collect([assets.Tree(root / "project", [root])], patterns)
        kept = assets.keep(collected.candidates, folder)
        findings = [*(found for faults in collected.faults.values() for found in faults), *kept.findings]
        raised_codes.note({found.code for found in findings})
        assert (folder / "acme-1.2.0.tar.gz").read_bytes() == b"sdist"
        return [asset.path.name for asset in kept.product], findings

    return take


TREE = dict.fromkeys(
    ("a.js", "out/b.js", "out/.c.js", "out/d.css", "out/deep/e.js", "node_modules/f/f.js", "[x]/g.txt"),
    "text",
)


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        (["*.js"], ["a.js"]),
        (["out/*"], ["b.js", "d.css"]),
        (["**/*.js"], ["a.js", "b.js", "e.js"]),
        (["out/**"], ["b.js", "d.css", "e.js"]),
        (["out/*.js", "out/b.*", "out/[bd].??s"], ["b.js", "d.css"]),
        (["node_modules/f/f.js", "[x]/g.txt"], ["f.js", "g.txt"]),
    ],
)
def test_patterns_are_read_as_a_shell_reads_them(take, patterns, names):
    assert take(TREE, *patterns) == (names, [])


@pytest.mark.parametrize(
    ("files", "code", "said"),
    [
        ({}, "no-asset", "`out/*` matches no file"),
        ({"out/site/index.html": "a"}, "no-asset", "a folder cannot be an asset"),
        ({"out/a.bin": ""}, "asset-unfit", "is empty"),
        ({"out/sha256sums": "a"}, "asset-name", "a file of its own"),
        ({"out/Release.JSON": "a"}, "asset-name", "a file of its own"),
        ({"out/ACME-1.2.0.tar.gz": tarred({"a": "a"}, "gz")}, "asset-name", "the name of an archive"),
        ({"out/acme-1.2.0.tar.gz": tarred({"a": "a"}, "gz")}, "asset-name", "the name of an archive"),
        ({"out/my tool.bin": "a"}, "asset-name", "renamed by a forge"),
        ({"out/größe.bin": "a"}, "asset-name", "renamed by a forge"),
        ({"out/-rf": "a"}, "asset-name", "renamed by a forge"),
        ({"out/a.zip": zipped({"a": "a" * 99})[:-30]}, "unreadable", "cannot be opened"),
        ({"out/a.tgz": "plain text"}, "unreadable", "cannot be opened"),
        ({"out/a.zip": zipped({})}, "unreadable", "holds no file"),
    ],
)
def test_what_cannot_be_an_asset(take, files, code, said):
    names, (found,) = take(files, "out/*")
    assert (names, found.code, said in found.message) == ([], f"build.{code}", True)


def test_a_pattern_that_matches_nothing_is_told_what_is_there(take):
    (found,) = take(TREE, "out/*.JS", "a.js")[1]
    assert found.detail == "There are: out/b.js, out/d.css, out/deep"


@pytest.mark.parametrize("second", ["mac/tool", "mac/Tool"])
def test_two_assets_of_one_name(take, second):
    (found,) = take({"linux/tool": "a", second: "a"}, "*/?ool")[1]
    assert (found.code, f"linux/tool and {second}" in found.message) == ("build.asset-name", True)


def test_a_huge_file_is_refused_before_it_is_copied(take, tmp_path):
    with (tmp_path / "clone/project/out/disk.img").open("wb") as sparse:
        sparse.truncate(2**31)
    (found,) = take({}, "out/*")[1]
    assert (found.code, os.listdir(tmp_path / "artifacts")) == ("build.asset-unfit", ["acme-1.2.0.tar.gz"])  # noqa: PTH208


@pytest.mark.skipif(os.name == "nt", reason="it makes links and a pipe")
def test_a_link_is_followed_only_within_the_commit(take, tmp_path):
    out = tmp_path / "clone/project/out"
    for name in ("private/key.txt", "clone/shared.txt", "clone/.git/config"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    links = {"good": "../../shared.txt", "key": "../../../private/key.txt", "git": "../../.git/config"}
    for name, target in (
        links | {"gone": "nothing", "loop": "loop", "round": ".", "../away": "../../private"}
    ).items():
        (out / name).symlink_to(target)
    os.mkfifo(out / "pipe")
    names, findings = take({}, "out/**", "away/*.txt")
    assert (names, (tmp_path / "artifacts/good").read_text()) == (["good"], "clone/shared.txt")
    assert {(found.code, found.where) for found in findings} == {
        ("build.asset-unfit", f"asset!{name}") for name in ("key", "git", "gone", "loop", "pipe", "key.txt")
    }


@pytest.mark.parametrize(
    ("content", "members"),
    [
        (b"#!/bin/sh\n" + zipped({"a/b": "b"}), ["a/b"]),
        (tarred({"./inner.zip": zipped({"c": "c"})}), ["inner.zip"]),
        (tarred({"a": "a"}, "xz"), ["a"]),
        (zstandard(tarred({"a": "a"})), ["a"]),
        (zipped({"a": "a" * 99, "b": "b"})[20:], ["tool"]),
        (bytes(2048), ["tool"]),
        (b"\x1f\x8b is no gzip", ["tool"]),
        (b"\x7fELF" + zipped({"a": "a" * 99})[-60:], ["tool"]),
    ],
    ids=["zipapp", "tar", "xz", "zstd", "damaged", "zeros", "gzip", "binary"],
)
def test_a_bundle_is_known_by_its_content(tmp_path, content, members):
    (tmp_path / "tool").write_bytes(content)
    assert [member.name for member in opening.open_asset(tmp_path / "tool").members] == members


@pytest.mark.parametrize(
    ("name", "version", "lasting"),
    [
        ("acme-1.2.0-linux-x86_64.zip", "1.2.0", "acme-*-linux-x86_64.zip"),
        ("acme_v1_2_0.exe", "1.2.0", "acme_v*.exe"),
        ("acme-1.2.0-rc.1.zip", "1.2.0rc1", "acme-*.zip"),
        ("acme-1.2-py3.11.2.zip", "1.2", "acme-*-py3.11.2.zip"),
        ("acme-3.0.1.zip", "0+g1234abc", "acme-*.zip"),
        ("acme-win64.zip", "6", "acme-win64.zip"),
    ],
)
def test_an_assets_name_outlives_a_release(name, version, lasting):
    assert opening.lasting_name(name, [version]) == lasting


@pytest.mark.parametrize(
    ("project", "archives", "others"),
    [
        (
            "Acme.Tool",
            ["acme_tool-1.2.0.tar.gz", "acme_tool-1.2.0-py3-none-any.whl"],
            ["acme_tool-1.2.0-docs.tar.gz", "acme_tool_plugin-1.2.0-py3-none-any.whl", "tool"],
        ),
        (
            "@acme/tool",
            ["acme-tool-1.2.0-next.1.tgz"],
            ["acme-tool-1.2.0-next.1-linux.tgz", "acme-tool-cli-1.2.0.tgz"],
        ),
        ("acme", ["acme-1.2.tar.gz", "acme-1.2.1.tar.gz"], ["acme-1.2.linux-x86_64.tar.gz"]),
    ],
)
def test_given_assets_are_told_from_archives(tmp_path, project, archives, others):
    for name in (*archives, *others, "notes.md", ".gitignore"):
        (tmp_path / name).touch()
    alike = sorted(path for path in tmp_path.iterdir() if path.name.endswith((".whl", ".tar.gz", ".tgz")))
    supplied = sort_out(tmp_path, alike, ["out/*"], project)
    assert ({path.name for path in supplied.archives}, set(supplied.assets)) == (set(archives), set(others))
