"""report.html: one file that needs no network. It shows the report and its logs."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

from draftgate.model import Report
from draftgate.report import remedies
from draftgate.report.next_steps import RunState

_FOLDER = Path(__file__).parent
_HERE = RunState(Path())
_FILE_SCRIPTS = ("folders.js", "search.js", "treemap.js", "tree.js", "explorer.js")


def render(report: Report, logs: Mapping[str, str] = MappingProxyType({}), run: RunState = _HERE) -> str:
    """Returns the page. `logs` maps a check's `log` to its text, which must already be redacted."""
    # Imported here, so that help and bad usage do not pay for them.
    import jinja2

    from draftgate.report.page import compiled, formats, view

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        finalize=formats.harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        bytecode_cache=compiled.CompiledTemplates(),
        # Compiling is most of the cost, and the templates have no constants to fold.
        optimized=False,
    )
    environment.filters.update(formats.FILTERS)
    environment.globals["entry_lead"] = remedies.ENTRY_LEAD
    style = _assets("page.css")
    script = _assets("page.js", *(_FILE_SCRIPTS if report.files else ()))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return environment.get_template("page.html").render(
        report=report, page=view.page(report, logs, run), style=style, script=script, policy=policy
    )


def _assets(*names: str) -> str:
    return "\n".join((_FOLDER / "assets" / name).read_text(encoding="utf-8") for name in names)


def _hash(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
