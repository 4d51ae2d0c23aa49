"""Every file that declares dependencies is audited, set aside with a reason, or a gap."""

import json

import pytest

from support.advisories import record, write_records
from support.projects import Repository

HEADER = '# /// script\n# dependencies = ["branch"]\n# ///\nprint()\n'
CARGO = '[package]\nname = "fast"\n\n[dependencies]\nserde = "1"\n'
NPM_LOCK = json.dumps(
    {
        "lockfileVersion": 3,
        "packages": {"": {"dependencies": {"left": "1"}}, "node_modules/left": {"version": "1.0.0"}},
    }
)
WEB = {"web/package.json": '{"dependencies": {"left": "1"}}', "web/package-lock.json": NPM_LOCK}


@pytest.fixture
def application(env, tmp_path):
    def make(files):
        repository = Repository(tmp_path / "application", env)
        repository.commit({"app.py": "print()\n"} | files)
        return repository

    return make


@pytest.fixture
def audit(draftgate):
    return lambda repository, *arguments: draftgate("audit", *arguments, cwd=repository.path)


def states(run):
    return {listed["path"]: listed["state"] for listed in run.report["audit"]["lists"]}


def places(run, code):
    return [found["where"] for found in run.findings(code)]


def test_an_application_has_each_python_list_audited(application, audit):
    files = {
        "requirements/base.txt": "leaf==1.0\n",
        "requirements/prod.txt": "-r base.txt\nhelper\n",
        "requirements/prod.in": "helper\n",
        "requirements/local.txt": "-r base.txt\npytest\n",
        "worker/Pipfile": '[packages]\nleaf = "==1.0"\n',
        "api/pyproject.toml": '[project]\nname = "api"\ndependencies = ["branch"]\n',
        "jobs/frozen.txt": "branch==1.0\n",
        "jobs/notes.txt": "Run it with\nbranch==1.0\nand nothing else.\n",
        "cron.py": HEADER,
        "noxfile.py": HEADER,
        "docs/requirements.txt": "leaf==1.0\n",
    }
    run = audit(application(files))
    assert sorted(places(run, "audit.vulnerable")) == [
        "api/pyproject.toml!leaf",
        "cron.py!leaf",
        "jobs/frozen.txt!leaf",
        "requirements/prod.txt!leaf",
        "worker/Pipfile!leaf",
    ]
    aside = {"requirements/local.txt", "noxfile.py", "docs/requirements.txt"}
    assert states(run) == {
        path: "set-aside" if path in aside else "audited" for path in files.keys() - {"jobs/notes.txt"}
    }
    assert run.codes == {"audit.vulnerable"}
    included = next(found for found in run.findings() if found["where"] == "requirements/prod.txt!leaf")
    assert included["message"].endswith("The requirement is at requirements/base.txt:1.")


def test_a_list_that_cannot_be_audited_is_a_gap_that_an_exception_settles(application, audit):
    gaps = {
        "Cargo.toml": CARGO,
        "deploy/environment.yml": "dependencies:\n  - numpy=1.20\n",
        "gateway/go.mod": "module gateway\nrequire example.invalid/lib v1.0.0\n",
        "site/yarn.lock": "",
    }
    harmless = {"empty/Cargo.toml": "[dependencies]\n\n[dev-dependencies]\nx = '1'\n", "empty/Cargo.lock": ""}
    repository = application(gaps | harmless | {"env.yml": "debug: true\n"})
    run = audit(repository)
    assert (run.exit_code, places(run, "audit.unauditable")) == (3, list(gaps))
    assert "no production dependencies" not in run.everything().lower()
    assert states(run) == dict.fromkeys(gaps, "gap") | dict.fromkeys(harmless, "set-aside")

    proposed = (run.folder / "proposed-exceptions.toml").read_text()
    repository.commit({"release/exceptions.toml": proposed.replace("WHY THIS IS SAFE", "Audited elsewhere")})
    settled = audit(repository)
    assert (settled.exit_code, settled.check("audit")["reason"]) == (0, "no package was audited")
    assert "no production dependencies" not in settled.everything().lower()


def test_python_and_npm_are_audited_and_described_together(application, check, tmp_path):
    records = [record("PY-1", "other"), record("JS-1", "left", label="LOW", ecosystem="npm")]
    repository = application(WEB | {"requirements.txt": "helper==1.0\n"})
    advisories = write_records(tmp_path / "records", *records)
    run = check(repository, "--advisories", advisories, "--waive", "tests=It has none")
    assert places(run, "audit.vulnerable") == ["web/package-lock.json!left"]
    components = json.loads((run.folder / "draft/sbom.cdx.json").read_bytes())["components"]
    assert {component["purl"] for component in components} == {"pkg:npm/left@1.0.0", "pkg:pypi/helper@1.0"}


def test_the_setting_chooses_among_the_lists_of_one_folder(application, audit):
    files = {
        "requirements.txt": "leaf==1.0\n",
        "requirements/web.txt": "helper==1.0\n",
        "api/requirements.txt": "branch==1.0\n",
    }
    run = audit(application(files | {"release/policy.toml": "[audit]\nsource = ['requirements/web.txt']\n"}))
    assert places(run, "audit.vulnerable") == ["api/requirements.txt!leaf"]
    assert states(run)["requirements.txt"] == "set-aside"


def test_pins_whose_dependencies_cannot_be_found_are_a_gap(application, audit, draftgate):
    repository = application({"requirements.txt": "leaf==1.0\nunheard-of==1.0\n"})
    run = audit(repository)
    assert (places(run, "audit.unauditable"), places(run, "audit.vulnerable")) == (
        ["requirements.txt"],
        ["requirements.txt!leaf"],
    )
    repository.commit({"requirements.txt": "branch==1.0\n"})
    assert audit(repository).findings()[0]["via"] == ["branch", "leaf"]
    as_it_is = audit(repository, "--lock", "requirements.txt")
    assert (as_it_is.exit_code, len(as_it_is.report["audit"]["packages"])) == (0, 1)


