"""The one account of what a project's folders and files are for, where only their names can tell.

A name may decide what is looked at first, or how loudly it is told. It never decides whether a fault in what
users install is one.
"""

import enum
import re


class Role(enum.Enum):
    """What a name suggests. Each value is the pattern of such names, in lower case."""

    SUITE = r"(?:unit_?)?tests?|testsuite"
    TEST_HELPER = r"testing|conftest"
    NAMED_FOR_TESTS = r"(?:.*[_-])?(?:conf)?test(?:s|ing|suite|data|utils?|app|project)?(?:[_-].*)?"
    OTHER_TESTS = (
        r"(?:.*[_-])?(?:py)?tests?|test[_-]?(?:files|cases|apps?|projects?|utils?)|e2e|cypress|mocks"
    )
    SPECS = r"specs?"
    FIXTURES = r"(?:.*[_-])?fixtures?|test[_-]?data"
    SNAPSHOTS = r"snapshots"
    DATA = r"data"
    DOCS = r"docs?|documentation|docs?[_-]?(?:src|site)"
    EXAMPLES = r"examples?|samples?|demos?"
    SHOWCASE = r"tutorials?|playground|binder|.*\{\{.*"
    SITE = r"(?:web)?site"
    TEMPLATES = r"\w*templates?|scaffolds?|skeletons?"
    BENCHMARKS = r"bench(?:es|marks?|marking)?|fuzz(?:ers?|ing)?"
    PROFILING = r"profil(?:er|ing)"
    HIDDEN = r"\..*|.*\.egg-info"
    CI = r"\.?ci|\.(?:github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker|azure-pipelines)"
    NEWS = r"(?:change(?:s|logs?)|news)(?:\.d)?|newsfragments|\.changeset|release[_-]?notes"
    SCRIPTS = r"scripts?"
    TOOLING = r"ci|dev|(?:dev[_-]?)?tools|tooling|hack"
    TASK_FILE = r"noxfile|toxfile|tox\.ini|tasks|dodo|fabfile"
    BUILD = r"bin|build|setup|manage|runtests|versioneer|hatch_build|pdm_build"
    VENDORED = r"vendor(?:ed)?|third[_-]party"
    OPTIONAL = r"contrib|exts?|extensions?|integrations?|plugins?|pyinstaller"


TESTS = (Role.SUITE, Role.TEST_HELPER, Role.FIXTURES)
_NOT_THE_PRODUCT = (
    *(Role.NAMED_FOR_TESTS, Role.FIXTURES, Role.DOCS, Role.EXAMPLES, Role.BENCHMARKS),
    *(Role.HIDDEN, Role.SCRIPTS, Role.TOOLING, Role.TASK_FILE, Role.BUILD, Role.VENDORED),
)
_PURPOSES = {
    "tests": (*TESTS, Role.OTHER_TESTS, Role.SNAPSHOTS),
    "docs": (Role.DOCS,),
    "examples": (Role.EXAMPLES, Role.SHOWCASE),
    "tooling": (Role.HIDDEN, Role.BENCHMARKS),
}
_TEST_MODULE = re.compile(r"_?(?:unit_?)?tests?|test_\w+|\w+_tests?|conftest|testsuite")
_TEST_FILE = re.compile(r"(test_).+(\.py)|.+(_tests?\.py|[._-](?:test|spec)\.[cm]?[jt]sx?)")
_CODE = re.compile(r".+\.(?:py[ix]?|[cm]?[jt]sx?|vue|svelte|[ch](?:pp)?|cc|rs|go)")
# These packages mark a list as one for development.
_PLAINLY_TOOLS = (
    r"(?:sphinx|mkdocs|flake8|types-|tox|nox|pylint|myst).*|mypy|ruff|black|isort|pre-commit|pyright"
)
_PLAINLY_TOOLS += r"|twine|towncrier|codespell|bandit|furo"
DEVELOPMENT_TOOL = re.compile(rf"{_PLAINLY_TOOLS}|(?:pytest|coverage).*|build|hypothesis|mock")
# Tests do not need these. They are slow to install, and locked versions often no longer build.
TOOL_BESIDE_THE_TESTS = re.compile(
    rf"{_PLAINLY_TOOLS}|jupyter.*|.*-stubs|pre-commit-uv|prek|basedpyright|ty|pyrefly|bump.*version|pip-tools"
    r"|ipython|ipdb|cogapp|zensical"
)


def is_named(name: str, *roles: Role) -> bool:
    """Returns whether one folder's or module's name suggests any of the roles."""
    plain = name.lower().strip("_")
    return any(re.fullmatch(role.value, plain) for role in roles)


def is_under(path: str, *roles: Role) -> bool:
    """Returns whether any folder above a file has one of the roles."""
    return any(is_named(folder, *roles) for folder in path.split("/")[:-1])


def is_product(path: str) -> bool:
    """Returns whether a tracked file looks meant for users, and not for working on the project."""
    return not is_under(f"{path.removesuffix('.py')}/", *_NOT_THE_PRODUCT)


def is_test(module: str) -> bool:
    """Returns whether a module, or a package above it, is named as tests are."""
    return any(_TEST_MODULE.fullmatch(part) for part in module.split("."))


def is_code(path: str) -> bool:
    return bool(_CODE.fullmatch(path))


def is_test_file(path: str) -> bool:
    return glob_of_tests(path) is not None


def glob_of_tests(path: str) -> str | None:
    """Returns a glob for the names that a runner collects as it does this file's, if it collects that."""
    named = _TEST_FILE.fullmatch(path.rpartition("/")[2])
    return f"{named[1] or ''}*{named[2] or named[3]}" if named else None


def purpose(path: str) -> str | None:
    """Returns what a file serves: tests, docs, examples or tooling. None means the product."""
    *folders, name = path.removesuffix(".py").split("/")
    served = (key for folder in folders for key, roles in _PURPOSES.items() if is_named(folder, *roles))
    # Further down, a folder of tools or scripts is as likely to be a part of the product.
    is_tooling = (
        is_named(folders[0], Role.SCRIPTS, Role.TOOLING) if folders else is_named(name, Role.TASK_FILE)
    )
    return next(served, "tooling" if is_tooling or name.startswith(".") else None)
