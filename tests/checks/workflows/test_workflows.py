"""workflows: what zizmor finds in a user's own."""

WEAK = """
on:
  pull_request_target:
  release:
permissions: write-all
jobs:
  one:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with: {path: a, key: a}
      - run: echo "${{ github.event.pull_request.title }}"
      - run: twine upload dist/*
  two:
    uses: ./.github/workflows/other.yml
    secrets: inherit
"""


def test_a_users_workflows_get_warnings(project, check):
    files = {".github/workflows/weak.yml": WEAK, ".github/workflows/broken.yml": "jobs: ["}
    run = check(project(files), only="workflows")
    assert run.codes == {
        "workflows.unpinned",
        "workflows.injection",
        "workflows.permissions",
        "workflows.credentials",
        "workflows.trigger",
        "workflows.cache",
        "workflows.other",
        "workflows.bypass",
        "workflows.unreadable",
    }
    assert (run.exit_code, run.findings("workflows.injection")[0]["line"]) == (0, 13)
    assert "`workflows` did not complete" in run.report["limitations"][0]


ORDINARY = """
on: [push, pull_request]  # It does not publish anything.
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: someone/lint@v1
      - run: echo "${{ github.event.pull_request.title }}"
"""


def test_a_workflow_with_no_part_in_a_release_is_told_only_of_what_lets_others_in(project, check):
    repository = project({".github/workflows/ci.yml": ORDINARY})
    run = check(repository, only="workflows")
    assert {(code, line) for code, _, line in run.places} == {
        ("workflows.unpinned", 8),
        ("workflows.injection", 9),
    }
    assert "`someone/lint@v1`" in run.findings("workflows.unpinned")[0]["message"]
    assert "Slight: workflows.credentials" in (run.folder / "logs/workflows.log").read_text()

    repository.commit({"release/policy.toml": 'levels = { "workflows.unpinned" = "error" }'})
    run = check(repository, only="workflows")
    assert (run.exit_code, [found["line"] for found in run.findings("workflows.unpinned")]) == (1, [7, 8])
