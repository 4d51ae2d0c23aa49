"""News fragments that a release has not taken into its changelog."""

import posixpath
from collections.abc import Iterator

from packaging.version import Version

from draftgate import text
from draftgate.codes import finding
from draftgate.ecosystems import news
from draftgate.ecosystems.protocol import Built
from draftgate.model import Finding
from draftgate.report.grouping import grouped


def faults(built: Built, version: Version) -> Iterator[Finding]:
    """`prepare` may use them up. Many projects keep them through their pre-releases, for the final one."""
    source = built.source
    declared = [] if version.is_prerelease else news.declared(source, built.name)
    for folders in grouped(declared, lambda fragments: fragments.command).values():
        paths = (posixpath.normpath(source.prefix + path) for each in folders for path in each.waiting)
        if left := [path for path in dict.fromkeys(paths) if (source.root / path).exists()]:
            names = text.some(map(posixpath.basename, left), 3)
            yield finding(
                "version.unused-news",
                posixpath.commonpath([posixpath.dirname(path) for path in left]) or ".",
                f"The changelog of {built.version} lacks {text.count(len(left), 'news fragment')}: {names}.",
                _remedy(folders[0], built.version),
                detail="\n".join(left) if left[3:] else "",
            )


def _remedy(fragments: news.Fragments, version: str) -> str:
    run = f"Run `{fragments.command.format(version=version)}`"
    if not fragments.sets_the_version:
        return f"{run}, commit that, and move the tag there."
    relock = f", and then `{fragments.relock}`" if fragments.relock else ""
    return (
        f"{run} beside {posixpath.basename(fragments.folder)}{relock}. That raises the version, so commit "
        "it, and tag that commit with the new version."
    )
