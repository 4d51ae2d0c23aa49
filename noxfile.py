"""draftgate's own sessions. They run in the environment that `make` sets up from the lock."""

import sys

import nox

import draftgate

nox.options.default_venv_backend = "none"
draftgate.register()


def python(session: nox.Session, *arguments: str) -> None:
    session.run(sys.executable, *arguments)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests."""
    python(session, "-m", "pytest", "-q", "-n", "auto", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types and the direction of imports."""
    python(session, "-m", "ruff", "check", ".")
    python(session, "-m", "ruff", "format", "--check", ".")
    python(session, "-m", "mypy")
    python(session, "-c", "from importlinter.cli import lint_imports_command as lint; lint()", "--no-cache")


@nox.session(default=False)
def demo(session: nox.Session) -> None:
    """Show the gate refusing a faulty project, and drafting it once it is mended."""
    python(session, "tests/demo.py", *session.posargs)


@nox.session(default=False)
def screenshot(session: nox.Session) -> None:
    """Write docs/report.png, from the demo's refused run. It needs Chromium."""
    python(session, "tests/screenshot.py")


@nox.session(default=False)
def benchmark(session: nox.Session) -> None:
    """Run a benchmark: `-- NAME FOLDER`, where the folder keeps its inputs."""
    if len(session.posargs) != 2:
        session.error('Name a benchmark and a folder, as in: make benchmark ARGS="scan ../inputs"')
    python(session, f"benchmarks/{session.posargs[0]}.py", session.posargs[1])


@nox.session(default=False)
def docs(session: nox.Session) -> None:
    """Write the tables of the manual that come from the code."""
    python(session, "tests/generated_docs.py")


@nox.session(default=False)
def lock(session: nox.Session) -> None:
    """Write the hashed lock again. `-- --upgrade` moves every pin."""
    options = ("--quiet", "--universal", "--python-version", "3.11", "--generate-hashes", "--no-header")
    sources = ("pyproject.toml", "--group", "dev", "--output-file", "requirements/dev.txt")
    python(session, "-m", "uv", "pip", "compile", *options, *sources, *session.posargs)
