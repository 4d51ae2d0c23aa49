"""audit, through the whole gate."""

import json
import subprocess

import pytest
import uv

from support.advisories import OsvApi, record, write_records
from support.servers import serving
from support.settings import EXCEPTION, EXTRAS


def test_a_vulnerable_dependency_and_its_exception(project, check):
    repository = project(dependencies=["branch"])
    run = check(repository, only="audit")
    [found] = run.findings()
    assert run.exit_code == 1
    assert {
        key: found[key] for key in ("code", "package", "version", "ids", "severity", "fixed_in", "via")
    } == {
        "code": "audit.vulnerable",
        "package": "leaf",
        "version": "1.0",
        "ids": ["CVE-0000-0001", "TEST-1"],
        "severity": "high",
        "fixed_in": ["2.0"],
        "via": ["branch", "leaf"],
    }
    assert any("pip_audit" in each["command"] for each in run.check("audit")["commands"])

    repository.commit({"release/exceptions.toml": EXCEPTION})
    run = check(repository, only="audit")
    assert (run.exit_code, [found["excepted"] for found in run.findings("audit.vulnerable")]) == (0, [True])
    assert "CVE-0000-0001 in leaf 1.0 (high): Not reachable" in run.stdout


def test_the_threshold_and_what_is_left_out(project, check, tmp_path):
    records = [
        record("TEST-LOW", "optional", label="MODERATE"),
        record("TEST-WINDOWS", "windows-only", label=None),
        record("MAL-1", "leaf", label="LOW"),
        record("TEST-DEV", "helper"),
        record("TEST-OURS", "pip-audit"),
    ]
    repository = project(dependencies=["leaf", "windows-only; sys_platform == 'win32'"], tables=EXTRAS)
    run = check(repository, "--advisories", write_records(tmp_path / "records", *records), only="audit")
    assert {(found["package"], found["code"], found["level"]) for found in run.findings()} == {
        ("optional", "audit.vulnerable", "warning"),
        ("windows-only", "audit.vulnerable", "error"),
        ("leaf", "audit.malicious", "error"),
    }


def test_what_cannot_be_audited_is_named(project, check, tmp_path):
    folder = write_records(tmp_path / "records", record("TEST-OTHER", "other"))
    (folder / "cut.json").write_text(json.dumps(record("TEST-CUT", "leaf"))[:-30])
    run = check(
        project(dependencies=["leaf", "tool @ git+https://example.invalid/tool"]),
        "--advisories",
        folder,
        only="audit",
    )
    assert run.exit_code == 3
    assert {(found["code"], found["where"]) for found in run.findings()} == {
        ("audit.unauditable", "pyproject.toml!tool"),
        ("audit.unreadable-record", "cut.json"),
    }


def lock(repository, *options):
    command = [uv.find_uv_bin(), "lock", "-q", "--no-index", "-f", repository.env["PIP_FIND_LINKS"], *options]
    env = {name: value for name, value in repository.env.items() if name != "UV_NO_CONFIG"}
    subprocess.run(command, cwd=repository.path, env=env, check=True)
    repository.commit()


def test_overrides_do_not_reach_users(project, draftgate):
    repository = project(dependencies=["branch"], tables='[tool.uv]\noverride-dependencies = ["leaf>=2"]')
    lock(repository)
    run = draftgate("audit", cwd=repository.path)
    [found] = run.findings()
    assert (run.exit_code, found["where"], found["version"]) == (1, "pyproject.toml!leaf", "1.0")
    assert "overrides do not reach users" in found["message"]
    assert draftgate("audit", "--lock", "uv.lock", cwd=repository.path).exit_code == 0


def test_a_newer_release_than_the_lock_has_is_audited(project, check, tmp_path):
    repository = project(dependencies=["leaf"])
    lock(repository, "--upgrade-package", "leaf==1.0")
    records = write_records(tmp_path / "records", record("MAL-1", "leaf", introduced="2.0"))
    [found] = check(repository, "--advisories", records, only="audit").findings()
    assert (found["code"], found["version"]) == ("audit.malicious", "2.0")


def test_pip_audit_finds_a_package_that_no_list_names(project, check):
    vendored = {
        "src/acme/_vendor/leaf-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: leaf\nVersion: 1.0\n"
    }
    run = check(project(vendored), only="audit")
    assert [(found["code"], found["where"]) for found in run.findings()] == [
        ("audit.vulnerable", "wheel!leaf")
    ]


def test_two_judgements_of_one_release_are_a_gap(project, check):
    api = OsvApi(record("TEST-LATE", "helper"))

    def silent_at_first(request, body):
        is_first = not api.asked
        answer = api(request, body)
        return (200, {}) if is_first else answer

    repository = project(
        dependencies=["helper", "optional"], tables="[tool.draftgate.audit]\nprivate = ['optional']"
    )
    with serving(silent_at_first) as address:
        run = check(repository, "--advisories", address, only="audit")
    [found] = run.findings()
    assert (run.exit_code, found["code"]) == (3, "audit.incomplete")
    assert "judge helper 1.0 differently" in found["message"]
    assert {body["package"]["name"] for _, body in api.asked} == {"helper"}


@pytest.mark.parametrize(("python", "codes"), [(">=3.6", {"audit.vulnerable"}), (">=3.7", set())])
def test_what_only_a_python_too_old_to_resolve_for_needs(project, draftgate, python, codes):
    repository = project(dependencies=["branch; python_version < '3.7'"], python=python)
    assert draftgate("audit", cwd=repository.path).codes == codes
