"""review --sign, verify --signers, and the signature's way through a forge."""

import json
import re
import secrets
import shlex
import subprocess
import tempfile

import pytest

from support import github as fake
from support import ssh_keys
from support.gitea import wait_until
from support.programs import require
from support.projects import command_line
from support.runs import approve, contents

SIGNATURE = "draft/approval.json.sig"


@pytest.fixture
def key(tmp_path):
    return ssh_keys.make(tmp_path / "key")


@pytest.fixture
def run(drafted, tmp_path):
    return drafted.copy_run(tmp_path / "run")


@pytest.fixture
def signed(run, key, command):
    approve(command, run, "--sign", key.private)
    return run


def keygen(*arguments, content):
    return subprocess.run(["ssh-keygen", "-Y", *arguments], input=content, capture_output=True)


def test_openssh_alone_can_verify_it(signed, key, command):
    said = command("verify", signed / "draft", "--signers", key.signers)
    assert (said.exit_code, "Signed by maintainer@example.invalid (SHA256:" in said.out) == (0, True), said
    options = ("-f", key.signers, "-I", "maintainer@example.invalid", "-s", signed / SIGNATURE)
    approval = (signed / "draft/approval.json").read_bytes()
    assert keygen("verify", *options, "-n", "draftgate-approval", content=approval).returncode == 0
    unasked = command("verify", signed / "draft")
    assert (unasked.exit_code, "was not checked" in unasked.out) == (0, True)


def test_what_is_not_signed_is_refused_only_where_signers_are_asked_for(run, key, command):
    assert "no approval" in command("verify", run, "--signers", key.signers).err
    approve(command, run)
    said = command("verify", run, "--signers", key.signers)
    assert (said.exit_code, "nobody has signed" in said.err) == (1, True)
    assert command("verify", run, "--require-approval").exit_code == 0


def test_another_key_is_refused(signed, command, tmp_path):
    said = command("verify", signed, "--signers", ssh_keys.make(tmp_path / "other").signers)
    assert (said.exit_code, "not an allowed signer's" in said.err) == (1, True)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("approval.json", lambda old: old.replace(b"Tests", b"Other")),
        ("approval.json", lambda old: old + b"\n"),
        ("approval.json.sig", lambda old: old[:100]),
        ("approval.json.sig", lambda _: b""),
        ("notes.md", lambda old: old + b"!"),
        ("release.json", lambda old: old + b"\n"),
    ],
)
def test_any_change_after_signing_is_refused(signed, key, command, name, change):
    path = signed / "draft" / name
    path.write_bytes(change(path.read_bytes()))
    said = command("verify", signed / "draft", "--signers", key.signers)
    assert (said.exit_code, "Do not publish" in said.err) == (1, True), said


def test_a_signature_for_another_purpose_is_no_approval(signed, key, command):
    approval = (signed / "draft/approval.json").read_bytes()
    (signed / SIGNATURE).write_bytes(keygen("sign", "-f", key.private, "-n", "git", content=approval).stdout)
    assert command("verify", signed, "--signers", key.signers).exit_code == 1


@pytest.mark.parametrize(
    ("lines", "encoding", "exit_code", "told"),
    [
        ([("a,b", "")], "utf-8-sig", 0, "Signed by a"),
        ([("*@example.invalid", "")], "utf-16", 0, "Signed by *@example.invalid"),
        ([("a", 'namespaces="git"'), ("b", 'namespaces="draftgate-approval"')], "utf-8", 0, "Signed by b"),
        ([("a", 'namespaces="git"')], "utf-8", 1, "not permitted for use in signature namespace"),
        ([("a", 'valid-before="20200101"')], "utf-8", 1, "expired"),
        ([("", "")], "utf-8", 2, ":2 has no name"),
        ([], "utf-8", 2, "lists no signer"),
    ],
)
def test_the_signers_file(signed, key, command, tmp_path, lines, encoding, exit_code, told):
    content = "# Who may release\n" + "".join(key.allowed(*line) for line in lines)
    (tmp_path / "signers").write_text(content, encoding=encoding, newline="\r\n")
    said = command("verify", signed, "--signers", tmp_path / "signers")
    assert (said.exit_code, told in said.out + said.err) == (exit_code, True), said


