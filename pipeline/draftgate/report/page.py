"""report.html: one file that needs no network."""

from pathlib import Path

from draftgate.model import Report


def render(report: Report) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("page.html").render(report=report)
