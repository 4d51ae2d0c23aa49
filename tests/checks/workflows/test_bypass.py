"""workflows.bypass: the ways in which projects upload, and what only looks like one."""

import json
import subprocess
import textwrap
from importlib import metadata

import pytest

from draftgate.adoption import workflows
from draftgate.checks.workflows import bypass
from draftgate.checks.workflows.bypass import Released
from draftgate.checks.workflows.reading.tree import Tree
from support.projects import command_line

PATH = ".github/workflows/release.yml"
PYPA = "uses: pypa/gh-action-pypi-publish@release/v1"
BOTH = [Released(".", "pypi"), Released(".", "npm")]


def workflow(*steps, on="push", job=""):
    """The first step is on line 6. One that is only a command starts on line 7."""
    written = (
        step if step.startswith(("uses:", "run:", "if:")) else "run: |\n" + textwrap.indent(step, "  ")
        for step in steps
    )
    listed = "".join(f"      - {textwrap.indent(step, ' ' * 8).lstrip()}\n" for step in written)
    return f"on: {on}\njobs:\n  ship:\n    runs-on: ubuntu-latest\n    steps:\n{listed}{job}"


def package(name="acme", **fields):
    return json.dumps({"name": name, "version": "1.0.0", **fields})


def scripts(**named):
    return {"package.json": package(scripts=named)}