def test_a_private_key_in_the_signers_place_is_not_shown(signed, key, command):
    said = command("verify", signed, "--signers", key.private)
    assert (said.exit_code, key.private.read_text().splitlines()[1] in said.err) == (2, False)


def test_a_signature_ends_with_its_approval(signed, key, command):
    approve(command, signed)
    assert not (signed / SIGNATURE).exists()
    approve(command, signed, "--sign", key.private)
    path = signed / "decisions.json"
    path.write_text(path.read_text().replace('"passed": true', '"passed": false'))
    assert command("review", signed, "--decisions", path, "--sign", key.private).exit_code == 1
    assert (command("verify", signed).exit_code, (signed / SIGNATURE).exists()) == (0, False)


def test_a_key_that_cannot_sign_changes_nothing_and_loses_no_answer(signed, key, command, tmp_path):
    before, decisions = contents(signed / "draft"), ("--decisions", signed / "decisions.json")
    assert command("review", signed, *decisions, "--sign", tmp_path / "later").exit_code == 2
    (tmp_path / "later").write_text("no key")
    said = command("review", signed, *decisions, "--sign", tmp_path / "later")
    assert (said.exit_code, contents(signed / "draft")) == (1, before)
    (tmp_path / "later").unlink()
    later = ssh_keys.make(tmp_path / "later")
    assert command(*shlex.split(re.search("To try again: draftgate (.+)", said.err)[1])).exit_code == 0
    assert command("verify", signed, "--signers", later.signers).exit_code == 0


def test_an_agent_signs_for_a_public_key(run, key, command, monkeypatch):
    with tempfile.TemporaryDirectory() as short:
        monkeypatch.setenv("SSH_AUTH_SOCK", f"{short}/agent")
        start = [require("ssh-agent", "Install OpenSSH."), "-D", "-a", f"{short}/agent"]
        with subprocess.Popen(start, stdout=subprocess.DEVNULL) as agent:
            try:
                wait_until(lambda: subprocess.run(["ssh-add", "-q", key.private]).returncode == 0)
                key.private.unlink()
                approve(command, run, "--sign", f"{key.private}.pub")
            finally:
                agent.kill()
    assert command("verify", run, "--signers", key.signers).exit_code == 0


def test_the_passphrase_is_asked_for_in_the_users_own_way(run, command, env, tmp_path):
    phrase = secrets.token_hex(8)
    key, asker = ssh_keys.make(tmp_path / "locked", phrase), tmp_path / "asker"
    asker.write_text(f"#!/bin/sh\necho {phrase}\n")
    asker.chmod(0o755)
    approve(command, run)
    words = command_line("review", run, "--decisions", run / "decisions.json", "--sign", key.private)
    subprocess.run(words, env=env | {"SSH_ASKPASS": str(asker), "SSH_ASKPASS_REQUIRE": "force"}, check=True)
    assert command("verify", run, "--signers", key.signers).exit_code == 0


def test_it_travels_with_its_own_approval(drafted, run, key, command, monkeypatch, tmp_path):
    other = ssh_keys.make(tmp_path / "other")
    with fake.running(secrets.token_hex(12)) as server:
        server.tags["v1.2.0"] = drafted.report["source"]["commit"]
        monkeypatch.setenv("GITHUB_TOKEN", server.token)
        monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
        place = ("github", "--repo", fake.REPOSITORY, "--url", server.api)

        def signers_after_upload(*options, of=run):
            assert command("draft", of, "--to", *place, *options).exit_code == 0
            assets = tmp_path / secrets.token_hex(4)
            assert command("download", "v1.2.0", assets, "--from", *place).exit_code == 0
            assert command("verify", assets).exit_code == 0
            return [one for one in (key, other) if not command("verify", assets, "--signers", one.signers)[0]]

        approve(command, run)
        assert signers_after_upload() == []
        approve(command, run, "--sign", key.private)
        assert signers_after_upload() == [key]
        # CI uploads its own copy again, which has no approval.
        assert signers_after_upload(of=drafted.copy_run(tmp_path / "ci")) == [key]
        path = run / "decisions.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"reviewer": "Second"}))
        assert command("review", run, "--decisions", path, "--sign", other.private).exit_code == 0
        assert signers_after_upload() == [key]
        assert signers_after_upload("--replace-assets") == [other]
        approve(command, run)
        assert signers_after_upload("--replace-assets") == []
