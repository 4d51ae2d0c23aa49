"""What to do next, after a run and after each command that leads to another.

The page and the terminal show the same steps. Each command has real values, so that it can be pasted.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from draftgate import text
from draftgate.forges import FORGES
from draftgate.model import Report
from draftgate.programs import shell
from draftgate.report.rerun import Rerun


class NextStep(NamedTuple):
    command: str = ""
    sentence: str = ""
    """What the page says above the command."""
    lead: str = ""
    """What a terminal prints before the command."""
    notes: tuple[str, ...] = ()
    """What is said below it."""


class RunState(NamedTuple):
    """Where a run is now, and how far it has come. It may have been moved or downloaded since it was made."""

    folder: Path
    has_draft: bool = True
    is_approved: bool = False

    @classmethod
    def of(cls, folder: Path) -> "RunState":
        draft = folder / "draft"
        return cls(folder.absolute(), draft.is_dir(), (draft / "approval.json").is_file())


def is_release(report: Report) -> bool:
    return report.command in ("check", "merge")


def lines(*steps: NextStep) -> list[str]:
    """Returns the steps as a terminal prints them. A later step's notes are told when its turn has come."""
    return [
        words
        for number, step in enumerate(steps)
        for words in (
            f"{'Then' if number else 'Next'}: {step.lead}{step.command}",
            *(f"  {note}" for note in step.notes if not number),
        )
    ]


def after_run(report: Report, run: RunState) -> list[NextStep]:
    """Returns the steps in order."""
    again = Rerun.here(report)
    if report.command == "merge" and not report.validated:
        return _after_refused_merge(report, run)
    if not report.validated:
        return [_repair(report, again)]
    if report.command == "build":
        check = again.as_check().given(ref=report.source.commit, artifacts=run.folder)
        return [_step(check, "Check these archives, here and on each other platform.")]
    if not is_release(report):
        whole = again.as_check()
        return [_step(whole, "Before a release, run the whole gate.")] if report.source.commit else []
    if report.source.tag is None:
        return [_with_a_tag(report, again)]
    if not run.has_draft:
        sentence = "The folder `draft` did not come with this report. Fetch it, or run the gate again."
        return [_step(_same_commit(report, again), sentence)]
    if report.missing_platforms:
        return _on_platforms(report, report.missing_platforms, [run.folder])
    if run.is_approved:
        return [_upload(report, run.folder)]
    review = shell.join(["draftgate", "review", run.folder])
    return [NextStep(review, "Read this page, and record your review."), _upload(report, run.folder)]


def repeat_elsewhere(report: Report) -> NextStep:
    """Returns the command that repeats the run on its own commit, in any clone."""
    return _step(_same_commit(report, Rerun.elsewhere(report)), "Repeat it on your own machine.")


def _step(rerun: Rerun, sentence: str, *notes: str) -> NextStep:
    return NextStep(rerun.line, sentence, _as_lead(sentence), (*rerun.notes, *notes))


def _as_lead(sentence: str) -> str:
    return f"{sentence[0].lower()}{sentence[1:-1]}: "


def _same_commit(report: Report, rerun: Rerun) -> Rerun:
    rerun = rerun.given(ref=report.source.commit, last_release=None)
    return rerun.given(tag=report.source.tag) if rerun.command in ("check", "build") else rerun


def _needs_mending(report: Report) -> bool:
    # The one gap of `merge` is a platform that is owed.
    unwaived = (check for check in report.checks if check.waiver is None and check.id != "merge")
    return report.verdict == "FAILED" or any(
        found.stops_draft for check in unwaived if check.required for found in check.findings
    )


def _repair(report: Report, again: Rerun) -> NextStep:
    if not _needs_mending(report):
        sentence = "Let every required check finish. Each one that did not says why."
        return NextStep(again.line, sentence, "let every check run: ", again.notes)
    commit = "commit, " if report.source.commit else ""
    return NextStep(
        again.line,
        f"Mend what stops {'the draft' if is_release(report) else 'it'}, {commit}and run it again.",
        f"mend what is listed above, {commit}and run: ",
        (*again.notes, *_left_behind(report, again)),
    )


def _left_behind(report: Report, again: Rerun) -> Iterator[str]:
    """Yields what a new commit would not bring along."""
    started, tag = report.invocation, report.source.tag
    if started.ref_is_fixed and "--ref" in again.options:
        yield "`--ref` names this very commit. After a new one, change it or leave it out."
    if tag and not started.tag_is_new and report.command != "audit":
        move = shell.join(["git", "tag", "--force", tag])
        yield f"The tag stays on this commit. Unless it is released, move it to the new one with `{move}`."
    if "--artifacts" in again.options:
        yield "After a new commit, build the archives of `--artifacts` again."


