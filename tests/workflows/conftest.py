"""These tests run in a network namespace, which `make test-workflows` makes.

Each module has a forge of its own. Its fixtures are the stages of one release, so a test can run alone.
"""

import pytest

from support.ci import act
from support.ci.world import running


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    act.require_loopback_alone()
    with running(tmp_path_factory.mktemp("world"), tmp_path_factory.getbasetemp() / "cache") as made:
        yield made
