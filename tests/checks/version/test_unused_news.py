"""version: news fragments that a release has left."""

TOWNCRIER = """
[tool.towncrier]
package_dir = "src"
ignore = ["keep.*"]
type = [{ name = "Added" }, { directory = "fix", name = "Fixed" }]
"""
LEFT = {
    "src/acme/newsfragments/12.added.md": "Waves.",
    "src/acme/newsfragments/+odd.fix": "Mended.",
    "notes/a.md": "Greets.",
    ".changeset/red-fox.md": '---\n"acme": minor\n---\nWaves.',
}
NO_FRAGMENTS = {
    **{f"src/acme/newsfragments/{name}": "" for name in ("README.md", ".gitignore", "keep.fix", "3.misc")},
    "tox.ini": "[scriv]\nfragment_directory = notes\n",
    "notes/README.md": "",
    "changelog.d/b.md": "",
    ".changeset/config.json": "{}",
    ".changeset/other.md": '---\n"acme-cli": patch\n---\nacme: minor things.',
    ".changeset/used.md": "---\nacme: patch\n---\n",
    ".changeset/pre.json": '{"changesets": ["used"]}',
    "releasenotes/notes/waves-0123456789abcdef.yaml": "features: [Waves]",
    "CHANGELOG.md": "## 1.1.0\n\nOlder.\n",
}


def test_they_are_one_warning_for_each_tool_once_there_is_a_tag(project, check):
    repository = project(LEFT | NO_FRAGMENTS, tables=TOWNCRIER)
    assert check(repository, only="version").findings() == []

    run = check(repository, "--tag", "v1.2.0", only="version")
    assert (run.exit_code, run.codes) == (0, {"version.unused-news"})
    assert {found["where"]: found["message"].rpartition(": ")[2] for found in run.findings()} == {
        "src/acme/newsfragments": "+odd.fix, 12.added.md.",
        "notes": "a.md.",
        ".changeset": "red-fox.md.",
    }

    repository.commit(dict.fromkeys(LEFT))
    assert check(repository, "--tag", "v1.2.0", only="version").codes == {"version.no-notes"}


def test_a_pre_release_may_keep_them(project, check):
    repository = project(LEFT, version="1.2.0rc1", tag="v1.2.0rc1", tables=TOWNCRIER)
    assert check(repository, only="version").findings() == []
