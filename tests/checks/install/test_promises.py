"""install: commands can be called, `__version__` is the release's, and the dependencies fit."""

import pytest

from support.wheelhouse import add_package, write_wheel
from support.witnesses import what_it_shows

COMMANDS = """
import functools, inspect
from sys import exit as builtin

def decorator(make):
    return lambda function: functools.wraps(function)(make(function))

@decorator
def logged(function):
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

@decorator
def injected(function):
    def wrapper(*args, **kwargs):
        kwargs["argv"] = []
        return function(*args, **kwargs)
    return wrapper

@decorator
def with_context(function):
    def wrapper(*args, **kwargs):
        return function([], *args, **kwargs)
    return wrapper

def needs(argv): open("called", "w")
def keyword(*, argv): ...
def default(argv=None): ...
async def coroutine(): ...

class Needs:
    def __init__(self, argv): ...

class Group:
    def __call__(self, *args): ...

class Settings:
    __signature__ = inspect.signature(needs)

class Application:
    def __call__(self, environ): ...

forwarded, given, with_first = logged(needs), injected(needs), with_context(needs)
partial, group, application, text = functools.partial(needs, []), Group(), Application(), "main"
"""
UNCALLABLE = ("needs", "forwarded", "coroutine", "keyword", "Needs", "application", "text")
CALLABLE = ("default", "given", "with_first", "partial", "group", "Group", "Settings", "builtin")
NAMESPACE = b"__path__ = __import__('pkgutil').extend_path(__path__, __name__)\n"


def test_commands_and_a_version_that_users_would_trip_over(project, check, env):
    scripts = "".join(f'run{n} = "acme.cli:{name}"\n' for n, name in enumerate((*UNCALLABLE, *CALLABLE)))
    files = {
        "src/acme/cli.py": COMMANDS,
        "src/acme/__init__.py": "def __getattr__(name):\n    import acme._about as about\n"
        "    return getattr(about, name)\n",
        "src/acme/_about.py": '"""About."""\n__version__ = "1.1.0"\n',
        "src/acme/_vendor/six.py": '__version__ = "1.16.0"\n',
    }
    repository = project(files, tables=f"[project.scripts]\n{scripts}")
    run = check(repository, only="install")

    told = {found["message"].split("`")[1].rpartition(":")[2]: found for found in run.findings()}
    assert {name: (found["code"], found["level"]) for name, found in told.items()} == {
        **dict.fromkeys(UNCALLABLE, ("install.entry-point", "error")),
        "acme.__version__": ("install.version", "error"),
    }
    assert ("install.version", "wheel!acme/_about.py", 2) in run.places
    assert what_it_shows(told["acme.__version__"], env) == "AssertionError: 1.1.0"
    assert what_it_shows(told["forwarded"], env, repository.path).endswith("required argument: 'argv'")
    assert not (repository.path / "called").exists()


@pytest.mark.parametrize(
    ("code", "levels"),
    [
        ("__version__ = 'v1.2+g12ab (final)'", []),
        ("__version__ = (1, 1, 0, 'final')", ["error"]),
        ("__version__ = '0.0.0'", ["warning"]),
    ],
)
def test_versions_are_compared_as_versions(project, check, code, levels):
    run = check(project({"src/acme/__init__.py": code}), only="install")
    assert [found["level"] for found in run.findings()] == levels


def test_files_and_extras_of_dependencies(project, check, env, shared):
    theirs = {
        "base/__init__.py": b"NAME = 1\n",
        "shared/__init__.py": NAMESPACE,
        "same.py": b"",
        "NOTES": b"1",
    }
    theirs["base-1.0.dist-info/METADATA"] = b"Metadata-Version: 2.1\nName: base\nVersion: 1.0\n"
    write_wheel(shared / "wheels", "base", "1.0", theirs)
    add_package(shared / "wheels", "tool", "1.0", extras=["all", "fast-io"])
    add_package(shared / "wheels", "tool", "2.0", extras=["fast-io", "socks"])
    add_package(shared / "wheels", "reader", "1.0")
    files = {
        "src/base/__init__.py": "",
        "src/shared/__init__.py": b"# Ours.\n" + NAMESPACE,
        "src/same.py": "",
        "src/second/__init__.py": "__version__ = '7.0'\n",
        "src/NOTES": "2",
    }
    tables = (
        '[project.optional-dependencies]\nread = ["reader[zip]"]\ndev = ["helper[gone]"]\n'
        '[tool.hatch.build.targets.wheel]\nonly-include = ["src"]\nsources = ["src"]'
    )
    needed = ["base", "tool[all,Fast_IO,sock]>=1"]
    run = check(project(files, back_end="hatch", dependencies=needed, tables=tables), only="install")

    overwrite, dropped, misspelt, of_an_extra = run.findings()
    assert (overwrite["code"], overwrite["detail"]) == ("install.overwrite", "NOTES\nbase/__init__.py")
    assert (overwrite["where"], overwrite["level"]) == ("wheel!base/__init__.py", "error")
    assert [found["level"] for found in run.findings("install.unknown-extra")] == [
        "warning",
        "error",
        "error",
    ]
    assert "`all`" in dropped["message"] and misspelt["remedy"].startswith("Write `socks`.")
    assert what_it_shows(overwrite, env) == "AssertionError: one file has replaced the other"
    assert what_it_shows(of_an_extra, env) == "AssertionError: []"
