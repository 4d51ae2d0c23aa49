"""Where a package's imports take another way, so that its two ends say nothing about what lies between."""

import re
import sys
from collections.abc import Collection, Sequence

from packaging.requirements import Requirement

from draftgate.ecosystems.python.import_names import may_provide
from draftgate.ecosystems.python.written_imports import Import
from draftgate.programs.runtimes import Numbers

_MINOR = re.compile(r"\(3, (\d+)")
_IN_A_MARKER = re.compile(r"""python_(?:full_)?version \S+ ["']3\.(\d+)""")


def matter_on(
    series: Numbers, imports: Sequence[Import], modules: Collection[str], needs: Sequence[Requirement]
) -> bool:
    """Returns whether an import may fail on this Python, though it works on an older and a newer one."""
    for written in imports:
        is_late = any(condition.startswith("def ") for condition in written.conditions)
        if is_late and "except" not in written.conditions:
            continue
        turns = {int(minor) for condition in written.conditions for minor in _MINOR.findall(condition)}
        top = written.name.partition(".")[0]
        if "except" in written.conditions and top not in modules and top not in sys.stdlib_module_names:
            declaring = [needed for needed in needs if may_provide(needed.name, top)]
            # On the oldest Python another dependency may happen to bring it.
            if not declaring:
                return True
            turns |= {int(minor) for one in declaring for minor in _IN_A_MARKER.findall(str(one.marker))}
        if series[1] in turns or series[1] + 1 in turns:
            return True
    return False
