"""docs: links and anchors resolve, and the required pages say something. No server is asked."""

import functools
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from draftgate import text
from draftgate.checks.docs import pages
from draftgate.checks.docs.site import Site
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.engine import Check, Node, Scope, Step
from draftgate.errors import Blocked
from draftgate.model import Finding, Outcome
from draftgate.policy import shell_syntax
from draftgate.policy.settings import DocsSettings, words
from draftgate.products import BUILD, CHECKOUT, missing_packages, prepared
from draftgate.products.subject import Subject
from draftgate.source.checkout import Checkout

_FEWEST_WORDS = 5
_PLACEHOLDER = re.compile(
    r"\b(?:TODO|TBD|WIP|FIXME)\b|(?i:coming soon|lorem ipsum|under construction|to be written|"
    r"(?:is|just) a placeholder|^\W*placeholder)"
)
_FEWEST_WORDS_BESIDE_A_PLACEHOLDER = 80


def declare(subject: Subject) -> Iterator[Node]:
    if docs := subject.settings.docs:
        built = [BUILD] if (docs.build or subject.ecosystem.is_source) and not subject.is_the_whole else []
        work = functools.partial(run, docs=docs, needs_a_build=bool(built))
        yield Check("docs", Scope.PACKAGE, work, needs=[CHECKOUT, *built, *prepared.inputs(subject)])


def run(step: Step[Subject], docs: DocsSettings, needs_a_build: bool) -> Outcome[None]:
    built = step[BUILD] if needs_a_build else None
    # A source release's readers have only what was exported.
    source = built.source if built else prepared.taken(step).checkout
    paths = (entry.path for entry in source.files)
    tracked = [path.removeprefix(source.prefix) for path in paths if path.startswith(source.prefix)]
    chosen = [
        path
        for path in source.project_files()
        if pages.is_markdown(path) and any(text.matches_path(pattern, path) for pattern in docs.markdown)
    ]
    sites = [(Site(source.project, tracked, source.prefix, f"/{source.prefix}"), chosen)]
    findings = []
    if docs.html:
        workplace = source.copy(step.job.folder()) if docs.build else source
        try:
            if failure := _build(step, docs, workplace, built):
                findings.append(failure)
            else:
                sites.append(_built_site(workplace, docs.html, docs.base))
        except Blocked as error:
            # The Markdown is still checked, so that a waiver for the build hides no broken link.
            findings.append(finding("docs.incomplete", docs.html, error.message, error.remedy))
    for site, names in sites:
        findings += (found for name in names for found in site.check(name))
    if not findings or sites[1:] or not docs.html:
        findings += _required(docs, [site for site, _ in sites])
    read = sum(len(names) for _, names in sites)
    if not read and not findings:
        raise Blocked("There is no page to check.", "Mend `markdown` or `html` under [tool.draftgate.docs].")
    links, external = sum(site.links for site, _ in sites), sum(site.external for site, _ in sites)
    summary = f"{text.count(links, 'link')} in {text.count(read, 'page')}"
    summary += f"; {external:,} to other sites were not followed"
    return Outcome(findings, {"pages": read, "links": links, "external_links": external}, summary)


def _build(
    step: Step[Subject], docs: DocsSettings, workplace: Checkout, built: Built | None
) -> Finding | None:
    job, settings = step.job, step.subject.settings
    env = step.subject.ecosystem.environments.tool_environment(job, workplace, built) if docs.build else {}
    supply = missing_packages.advice(step.subject)
    for command in docs.build:
        shell_syntax.refuse(command)
        with missing_packages.advising(supply):
            done = job.run(words(command), cwd=workplace.project, env=env, timeout=settings.timeout)
        if not done.ok:
            waiting = "Find what it waits for, or raise `timeout` under [tool.draftgate]."
            remedy = waiting if done.exit_code is None else f"Mend it. {supply}"
            shown, message = shlex.join(words(command)), f"The command {done.describe()}."
            return finding("docs.build", shown, message, remedy, detail=done.tail())
    return None


def _built_site(workplace: Checkout, folder: str, base: str) -> tuple[Site, list[str]]:
    root = workplace.project / folder
    files = sorted(
        Path(parent, name).relative_to(root).as_posix()
        for parent, _, names in os.walk(root)
        for name in names
    )
    names = [name for name in files if pages.is_html(name)]
    if not names:
        remedy = "Name the commands that write it in `build` under [tool.draftgate.docs]."
        raise Blocked(f"{folder} has no HTML page.", remedy)
    shown_as, address = f"{workplace.prefix}{folder.strip('/')}/", f"/{base.strip('/')}/".replace("//", "/")
    return Site(root, files, shown_as, address, is_served=True), names


def _required(docs: DocsSettings, sites: list[Site]) -> Iterator[Finding]:
    for path in docs.required:
        spellings = [
            (site, path.removeprefix(f"{(docs.html or '').strip('/')}/") if site.is_served else path)
            for site in sites
        ]
        page = next((site.page(name) for site, name in spellings if name in site.files), None)
        if page is None:
            message = "This required page does not exist, in this exact case."
            yield finding("docs.missing", path, message, "Write it, or mend `required`.")
        elif len(page.prose.split()) < (
            _FEWEST_WORDS_BESIDE_A_PLACEHOLDER if _PLACEHOLDER.search(page.prose) else _FEWEST_WORDS
        ):
            message = "This required page has only headings, or a placeholder."
            yield finding("docs.placeholder", path, message, "Write it.")
