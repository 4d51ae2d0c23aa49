"""Takes the uploads out of a job of the user's."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from draftgate.adoption.takeover.editing import Editor
from draftgate.checks.workflows.bypass import Bypass
from draftgate.checks.workflows.reading.deeds import Announcement, Upload, Work
from draftgate.checks.workflows.reading.jobs import Act, Job

_IN_ITS_PLACE = 'echo "draftgate has taken this over."'
_BUILDS = re.compile(r"`(?:pre|post)?(?:build|compile|dist|clean|prepack|prepare|package)\b")
_NOT_ONE_COMMAND = re.compile(r"[;&|()`]|^\s*(?:if|elif|then|else|while|until|do)\b")


def announcements(job: Job) -> list[Act]:
    return [act for act in job.acts if isinstance(act.deed, Announcement)]


def is_spent(bypass: Bypass, editor: Editor) -> bool:
    """Returns whether nothing would miss the job once its upload is gone."""
    lines = {act.line for act in bypass.acts}
    is_read = re.search(rf"\b(?:needs|jobs)\.{re.escape(bypass.job.name)}\.outputs", editor.text)
    others = _other_work(bypass.job, bypass.acts)
    # What a script does beside the upload goes with that script.
    return not is_read and all(act.line in lines and act.way for act in others)


def _other_work(job: Job, removed: Sequence[Act]) -> list[Act]:
    left = (act for act in job.acts if act not in removed and isinstance(act.deed, Work | Upload))
    return [act for act in left if isinstance(act.deed, Upload) or not _BUILDS.search("".join(act.way))]


def losses(job: Job, removed: Sequence[Act]) -> Iterator[str]:
    """Yields what goes with these uploads, though it is no upload."""
    lines = {act.line for act in removed}
    scripts = (act.way[0] for act in _other_work(job, removed) if act.line in lines and act.way)
    for script in dict.fromkeys(scripts):
        yield f"The job `{job.name}` no longer runs {script}. Give its other commands a step, if need be."
    for act in removed:
        if isinstance(act.deed, Upload) and act.deed.tags:
            yield (
                f"`{act.deed.tool}` may also have set the version and made the tag. From now on, a release "
                "starts with a tag that you push."
            )
        elif isinstance(act.deed, Announcement):
            yield (
                f"The job `{job.name}` no longer runs `{act.deed.tool}`, because the gate makes the release "
                "and attaches its files. The `assets` setting adds more files."
            )


def remove(editor: Editor, job: Job, removed: Sequence[Act]) -> Iterator[str]:
    """Removes their lines, or else their steps. Yields a note for a step that did more."""
    steps = ("jobs", job.name, "steps")
    if any(act.step is None for act in removed):
        needs = editor.at("jobs", job.name, "needs").names
        stand_in = {"runs-on": "ubuntu-latest", "permissions": {}, "steps": [{"run": _IN_ITS_PLACE}]}
        condition = editor.at("jobs", job.name, "if").text
        kept = {key: value for key, value in (("needs", needs), ("if", condition)) if value}
        editor.put(("jobs", job.name), kept | stand_in)
        return
    # From the end, so that the lines of the others stay what they were.
    for number in sorted({act.step for act in removed if act.step is not None}, reverse=True):
        step, own = editor.at(*steps, number), [act for act in removed if act.step == number]
        lines = sorted({(act.line - 1, act.last_line) for act in own}, reverse=True)
        others = [act for act in job.acts if act.step == number and act.line not in {one.line for one in own}]
        is_needed = any(act in _other_work(job, removed) for act in others) or "GITHUB_" in "".join(
            re.findall(r">>.*", step["run"].text)
        )
        if step["with"]["publish"] and step["uses"].text.startswith("changesets/"):
            inputs = (*steps, number, "with")
            editor.replace((*inputs, "publish") if len(step["with"].entries) > 1 else inputs)
        elif is_needed and not any(_NOT_ONE_COMMAND.search(_plain(editor.rows(*span))) for span in lines):
            for start, end in lines:
                first = editor.rows(start, start + 1)
                editor.replace_rows(start, end, _IN_ITS_PLACE, len(first) - len(textwrap.dedent(first)))
        else:
            if is_needed:
                yield f"The step at line {step.start[0] + 1} of {job.path} goes, with its other commands."
            if step["id"] or len(editor.at(*steps).items) == 1:
                named = {"id": step["id"].text} if step["id"] else {}
                editor.put((*steps, number), named | {"run": _IN_ITS_PLACE})
            else:
                editor.replace((*steps, number))


def _plain(command: str) -> str:
    return re.sub(r"""\$\{\{.*?\}\}|\$\([^()]*\)|"[^"\n]*"|'[^'\n]*'""", "", command)
