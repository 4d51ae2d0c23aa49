"""Says which systems the tags of a release's Linux wheels leave out."""

from collections.abc import Iterator, Sequence

from draftgate import text
from draftgate.ecosystems.python import wheel_tags
from draftgate.report.grouping import grouped

# Systems in wide use, by the minor version of their glibc.
_SYSTEMS = {
    17: "RHEL 7",
    26: "Amazon Linux 2",
    28: "RHEL 8",
    31: "Debian 11, Ubuntu 20.04",
    34: "RHEL 9, Amazon Linux 2023",
    35: "Ubuntu 22.04",
    36: "Debian 12",
    39: "Ubuntu 24.04, RHEL 10",
    41: "Debian 13",
}


def notices(wheels: Sequence[str]) -> Iterator[str]:
    every = {platform for name in wheels for platform in wheel_tags.platforms(name)}
    if wheel_tags.ANY in every:
        return
    linux = grouped(
        sorted(platform for platform in every if platform.libc), lambda platform: platform.processor
    )
    left_out = {processor: _left_out(platforms) for processor, platforms in linux.items()}
    for systems, processors in grouped(left_out, left_out.__getitem__).items():
        if systems:
            yield (
                f"The tags of the Linux wheels for {text.some(processors)} leave out {systems}. Users of "
                "those must build the sdist. To reach them, build in the manylinux and musllinux images."
            )


def _left_out(platforms: Sequence[wheel_tags.Platform]) -> str:
    oldest = min((platform.oldest for platform in platforms if platform.libc == "glibc"), default=None)
    parts = ["every system with glibc"] if oldest is None else []
    if oldest and (older := [names for minor, names in reversed(_SYSTEMS.items()) if (2, minor) < oldest]):
        parts.append(f"systems with a glibc before 2.{oldest[1]} ({', '.join(older)})")
    if all(platform.libc != "musl" for platform in platforms):
        parts.append("systems with musl (Alpine)")
    return " and ".join(parts)
