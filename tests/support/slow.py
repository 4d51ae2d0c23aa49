"""A pytest plugin that marks the tests which `make test` leaves to `make test-all`."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
# These need a tool from .tools or a browser, or run the gate many times over.
PATTERNS = (
    "adoption/*",
    "checks/*/test_npm_*",
    "checks/audit/test_inventory.py",
    "checks/build/test_repair.py",
    "checks/checkout/*",
    "checks/compatibility/test_python_breaks.py",
    "checks/files/test_given_sdist.py",
    "checks/files/test_origins.py",
    "checks/install/test_siblings.py",
    "checks/lane/*",
    "checks/runtimes/*",
    "checks/tests/test_choosing.py",
    "checks/tests/test_evidence.py",
    "checks/tests/test_sessions.py",
    "checks/tests/test_setup.py",
    "checks/types/*",
    "checks/version/test_version_from.py",
    "checks/wheels/*",
    "drafts/test_gitea.py",
    "ecosystems/npm/test_node_evidence.py",
    "ecosystems/npm/test_npm_build.py",
    "ecosystems/npm/test_npm_packaging.py",
    "ecosystems/npm/test_npm_production.py",
    "ecosystems/npm/test_npm_release.py",
    "ecosystems/npm/test_npm_tarball.py",
    "gate/test_applications.py",
    "gate/test_assets.py",
    "gate/test_confirm.py",
    "gate/test_faults.py",
    "gate/test_review_since.py",
    "gate/test_scan_command.py",
    "gate/test_whole_way.py",
    "packages/*",
    "remedies/*",
    "report/test_next_steps.py",
    "report/test_page*",
    "test_docs.py",
)


# First, because `-m` selects in the same hook.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slow = {path for pattern in PATTERNS for path in TESTS.glob(pattern)}
    for item in items:
        if item.path in slow:
            item.add_marker("slow")
