"""Which Debian package a file of this machine belongs to."""

import platform
import shutil

from draftgate.programs.job import Job


def owner(job: Job, path: str) -> str | None:
    """Returns the package's purl. Where /lib leads into /usr, dpkg knows a file by one path only."""
    if not (query := shutil.which("dpkg-query")):
        return None
    plain, env = path.removeprefix("/usr"), job.environment()
    for spelling in (plain, f"/usr{plain}"):
        found = job.run([query, "--search", spelling], env=env, may_detach=False)
        if found.ok:
            name = found.tail(1).partition(": ")[0]
            version = job.run([query, "--show", "--showformat=${Version}", name], env=env, may_detach=False)
            from packageurl import PackageURL

            system = platform.freedesktop_os_release()["ID"]
            return (
                str(PackageURL("deb", system, name.partition(":")[0], version.tail(1)))
                if version.ok
                else None
            )
    return None
