"""The manual against the code."""

import re
from pathlib import Path

import msgspec.inspect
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
    # A lane's and a custom check's codes carry its name.
    tests = re.sub(r'"(lane|custom):\w+\.', r'"\1.', tests).replace('"custom.no-notice"', '"custom.RULE"')
    assert [code for code in RULES if f'"{code}"' not in tests] == []


def test_every_setting_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")

    def keys(kind, prefix):
        inner = getattr(kind, "types", None) or [getattr(kind, "value_type", kind)]
        table = next((each for each in inner if isinstance(each, msgspec.inspect.StructType)), None)
        if table is None:
            return [prefix[:-1]]
        prefix += "NAME." if hasattr(kind, "value_type") else ""
        return [name for field in table.fields for name in keys(field.type, f"{prefix}{field.name}.")]

    names = keys(msgspec.inspect.type_info(Settings), "")
    assert [name for name in names if f"`{name}`" not in reference] == []
