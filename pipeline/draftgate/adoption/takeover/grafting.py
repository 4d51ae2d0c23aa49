"""Puts the jobs of our upload workflow into a workflow of the user's, beside the jobs that it has."""

import re
from collections.abc import Iterator, Sequence

import yaml

from draftgate import text
from draftgate.adoption.takeover.editing import Editor, dumped
from draftgate.checks.workflows.reading.document import Value, upstream
from draftgate.checks.workflows.reading.jobs import DESPITE_FAILURE

UPLOAD = "upload"
"""The job of the template that uploads."""
_IS_A_RELEASE = "github.event_name == 'release'"
_IS_A_PUSH = re.compile(r"github\.event_name *== *'(?:push|create)'")


def followers(jobs: Value, spent: Sequence[str]) -> list[str]:
    """Returns the jobs that ran after these, and so must now run after our upload."""
    return [name for name in jobs.entries if name not in spent and set(upstream(jobs, name)) & set(spent)]


def graft(theirs: Editor, fresh: Editor, spent: Sequence[str]) -> Iterator[str]:
    """Our upload takes the place and the id of the first spent job. Yields notes."""
    before, events = theirs.at("jobs"), fresh.at("on", "release", "types").names
    after_it = followers(before, spent)
    names = {name: _unused(f"draftgate-{name}", before) for name in fresh.at("jobs").entries}
    names[UPLOAD] = spent[0] if spent else names[UPLOAD]
    for name in after_it:
        needs = [names[UPLOAD] if one in spent else one for one in before[name]["needs"].names]
        # It took artifacts from the jobs that the old upload waited for.
        if "download-artifact" in theirs.written("jobs", name):
            needs += [one for old in spent for one in before[old]["needs"].names if one not in spent]
        if (needs := list(dict.fromkeys(needs))) != before[name]["needs"].names:
            theirs.replace(("jobs", name, "needs"), f"needs: [{', '.join(needs)}]")
    for name in spent[1:]:
        theirs.replace(("jobs", name))

    others_guard, has_more_events = _add_trigger(theirs, events)
    guard = _IS_A_RELEASE
    if has_more_events:
        guard = _both(guard, " || ".join(f"github.event.action == '{one}'" for one in events))
    own = [name for name in theirs.at("jobs").entries if name not in spent]
    ours = _as_guests(fresh, names, guard)
    if spent:
        theirs.replace(("jobs", spent[0]), ours)
    else:
        theirs.append(("jobs",), f"\n{ours}")

    jobs = theirs.at("jobs")
    needed = {one for name in after_it for one in upstream(jobs, name)} & set(own) - set(after_it)
    for name in own:
        condition = _bare(jobs[name]["if"].text)
        is_held_back = set(jobs[name]["needs"].names) - needed and not DESPITE_FAILURE.search(condition)
        changed = condition.replace("github.event.action == 'created'", "github.event.action == 'published'")
        if name in after_it or name in needed:
            if _IS_A_RELEASE not in changed:
                changed = _IS_A_PUSH.sub(rf"(\g<0> || {_IS_A_RELEASE})", changed)
            changed = re.sub(r"github\.event\.ref\b", "github.ref", changed)
            if re.search(r"refs/heads|inputs\.|head_commit|workflow_", changed):
                yield f"Check the `if` of the job `{name}`. It has to hold when a release is published."
        elif others_guard and not is_held_back:
            changed = _both(others_guard, changed)
        if changed != condition:
            theirs.put(("jobs", name, "if"), changed)
    if after_it:
        again = f" So that it can, {_listed(sorted(needed))} will run then too." if needed else ""
        yield f"What waited for the old upload now runs after you press Publish: {_listed(after_it)}.{again}"


def _listed(names: Sequence[str]) -> str:
    return text.some((f"`{name}`" for name in names), 20)


def _unused(name: str, jobs: Value) -> str:
    return _unused(f"{name}-2", jobs) if jobs[name] else name


def _bare(condition: str) -> str:
    return " ".join(re.sub(r"\$\{\{|\}\}", "", condition).split())


def _both(guard: str, condition: str) -> str:
    return f"{guard} && ({condition})" if condition else guard


def _add_trigger(theirs: Editor, events: list[str]) -> tuple[str, bool]:
    """Returns what keeps other jobs from the new events, and whether a release has events beside ours."""
    on = theirs.at("on")
    types = on["release"]["types"].names
    if "release" in on.names and not types:
        return "", True
    # Publishing a draft creates nothing, so a job that waited for `created` needs `published` now.
    had = ["published" if one == "created" else one for one in types]
    wanted = list(dict.fromkeys([*had, *events]))
    if wanted != types:
        if on.entries and all(one.start[0] > on.start[0] for one in on.entries.values()):
            written = f"release:\n  types: [{', '.join(wanted)}]"
            theirs.replace(("on", "release"), written) if types else theirs.append(("on",), written)
        else:
            triggers = {name: _plain(on[name]) or None for name in on.names} | {"release": {"types": wanted}}
            theirs.replace(("on",), re.sub(r"(?m)^'on':|(?<=:) null$", _unquoted, dumped({"on": triggers})))
    new = [one for one in events if one not in had]
    if not types:
        guard = "github.event_name != 'release'"
    elif "published" in had:
        guard = "github.event.release.draft != true" * bool(new)
    else:
        guard = " && ".join(f"github.event.action != '{one}'" for one in new)
    return guard, set(wanted) != set(events)


def _unquoted(found: re.Match[str]) -> str:
    return "on:" if found[0] == "'on':" else ""


def _plain(value: Value) -> object:
    return (
        yaml.safe_load(yaml.serialize(value.node)) if value.node and not value.text and value.names else None
    )


def _as_guests(fresh: Editor, names: dict[str, str], guard: str) -> str:
    """Returns our jobs, each with what it had from the top of its own workflow."""
    written = []
    for name, job in fresh.at("jobs").entries.items():
        place = ("jobs", name)
        if job["needs"]:
            needs = ", ".join(names[one] for one in job["needs"].names)
            fresh.replace((*place, "needs"), f"needs: [{needs}]")
        if not job["needs"] or DESPITE_FAILURE.search(job["if"].text):
            fresh.put((*place, "if"), _both(guard, _bare(job["if"].text)))
        inherited = [
            *(["permissions: {}"] if not job["permissions"] else []),
            *([fresh.written("concurrency")] if name == UPLOAD else []),
            "defaults:\n  run:\n    shell: bash\n    working-directory: .",
            "\n".join([fresh.written("env"), *fresh.written(*place, "env").split("\n")[1:]])
            if job["env"]
            else fresh.written("env"),
        ]
        if job["env"]:
            fresh.replace((*place, "env"))
        fresh.replace((*place, "steps"), "\n".join([*inherited, fresh.written(*place, "steps")]))
        whole = re.sub(rf"(?m)^{name}:", f"{names[name]}:", fresh.written(*place))
        written.append(re.sub(r"\bneeds\.([\w-]+)", lambda found: f"needs.{names[found[1]]}", whole))
    return "\n\n".join(written)
