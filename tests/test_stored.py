"""What a released draftgate wrote or offered must keep working. Add samples and names; never change one."""

import inspect
import json
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest

import draftgate
from draftgate import sessions, testing
from draftgate.cli.arguments import COMMANDS, parser_of
from draftgate.codes import ALL_RULES
from draftgate.policy.loading import folder_reader, load_policy
from support.programs import require
from support.stored_formats import schema

SAMPLES = Path(__file__).with_name("stored")
FIRST = SAMPLES / "1"


def public_names():
    names = [f"code {code}" for code in ALL_RULES if not code.rpartition(".")[2].startswith("exception-")]
    names += [f"session {name}" for name in sessions.SESSIONS]
    names += [
        f"command {name} {option}"
        for name in COMMANDS
        for option in parser_of(name)._option_string_actions
        if option not in ("-h", "--help")
    ]
    for owner in (
        draftgate.register,
        draftgate.Finding,
        draftgate.Release.run,
        draftgate.Result,
        testing.assert_codes,
    ):
        names += [f"api {owner.__qualname__} {name}" for name in inspect.signature(owner).parameters]
    for owner in (draftgate.Release, draftgate.ReleaseArchive):
        names += [
            f"api {owner.__name__}.{name}"
            for name in (*vars(owner), *getattr(owner, "__annotations__", ()))
            if name[0] != "_"
        ]
    for name in ("settings", "exceptions", "report", "manifest", "approval", "decisions"):
        tables = json.loads(schema(name))["$defs"].items()
        names += [f"{name} {table}.{key}" for table, definition in tables for key in definition["properties"]]
    return set(names)


def test_no_public_name_is_gone_and_none_is_new_by_accident():
    assert public_names() == set((SAMPLES / "public-names.txt").read_text().splitlines())


def test_a_run_of_format_1_is_shown_verified_and_reviewed(command, tmp_path):
    run = Path(shutil.copytree(FIRST / "run", tmp_path / "run"))
    assert command("verify", run, "--require-approval", "--tag", "v1.2.0").exit_code == 0
    assert "Never given <input>" in command("show", run, "--html", tmp_path / "page.html").out
    assert command("review", run, "--decisions", FIRST / "decisions.json").exit_code == 0


def test_a_draft_of_format_2_is_verified_and_its_assets_are_not_for_the_index(command):
    said = command("verify", SAMPLES / "2/draft", "--tag", "v1.2.0")
    uploaded = [name in said.out for name in ("acme-1.2.0.tar.gz", "acme-1.2.0-docs.tar.gz")]
    assert (said.exit_code, uploaded) == (0, [True, False])


def test_a_signed_approval_with_carried_decisions_is_verified(command):
    require("ssh-keygen", "Install OpenSSH.")
    said = command("verify", SAMPLES / "2/signed", "--require-approval", "--signers", SAMPLES / "2/signers")
    assert (said.exit_code, "Signed by maintainer@example.invalid" in said.out) == (0, True)
    assert "7 of its 9 decisions came from v1.2.0" in said.out


def test_a_report_with_environments_and_a_comparison_is_shown(command, tmp_path):
    said = command("show", SAMPLES / "2/run", "--html", tmp_path / "page.html")
    assert (said.exit_code, "acme 1.2.1" in said.out) == (0, True)
    assert "1.2.0" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_policy_of_format_1_is_read_whole():
    policy = load_policy(folder_reader(FIRST))
    assert (
        len(policy.exceptions.entries),
        len(policy.file_list),
        len(policy.ledger),
        list(policy.settings.lanes),
    ) == (4, 3, 1, ["smoke", "look"])


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("settings", "release/policy.toml"),
        ("exceptions", "release/exceptions.toml"),
        ("report", "run/report.json"),
        ("manifest", "run/draft/release.json"),
        ("approval", "run/draft/approval.json"),
        ("decisions", "decisions.json"),
    ],
)
def test_each_published_schema_is_current_and_takes_its_sample(name, sample):
    published = (SAMPLES.parents[1] / f"docs/schemas/{name}.json").read_text()
    assert published == schema(name), "Run `make docs`."
    content = (FIRST / sample).read_text(encoding="utf-8")
    document = json.loads(
        json.dumps(tomllib.loads(content), default=str) if sample.endswith(".toml") else content
    )
    jsonschema.validate(document, json.loads(published))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(dict.fromkeys(document, 0.5), json.loads(published))
