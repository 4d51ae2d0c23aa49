"""Whether the modules of `abi3` wheels keep to the stable ABI of the oldest Python that installs them."""

from collections.abc import Iterator, Sequence

from packaging.specifiers import SpecifierSet

from draftgate import text
from draftgate.archives import headers
from draftgate.archives.archive import Archive
from draftgate.checks.wheels.compiled import CompiledFile, Unpacked
from draftgate.codes import finding
from draftgate.ecosystems.python import distribution, wheel_tags
from draftgate.engine import Step
from draftgate.model import Finding
from draftgate.products.subject import Subject
from draftgate.programs import abi3audit
from draftgate.report.grouping import grouped


def faults(step: Step[Subject], wheels: Sequence[Unpacked]) -> Iterator[Finding]:
    """Raises Blocked if abi3audit cannot be had."""
    # A module that is named for one Python is loaded by no other, and `files` tells of that.
    modules = [
        (own, file)
        for own in wheels
        for file in own.files
        if file.module and file.builds and not file.is_for_tests and ".cp" not in file.name.rpartition("/")[2]
    ]
    for minor, alike in grouped(modules, lambda module: _oldest_minor(module[0].wheel)).items():
        if minor is None:
            continue
        used = abi3audit.run(step.job, step.subject.indexes, [file.copy for _, file in alike], f"3.{minor}")
        for own, file in alike:
            if file.copy in used:
                yield from _faults(own, file, used[file.copy], minor)
            else:
                message = f"abi3audit cannot read its symbols in {own.label}."
                remedy = f"Read {step.job.log_name}."
                yield finding("wheels.incomplete", own.wheel.where(file.name), message, remedy)


def _oldest_minor(wheel: Archive) -> int | None:
    """Returns the oldest Python 3 that would install the wheel as an `abi3` one, if any would."""
    tags = (tag for tag in wheel_tags.of(wheel.path.name) if tag.abi.startswith("abi3"))
    minors = [int(tag.interpreter[3:]) for tag in tags if tag.interpreter[3:].isdigit()]
    required = SpecifierSet(distribution.declared_by(wheel).requires_python)
    later = range(max(min(minors), 2), 40) if minors else ()
    return next((minor for minor in later if any(f"3.{minor}.{z}" in required for z in (0, 99))), None)


def _faults(own: Unpacked, file: CompiledFile, usage: abi3audit.Usage, minor: int) -> Iterator[Finding]:
    # abi3audit takes a module's own function for Python's if it is named like one.
    is_doubtful = (usage.outside or usage.later) and file.builds[0].system == "Linux"
    defined = headers.defined_symbols(file.copy) if is_doubtful else set()
    where = own.wheel.where(file.name)
    limited = f"Compile it with `Py_LIMITED_API` defined as 0x03{minor:02X}0000"
    if outside := sorted(set(usage.outside) - defined):
        message = f"In {own.label}, it uses {text.some(outside, 3)}, which the stable ABI does not have."
        remedy = f"{limited}, or build a wheel for each Python."
        yield finding("wheels.not-abi3", where, message, remedy, detail="\n".join(outside[3:]))
    elif later := {symbol: added for symbol, added in usage.later.items() if symbol not in defined}:
        newest = max(int(added.partition(".")[2]) for added in later.values())
        symbols = text.some((f"{symbol} (3.{added[2:]})" for symbol, added in sorted(later.items())), 3)
        message = (
            f"In {own.label}, it uses {symbols}, which the stable ABI of Python 3.{minor} does not have."
        )
        yield finding("wheels.not-abi3", where, message, f"{limited}, or tag the wheel cp3{newest}-abi3.")
