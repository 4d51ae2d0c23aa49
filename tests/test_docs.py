"""The manual against the code."""

import re
from pathlib import Path

import msgspec
import pytest

import generated_docs
from draftgate.codes import RULES
from draftgate.policy.settings import Settings

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", generated_docs.TABLES)
def test_generated_tables_are_current(page):
    assert (ROOT / "docs" / page).read_text(encoding="utf-8") == generated_docs.current(page), (
        "Run `make docs`."
    )


def test_every_finding_code_is_expected_by_a_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/test_*.py"))
    assert [code for code in RULES if f'"{code}"' not in tests] == []


def test_every_setting_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    names = [
        name
        for key, value in msgspec.structs.asdict(Settings()).items()
        for name in (
            [f"{key}.{field}" for field in value.__struct_fields__]
            if isinstance(value, msgspec.Struct)
            else [key]
        )
    ]
    assert [name for name in names if f"`{name}`" not in reference] == []


def test_links_between_pages_resolve():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
