"""Makes a Linux wheel one that the index takes, before any check has seen it."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from draftgate.archives.archive import Archive, Repair
from draftgate.ecosystems.python import external, wheel_tags
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.errors import Blocked
from draftgate.products.subject import Subject
from draftgate.programs import auditwheel, dpkg
from draftgate.programs.job import Job

# From macOS 11 on, the index and the installers know only the minor version 0.
_INDEX_PLATFORMS = re.compile(
    r"any|win32|win_(?:amd64|arm64|ia64)|linux_armv[67]l|(?:many|musl)linux.+|"
    r"(?:macosx_(?:10_\d+|[1-9]\d_0)|ios|android|pyemscripten)_.+"
)
_ELSEWHERE = "build it with cibuildwheel, and give that wheel to --artifacts."


def repaired(
    job: Job,
    subject: Subject,
    manifest: ProjectManifest,
    wheel: Archive,
    store: Callable[[Path], Archive],
    python_home: Path | None,
) -> Archive:
    """Returns the repaired wheel, which `store` puts in this one's place, or this one with what is wrong."""
    platform = _refused(wheel)
    if not platform.startswith("linux_") or sys.platform != "linux":
        return wheel._replace(not_drafted=refused_platform(wheel))
    refused, settings = f"the index refuses the platform tag {platform}", subject.settings
    if not settings.wheels.repair:
        return wheel._replace(not_drafted=f"{refused}, and `wheels.repair` is off.")
    left_out = external.libraries(settings, manifest)
    try:
        result = auditwheel.repair(job, subject.indexes, wheel.path, left_out, settings.env, python_home)
    except Blocked as error:
        job.note(error.message)
        remedy = "Let the index serve auditwheel and patchelf, for one run at least."
        return wheel._replace(not_drafted=f"{refused}, and auditwheel could not be fetched. {remedy}")
    if isinstance(result, auditwheel.Refusal):
        return wheel._replace(
            not_drafted=f"{refused}, and it cannot be repaired: {result.said}. {_remedy(result)}"
        )
    wheel.path.unlink()
    stored, before = store(result.wheel), {(member.name, member.sha256) for member in wheel.members}
    written = {member.name for member in stored.members if (member.name, member.sha256) not in before}
    # auditwheel's own record misses the libraries that Debian installs under /lib.
    purls = {path: purl for path in result.copied_from.values() if (purl := dpkg.owner(job, path))}
    return stored._replace(repair=Repair(result.copied_from, written, purls))


def refused_platform(wheel: Archive) -> str:
    """Returns why the index would refuse the wheel's tag, with the remedy, or an empty string."""
    if not (platform := _refused(wheel)):
        return ""
    refused = f"the index refuses the platform tag {platform}."
    if macos := re.match(r"macosx_([1-9]\d)_", platform):
        target = f"MACOSX_DEPLOYMENT_TARGET={macos[1]}.0"
        return f"{refused} Build it with {target}, which the `env` setting can pass on."
    if platform.startswith("linux_"):
        return (
            f"{refused} Run `auditwheel repair` on it where it was built: given archives are never rewritten."
        )
    return refused


def _refused(wheel: Archive) -> str:
    platforms = sorted(tag.platform for tag in wheel_tags.of(wheel.path.name))
    return next((platform for platform in platforms if not _INDEX_PLATFORMS.fullmatch(platform)), "")


def _remedy(refusal: auditwheel.Refusal) -> str:
    if refusal.lacking:
        return (
            "To have it copied in, install it, or name its folder in LD_LIBRARY_PATH. "
            f'If users get it in another way, set `external = ["{refusal.lacking}"]` under '
            "[tool.draftgate.wheels]."
        )
    if "not look like a platform wheel" in refusal.said:
        return "If it is meant to have no compiled code, let the back end tag it `any`."
    if "ISA extensions" in refusal.said:
        return f"Compile it for every processor of its kind, without `-march`, or {_ELSEWHERE}"
    return f"Mend that, or {_ELSEWHERE}"
