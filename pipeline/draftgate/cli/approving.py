"""`draftgate review`."""

import argparse
import sys
from pathlib import Path

from draftgate import text
from draftgate.cli.reviewing import by_hand, write_page
from draftgate.drafts import signature
from draftgate.drafts.approval import Decisions
from draftgate.errors import UsageError
from draftgate.gate import decisions_file, earlier_review
from draftgate.gate.earlier_review import EarlierReview
from draftgate.gate.review import Review
from draftgate.gate.stored import StoredRun
from draftgate.programs import shell
from draftgate.report import next_steps, terminal
from draftgate.report.interview import Interview
from draftgate.report.screen import Screen, line, say


def review(arguments: argparse.Namespace) -> int:
    run = StoredRun.open(arguments.run)
    key = signature.signing_key(arguments.sign) if arguments.sign else None
    signers = signature.read_signers(arguments.signers) if arguments.signers else None
    under_review, page = Review(run), run.folder / "report.html"
    handed_in = decisions_file.read(arguments.decisions) if arguments.decisions else None
    if since := arguments.since or _since_of(handed_in):
        under_review.carry_over(EarlierReview.open(since, run.report.project, signers))
    # A run from CI comes without its page.
    if not page.exists():
        write_page(run, page)
    if arguments.template:
        _write_template(under_review, arguments, signers, page)
        return 0
    if handed_in:
        say(*under_review.account)
    approval = under_review.conclude(handed_in or _interview(under_review, signers, page), key)
    signed = ", and signed" if key else ""
    assets = text.count(len(approval.assets), "asset")
    say("", f"Approved by {approval.reviewer}, for {assets}{signed}. Nothing was published.")
    say(*next_steps.lines(*next_steps.after_run(run.report, next_steps.RunState.of(run.folder))))
    if run.report.source.tag and not run.report.missing_platforms:
        say(*by_hand(under_review.draft))
    return 0


def _since_of(decisions: Decisions | None) -> Path | None:
    if not decisions or not decisions.since:
        return None
    if not Path(decisions.since).is_dir():
        raise UsageError(
            f"The decisions are carried over from {decisions.since}, which is not a folder here.",
            "Give --since that run, or that release's assets.",
        )
    return Path(decisions.since)


def _write_template(
    under_review: Review, arguments: argparse.Namespace, signers: list[str] | None, page: Path
) -> None:
    run, path = under_review.run, arguments.template
    decisions_file.write_template(under_review, path)
    items = text.count(len(under_review.open_items), "item")
    say(*under_review.account, f"{items} to decide are in {path}. The report is {page}")
    if not under_review.earlier and (offer := _offer(under_review, signers)):
        command = shell.join(
            ["draftgate", "review", run.folder, "--template", path, "--since", offer[0].folder]
        )
        say(f"{offer[1]} To do so, run: {command}")
    step = next_steps.after_template(run.folder, path)
    given = (("--sign", arguments.sign), ("--signers", arguments.signers))
    more = [word for option in given if option[1] for word in option]
    say(*next_steps.lines(step._replace(command=f"{step.command} {shell.join(more)}".rstrip())))


def _offer(under_review: Review, signers: list[str] | None) -> tuple[EarlierReview, str] | None:
    earlier = earlier_review.at_hand(under_review.run, signers)
    if earlier is None or not (carried := earlier.carried(under_review.items)):
        return None
    share = f"{len(carried)} of the {len(under_review.items)} decisions"
    return earlier, f"{share} can be carried over from {earlier}."


def _interview(under_review: Review, signers: list[str] | None, page: Path) -> Decisions:
    report = under_review.run.report
    if not (sys.stdin and sys.stdin.isatty()):
        folder = shell.quote(under_review.run.folder)
        raise UsageError(
            "There is no terminal to ask on, and a review never approves by itself.",
            f"Run `draftgate review {folder} --template FILE`, fill that in, and give it to --decisions.",
        )
    screen = Screen(sys.stdout)
    screen.show(terminal.title(report), line(text.one_line(f"{report.verdict}. The report is {page}")))
    interview = Interview(screen, sys.stdin)
    with under_review.until_the_input_ends():
        if not under_review.earlier and (offer := _offer(under_review, signers)):
            say(offer[1], f"Its approval is in {offer[0].folder}")
            if interview.agrees("Carry them over, and be asked only what is new?"):
                under_review.carry_over(offer[0])
        say(*under_review.account)
        return under_review.ask(interview)
