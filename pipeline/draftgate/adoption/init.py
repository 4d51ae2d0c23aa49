"""`draftgate init`: what a project lacks to use the gate."""

import glob
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from draftgate.adoption import entry_files, needs, new_settings, outdated, pin, takeover, workflows, workspace
from draftgate.adoption.pin import GatePin
from draftgate.ecosystems.protocol import Automation
from draftgate.errors import UsageError
from draftgate.filesystem.files import read_text
from draftgate.forges import FORGES
from draftgate.gate import listing
from draftgate.policy import exceptions, file_list, parsing
from draftgate.policy.loading import POLICY_FILE, folder_reader, load_policy
from draftgate.products.subject import Request, Subject
from draftgate.programs import shell
from draftgate.programs.git import as_records
from draftgate.report.progress import Progress
from draftgate.source.repository import Repository

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_UPDATE_BOTS = (".github/dependabot.y*ml", "renovate.json*", ".renovaterc*", ".github/renovate.json*")


class Options(NamedTuple):
    project: Path
    source: str | None
    to: str | None
    publish: bool
    update: bool
    take_over: bool = False


class Edit(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes


class Proposal(NamedTuple):
    edits: list[Edit]
    notes: list[str]
    handover: takeover.Handover = takeover.Handover()


def propose(options: Options, progress: Progress) -> Proposal:
    repository = Repository.open(options.project)
    commit, root = repository.resolve("HEAD"), repository.git.folder
    project = root / repository.prefix
    policy, pinned = load_policy(folder_reader(project)), pin.choose(options.source)
    if options.update and options.take_over:
        raise UsageError("--update only moves the pin.", "Run `draftgate init --take-over` by itself.")
    if options.update:
        edits = list(_moved_pins(root, project, pinned))
        subject = Subject("check", Request(project, policy=project), repository, commit, policy, Path())
        return Proposal(edits, list(outdated.notes(subject, pinned, pinned_files(root, project))))

    offered = workspace.offer(repository, commit, policy.settings, is_adopted=bool(_own_files(repository)))
    if offered.is_taken:
        policy = policy._replace(settings=replace(policy.settings, packages=offered.patterns))
    subject = Subject("check", Request(project, policy=project), repository, commit, policy, Path())
    members = list(subject.members.values())
    settings = (subject.family.policy if subject.family else policy).settings
    automations = needs.automations(subject)
    edits, notes, _ = _entries(project, pinned, with_nox=any(one.runtime == "python" for one in automations))
    for member, own in zip(members, automations, strict=True):
        edits += _protection(project, own) if member.repository.prefix == repository.prefix else []
    edits = _with_setting(project, edits, offered.line) if offered.is_taken else edits
    notes += offered.notes
    if settings.version_from != "tag" and (stated := _placeholder(members)):
        edits = _with_setting(project, edits, new_settings.VERSION_FROM)
        notes.append(f'The version {stated} is a placeholder, so releases need `version_from = "tag"`.')
    example = (Path(__file__).with_name("templates") / "exceptions.toml").read_text("utf-8")
    edits += _created(project / exceptions.FILE, example)
    setup = needs.setup(subject, pinned, options.to, publish=options.publish)
    if subject.family:
        notes += workspace.earlier_workflows(subject, FORGES[setup.forge].workflow_folder)
    handover = takeover.propose(subject, setup, pinned, is_asked_for=options.take_over)
    rendered = workflows.render(setup._replace(publish=setup.publish and not handover.has_an_upload_job))
    lacking = [edit for name, content in rendered.items() for edit in _created(root / name, content)]
    if pinned.is_local and lacking:
        notes.append(
            "No workflow is written, because draftgate was installed from this machine, where CI cannot "
            "fetch it. Run `draftgate init --source URL` with its git address."
        )
    elif lacking:
        edits += lacking
        notes.append(f"A pushed tag such as {setup.tag_prefixes[0]}1.2.0 starts the release workflow.")
        notes += needs.notes(setup)
        has_bot = any(path for pattern in _UPDATE_BOTS for path in root.glob(pattern))
        if FORGES[setup.forge].has_dependabot and not has_bot:
            proposals = workflows.update_proposals(workspace.update_bots(subject, automations))
            edits += _created(root / ".github/dependabot.yml", proposals)
    if pin.written_in(*pinned_files(root, project).values()) - {str(pinned)} and not pinned.is_local:
        notes.append("Some files pin another draftgate. `draftgate init --update` moves them all to one.")

    if not (project / file_list.FILE).exists():
        # The sdist may take the new files too, so the list is of a build that has them.
        coming = {edit.path.relative_to(root).as_posix(): edit.after for edit in edits}
        update = listing.propose(Request(options.project, policy=options.project), progress, coming)
        if isinstance(update, list):
            edits += [edit for listed in update for edit in _created(listed.path.resolve(), listed.content)]
        else:
            why = next((check.reason for check in update.report.checks if check.status != "PASS"), "")
            notes.append(
                f"{file_list.FILE} is not written, because there is no build to list. {why} `draftgate "
                f"check` says more."
            )
    elif any(edit.before is None for edit in edits):
        notes.append("If the new files get into the sdist, commit them and run `draftgate files --write`.")
    names = as_records(edit.path.relative_to(root).as_posix() for edit in edits)
    if ignored := repository.git.records("check-ignore", "-z", "--stdin", stdin=names, ok=(0, 1)):
        command = shell.join(["git", "add", "--force", *(f":/{name}" for name in ignored)])
        notes.append(f"git ignores some of these files, so add them with: {command}")
    return Proposal(edits, notes, handover)


def _own_files(repository: Repository) -> list[Path]:
    """Returns the files that show that the project uses the gate already."""
    root, stem = repository.git.folder, workflows.stem(repository.folder)
    paths = [root / forge.workflow_folder / f"{stem}-release.yml" for forge in FORGES.values()]
    return [path for path in (root / repository.prefix / file_list.FILE, *paths) if path.exists()]


def _placeholder(members: list[Subject]) -> str | None:
    """Returns the version that the manifests state, if each of them has only a placeholder."""
    stated = None
    for member in members:
        stated = member.ecosystem.versioning.stated(member.repository.git.folder / member.repository.prefix)
        # Among several packages, one with a version of its own was never tagged with that.
        if not new_settings.has_a_placeholder(
            stated, [] if member.unit else needs.own_tags(member.repository)
        ):
            return None
    return stated


def _entries(project: Path, pinned: GatePin, *, with_nox: bool) -> Proposal:
    present = {path.name for path in project.iterdir()}
    noxfile = project / "noxfile.py"
    makefile = project / next((name for name in _MAKEFILES if name in present), "Makefile")
    taken = entry_files.own_sessions(read_text(noxfile))
    included = _included_by(makefile)
    changes: dict[Path, Callable[[str | None], str]] = {
        noxfile: lambda existing: entry_files.noxfile(existing, pinned),
        makefile: lambda existing: entry_files.makefile(existing, included, taken, with_nox=with_nox),
    }
    if not with_nox:
        del changes[noxfile]
    notes = [
        f"The session {name} is the project's own, so run `draftgate {command}` itself."
        for name, command in taken.items()
    ]
    notes += [f"{path.name} is a link, so it is left as it is." for path in changes if path.is_symlink()]
    own = {path: change for path, change in changes.items() if not path.is_symlink()}
    return Proposal([edit for path, change in own.items() for edit in _edited(path, change)], notes)


def _included_by(makefile: Path) -> str:
    """Returns the text of the files that the Makefile includes by name, or with a `*`."""
    lines = re.findall(r"(?m)^[-s]?include[ \t]+([^#\n]+)", read_text(makefile))
    patterns = (word for word in " ".join(lines).split() if re.fullmatch(r"[\w.*-][\w./*-]*", word))
    names = (name for pattern in patterns for name in glob.glob(pattern, root_dir=makefile.parent))  # noqa: PTH207
    return "\n".join(read_text(makefile.parent / name) for name in names)


def _protection(project: Path, automation: Automation) -> list[Edit]:
    if not automation.protection:
        return []
    path = project / "pyproject.toml"
    try:
        parsing.from_toml(f"{read_text(path)}\n{automation.protection}")
    except ValueError:
        pass
    else:
        if "[project]" in read_text(path):
            return _edited(path, lambda existing: f"{existing}\n{automation.protection}")
    raise UsageError(
        "setuptools finds this project's code by itself, and would take the new folder `release` for a "
        "package.",
        f"Name the code in its settings first. In pyproject.toml that is:\n{automation.protection}",
    )


def _with_setting(project: Path, edits: list[Edit], line: str) -> list[Edit]:
    """Returns the edits with that setting. One of them may change the same file already."""
    is_pyproject = load_policy(folder_reader(project)).is_in_pyproject
    path = project / ("pyproject.toml" if is_pyproject else POLICY_FILE)
    earlier = next((edit for edit in edits if edit.path == path), None)

    def change(existing: str | None) -> str:
        base = earlier.after.decode().replace("\r\n", "\n") if earlier else existing or ""
        return new_settings.added(base, line, is_pyproject=is_pyproject)

    return [edit for edit in edits if edit is not earlier] + _edited(path, change)


def _created(path: Path, content: str) -> list[Edit]:
    if obstacle := next((folder for folder in path.parents if folder.exists() and not folder.is_dir()), None):
        raise UsageError(f"{obstacle} is a file, and draftgate needs a folder of that name.", "Rename it.")
    return [] if path.exists() or path.is_symlink() else [Edit(path, None, content.encode())]


def _edited(path: Path, change: Callable[[str | None], str]) -> list[Edit]:
    """Returns the edit, if there is one. It keeps the file's line ends, and every byte that it had."""
    if not path.is_file():
        return _created(path, change(None))
    before = path.read_bytes()
    if b"\0" in before:
        raise UsageError(f"{path} is not UTF-8, so neither Python nor Make reads it.", "Save it as UTF-8.")
    existing = before.decode("utf-8", "surrogateescape")
    is_crlf = b"\r\n" in before and before.count(b"\r\n") == before.count(b"\n")
    changed = change(existing.replace("\r\n", "\n")).replace("\n", "\r\n") if is_crlf else change(existing)
    return [] if changed == existing else [Edit(path, before, changed.encode("utf-8", "surrogateescape"))]


def pinned_files(root: Path, project: Path) -> dict[Path, str]:
    """Returns the files that pin draftgate, each with its text."""
    patterns = (f"{forge.workflow_folder}/*.y*ml" for forge in FORGES.values())
    candidates = [
        project / "noxfile.py",
        *(path for pattern in patterns for path in sorted(root.glob(pattern))),
    ]
    return {path: content for path in candidates if pin.written_in(content := read_text(path))}


def _moved_pins(root: Path, project: Path, pinned: GatePin) -> Iterator[Edit]:
    paths = pinned_files(root, project)
    if not paths:
        raise UsageError("No file of the project pins draftgate.", "Run `draftgate init` without --update.")
    if pinned.is_local and any(path.suffix != ".py" for path in paths):
        raise UsageError(
            "draftgate was installed from this machine, where CI cannot fetch it.",
            "Give --source its git address.",
        )
    for path in paths:
        yield from _edited(path, lambda existing: pin.moved(existing or "", pinned))
