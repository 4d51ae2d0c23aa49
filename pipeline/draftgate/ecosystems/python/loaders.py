"""Which of this machine's Pythons can load a wheel."""

import functools
import re
import sys
from pathlib import Path

from packaging import tags
from packaging.specifiers import SpecifierSet

from draftgate.archives.archive import Archive
from draftgate.ecosystems.python import distribution, wheel_tags
from draftgate.model import Limitation
from draftgate.programs import runtimes
from draftgate.programs.runtimes import Runtime


@functools.cache
def supported_tags(python: Path) -> list[tags.Tag]:
    """Returns the tags that an installer would take for that Python, the best first."""
    if python == Path(sys.executable):
        return list(tags.sys_tags())
    version, binary = runtimes.identify("python", python).series, runtimes.binary_interface(python)
    # A Python for another processor may run here too, such as a 32-bit one on Windows.
    is_alike = binary.machine == runtimes.binary_interface(Path(sys.executable)).machine
    platforms = list(tags.platform_tags()) if is_alike else [re.sub(r"[-.]", "_", binary.platform)]
    digits = "".join(map(str, version))
    if binary.implementation == "cpython":
        own, flags = f"cp{digits}", re.match(r"\.(?:cpython-|cp)\d+(t?)", binary.suffix)
        abi = own + ("m" if version < (3, 8) else flags[1] if flags else "")
        native = tags.cpython_tags(version, [abi], platforms)
    else:
        own = tags.INTERPRETER_SHORT_NAMES.get(binary.implementation, binary.implementation) + digits
        words = binary.suffix[1:].split("-")[: 2 if binary.implementation == "pypy" else 3]
        native = tags.generic_tags(own, ["_".join(words)], platforms)
    return [*native, *tags.compatible_tags(version, own, platforms)]


def loads(runtime: Runtime, wheel: Archive) -> bool:
    required = SpecifierSet(distribution.declared_by(wheel).requires_python)
    return runtime.version in required and not wheel_tags.of(wheel.path.name).isdisjoint(
        supported_tags(runtime.path)
    )


def runtime_for(wheel: Archive, main: Runtime) -> Runtime | None:
    """Returns a Python at hand that can load the wheel: the main one if it can, and else the newest."""
    if loads(main, wheel):
        return main
    # Looking for Pythons takes a while, and none here can load another system's wheel.
    systems = {platform.system for platform in wheel_tags.platforms(wheel.path.name)}
    if systems.isdisjoint({"any", {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, "Linux")}):
        return None
    others = [*reversed(runtimes.at_hand("python")), *runtimes.every("python")]
    return next((runtime for runtime in others if loads(runtime, wheel)), None)


def untried(wheel_name: str) -> Limitation:
    """Its words are the same on every platform, so that `merge` can tell that no run has tried the wheel."""
    return Limitation(
        f"{wheel_name} was checked statically, but not installed or tested.", "archive", wheel_name
    )
