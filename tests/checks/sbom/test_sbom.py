"""sbom, through the whole gate."""

import json
import subprocess

import pytest
import uv
from cyclonedx.schema import SchemaVersion

from draftgate.checks.sbom import cyclonedx
from support import wheelhouse
from support.advisories import record, write_records
from support.projects import Repository
from support.settings import EXCEPTION, EXTRAS


def test_the_sbom_lists_the_locked_production_set(project, check, env):
    repository = project(dependencies=["branch", "windows-only; sys_platform == 'win32'"], tables=EXTRAS)
    subprocess.run(
        [uv.find_uv_bin(), "lock", "-q", "--no-index", "-f", env["PIP_FIND_LINKS"]],
        cwd=repository.path,
        env=env,
        check=True,
    )
    repository.commit({"release/exceptions.toml": EXCEPTION})
    run = check(repository)
    written = (run.folder / "draft/sbom.cdx.json").read_text()
    document = json.loads(written)

    assert (document["specVersion"], cyclonedx.fault(written)) == (SchemaVersion.V1_6.to_version(), None)
    assert cyclonedx.fault(written.replace('"library"', '"book"'))
    components = {each["name"]: each for each in document["components"]}
    assert list(components) == ["branch", "leaf", "optional", "windows-only"]
    assert run.check("audit")["examined"]["packages"] == len(components)
    assert (components["leaf"]["purl"], "MIT" in str(components["leaf"]["licenses"])) == (
        "pkg:pypi/leaf@1.0",
        True,
    )
    assert components["windows-only"]["properties"][0]["value"] == 'sys_platform == "win32"'
    assert {"ref": "branch@1.0", "dependsOn": ["leaf@1.0"]} in document["dependencies"]
    assert "cyclonedx-py" in str(document["metadata"]["tools"])
    assert "file:" not in written
    [statement] = document["vulnerabilities"]
    assert statement["analysis"] == {"state": "in_triage", "detail": "Not reachable"}
    assert statement["affects"] == [{"ref": "leaf@1.0"}]
    assert (check(repository).folder / "draft/sbom.cdx.json").read_text() == written


def test_an_sbom_without_licences_says_so(project, check):
    lock = 'lock-version = "1.0"\n[[packages]]\nname = "leaf"\nversion = "0.1"\n'
    run = check(project({"pylock.toml": lock}, dependencies=["leaf"]), only="sbom")
    assert (run.exit_code, run.status("sbom"), len(run.findings("sbom.no-licenses"))) == (0, "PASS", 1)


@pytest.mark.parametrize("web", ["web/", ""])
def test_an_application_has_both_ecosystems_apart(check, env, tmp_path, web):
    """Each has a `twin` 1.0.0. With its package.json at the top, the project is npm's."""
    wheelhouse.add_package(wheelhouse.beside(env, tmp_path), "twin", "1.0.0", ["leaf<2"])
    locked = {
        "": {"dependencies": {"twin": "1"}},
        "node_modules/twin": {"version": "1.0.0", "license": "ISC", "dependencies": {"@scope/leaf": "1"}},
        "node_modules/@scope/leaf": {"version": "1.0.0"},
    }
    entry = '[[advisory]]\nid = "{}"\npackage = "twin"\nreason = "Not reachable"\nexpires = 2999-01-01\n'
    repository = Repository(tmp_path / "shop", env)
    files = {
        "api/requirements.txt": "twin==1.0.0\n",
        "worker/requirements.txt": "twin==1.0.0\nhelper==1.0\n",
        f"{web}package.json": '{"private": true, "dependencies": {"twin": "1"}}',
        f"{web}package-lock.json": json.dumps({"lockfileVersion": 3, "packages": locked}),
        "release/exceptions.toml": entry.format("PY-1") + entry.format("JS-1"),
    }
    repository.commit(files, tag="v1.0.0")
    records = write_records(
        tmp_path / "records", record("PY-1", "twin"), record("JS-1", "twin", ecosystem="npm")
    )
    run = check(repository, "--advisories", records, "--waive", "tests=It has none")
    written = (run.folder / "draft/sbom.cdx.json").read_text()
    document = json.loads(written)

    root, components = document["metadata"]["component"], document["components"]
    assert (cyclonedx.fault(written), root["purl"]) == (None, "pkg:generic/shop@1.0.0")
    purls = {one["bom-ref"]: one["purl"] for one in (root, *components)}
    graph = {purls[one["ref"]]: {*map(purls.get, one["dependsOn"])} for one in document["dependencies"]}
    python, npm, helper = "pkg:pypi/twin@1.0.0", "pkg:npm/twin@1.0.0", "pkg:pypi/helper@1.0"
    assert {purl: needs for purl, needs in graph.items() if needs} == {
        root["purl"]: {python, npm, helper},
        python: {"pkg:pypi/leaf@1.0"},
        npm: {"pkg:npm/%40scope/leaf@1.0.0"},
    }
    licences = {one["purl"]: str(one.get("licenses")) for one in components}
    assert "MIT" in licences[python] and "MIT" in licences[helper] and "ISC" in licences[npm]
    affected = [(one["id"], purls[one["affects"][0]["ref"]]) for one in document["vulnerabilities"]]
    assert sorted(affected) == [("JS-1", npm), ("PY-1", python)]
    assert {said.partition(":")[0] for said in run.report["limitations"]} >= {"For PyPI", "For npm"}


def lock(repository, *options):
    command = [uv.find_uv_bin(), "lock", "-q", "--no-index", "-f", repository.env["PIP_FIND_LINKS"], *options]
    env = {name: value for name, value in repository.env.items() if name != "UV_NO_CONFIG"}
    subprocess.run(command, cwd=repository.path, env=env, check=True)
    repository.commit()
