"""The commands that set a project up, and help with it."""

import argparse
import difflib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from draftgate import text
from draftgate.codes import ALL_RULES, rule_of
from draftgate.errors import UsageError, suggest
from draftgate.filesystem.files import write_whole
from draftgate.programs import shell
from draftgate.report.screen import Screen, StyledLine, line, quoted, say, shortened
from draftgate.scan.redaction import mask_message

if TYPE_CHECKING:
    from draftgate.adoption.takeover import Change, Handover

_MOST_LINES_OF_A_NEW_FILE = 12
_STYLES = {"ok": "green", "warning": "yellow", "problem": "red"}


def init(arguments: argparse.Namespace) -> int:
    from draftgate.adoption import init
    from draftgate.report import next_steps
    from draftgate.report.progress import Progress

    options = init.Options(*(getattr(arguments, name) for name in init.Options._fields))
    edits, notes, handover = init.propose(options, Progress(Screen(sys.stderr)))
    screen = Screen(sys.stdout)
    for path, before, after in edits:
        # A secret may span lines, and a part of one cannot be recognized.
        old, new = (mask_message(text.decode(side)).splitlines() for side in (before or b"", after))
        difference = difflib.unified_diff(old, new, "now", "after", lineterm="", n=1)
        shown = new if before is None else list(difference)
        most = len(shown) if arguments.dry_run or before else _MOST_LINES_OF_A_NEW_FILE
        title = f"{'Create' if before is None else 'Change'} {_from_here(path)}"
        screen.show(line((text.one_line(title), "bold")), *quoted(shortened(shown, most)), line())
    for path, _, after in () if arguments.dry_run else edits:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(after)
    _hand_over(handover, arguments, screen)
    written = len(edits) + (len(handover.changes) if arguments.take_over else 0)
    if not written:
        is_complete = not notes and not handover.found and not arguments.update
        ending = "Nothing is missing, so nothing was changed." if is_complete else "Nothing was changed."
    elif arguments.dry_run:
        ending = "Nothing was written. Run this again without --dry-run."
    else:
        (step,) = next_steps.lines(next_steps.after_init(arguments.project))
        ending = f"{text.count(written, 'file')} written. {step}"
    say(*notes, ending)
    return 0


def _hand_over(handover: "Handover", arguments: argparse.Namespace, screen: Screen) -> None:
    """Prints the change as a patch, and makes it if it was asked for."""
    say(*handover.found)
    if handover.changes:
        patch = (row for change in handover.changes for row in _patch(change))
        screen.show(line(("This change hands the upload over to the gate:", "bold")), line(), *patch, line())
    for _, path, _, after in handover.changes if arguments.take_over and not arguments.dry_run else ():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True) if after is None else write_whole(path, after)
    say(*handover.notes)
    if handover.changes and not arguments.take_over:
        given = {"--project": arguments.project, "--source": arguments.source, "--to": arguments.to}
        options = (str(word) for pair in given.items() if pair[1] not in (None, Path()) for word in pair)
        command = shell.join(["draftgate", "init", *options, "--take-over"])
        say(f"That change is not made yet. To make it, run: {command}")
    elif arguments.take_over and not handover.found:
        say("No workflow uploads this project without the gate, so there is nothing to take over.")


def _patch(change: "Change") -> Iterator[StyledLine]:
    """Yields whole lines with no indent, so that `git apply` takes them."""
    sides = (mask_message(text.decode(side or b"")) for side in (change.before, change.after))
    old, new = (re.findall(r".*\n|.+", side) for side in sides)
    names = (f"a/{change.name}" if old else "/dev/null", f"b/{change.name}" if new else "/dev/null")
    for row in difflib.unified_diff(old, new, *names):
        yield line((row.removesuffix("\n"), {"+": "green", "-": "red"}.get(row[0], "dim")))
        if not row.endswith("\n"):
            yield line("\\ No newline at end of file")


def _from_here(path: Path) -> str:
    try:
        return os.path.relpath(path)
    except ValueError:
        # On Windows, it is on another drive.
        return str(path)


def doctor(arguments: argparse.Namespace) -> int:
    from draftgate.adoption import doctor

    observations, screen = doctor.examine(arguments.project, arguments.advisories), Screen(sys.stdout)
    for state, message, remedy, subject in observations:
        screen.show(line((f"{state:<8}", _STYLES[state]), (f"{subject:<11}", "bold"), text.one_line(message)))
        if remedy:
            screen.show(line((text.one_line(remedy), "cyan"), indent=19))
    return int(any(seen.state == "problem" for seen in observations))


def explain(arguments: argparse.Namespace) -> int:
    asked = arguments.code.strip().lower()
    of_check = [code for code in ALL_RULES if code.startswith(f"{asked.partition(':')[0]}.")]
    codes = [asked] if rule_of(asked) else of_check
    if not codes:
        remedy = suggest(asked, ALL_RULES, "Use a code as the report prints it.")
        raise UsageError(f"There is no finding code `{asked}`.", remedy)
    for code in codes:
        rule = rule_of(code) or ALL_RULES[code]
        accepting = f"{'A' if rule.exceptable else 'No'} [[finding]] entry can accept it."
        Screen(sys.stdout).show(
            line((code, "bold"), f" ({rule.level})"),
            line(rule.meaning, indent=2),
            line((rule.remedy, "cyan"), indent=2),
            line((accepting, "dim"), indent=2),
        )
    return 0
