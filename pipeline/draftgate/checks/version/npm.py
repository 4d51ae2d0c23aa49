"""Where a Node project and its tarball state their version."""

from draftgate.ecosystems.npm.manifest import FILE, Package
from draftgate.ecosystems.protocol import Built
from draftgate.products.subject import Subject


def claims(subject: Subject, built: Built) -> dict[tuple[str, str], str]:
    source, name = built.source, built.archive("tarball").path.name
    stem = built.name.removeprefix("@").replace("/", "-")
    return {
        (source.prefix + FILE, FILE): Package.in_folder(source.project).version,
        ("tarball", f"file name {name}"): name.removeprefix(f"{stem}-").removesuffix(".tgz"),
    }