def _with_a_tag(report: Report, again: Rerun) -> NextStep:
    version = report.project.version
    tag = report.invocation.proposed_tag or f"v{version or '1.0.0'}"
    raising = "If a file states the version, first make it that of the tag, and commit."
    notes = [] if tag.endswith(str(version)) else [raising]
    sentence = "This run has no tag, so it is a rehearsal. To release, run it with one."
    lead = "this was a rehearsal. To release, run: "
    return _step(again.given(tag=tag), sentence, *notes)._replace(lead=lead)


def _after_refused_merge(report: Report, run: RunState) -> list[NextStep]:
    every = list(dict.fromkeys([*(joined.platform for joined in report.runs), *report.platforms]))
    good = [joined for joined in report.runs if joined.verdict.startswith("VALIDATED")]
    owed = [platform for platform in every if all(joined.platform != platform for joined in good)]
    folders = [Path(joined.folder) for joined in good if joined.folder and Path(joined.folder).is_dir()]
    if not _needs_mending(report) and good and len(folders) == len(good):
        return _on_platforms(report, owed or every, folders)
    # Runs of different commits cannot be joined. A validated run tells which platforms are owed after it.
    first = _repair(report, Rerun.here(report).given(artifacts=None))
    then = f"Check on {text.some(every)} in turn, and join the new runs with `draftgate merge`."
    return [first._replace(notes=(*first.notes, then))]


def _on_platforms(report: Report, owed: list[str], done: list[Path]) -> list[NextStep]:
    """The other platforms test this run's archives, since `merge` refuses other bytes under one name."""
    stamp = "".join(filter(str.isdigit, report.created))[8:14]
    outs = {platform: f"run-{platform}-{stamp}" for platform in owed}
    there = _same_commit(report, Rerun.elsewhere(report)).given(artifacts=done[0].name)
    copy = f"Copy {done[0]} into that clone first, so that the same archives are tested."
    steps = [
        _step(there.given(out=out), f"Run the gate on {platform} too.", copy)
        for platform, out in outs.items()
    ]
    beside = [done[0].parent / out for out in outs.values()]
    sentence = f"Copy {text.some(outs.values())} into {done[0].parent}, and join the runs."
    return [
        *steps,
        NextStep(shell.join(["draftgate", "merge", *done, *beside]), sentence, _as_lead(sentence)),
    ]


def _upload(report: Report, folder: Path) -> NextStep:
    forge = report.invocation.forge
    if forge is None or forge.name not in FORGES:
        return NextStep(
            shell.join(["draftgate", "verify", folder, "--require-approval"]),
            "Verify the draft, and publish it yourself.",
            notes=("This run knows of no forge. To upload there, give `draftgate draft` --to and --repo.",),
        )
    words: list[str | Path] = ["draftgate", "draft", folder, "--to", forge.name, "--repo", forge.repository]
    words += ["--url", forge.server] if forge.server else []
    tag = report.source.tag or ""
    pushing = [["git", "tag", tag, report.source.commit or ""]] if report.invocation.tag_is_new else []
    pushing.append(["git", "push", forge.remote, tag])
    pushed = " and ".join(f"`{shell.join(command)}`" for command in pushing)
    notes = [f"It needs {FORGES[forge.name].token_variable}, and the tag on the forge: {pushed}."]
    if forge.is_guess:
        notes.append("If that server is a GitHub Enterprise, change the value of --to.")
    if forge.is_unencrypted:
        notes.append("Add --allow-http only if the token may travel there unencrypted.")
    return NextStep(shell.join(words), "Upload it as a draft, and publish that yourself.", "", tuple(notes))


def after_template(run: Path, template: Path) -> NextStep:
    command = shell.join(["draftgate", "review", run, "--decisions", template])
    return NextStep(command, lead="name the reviewer, set each `passed`, and run: ")


def after_upload(address: str) -> NextStep:
    return NextStep(lead=f"read it, and press Publish there: {address}")


def after_download(folder: Path, tag: str) -> NextStep:
    return NextStep(shell.join(["draftgate", "verify", folder, "--tag", tag]))


def after_init(project: Path) -> NextStep:
    options = ["--project", str(project)] if project != Path() else []
    return NextStep(shell.join(["draftgate", "check", *options]), lead="read them, commit them, and run: ")
