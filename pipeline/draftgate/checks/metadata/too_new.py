"""Whether the wheel's code runs on the oldest Python that its metadata admits."""

import re
from pathlib import Path

from draftgate import layout
from draftgate.codes import finding
from draftgate.ecosystems.protocol import Built
from draftgate.ecosystems.python import conditional, declared, distribution, markers, probing, written_imports
from draftgate.errors import Blocked
from draftgate.model import Finding
from draftgate.programs.job import Job


def check(job: Job, built: Built, python: Path) -> list[Finding]:
    wheel = built.archive("wheel")
    requires_python = declared.specifier(distribution.metadata(wheel).get("requires_python", ""))
    lowest = markers.lowest_python(requires_python)
    if not requires_python or lowest is None:
        return []
    members = {distribution.installed_path(member.name) or "": member for member in wheel.members}
    modules = {
        module: members[path]
        for module, path in distribution.modules(members).items()
        if path.endswith(".py") and not layout.is_test(module)
    }
    stored = {module: member.stored_name for module, member in modules.items()}
    request = {"wheel": str(wheel.path), "lowest": lowest[:2], "modules": stored}
    # The project's interpreter reads the code, because ours may be too old for it.
    done, answers = probing.run(job, python, "too_new", request, job.environment())
    if not done.ok:
        message = f"Reading the wheel's code {done.describe()}.\n{done.tail(3)}"
        raise Blocked(message, "Read logs/metadata.log.")
    guarded = conditional.modules_of(wheel, written_imports.read(wheel)) if answers else set()
    oldest = ".".join(map(str, lowest[:2]))
    return [
        finding(
            "metadata.too-new",
            wheel.where(modules[answer["module"]].name),
            f"`Requires-Python` admits Python {oldest}, which cannot run this: {answer['why']}.",
            f"Raise `requires-python`{_to(answer['why'])}, or rewrite it for Python {oldest}.",
            level="warning" if answer["guarded"] or answer["module"] in guarded else None,
            line=answer["line"],
        )
        for answer in answers
    ]


def _to(why: str) -> str:
    since = re.search(r"Python (3\.\d+)", why)
    return f" to `>={since[1]}`" if since else ""