SWITCH = """#!/bin/sh
ship() {
  twine upload dist/*
}
case "$1" in
  lint) ruff check ;;
  ship|all)
    ship
    ;;
esac
"""
NOXFILE = """
import nox

def push(session):
    session.run("python", "-m", "twine", "upload", *files)

@nox.session(name="to-index")
def release(session):
    push(session)

@nox.session
def tests(session):
    session.log("Then run twine upload dist/*")
    session.run("pytest")
"""
ACTION = """
inputs: {url: {default: ""}}
runs:
  using: composite
  steps:
    - uses: pypa/gh-action-pypi-publish@release/v1
      with:
        repository-url: ${{ inputs.url }}
"""
FILES = {
    "pyproject.toml": """
        [project]
        name = "acme"
        [tool.hatch.envs.ci.scripts]
        out = ["hatch build", "push"]
        push = "hatch publish"
        [tool.pdm.scripts]
        out = {shell = "twine upload dist/*"}
        [tool.poe.tasks]
        push = "uv publish"
        out = ["push"]
        [[tool.uv.index]]
        name = "rehearsal"
        publish-url = "https://test.index.invalid/legacy/"
    """,
    **scripts(release="npm run build && run-s ship:*", **{"ship:it": "npm publish", "build": "tsc"}),
    "Makefile": "UP ?= python -m twine\ntest:\n\tpytest\nout: push\npush:\n\t@$(UP) \\\n\t upload x\n",
    "justfile": 'out level="patch": push\n\npush:\n    uv publish\n',
    "Taskfile.yml": "tasks: {out: {cmds: [{task: push}]}, push: {cmds: [poetry publish]}}",
    "tox.ini": "[testenv]\ncommands =\n  pytest\n  push: twine upload x\n[testenv:out]\ncommands=uv publish",
    "noxfile.py": NOXFILE,
    "tools/ci.sh": SWITCH,
    "tools/loop.sh": "./tools/loop.sh\n./tools/loop.sh again\n",
    "tools/out.py": "import subprocess\ncommand = ['twine', 'upload']\nsubprocess.call(command + files)",
    "tools/out.mjs": "await execa('npm', ['publish', ...(dry ? ['--dry-run'] : [])]);",
    "tools/library.ts": "import { publish } from 'release-scripts'\npublish({})",
    "tools/say.js": "// execSync('npm publish')\nconsole.log('npm publish');",
    ".github/actions/out/action.yml": ACTION,
    "other/pyproject.toml": '[project]\nname = "other"',
    "web/package.json": package("@acme/web"),
}
UPLOADS = [
    PYPA,
    f"{PYPA}\nwith:\n  repository-url: ${{{{ inputs.trial && 'https://test.pypi.invalid' || '' }}}}",
    "uses: JS-DevTools/npm-publish@v3",
    "uses: JRubics/poetry-publish@v2",
    "uses: cycjimmy/semantic-release-action@v4",
    "uses: changesets/action@v1\nwith:\n  publish: pnpm release",
    "uses: PyO3/maturin-action@v1\nwith:\n  command: upload\n  args: dist/*",
    "uses: ./.github/actions/out",
    "run: >\n  twine\n  upload dist/*",
    "python3.12 -Im twine \\\n  upload --skip-existing dist/*",
    "uvx --from twine==6.1 twine upload dist/*",
    "uv run --with twine --python 3.12 twine upload dist/*",
    "pipx run twine upload -r pypi dist/*",
    'if [ -n "$TAG" ]; then TWINE_USERNAME=me .venv/bin/twine upload dist/*; fi',
    "find dist -name '*.whl' -exec twine upload {} +",
    "ls dist/* | xargs -n 1 twine upload",
    "bash -ec 'uv build && uv publish'",
    "(cd other && uv build); uv build; uv publish",
    "twine upload --repository-url https://packages.example.com/simple dist/*",
    *(f"{tool} publish" for tool in ("poetry", "hatch", "pdm", "flit", "rye", "maturin", "python -m flit")),
    "python setup.py sdist upload",
    *(
        f"{tool} publish"
        for tool in ("npm", "pnpm -r", "yarn", "yarn npm", "bun", "npx lerna", "pnpm changeset")
    ),
    "npm --access public publish ${{ inputs.dry && '--dry-run' || '' }}",
    'if [ -z "$TAG" ]; then FLAGS=--dry-run; fi; npm publish $FLAGS',
    'said="$(npm publish 2>&1)"',
    "npx -y -p semantic-release@24 semantic-release",
    "npx release-it --ci",
    "yarn workspaces foreach --all npm publish",
    "npm run release",
    "yarn release",
    "make out",
    "just out",
    "task out",
    "tox -e out",
    "python -m tox run -e py312-push",
    "uvx nox -s to-index",
    "hatch run ci:out",
    "pdm run out",
    "poetry run poe out",
    "./tools/ci.sh ship",
    "bash ${{ github.workspace }}/tools/ci.sh all",
    "uv run tools/out.py",
    "node tools/out.mjs",
    "tsx tools/library.ts",
    'if [ -d venv ]; then PREFIX=venv/bin/; else PREFIX=""; fi; ${PREFIX}twine upload dist/*',
    "${PREFIX}twine upload dist/*",
]
NO_UPLOADS = [
    "# twine upload dist/*",
    "pytest # && npm publish",
    'echo "Then run:\n  npm publish; twine upload dist/*"',
    "echo 'Run `npm publish`'",
    'echo "Run \\`npm publish\\`"',
    "cat <<'END' > notes.md\nnpm publish\nEND",
    "pip install twine && twine check dist/*",
    "npm publish --dry-run",
    "run: npm publish\nenv:\n  npm_config_dry_run: true",
    "npm run ship:it -- --dry-run",
    "uv publish --dry-run",
    "npx semantic-release --dry-run",
    "npx release-it --no-npm",
    "npx pkg-pr-new publish",
    "npx jsr publish",
    "cargo publish",
    "npx changeset version",
    "semantic-release publish",
    "twine upload -r testpypi dist/*",
    "run: twine upload dist/*\nenv:\n  TWINE_REPOSITORY_URL: http://localhost:8080",
    "uv publish --index rehearsal",
    "poetry config repositories.x https://test.index.invalid\npoetry publish -r x",
    "npm publish --registry http://127.0.0.1:4873",
    "npm config set registry http://verdaccio:4873\nnpm publish",
    f"{PYPA}\nwith:\n  repository-url: https://test.index.invalid/legacy/",
    "uses: ./.github/actions/out\nwith:\n  url: https://test.index.invalid/legacy/",
    "uses: JS-DevTools/npm-publish@v3\nwith:\n  dry-run: true",
    "uses: changesets/action@v1",
    "uses: PyO3/maturin-action@v1",
    "uses: EnricoMi/publish-unit-test-result-action@v2",
    "if: false\nrun: npm publish",
    "make",
    "make -n out",
    "tox -e py312",
    "nox -s tests",
    "./tools/ci.sh lint",
    "./tools/loop.sh",
    "node tools/say.js",
    "cd web && npm publish",
    "run: npm publish\nworking-directory: web",
    "pnpm --filter @acme/web publish",
    "npm publish -w web",
    "python -m build other --outdir dist\ntwine upload dist/*",
    "uv build --package other\nuv publish",
    f"{PYPA}\nwith:\n  packages-dir: other/dist",
    "draftgate verify assets --tag v1\ntwine upload assets/*.whl",
    "draftgate verify assets\nnpm publish ./assets/*.tgz",
]


@pytest.fixture
def found(tmp_path):
    def found(files, ours=BOTH):
        files = FILES | files
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return bypass.find(Tree(tmp_path, files), ours)

    return found


@pytest.mark.parametrize("step", UPLOADS)
def test_an_upload_is_found_at_its_line(found, step):
    (one,) = found({PATH: workflow(step)})
    assert (one.job.path, one.acts[0].line) == (PATH, 6 if step.startswith(("uses:", "run:")) else 7)


@pytest.mark.parametrize("step", NO_UPLOADS)
def test_what_uploads_nothing_of_this_project_past_the_gate(found, step):
    assert found({PATH: workflow(step)}) == []


@pytest.mark.parametrize(
    "steps",
    [
        ["draftgate verify assets || true", "twine upload assets/*.whl"],
        ["run: draftgate verify assets\ncontinue-on-error: true", "twine upload assets/*.whl"],
        ["draftgate verify assets", "if: always()\nrun: twine upload assets/*.whl"],
        ["draftgate verify assets", "python -m build", PYPA],
        ["draftgate verify assets", "npm publish"],
        ["twine upload assets/*.whl", "draftgate verify assets"],
        ["draftgate scan", PYPA],
    ],
)
def test_a_gate_that_does_not_hold_the_upload_is_none(found, steps):
    assert len(found({PATH: workflow(*steps)})) == 1


