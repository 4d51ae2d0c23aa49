"""What suggests, before any build, that a project's wheel has compiled code."""

import re
from collections.abc import Iterable

from draftgate.archives import native
from draftgate.ecosystems.python.manifest import ProjectManifest

SOURCES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".f", ".f90", ".go", ".m", ".pyx", ".rs", ".zig")
COMPILERS = re.compile(r"mypyc|[Cc]ython|cffi|nuitka|pythran|maturin|mesonpy|scikit[-_]build|ext[-_]modules")
# The ways in which a build can give a wheel a platform's tag without a compiler of its own.
_TAGGING = re.compile(r"bdist_wheel|distclass|plat[-_]name|backend-path|hooks\.custom|is-purelib")


def may_be_native(manifest: ProjectManifest, paths: Iterable[str]) -> bool:
    """Errs on the side of yes."""
    configuration = manifest.build_configuration
    is_configured = (
        COMPILERS.search(configuration) or _TAGGING.search(configuration) or "build" in manifest.poetry
    )
    return bool(is_configured) or any(path.endswith(SOURCES) or native.is_library(path) for path in paths)
