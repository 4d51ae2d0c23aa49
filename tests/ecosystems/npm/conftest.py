import secrets

import pytest

from support import registry
from support.advisories import record, write_records
from support.programs import put_on_path

TOKEN = secrets.token_hex(12)


@pytest.fixture(scope="package")
def private_address():
    with registry.running(TOKEN) as served:
        yield served


@pytest.fixture
def private_registry(env, private_address, tmp_path):
    """Lets the test use a registry that asks for a token, and gives that token."""
    registry.use(env, private_address, f"{private_address[5:]}/:_authToken=${{REGISTRY_TOKEN}}\n")
    advisory = record("TEST-2", "leaf", fixed="2.0.0-rc.1", ecosystem="npm")
    env |= {"REGISTRY_TOKEN": TOKEN, "DRAFTGATE_ADVISORIES": str(write_records(tmp_path / "osv", advisory))}
    return TOKEN


@pytest.fixture
def pnpm(env):
    put_on_path(env, "pnpm")