def test_the_gate_may_be_in_an_earlier_job(found):
    gate = "  gate:\n    steps:\n      - run: draftgate verify assets\n"
    assert found({PATH: workflow(PYPA, job=f"    needs: gate\n{gate}")}) == []
    assert found({PATH: workflow(PYPA, job=f"    needs: gate\n    if: always()\n{gate}")})
    assert found({PATH: workflow(PYPA, job=gate)})


@pytest.mark.parametrize("forge", ["github", "gitea"])
@pytest.mark.parametrize("fields", [{}, {"node": "22", "has_siblings": True}, {"indexes": ("pypi", "npm")}])
def test_our_own_are_none_under_any_name(found, forge, fields):
    rendered = workflows.render(
        workflows.Setup(forge, "git+x@1", ["linux"], ["3.12"], publish=True, **fields)
    )
    files = {name.replace("draftgate", "our"): content for name, content in rendered.items()}
    assert found(files) == []
    assert found({name: content.replace("draftgate verify", "true") for name, content in files.items()})


def test_a_reusable_workflow_counts_as_its_callers_use_it(found):
    called = {".github/workflows/out.yml": workflow(f"if: inputs.really\n{PYPA}", on="workflow_call")}
    caller = "on: push\njobs:\n  call:\n    uses: ./.github/workflows/out.yml\n    with: {really: %s}\n"
    assert found(called) == found(called | {PATH: caller % "false"}) == []
    (one,) = found(called | {PATH: caller % "true"})
    assert (one.job.path, one.job.entry) == (*called, (PATH, "call"))
    assert found({PATH: "on: push\njobs:\n  call:\n    uses: org/ci/.github/workflows/pypi-publish.yml@v1\n"})
    remote = "on: push\njobs:\n  call:\n    uses: org/ci/.github/workflows/%s.yml@v1\n    permissions: %s\n"
    assert "seems to upload" in found({PATH: remote % ("publish", "{id-token: write}")})[0].message
    assert found({PATH: remote % ("publish-docs", "{id-token: write}")}) == []
    assert found({PATH: remote % ("publish", "{}")}) == []
    for granted in ("{id-token: write}", "write-all"):
        assert found(
            {PATH: f"permissions: {granted}\n" + (remote % ("publish", "")).rpartition("    perm")[0]}
        )
        assert found({PATH: f"permissions: {granted}\n" + remote % ("publish", "{}")}) == []


@pytest.mark.parametrize(
    "files",
    [
        {".releaserc.json": '{"plugins": [["@semantic-release/npm", {"npmPublish": false}]]}'},
        {"package.json": package(release={"plugins": ["@semantic-release/github"]})},
        {"package.json": package(private=True)},
    ],
)
def test_a_release_tool_that_is_set_not_to_upload(found, files):
    assert found(files | {PATH: workflow("npx semantic-release")}) == []


def test_each_project_of_a_repository_is_told_of_its_own(found):
    files = {PATH: workflow("cd web\nnpm publish"), ".github/workflows/all.yml": workflow("pnpm -r publish")}
    together, alone = found(files, [Released("web", "npm")])
    assert (alone.job.path, alone.obstacle, "other packages" in together.obstacle) == (PATH, "", True)
    assert found(files, [Released("other", "pypi")]) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_workflow_as_windows_saves_it(found, encoding):
    content = workflow("echo\ntwine \\\n  upload dist/*").replace("\n", "\r\n").encode(encoding)
    assert found({PATH: content})[0].acts[0].line == 8


@pytest.mark.parametrize(
    "content",
    ["jobs: [", "[]", "on: push\njobs: {a: 1, b: {needs: b, steps: [1, {run: [2]}, {run: '\"$('}]}}"],
)
def test_a_malformed_workflow_is_left_to_zizmor(found, content):
    assert found({PATH: content}) == []


def test_the_finding_needs_no_zizmor(project, env, tmp_path):
    repository = project({PATH: workflow("make out"), "Makefile": FILES["Makefile"]})
    # This install comes first on the path, and has lost its program.
    installed = tmp_path / "site" / f"zizmor-{metadata.version('zizmor')}.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text(f"Name: zizmor\nVersion: {metadata.version('zizmor')}\n")
    (installed / "RECORD").write_text("zizmor,,\n")
    (installed.parent / "zizmor").write_text("")
    command = command_line("check", "--only", "workflows", "--out", tmp_path / "run")
    subprocess.run(command, cwd=repository.path, env=env | {"PYTHONPATH": str(installed.parent)})
    checks = json.loads((tmp_path / "run/report.json").read_text())["checks"]
    found = {one["code"]: one for check in checks for one in check.get("findings", [])}
    assert found.keys() == {"workflows.bypass", "workflows.incomplete"}
    assert [found["workflows.bypass"][key] for key in ("level", "where", "line")] == ["warning", PATH, 7]
    assert "`twine upload` in the target `push` of Makefile" in found["workflows.bypass"]["message"]