def test_the_production_group_of_an_application_counts(application, audit):
    run = audit(application({"pyproject.toml": '[dependency-groups]\nprod = ["branch"]\ndev = ["absent"]\n'}))
    assert (run.codes, places(run, "audit.vulnerable")) == ({"audit.vulnerable"}, ["pyproject.toml!leaf"])


def test_a_healthy_library_needs_no_setting(project, audit):
    files = WEB | {
        "requirements.txt": "leaf==1.0\n",
        "docs/requirements.txt": "leaf==1.0\n",
        "tests/fixtures/old/Pipfile": '[packages]\nleaf = "==1.0"\n',
        "plugins/extra/pyproject.toml": '[project]\nname = "extra"\ndependencies = ["branch"]\n',
        "bindings/rust/Cargo.toml": CARGO,
    }
    run = audit(project(files))
    assert (run.exit_code, run.check("audit")["reason"]) == (0, "no production dependencies")
    assert states(run) == dict.fromkeys(files, "set-aside") | {"pyproject.toml": "audited"}
    assert "it serves docs" in (run.folder / "report.html").read_text()
    assert all(listed["reason"] for listed in run.report["audit"]["lists"] if listed["path"] in files)


def test_what_a_package_ships_or_uses_counts(project, audit, tmp_path):
    files = WEB | {
        "src/acme/worker/requirements.txt": "leaf==1.0\n",
        "src/acme/static/bundle.js": "",
        "src/acme/libfast.so": b"\x7fELF /rustc/0123/library",
        "rust/Cargo.toml": CARGO,
        "go/go.mod": "require example.invalid/lib v1.0.0\n",
    }
    records = write_records(
        tmp_path / "records", record("PY-1", "leaf"), record("JS-1", "left", ecosystem="npm")
    )
    run = audit(project(files), "--advisories", records)
    assert {(found["code"], found["where"]) for found in run.findings()} == {
        ("audit.unauditable", "rust/Cargo.toml"),
        ("audit.vulnerable", "src/acme/worker/requirements.txt!leaf"),
        ("audit.vulnerable", "web/package-lock.json!left"),
    }


def test_a_project_with_no_build_system_is_an_application(application, audit):
    run = audit(
        application(
            {"pyproject.toml": '[project]\nname = "app"\nversion = "1"\n', "requirements.txt": "branch"}
        )
    )
    assert places(run, "audit.vulnerable") == ["requirements.txt!leaf"]


def test_lists_that_lead_to_one_another_are_no_gap(application, audit):
    files = {
        "requirements.txt": "-e ./lib\n",
        "lib/pyproject.toml": '[project]\nname = "own"\ndynamic = ["dependencies"]\n'
        '[tool.setuptools.dynamic]\ndependencies = {file = ["needs.txt"]}\n',
        "lib/needs.txt": "branch\n",
    }
    run = audit(application(files))
    assert [(found["code"], found["where"]) for found in run.findings()] == [
        ("audit.vulnerable", "lib/needs.txt!leaf")
    ]


def test_a_lock_of_another_package_manager_is_set_aside(application, audit, tmp_path):
    manifest = {"web/package.json": '{"packageManager": "npm@11.0.0", "dependencies": {"left": "1"}}'}
    records = write_records(tmp_path / "records", record("JS-1", "other", ecosystem="npm"))
    run = audit(application(WEB | manifest | {"web/bun.lock": ""}), "--advisories", records)
    assert (run.exit_code, states(run)["web/bun.lock"]) == (0, "set-aside")


def test_the_setting_takes_lists_of_both_ecosystems_however_they_are_spelt(application, audit, tmp_path):
    records = [record("PY-1", "leaf"), record("JS-1", "left", ecosystem="npm")]
    advisories = ("--advisories", write_records(tmp_path / "records", *records))
    setting = "[audit]\nsource = ['./requirements/dev.txt', 'web\\package-lock.json', {}]\n"
    files = WEB | {"requirements/dev.txt": "leaf==1.0\n"}
    # With `resolve` the named lock must still be read: no registry has `left`.
    repository = application(files | {"release/policy.toml": setting.format("'resolve'")})
    run = audit(repository, *advisories)
    assert places(run, "audit.vulnerable") == ["requirements/dev.txt!leaf", "web/package-lock.json!left"]

    for mistake, remedy in (
        ("'web'", "Name its files: web/package-lock"),
        ("'web/pakage.json'", "Did you mean"),
    ):
        repository.commit({"release/policy.toml": setting.format(mistake)})
        run = audit(repository, *advisories)
        assert run.exit_code == 3 and run.findings()[0]["remedy"].startswith(remedy)


def test_the_lock_of_a_pipfile_gets_its_paths_from_the_index(application, audit):
    pins = {"branch": {"version": "==1.0"}, "leaf": {"version": "==1.0"}}
    lock = {"_meta": {"pipfile-spec": 6}, "default": pins, "develop": {"helper": {"version": "==1.0"}}}
    files = {"Pipfile": '[packages]\nbranch = "*"\n', "Pipfile.lock": json.dumps(lock, indent=4)}
    run = audit(application(files))
    (found,) = run.findings()
    assert (found["where"], found["via"]) == ("Pipfile.lock!leaf", ["branch", "leaf"])
    assert [package["name"] for package in run.report["audit"]["packages"]] == ["branch", "leaf"]
