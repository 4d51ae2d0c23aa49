"""Programs that some tests need, and that a contributor may not have."""

import os
import shutil

import pytest


def require(program_name, remedy):
    """The program's path. Without it the test is skipped, or fails where every test must run, as in CI."""
    if path := shutil.which(program_name):
        return path
    reason = f"{program_name} is not on PATH. {remedy}"
    if os.environ.get("DRAFTGATE_ALL_TESTS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
