"""Repositories with several packages. In each, `app` requires `core`, whose folder sorts after it."""

import json

from support.projects import OUR_PYTHON

QUICK = "[tool.draftgate.runtimes]\nversions = []\n"


def python_package(name, *, version="1.2.0", needs=(), code="", tables="", project="", folder=None):
    folder, module = folder or f"packages/{name}/", f"acme_{name}"
    manifest = (
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n\n'
        f'[project]\nname = "acme-{name}"\nversion = "{version}"\ndescription = "Greets."\n'
        f'readme = "README.md"\nrequires-python = "{OUR_PYTHON}"\ndependencies = {json.dumps(list(needs))}\n'
        f"{project}\n{tables}"
    )
    files = {
        "pyproject.toml": manifest,
        "README.md": f"# {name}\n",
        f"src/{module}/__init__.py": code or "def greet():\n    return 'hello'\n",
        f"tests/test_{name}.py": f"from {module} import greet\ndef test_it(): assert greet() == 'hello'\n",
    }
    return {folder.removeprefix("./") + path: content for path, content in files.items()}


def python_app(needs=("acme-core>=1.2",), tables="", **options):
    tables += "\n[tool.uv.sources]\nacme-core = { workspace = true }\n"
    return python_package("app", needs=needs, code="from acme_core import greet\n", tables=tables, **options)


def uv_root(settings="", tables=QUICK):
    workspace = '[tool.uv.workspace]\nmembers = ["packages/*"]\n'
    return {
        "pyproject.toml": f'{workspace}\n[tool.draftgate]\npackages = ["packages/*"]\n{settings}\n{tables}'
    }


def uv_workspace(settings="", tables=QUICK):
    return uv_root(settings, tables) | python_app() | python_package("core")


def npm_package(name, *, code="exports.greet = () => 'hello';\n", folder=None, **fields):
    own = {"name": f"@acme/{name}", "version": "1.2.0", "license": "MIT", "files": ["index.js"]}
    test = "require('node:test')('greets', () => require('assert').equal(require('./').greet(), 'hello'));\n"
    files = {
        "package.json": json.dumps(own | {"scripts": {"test": "node --test"}} | fields),
        "index.js": code,
        "it.test.js": test,
    }
    return {(folder or f"packages/{name}/") + path: content for path, content in files.items()}


def npm_app(wanted="^1.2.0", **fields):
    code = "exports.greet = require('@acme/core').greet;\n"
    return npm_package("app", code=code, dependencies={"@acme/core": wanted}, **fields)


def npm_root(packages=("packages/*",), **fields):
    return {
        "package.json": json.dumps({"name": "acme", "private": True, **fields}),
        ".gitignore": "node_modules\n",
        "release/policy.toml": f"packages = {json.dumps(list(packages))}\n\n[runtimes]\nversions = []\n",
    }
