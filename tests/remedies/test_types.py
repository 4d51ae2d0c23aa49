"""Remedies for the types of an npm package, with the real compiler."""

import json
import os
import re

import pytest

from support.following import (
    commands,
    edit,
)
from support.programs import require_fetched
from support.remedies import NPM, Case, each_of, node

GREET = "export declare function greet(): string;\n"
MODULE, SCRIPT = "export const greet = () => 'hello';\n", "exports.greet = () => 'hello';\n"
BOTH = {"lib/a.mjs": MODULE, "lib/a.cjs": SCRIPT}
DUAL = {"import": "./lib/a.mjs", "require": "./lib/a.cjs"}


@pytest.fixture(autouse=True)
def tool(env):
    programs = require_fetched("attw/node_modules/typescript").parent / ".bin"
    env["PATH"] = os.pathsep.join([str(programs), env["PATH"]])


def with_fields(repository, **fields):
    edit(repository, "package.json", lambda content: json.dumps(json.loads(content) | fields))


def beside_each(repository, remedy):
    pairs = re.findall(r"`(\.d\.\w+)` for `(\.\w+)`", remedy)
    repository.write({f"lib/a{types}": GREET for types, code in pairs if f"lib/a{code}" in BOTH})


def beside_each_alone(repository, remedy):
    beside_each(repository, remedy)
    with_fields(repository, exports=DUAL)


def name_it_too(repository, remedy):
    with_fields(repository, **{re.search(r"in `(\w+)` too", remedy)[1]: "lib/types.d.ts"})


def add_the_declarations(repository, remedy):
    with_fields(repository, **{re.search(r"add them to `(\w+)`", remedy)[1]: ["index.js", "index.d.ts"]})


def depend_on_it(repository, remedy):
    with_fields(repository, **{re.search(r"to `(\w+)`", remedy)[1]: {"typed": "1"}})
    commands(repository, remedy)


def assign_it(repository, remedy):
    repository.write({"lib/a.d.ts": f"declare function greet(): string;\n{remedy.split('`')[1]} greet;\n"})


CASES = {
    "types that `exports` hides": Case(
        "types.unresolved",
        node(exports=DUAL, types="lib/types.d.ts") | BOTH | {"lib/types.d.ts": GREET},
        beside_each,
    ),
    "types that only `exports` names": Case(
        "types.unresolved",
        node(main="index.js", exports={"types": "./lib/types.d.ts", "default": "./index.js"})
        | {"lib/types.d.ts": GREET},
        name_it_too,
    ),
    "one declaration for both kinds": Case(
        "types.module-kind",
        node(exports={"types": "./lib/one.d.mts", **DUAL}) | BOTH | {"lib/one.d.mts": GREET},
        beside_each_alone,
    ),
    "a declaration that is left out": Case(
        "types.unresolved", node() | {"index.d.ts": GREET, "lib/other.d.ts": ""}, add_the_declarations
    ),
    "a package that the types import": Case(
        "types.broken",
        node(types="lib/a.d.ts") | {"lib/a.d.ts": f"import {{ A }} from 'typed';\n{GREET}"},
        depend_on_it,
        NPM,
    ),
    "a default export that the code lacks": Case(
        "types.module-kind",
        node(main="lib/a.js")
        | {
            "lib/a.js": "module.exports = () => 'hello';",
            "lib/a.d.ts": "export default function greet(): string;",
        },
        assign_it,
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case, "--previous", "none")
