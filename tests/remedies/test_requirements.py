"""Remedies that change what the package requires."""

from support.following import entry, replacing, requirement
from support.remedies import INIT, NPM, UV, Case, each_of, needing, node, python

FLAT = {INIT: None, "acme/__init__.py": "import undeclared\n"}
CASES = {
    "a newer dependency": Case(
        "install.import-failed",
        needing("moving>=1.0", "still", code="import still\nfrom moving import OLD\n"),
        requirement,
        f"{UV} --upgrade-package moving==1.1 --upgrade-package still==1.0",
        said="moving 1.1, which is locked, but users get 2.4.*`moving>=1.0,<2`",
    ),
    "a newer dependency's dependency": Case(
        "install.import-failed",
        needing("above", code="import above\n"),
        requirement,
        f"{UV} --upgrade-package moving==1.0",
        said="moving 1.0, which is locked, but users get 2.4.*`moving<1.1`",
    ),
    "a newer dependency, with no lock": Case(
        "install.import-failed",
        needing("moving>=1.0", code="from moving import OLD\n"),
        requirement,
        said="moving 1.0, which is the lowest declared",
    ),
    "npm's newer dependency": Case(
        "install.import-failed",
        node("require('moving').old()", dependencies={"moving": "1.0.0"}),
        requirement,
        NPM,
        node("require('moving').old()", dependencies={"moving": ">=1.0.0"}),
        said='moving 1.0.0, which is locked, but users get 2.0.0.*"moving": ">=1.0.0 <2"',
    ),
    "an undeclared package": Case(
        "install.undeclared-import", needing(code="import yaml\n"), requirement, UV
    ),
    "an exception beside a flat layout": Case(
        "install.undeclared-import", python(FLAT, back_end="setuptools"), entry
    ),
    "a misspelt extra": Case(
        "install.unknown-extra",
        needing("modal[fats]"),
        replacing("pyproject.toml", "fats", r"Write `(\w+)`"),
        UV,
    ),
}


@each_of(CASES)
def test_a_remedy_that_is_followed(follow, case):
    follow(case)
