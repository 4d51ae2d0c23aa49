"""compatibility: the size of a step, and the calls that a changed signature refuses."""

import inspect

import pytest
from packaging.version import Version

from draftgate.checks.compatibility import steps
from draftgate.checks.compatibility.python import calls
from draftgate.ecosystems.python.interface import Call, Parameter


@pytest.mark.parametrize(
    ("old", "new", "size"),
    [
        ("1.2", "1.2.1", "patch"),
        ("1.2.0", "1.2.1rc1", "patch"),
        ("1.2.0", "1.2.0.post1", "patch"),
        ("1.2.3.4", "1.2.3.5", "patch"),
        ("0.3.1", "0.3.2", "patch"),
        ("1.2.9", "1.3.0a1", "minor"),
        ("2025.1.0", "2025.2.0", "minor"),
        ("0.3.1", "0.4.0", "major"),
        ("0.0.3", "0.0.4", "major"),
        ("2025.1", "1!1.0", "major"),
        ("2.0.0rc1", "2.0.0", None),
        ("1.3.0", "1.2.0", None),
    ],
)
def test_the_step(old, new, size):
    assert steps.size(Version(old), Version(new)) == size


@pytest.mark.parametrize(
    ("old", "new", "what", "is_certain"),
    [
        ("a, b=0", "a, b=1, c=0, *args, **kwargs", None, None),
        ("a, /", "b, /", None, None),
        ("a, *, b", "a, b=0", None, None),
        ("a, _cache=0", "a", None, None),
        ("a, b=0", "a, *args, b=0", None, None),
        ("a, *, b=0", "a, **kwargs", None, None),
        ("a, b=0", "a, b", "now requires `b`", True),
        ("a", "a, *, b", "now requires `b`", True),
        ("a, b", "b, a", "has moved `a`, `b`", True),
        ("a, b=0", "a, c=0, b=0", "has moved `b`", True),
        ("a, b=0", "a, **kwargs", "has made `b` keyword-only", True),
        ("a, b", "a, b, /", "takes `a`, `b` only by position", True),
        ("a, *, b, c=0", "a, *, b", "no longer takes `c`", True),
        ("a, b=0", "a, c=0, *, b=0", "has made `b` keyword-only", False),
        ("a, **kwargs", "a, b=0", "no longer takes `**kwargs`", False),
        ("*args", "a, *rest", "now requires `a`", False),
    ],
)
def test_a_changed_signature(old, new, what, is_certain):
    was, now = (inspect.signature(eval(f"lambda {written}: 0")) for written in (old, new))

    def call(signature):
        listed = signature.parameters.values()
        return Call(tuple(Parameter(p.name, p.kind.name, p.default is p.empty) for p in listed), False, False)

    found = calls.difference(call(was), call(now), has_self=False)
    assert (found and found.what, found and not found.doubt) == (what, is_certain)
    if found:
        exec(found.binding.format("signature"), {"signature": was})
        with pytest.raises((TypeError, AssertionError)):
            exec(found.binding.format("signature"), {"signature": now})
