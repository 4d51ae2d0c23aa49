"""Decides which file gets our upload job, what becomes of the old jobs, and what the index must be told."""

import posixpath
import re
from collections.abc import Iterator

from draftgate.adoption import pin, workflows
from draftgate.adoption.takeover import grafting, stripping
from draftgate.adoption.takeover.editing import Editor, NotEditable
from draftgate.checks.workflows.bypass import INDEXES, Bypass
from draftgate.checks.workflows.reading import document, jobs
from draftgate.checks.workflows.reading.tree import Tree
from draftgate.forges import FORGES

_TOKENS = {"pypi": "PYPI_TOKEN", "npm": "NPM_TOKEN"}


def upload_workflow(tree: Tree, folder: str) -> str | None:
    """Returns the workflow that has our upload job for this project, whatever it is called."""
    for path in sorted(filter(jobs.WORKFLOW.fullmatch, tree.paths)):
        workflow = document.parse(tree.text(path))
        for job in workflow["jobs"].entries.values():
            variables = workflow["env"].texts | job["env"].texts
            downloads = any("draftgate download" in step["run"].text for step in job["steps"].items)
            if downloads and "DRAFTGATE_PIN" in variables and variables.get("PROJECT", ".") == folder:
                return path
    return None


class Plan:
    def __init__(self, tree: Tree, setup: workflows.Setup, usual: str, fresh: str) -> None:
        self._tree, self._setup, self._usual, self._fresh = tree, setup, usual, fresh
        self._jobs = {(job.path, job.name): job for job in jobs.of_repository(tree)}
        self.texts: dict[str, str] = {}
        """The new text of each file. It is empty for one that is removed."""

    def hand_over(self, bypasses: list[Bypass]) -> Iterator[str]:
        existing = upload_workflow(self._tree, self._setup.folder)
        # One that nobody has edited can make way for the file that the index knows.
        is_untouched = existing == self._usual and _unpinned(self._tree.text(existing)) == _unpinned(
            self._fresh
        )
        hosts = sorted((one for one in bypasses if self._can_host(one.job.entry[0])), key=self._fitness)
        first = hosts[0] if hosts and (not existing or is_untouched) else None
        home = first.job.entry[0] if first else existing or self._usual
        fresh = Editor(self._fresh)
        if first:
            self._keep_the_environment(fresh, first)
        if first and existing:
            self.texts[existing] = ""
        elif not first and not existing:
            self.texts[home] = self._fresh
        upload = (fresh.root if first or not existing else self._parsed(existing))["jobs"]
        environment = next(filter(None, map(_environment, upload.entries.values())), "")
        for path in dict.fromkeys([*[home] * bool(first), *(one.job.path for one in bypasses)]):
            own = [one for one in bypasses if one.job.path == path]
            yield from self._edit(path, own, fresh if first and path == home else None)
        for one in bypasses:
            if not self._starts_on_a_release(one.job.entry[0]):
                yield (
                    f"{one.job.entry[0]} uploaded without a pushed tag. From now on, only a release that the "
                    "gate has drafted for a tag is uploaded."
                )
        yield from self._registration(bypasses, home, environment)

    def _edit(self, path: str, bypasses: list[Bypass], fresh: Editor | None) -> Iterator[str]:
        editor = Editor(self._tree.text(path))
        before = editor.at("jobs")
        spent = [one.job.name for one in bypasses if stripping.is_spent(one, editor)]
        is_used_up = set(spent) == set(before.entries) and not self._is_called(path)
        spent = spent if fresh or is_used_up else []
        removed = {one.job.name: [*one.acts, *stripping.announcements(one.job)] for one in bypasses}
        for name in grafting.followers(before, spent):
            job = self._jobs.get((path, name))
            removed.setdefault(name, stripping.announcements(job) if job else [])
        for name in reversed(before.entries):
            job, acts = self._jobs.get((path, name)), removed.get(name)
            if job and acts:
                yield from stripping.losses(job, acts)
                if name not in spent:
                    yield from self._strip(editor, job, acts)
            elif job and stripping.announcements(job):
                yield (
                    f"The job `{name}` still changes the forge's release, which is the gate's work now. "
                    f"Remove the step that does it from {path}."
                )
        for one in bypasses:
            if one.job.name not in spent:
                yield f"The job `{one.job.name}` stays without its upload, and runs when it did before."
        if is_used_up:
            self.texts[path] = fresh.text if fresh else ""
            return
        if fresh:
            yield from grafting.graft(editor, fresh, spent)
        self.texts[path] = editor.text

    @staticmethod
    def _strip(editor: Editor, job: jobs.Job, acts: list[jobs.Act]) -> Iterator[str]:
        # What another repository's workflow gives as outputs cannot be stood in for.
        if acts[0].step is None and f".{job.name}.outputs" in editor.text:
            raise NotEditable
        yield from stripping.remove(editor, job, acts)

    def _keep_the_environment(self, fresh: Editor, first: Bypass) -> None:
        place, old = ("jobs", grafting.UPLOAD, "environment"), self._old_job(first)
        name, url = _environment(old), old["environment"]["url"].text
        if not fresh.at(*place):
            return
        if name and "${{" not in name:
            fresh.put(place, {"name": name, "url": url} if url and "${{" not in url else name)
        elif not name and self._is_trusted(first):
            fresh.replace(place)

    def _registration(self, bypasses: list[Bypass], home: str, environment: str) -> Iterator[str]:
        file = posixpath.basename(home)
        named = (
            f"{file} and the environment `{environment}`" if environment else f"{file} with no environment"
        )
        for index in self._setup.uploads_to:
            own = [one for one in bypasses if any(upload.registry == index for upload in one.uploads)]
            kept = (
                one
                for one in own
                if (one.job.entry[0], _environment(self._old_job(one))) == (home, environment)
            )
            if not FORGES[self._setup.forge].has_trusted_publishing:
                yield f"The upload job takes its token for {INDEXES[index]} from the secret {_TOKENS[index]}."
            elif any(map(self._is_trusted, kept)):
                yield f"The upload keeps {named}, so the trusted publisher on {INDEXES[index]} stays valid."
            else:
                yield f"Before the next release, register {named} as a trusted publisher on {INDEXES[index]}."

    def _parsed(self, path: str) -> document.Value:
        return document.parse(self._tree.text(path))

    def _old_job(self, one: Bypass) -> document.Value:
        return self._parsed(one.job.path)["jobs"][one.job.name]

    def _is_trusted(self, one: Bypass) -> bool:
        """Returns whether the old job proved who it was, and had no token of an index."""
        workflow, job = self._parsed(one.job.entry[0]), self._old_job(one)
        granted = (
            job["permissions"] or workflow["jobs"][one.job.entry[1]]["permissions"] or workflow["permissions"]
        )
        steps = [job["steps"].items[act.step] for act in one.acts if act.step is not None]
        tables = [job["env"], job["secrets"], *(step[key] for step in steps for key in ("env", "with"))]
        given = " ".join(
            [
                *(text for table in tables for text in table.texts.values()),
                *(step["run"].text for step in steps),
            ]
        )
        has_a_token = re.search(r"(?i)secrets\.(?!github_|gh_)", given)
        return (granted["id-token"].text == "write" or granted.text == "write-all") and not has_a_token

    def _is_called(self, path: str) -> bool:
        return any(job.path == path and job.entry[0] != path for job in self._jobs.values()) or (
            "workflow_call" in self._parsed(path)["on"].names
        )

    def _can_host(self, path: str) -> bool:
        """A caller would have to grant our job's permissions, and PyPI trusts no reusable workflow."""
        folder = FORGES[self._setup.forge].workflow_folder
        return posixpath.dirname(path) == folder and not self._is_called(path)

    def _starts_on_a_release(self, path: str) -> bool:
        on = self._parsed(path)["on"]
        takes_tags = on["push"]["tags"] or not (on["push"]["branches"] or on["push"]["branches-ignore"])
        return bool({"release", "create"} & set(on.names) or ("push" in on.names and takes_tags))

    def _fitness(self, one: Bypass) -> tuple[bool, bool]:
        return not self._starts_on_a_release(one.job.entry[0]), not self._is_trusted(one)


def _environment(job: document.Value) -> str:
    return job["environment"].text or job["environment"]["name"].text


def _unpinned(content: str) -> str:
    return pin.moved(content, pin.GatePin("", "", is_local=False))
