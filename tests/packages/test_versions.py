"""Which packages a tag releases, and what their requirements on one another must meet."""

import shutil

import pytest

from support import following, wheelhouse
from support.servers import closed_address
from support.workspaces import python_app, python_package, uv_root, uv_workspace

APP, CORE = "packages/app", "packages/core"
PRIVATE = 'classifiers = ["Private :: Do Not Upload"]'


@pytest.fixture
def index(env, tmp_path):
    return wheelhouse.beside(env, tmp_path)


def test_an_unchanged_package_is_left_out_and_a_changed_one_is_refused(
    index, workspace, check, draftgate, command
):
    repository = workspace(uv_workspace())
    for path in draftgate("build", "--project", repository.path).folder.glob("artifacts/*"):
        shutil.copy(path, index)
    assert check(repository, only="packages").codes == {"packages.nothing-new"}

    # Its tests are not what users install.
    repository.commit(python_app(version="1.3.0") | {f"{CORE}/tests/notes.txt": "More."}, tag="v1.3.0")
    run = check(repository)
    assert [bool(each["left_out"]) for each in run.report["packages"]] == [True, False], run
    assert {path.name.partition("-")[0] for path in run.folder.glob("draft/acme*")} == {"acme_app"}
    assert "acme-core 1.2.0 is left out" in run.stdout
    assert (run.report["comparison"]["previous"], command("verify", run.folder).exit_code) == ("1.2.0", 0)

    changed = python_package("core", code="def greet():\n    return 'hel' + 'lo'\n")
    repository.commit(changed | python_app(version="1.4.0"), tag="v1.4.0")
    (found,) = check(repository, only="packages").findings()
    assert (found["code"], found["unit"], found["detail"]) == (
        "packages.changed",
        CORE,
        f"wheel@{CORE}!acme_core/__init__.py",
    )
    repository.commit({f"{CORE}/pyproject.toml": changed[f"{CORE}/pyproject.toml"].replace("1.2.0", "1.2.1")})
    assert check(repository, "--tag", "1.4.0", only="packages,version").exit_code == 0


@pytest.mark.parametrize(
    ("tag", "mismatched"),
    [("v1.2.0", set()), ("v9.0.0", {APP, CORE}), ("acme-core-v0.3.0", set()), ("acme-core-v1.2.0", {CORE})],
)
def test_the_tag_must_be_the_version_of_a_package(workspace, check, tag, mismatched):
    files = uv_root() | python_app(["acme-core"]) | python_package("core", version="0.3.0")
    run = check(workspace(files, tag), only="version")
    assert {found["unit"] for found in run.findings("version.mismatch")} == mismatched
    assert (run.report["source"]["tag"], "rehearsal" in run.stdout) == (tag, False)


def test_version_from_writes_the_tag_into_those_that_share_it(workspace, check):
    own = python_package("core", version="0.3.0", tables='[tool.draftgate]\nversion_from = "manifest"')
    files = uv_root('version_from = "tag"') | python_app(["acme-core"], version="0.0.0") | own
    run = check(workspace(files, "v2.0.0"), only="version,packages")
    assert ([each["version"] for each in run.report["packages"]], run.exit_code) == (["0.3.0", "2.0.0"], 0)


def test_a_version_that_never_was_is_an_error_and_a_released_one_is_taken(index, workspace, check):
    repository = workspace(uv_workspace() | python_app(["acme-core<1"]))
    (found,) = check(repository, only="packages").findings()
    assert (found["code"], found["where"]) == ("packages.unmet-sibling", f"wheel@{APP}!METADATA")
    wheelhouse.add_package(index, "acme-core", "0.9", code="def greet():\n    return 'hello'\n")
    run = check(repository, only=f"packages,tests@{APP}")
    assert (run.exit_code, run.report["packages"][1]["needs"]) == (0, []), run


def test_a_private_sibling_is_an_error_even_if_the_index_has_that_name(index, workspace, check):
    wheelhouse.add_package(index, "acme-core", "1.2.0")
    run = check(workspace(uv_workspace() | python_package("core", project=PRIVATE)), only="packages")
    assert [(found["code"], found["unit"]) for found in run.findings()] == [("packages.private-sibling", APP)]


def test_a_member_that_is_not_released_must_be_on_the_index(workspace, check):
    files = uv_workspace()
    files["pyproject.toml"] = files["pyproject.toml"].replace(
        'packages = ["packages/*"]', f'packages = ["{APP}"]'
    )
    repository = workspace(files)
    (found,) = check(repository, only="packages").findings("packages.unmet-sibling")
    following.given("packages", following.quoted(r'Add "(.+)" to'))(repository, found["remedy"])
    repository.commit()
    assert check(repository, only="packages").exit_code == 0


@pytest.mark.parametrize(
    ("back", "codes"),
    [
        ({"needs": ["acme-app"]}, {"packages.circle"}),
        ({"project": "optional-dependencies.cli = ['acme-app']"}, set()),
    ],
)
def test_a_circle_has_an_order_all_the_same(workspace, check, back, codes):
    run = check(workspace(uv_workspace() | python_package("core", **back)), only="packages,install")
    assert (run.codes, run.exit_code) == (codes, 0), run
    assert codes or [each["unit"] for each in run.report["packages"]] == [CORE, APP]


def test_a_name_that_only_the_build_tells_may_be_taken_twice(workspace, check):
    script = "import setuptools\nsetuptools.setup(name='-'.join(['acme', 'core']), version='1.2.0')\n"
    run = check(workspace(uv_workspace() | {"packages/twin/setup.py": script}), only="packages")
    assert "packages.same-name" in run.codes


def test_an_index_that_does_not_answer_is_a_gap_for_a_version_that_may_be_old(workspace, check, env):
    files = uv_root() | python_app(["acme-core"]) | python_package("core", version="0.3.0")
    env |= {"PIP_INDEX_URL": f"{closed_address()}/simple", "PIP_NO_INDEX": "0", "UV_OFFLINE": "1"}
    run = check(workspace(files), only="packages")
    assert [(found["code"], found["unit"]) for found in run.findings()] == [("packages.incomplete", CORE)], (
        run
    )
