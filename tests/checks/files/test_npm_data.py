"""Tracked files that a tarball's code reads, and that `files` leaves out."""

import subprocess

import pytest

from support.programs import require
from support.projects import Repository
from support.registry import package_files

HEAD = "const fs = require('fs'), path = require('path');\nexports.greet = () => 'hello';\n"


@pytest.fixture
def checked(env, tmp_path, check):
    require("npm", "Install Node.")
    (tmp_path / "home/.npmrc").write_text("offline=true\naudit=false\nupdate-notifier=false\n")

    def run(files):
        repository = Repository(tmp_path / "acme", env)
        repository.commit(package_files() | files)
        return {
            found["where"]: found for found in check(repository, only="files").findings("files.missing-data")
        }

    return run


def test_each_way_to_name_a_file_beside_the_code_is_followed(checked):
    code = """
        exports.page = () => fs.readFileSync(path.join(__dirname, 'templates', 'page.html'));
        const words = path.resolve(__dirname, 'words');
        exports.words = (language) => fs.readFileSync(`${words}/${language}.txt`);
        exports.late = () => [require('./data/table.json'), import('./lib/modern.mjs')];
    """
    modern = "export const query = () => new URL('../sql/all.sql', import.meta.url);"
    lacking = dict.fromkeys(("templates/page.html", "words/en.txt", "data/table.json", "sql/all.sql"), "1")
    found = checked({"index.js": HEAD + code, "lib/modern.mjs": modern} | lacking)

    assert {where: one["level"] for where, one in found.items()} == dict.fromkeys(lacking, "error")
    for one in found.values():
        assert subprocess.run(one["witness"], shell=True, capture_output=True).returncode != 0


def test_a_file_that_the_code_can_do_without_is_no_error(checked):
    code = """
        // fs.readFileSync(path.join(__dirname, 'notes/a.txt'))
        const local = path.join(__dirname, 'local.json');
        exports.local = () => fs.existsSync(local) && fs.readFileSync(local);
        try { exports.cache = fs.readFileSync(__dirname + '/cache/a.txt'); } catch {}
        exports.shipped = () => fs.readFileSync(path.join(__dirname, 'lib', 'b.txt'));
        exports.theirs = () => fs.readFileSync(path.join(process.cwd(), 'tsconfig.json'));
    """
    tracked = dict.fromkeys(("notes/a.txt", "local.json", "cache/a.txt", "lib/b.txt", "tsconfig.json"), "1")

    assert checked({"index.js": HEAD + code} | tracked) == {}
