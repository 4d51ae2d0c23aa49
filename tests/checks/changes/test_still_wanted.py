"""changes: a loss is an error where the project itself still counts on what was lost."""

import pytest

from support.wheelhouse import write_wheel

READER = "import pathlib\n\nHERE = pathlib.Path(__file__).parent / 'schemas'\n"
SCRIPT = {"acme-1.1.0.dist-info/entry_points.txt": b"[console_scripts]\nacme = acme:greet\n"}


@pytest.fixture
def lost(project, check, tmp_path):
    def lost(before, files, **options):
        (tmp_path / "old").mkdir()
        metadata = {"acme-1.1.0.dist-info/METADATA": b"Metadata-Version: 2.4\nName: acme\nVersion: 1.1.0\n"}
        write_wheel(tmp_path / "old", "acme", "1.1.0", {"acme/__init__.py": b""} | metadata | before)
        run = check(project(files, **options), "--previous", tmp_path / "old", only="changes")
        return [found["where"] for found in run.findings("changes.lost")]

    return lost


@pytest.mark.parametrize(
    ("code", "places"),
    [(READER, ["wheel!acme/schemas"]), ("KEY = 'schemas'\n", []), (READER.replace("schemas", "other"), [])],
)
def test_a_folder_of_data(lost, code, places):
    files = {"src/acme/reader.py": code, "src/acme/schemas/v1/a.json": "{}"}
    assert lost({"acme/schemas/v1/a.json": b"{}"}, files, back_end="setuptools") == places


def test_data_that_was_deleted_too_is_no_error(lost):
    assert lost({"acme/schemas/a.json": b"{}"}, {"src/acme/reader.py": READER}) == []


@pytest.mark.parametrize(
    ("readme", "scripts", "places"),
    [
        ("```sh\nacme --help\n```\n", "", ["the command acme"]),
        ("Run it:\n\n    $ acme\n", "", ["the command acme"]),
        ("acme greets.\n\n```python\nimport acme\nacme = 1\n```\n\n    python -m acme now\n", "", []),
        ("```sh\nacme --help\n```\n", "scripts = { greet = 'acme:greet' }", []),
    ],
)
def test_a_command(lost, readme, scripts, places):
    assert lost(SCRIPT, {"README.md": readme}, project=scripts) == places
