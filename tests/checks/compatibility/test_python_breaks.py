"""compatibility: one wheel against the one before it."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from support.projects import OUR_PYTHON
from support.wheelhouse import write_wheel

DECORATORS = """
    import functools

    def logged(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)
        return wrapper

    def still_positional(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(**dict(zip("ab", args)), **kwargs)
        return wrapper

    def hiding(function):
        return lambda *args, **kwargs: function(*args, **kwargs)
"""
TOP = "from ._core import *\nfrom ._core import Client, Failed\n"
SHIM = "def __getattr__(name):\n    return print if name == 'shimmed' else getattr(0, name)\n"
OLD = {
    "acme/__init__.py": f"import os\nfrom typing import TypeVar\n{TOP}T = TypeVar('T')\ndef shimmed(): ...\n",
    "acme/_decorators.py": DECORATORS,
    "acme/_core.py": """
        import json
        from ._decorators import hiding, logged

        class Base:
            def inherited(self): ...
        class Client(Base):
            def __init__(self, address):
                self.address, self.timeout, self.later = address, 1, 2
            def close(self): ...
            def lifted(self): ...
            def static(self, a): ...
            def send(self, data, retries=0): ...
            def size(self): ...
            @property
            def plain(self): ...
        class Child(Client): ...
        class Lazy:
            def old(self): ...
        class Failed(ValueError): ...
        @logged
        def decorated(a, b=0): ...
        def gentle(a, b=0): ...
        @hiding
        def hidden(a, b=0): ...
        def fetch(url): ...
        def wider(a): ...
        def made(): ...
    """,
    "acme/helpers.py": "def named(): ...\ndef unnamed(): ...\ndef in_the_changelog(): ...\n",
    "acme/listed/__init__.py": "__all__ = ['a']\na = 1\n",
    "acme/listed/inner.py": "",
    "acme/many.py": "__all__ = list('abcdefg')\na = b = c = d = e = f = g = 1\n",
    "acme/featured.py": "import optional\n__all__ = ['use']\ndef use(): ...\n",
    "acme/elsewhere.py": "import no_such_module\n__all__ = ['use']\ndef use(): ...\n",
    "docs/conf.py": "",
}
NEW = {
    "acme/__init__.py": TOP + SHIM,
    "acme/_decorators.py": DECORATORS,
    "acme/_core.py": """
        from ._decorators import hiding, logged, still_positional

        class Base:
            def lifted(self): ...
        class Client(Base):
            def __init__(self, address):
                self.address, self.plain = address, 1
                self._set_up()
            def _set_up(self):
                self.later = 2
            @staticmethod
            def static(a): ...
            def send(self, data, *, retries=0): ...
            @property
            def size(self): ...
        class Child(Client): ...
        class Lazy:
            def __getattr__(self, name):
                return print
        class Failed(Exception): ...
        @logged
        def decorated(a): ...
        @still_positional
        def gentle(a, *, b=0): ...
        @hiding
        def hidden(a): ...
        def fetch(address): ...
        def wider(a, b=0): ...
    """,
    "acme/helpers.py": "",
    "acme/many.py": "",
    "acme/featured.py": "import optional\n",
    "acme/elsewhere.py": "import no_such_module\n__all__ = []\n",
}
README = "`acme.helpers.named` helps.\n\n# Changelog\n\nMended `acme.helpers.in_the_changelog`.\n"
EXTRAS = "".join(f"Provides-Extra: {extra}\n" for extra in ("feature", "yaml", "test"))
EXTRAS += "Requires-Dist: optional; extra == 'feature'\n"


@pytest.fixture
def compare(project, check, tmp_path):
    """Checks a project of the `new` files, at 1.2.0, against a wheel of the `old` ones."""

    def run(old, new, *, was="1.1.0", metadata="", more=None, only="compatibility", **options):
        files = {name: dedent(code).encode() for name, code in old.items()}
        fields = (
            f"Metadata-Version: 2.4\nName: acme\nVersion: {was}\nRequires-Python: {OUR_PYTHON}\n{metadata}"
        )
        files[f"acme-{was}.dist-info/METADATA"] = fields.encode()
        previous = write_wheel(tmp_path, "acme", was, files)
        repository = project(
            {f"src/{name}": dedent(code) for name, code in new.items()} | (more or {}), **options
        )
        return check(repository, "--previous", previous, only=only)

    return run


def listed(run, code):
    return [line.partition(" (")[0] for found in run.findings(code) for line in found["detail"].split("\n")]


def test_a_patch_that_breaks_in_many_ways(compare, env, shared):
    commands = {"acme-1.2.0.dist-info/entry_points.txt": "[console_scripts]\nacme = acme:made\n"}
    run = compare(
        OLD | commands,
        NEW,
        was="1.2.0",
        version="1.2.1",
        metadata=f"{EXTRAS}\n{README}",
        project="optional-dependencies = { feature = ['optional'] }",
    )
    errors = {found["where"]: found for found in run.findings() if found["level"] == "error"}

    assert {
        where: found["message"].removeprefix(f"Since 1.2.0, {where} ") for where, found in errors.items()
    } == {
        "acme.Base.inherited": "is gone.",
        "acme.Client.close": "is gone.",
        "acme.Client.timeout": "is gone.",
        "acme.Client.send": "has made `retries` keyword-only.",
        "acme.Client.size": "has become a property.",
        "acme.Failed": "is no longer a subclass of ValueError.",
        "acme.decorated": "no longer takes `b`.",
        "acme.fetch": "has renamed `url` to `address`.",
        "acme.made": "is gone.",
        "acme.listed": "is gone.",
        "acme.helpers.named": "is gone.",
        "acme.featured.use": "is gone.",
        "acme.many.*": "Since 1.2.0, acme.many.a is gone. 6 more in acme.many.* are removed.",
        "the command acme": "is gone.",
        "the extra yaml": "is gone.",
    }
    assert listed(run, "compatibility.unconfirmed") == [
        "acme.elsewhere.use is gone",
        "acme.gentle has made `b` keyword-only",
        "acme.hidden no longer takes `b`",
    ]
    assert [line.removesuffix(" is gone") for line in listed(run, "compatibility.unoffered")] == [
        "acme.T",
        "acme.helpers.in_the_changelog",
        "acme.helpers.unnamed",
        "the extra test",
    ]
    assert "acme.elsewhere was only read" in "".join(run.report["limitations"])
    assert (run.exit_code, "release this as 1.3.0" in errors["acme.made"]["remedy"]) == (1, True)

    env |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}", "UV_OFFLINE": "1"}
    env["UV_FIND_LINKS"] = str(shared / "wheels")
    for where, error in (
        ("acme.Client.send", "TypeError: too many positional arguments"),
        ("acme.Client.timeout", "AttributeError: 'Client' object has no attribute 'timeout'"),
        ("acme.featured.use", "ImportError: cannot import name 'use'"),
        ("the command acme", "AssertionError"),
    ):
        done = subprocess.run(["sh", "-c", errors[where]["witness"]], env=env, capture_output=True, text=True)
        assert error in done.stderr.splitlines()[-1]


def test_without_a_stated_interface_and_beside_changes(compare):
    old = {
        "acme/__init__.py": "",
        "acme/tools.py": "import os\nLIMIT = 1\ndef cut(): ...\ndef accepted(): ...\ndef shimmed(): ...\n",
    }
    new = {"acme/__init__.py": "", "acme/tools.py": "globals()['shimmed'] = print\n"}
    entry = '[[finding]]\ncode = "compatibility.removed"\nwhere = "*.accepted"\nreason = "It is unused."\n'
    more = {"release/exceptions.toml": entry}
    run = compare(old, new, was="1.2.0", version="1.2.1", more=more, only="compatibility,changes")

    assert [(found["code"], found["where"], found["excepted"]) for found in run.findings()] == [
        ("changes.public-name", "wheel!acme/tools.py", False),
        ("compatibility.removed", "acme.tools.accepted", True),
        ("compatibility.removed", "acme.tools.cut", False),
    ]
    assert run.findings()[0]["message"].endswith("is gone: acme.tools.LIMIT.")


def test_a_minor_step_may_break_and_the_old_code_sees_nothing_of_the_users(compare, env):
    env["PRIVATE"] = "1"
    old = """
        import os
        assert "PRIVATE" not in os.environ
        def greet(name=None): ...
    """
    run = compare({"acme/__init__.py": old}, {}, tables="[tool.draftgate]\nenv = ['PRIVATE']")
    assert run.exit_code == 0
    assert listed(run, "compatibility.allowed") == ["acme.greet no longer takes `name`"]


def test_breaks_in_and_an_exception_for_the_older_code(compare):
    entry = '[[finding]]\ncode = "changes.public-name"\nreason = "The notes tell of it."\n'
    run = compare(
        {"acme/__init__.py": "def wave(): ...\n"},
        {},
        more={"release/exceptions.toml": entry},
        tables="[tool.draftgate.compatibility]\nbreaks_in = 'major'",
        only="compatibility,changes",
    )
    assert [(found["code"], found["excepted"]) for found in run.findings()] == [
        ("changes.public-name", True),
        ("compatibility.removed", False),
    ]


@pytest.mark.parametrize(
    ("code", "metadata", "said"),
    [
        ("import os\nos._exit(3)\n", "", "acme was only read, since 1.1.0 cannot import it here"),
        ("", "Requires-Dist: no-such-package\n", "acme-1.1.0-py3-none-any.whl cannot be installed"),
    ],
)
def test_a_previous_release_that_no_longer_works_is_a_limitation(compare, code, metadata, said):
    run = compare({"acme/__init__.py": code}, {}, metadata=metadata)
    assert (run.exit_code, said in "".join(run.report["limitations"])) == (0, True)


def test_a_special_method_that_only_refused_is_no_loss(compare):
    old = """
        class Item:
            def __getitem__(self, key):
                raise TypeError(f"{type(self).__name__} has no items")
            def __len__(self):
                if self is None:
                    raise TypeError
                return 0
    """
    run = compare(
        {"acme/__init__.py": old}, {"acme/__init__.py": "class Item: ..."}, was="1.2.0", version="1.2.1"
    )

    assert [found["where"] for found in run.findings()] == ["acme.Item.__len__"]
