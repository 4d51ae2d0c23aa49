"""Which of a Node project's dependencies reach its users, and so are audited."""

import json

import pytest

from support.registry import places

pytestmark = pytest.mark.usefixtures("private_registry")


def listed(tree, found):
    for name, entry in {**tree.get("optionalDependencies", {}), **tree.get("dependencies", {})}.items():
        # With --long, npm also repeats each package's own lists of what it asks for.
        entry = entry if isinstance(entry, dict) else {}
        is_local = entry.get("resolved", "").startswith("file:") or entry.get("version", "link:").startswith(
            "link:"
        )
        found |= set() if is_local else {(entry.get("name") or entry.get("from") or name, entry["version"])}
        listed(entry, found)
    return found


@pytest.mark.parametrize("kind", ["npm1", "npm2", "npm3", "pnpm"])
def test_the_production_set_is_the_package_managers_own(request, package, draftgate, env, kind):
    needs = {
        "dependencies": {"branch": "1", "leaf": "2", "alias": "npm:real@1", "@scope/peer": "1"},
        "devDependencies": {"tool": "1"},
        "optionalDependencies": {"elsewhere": "1"},
    }
    member = {
        "packages/member/package.json": (
            '{"name": "member", "version": "1.0.0", "dependencies": {"member-only": "1"}}'
        )
    }
    if kind == "pnpm":
        request.getfixturevalue("pnpm")
        repository = package(member | {"pnpm-workspace.yaml": "packages: ['packages/*']"}, **needs)
        repository.run("pnpm", "install", "--force")
        trees = json.loads(repository.run("pnpm", "list", "--recursive", "--prod", "--depth=99", "--json"))
    else:
        repository = package(member, workspaces=None if kind == "npm1" else ["packages/*"], **needs)
        repository.run("npm", "install", "--package-lock-only", f"--lockfile-version={kind[-1]}")
        trees = [
            json.loads(
                repository.run("npm", "ls", "--package-lock-only", "--omit=dev", "--all", "--long", "--json")
            )
        ]
    lock = repository.path / ("pnpm-lock.yaml" if kind == "pnpm" else "package-lock.json")
    run = draftgate(
        "audit",
        "--lock",
        lock,
        env=env | {"PATH": ""},
    )

    ours = {(each["name"], each["version"]) for each in run.report["audit"]["packages"]}
    assert (
        ours
        == set().union(*(listed(tree, set()) for tree in trees))
        > {("real", "1.0.0"), ("leaf", "2.0.0"), ("elsewhere", "1.0.0")}
    )
    assert [(found["version"], found["via"]) for found in run.findings("audit.vulnerable")] == [
        ("1.0.0", ["branch", "leaf"])
    ]


def test_a_lock_of_pnpm_8(draftgate, tmp_path):
    (tmp_path / "copy.yaml").write_text(
        "lockfileVersion: '6.0'\ndependencies:\n  alias: {specifier: 'npm:real@1', version: /real@1.0.0}\n"
        "  forked: {specifier: me/forked, version: forge.invalid/me/forked/abc}\n"
        "devDependencies:\n  tool: {specifier: '1', version: 1.0.0}\npackages:\n"
        "  /real@1.0.0: {dependencies: {'@s/a': 2.0.0(tool@1.0.0)}}\n  /@s/a@2.0.0(tool@1.0.0): {}\n  "
        "/tool@1.0.0: {}\n"
        "  forge.invalid/me/forked/abc: {name: forked, version: 3.0.0}\n"
    )
    packages = draftgate("audit", "--lock", tmp_path / "copy.yaml").report["audit"]["packages"]
    assert [(each["name"], each["version"], each["audited"]) for each in packages] == [
        ("@s/a", "2.0.0", True),
        ("forked", "3.0.0", False),
        ("real", "1.0.0", True),
    ]


@pytest.mark.parametrize("lock", ["npm", "pnpm"])
def test_overrides_do_not_reach_users(pnpm, package, draftgate, lock):
    overrides = {"overrides": {"leaf": "2"}}
    fields = overrides if lock == "npm" else {"pnpm": overrides}
    run = draftgate("audit", cwd=package(lock=lock, dependencies={"branch": "1"}, **fields).path)
    assert (run.exit_code, places(run)) == (1, {("audit.vulnerable", "package.json!leaf")})


@pytest.mark.parametrize("lock", ["npm", "pnpm"])
def test_a_peer_counts_though_it_is_for_development_too(pnpm, package, draftgate, lock):
    repository = package(
        lock=lock, peerDependencies={"leaf": "1"}, devDependencies={"leaf": "1", "real": "1"}
    )
    run = draftgate("audit", cwd=repository.path)
    assert (run.exit_code, [listed["name"] for listed in run.report["audit"]["packages"]]) == (1, ["leaf"])


@pytest.mark.parametrize("lock", ["npm", None])
def test_the_workspace_beside_a_python_application_is_audited(package, draftgate, lock):
    files = {
        "package.json": '{"workspaces": ["apps/*"]}',
        "apps/web/package.json": '{"name": "web", "dependencies": {"leaf": "1"}}',
        "requirements.txt": "",
    }
    run = draftgate("audit", cwd=package(files, lock=lock).path)
    where = "package-lock.json!leaf" if lock else "apps/web/package.json!leaf"
    assert (run.exit_code, places(run), len(run.findings())) == (1, {("audit.vulnerable", where)}, 1)
