"""runtimes: a tarball on the oldest Node and with the lowest dependencies that it admits."""

import subprocess
import sys

import pytest

from support import registry
from support.programs import require
from support.runtimes import offer, tried
from support.witnesses import what_it_shows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="A witness is for a POSIX shell.")
GREET = "exports.greet = () => 'hello';\n"
LIB = [
    ({"name": "lib", "version": f"1.{minor}.0"}, {"index.js": "exports.fresh = () => 0;" * (minor >= 2)})
    for minor in range(4)
]


@pytest.fixture(autouse=True)
def releases(env):
    node = require("node", "Install Node.")
    if subprocess.check_output([node, "--version"], text=True).startswith("v18."):
        pytest.skip("The main Node must be newer than the fetched one.")
    with registry.running(None, LIB) as address:
        registry.use(env, address)
        yield


def test_syntax_that_the_oldest_node_lacks(package, check, env):
    offer(env, "nodejs-18")
    files = {
        "index.js": "const letters = /[\\p{L}--[a-z]]/v;\n" + GREET,
        "lib/cli.js": "#!/usr/bin/env node\nrequire('./late.js');\n",
        "lib/late.js": "/a/v;\n",
    }
    run = check(package(files, engines={"node": ">=18"}, bin="lib/cli.js"), only="runtimes")

    errors = {found["where"]: found for found in run.findings("runtimes.import-failed")}
    assert errors.keys() == {"tarball!index.js", "tarball!lib/late.js"}
    for found in errors.values():
        assert "on Node 18: SyntaxError" in found["message"] and "`engines.node`" in found["remedy"]
        assert "Invalid regular expression flags" in what_it_shows(found, env, lines=30)


def test_a_tested_call_that_the_oldest_node_lacks(package, check, env):
    offer(env, "nodejs-18")
    files = {"index.js": "exports.greet = () => ['hello'].toSorted()[0];\n"}
    run = check(package(files, engines={"node": ">=18"}), only="runtimes")

    (found,) = run.check("runtimes")["findings"]
    assert (found["code"], found["level"], found["where"]) == (
        "runtimes.test-failed",
        "error",
        "tarball!index.js",
    )
    assert ("18", "lowest", "tests") in tried(run)
    assert "toSorted is not a function" in what_it_shows(found, env, lines=60)


def test_a_bound_that_is_too_low(package, check, env):
    files = {"index.js": "require('lib').fresh();\n" + GREET, "release/policy.toml": "runtimes.tests = false"}
    run = check(package(files, dependencies={"lib": "^1.0.0"}), only="runtimes")

    (found,) = run.check("runtimes")["findings"]
    assert found["level"] == "error" and found["remedy"].startswith('Require `"lib": "^1.2.0"`.')
    assert "fresh is not a function" in what_it_shows(found, env, lines=30)


def test_another_node_is_the_main_one_if_that_on_path_is_not_admitted(package, check, env):
    offer(env, "nodejs-18")
    run = check(package({}, engines={"node": "^18"}), only="runtimes")

    assert (run.exit_code, tried(run)) == (0, {("18", "newest", "tests")})
