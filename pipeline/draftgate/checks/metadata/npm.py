"""The registry's rules for a tarball and its provenance, and the scripts that a publish would have run."""

import re
import shlex
from collections.abc import Iterator

import nodesemver

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems.npm import scripts
from draftgate.ecosystems.npm.manager import ManagerPin
from draftgate.ecosystems.npm.manifest import FILE, PRODUCTION, Package, Workspace
from draftgate.ecosystems.npm.project import NpmProject
from draftgate.engine import Step
from draftgate.model import Finding, Outcome
from draftgate.policy.settings import Settings, words
from draftgate.products import BUILD
from draftgate.products.subject import Subject
from draftgate.source.checkout import Checkout

_NAME = re.compile(r"(?:@[a-z0-9~-][a-z0-9._~-]*/[a-z0-9._~-]+|[A-Za-z0-9~-][A-Za-z0-9._~-]*)")
_LOCAL = re.compile(r"(?:workspace|file|link|portal|catalog):|\.{0,2}/")
_MAX_NAME = 214
_WHERE = f"tarball!{FILE}"

_BEFORE_THE_UPLOAD = ("prepublishOnly", "prepublish")
_AFTER_THE_UPLOAD = ("publish", "postpublish")
_ON_GITHUB = re.compile(r"(?:^(?:github:)?|\bgithub\.com[:/])(\w[\w-]*/[\w.-]+?)(?:\.git)?(?:[/#].*)?$")
_MAY_SIGN = re.compile(rb"(?m)^[^#\n]*\bid-token: *['\"]?write")
_UPLOADS = re.compile(rb"\b(?:p?npm|yarn|lerna|changeset)\b.*\bpublish\b|changesets/action|semantic-release")


def check(step: Step[Subject]) -> Outcome[None]:
    built, settings = step[BUILD], step.subject.settings
    packed, workspace = Package.in_archive(built.archive("tarball")), Workspace.of(built.source)
    manager = ManagerPin.of(workspace, NpmProject(settings).lock(workspace)).name
    findings = [
        *(finding("metadata.invalid", _WHERE, *fault) for fault in _refusals(packed)),
        *_local_dependencies(packed),
        *_repository(packed, built.source, step.subject.repository.git.config("remote.origin.url")),
        *_skipped_scripts(built.source, settings, manager),
    ]
    return Outcome(findings, {"archives": 1}, "the registry's rules")


def _skipped_scripts(source: Checkout, settings: Settings, manager: str) -> Iterator[Finding]:
    """Yields a warning for each script of a publish that does something which the gate does not."""
    package = Package.in_folder(source.project)
    configured = (
        *settings.prepare,
        *settings.commands,
        *settings.tests.setup,
        settings.tests.command or "npm test",
        *(lane.command for lane in settings.lanes.values() if lane.command and lane.is_required),
    )
    gate = [
        *(shlex.join(words(command)) for command in configured),
        *(f"npm run {name}" for name in ("build", *scripts.ON_PACK)),
    ]
    done = scripts.steps(package, gate)
    for name in (*_BEFORE_THE_UPLOAD, *_AFTER_THE_UPLOAD):
        script = package.needs("scripts").get(name, "")
        if not (skipped := [step for step in scripts.steps(package, [script]) if step not in done]):
            continue
        if name in _AFTER_THE_UPLOAD:
            remedy = "If the release needs it, run it after the upload, from a script of another name."
        elif scripts.that_may_publish(package, name):
            remedy = "Move what pushes or publishes out of it. Then add it to the `commands` setting."
        else:
            remedy = (
                f'Add "{manager} run {name}" to the `commands` setting, or to `prepare` if it makes files '
                "for the tarball."
            )
        message = (
            f"Neither the gate nor the upload of a draft runs the `{name}` script, so this is skipped: "
            f"{text.some(f'`{step}`' for step in skipped)}."
        )
        yield finding("metadata.skipped-script", source.prefix + FILE, message, remedy)


def _repository(packed: Package, source: Checkout, origin: str) -> Iterator[Finding]:
    """Yields a finding if the upload will have provenance, and `repository` is not where it comes from.

    It is an error only where the refusal is certain: `origin` may be a fork, and trusted publishing from a
    private repository has no provenance.
    """
    config = packed.table("publishConfig")
    is_demanded = config.get("provenance") is True
    is_for_elsewhere = "npmjs" not in str(config.get("registry", "npmjs"))
    if not is_demanded and ("provenance" in config or is_for_elsewhere or not _publishes_as_trusted(source)):
        return
    declared = packed.string("repository") or str(packed.table("repository").get("url", ""))
    expected = _github_name(origin) if "github.com" in origin else None
    if declared and expected in (None, _github_name(declared)):
        return
    other = f"`repository` is not {expected}, which this clone comes from"
    fault = other if declared else "there is no `repository`"
    yield finding(
        "metadata.repository",
        source.prefix + FILE,
        f"The registry refuses an upload with provenance, since {fault}.",
        f'Set `repository.url` to "git+https://github.com/{expected or "OWNER/NAME"}.git", or to whichever '
        "repository publishes, in its exact letter case. A private repository needs no provenance: set "
        "`publishConfig.provenance` to false.",
        level="error" if is_demanded and not declared else None,
    )


def _github_name(address: str) -> str | None:
    return found[1] if (found := _ON_GITHUB.search(address)) else None


def _publishes_as_trusted(source: Checkout) -> bool:
    workflows = (path.read_bytes() for path in source.root.glob(".github/workflows/*.y*ml") if path.is_file())
    return any(_MAY_SIGN.search(workflow) and _UPLOADS.search(workflow) for workflow in workflows)


def _refusals(package: Package) -> Iterator[tuple[str, str]]:
    """Yields a message and a remedy for each field that the registry refuses."""
    if not _NAME.fullmatch(package.name) or len(package.name) > _MAX_NAME:
        yield f"The registry refuses the name `{package.name}`.", "Use lower-case letters, digits and `-`."
    if nodesemver.valid(package.version, False) is None:
        yield f"`{package.version}` is no SemVer version.", "Use a version such as 1.2.0 or 1.2.0-rc.1."
    if not package.publishes:
        yield "The tarball is marked private.", 'Remove `private`, or set `kind = "source"`.'


def _local_dependencies(package: Package) -> Iterator[Finding]:
    for name, wanted in package.needs(*PRODUCTION, "peerDependencies").items():
        if _LOCAL.match(wanted) and not package.bundles(name):
            message = f"The dependency {name} is `{wanted}`, which means nothing outside this repository."
            remedy = "Depend on a published version. pnpm replaces `workspace:` as it packs; npm does not."
            yield finding("metadata.local-dependency", _WHERE, message, remedy)
