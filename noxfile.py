"""draftgate's own sessions. They run in the environment that `make` sets up from the lock."""

import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

import nox
from nox.command import CommandFailed

import draftgate
from draftgate.programs import attw

nox.options.default_venv_backend = "none"
draftgate.register()

PYTEST = ("-m", "pytest", "-q", "-rsfE", "-n", "auto")
PROGRAMS = ("actionlint", "gitea")
# The tests of `runtimes` need some that are older and newer than the one that runs them.
RUNTIMES = ("python=3.9", "python=3.10", "python=3.14", "nodejs=18")
PNPM = "pnpm@10.33.0"
CHANGESETS = "@changesets/cli@2.31.1"
REMEDIES = Path("requirements/remedies.txt")
# What the tests of applications install.
DJANGO = ("django==5.2.20", "psycopg[binary]==3.3.11", "tzdata")
# What the workflows' actions set up. The first runs the gate there.
WORKFLOW_RUNTIMES = ("python=3.12", "python=3.10", "python=3.15", "nodejs=24")
WORKFLOW_LOCKS = (Path("requirements/gate.txt"), Path("pipeline/draftgate/programs/zizmor.txt"))


def python(session: nox.Session, *arguments: str) -> None:
    session.run(sys.executable, *arguments)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the quick tests, which need no fetched tool."""
    python(session, *PYTEST, "-m", "not slow", *session.posargs)


@nox.session(default=False)
def all_tests(session: nox.Session) -> None:
    """Fetch the tools that the slow tests need, and run all tests but those of the workflows."""
    fetch_programs(session)
    python(session, *PYTEST, *session.posargs)


@nox.session(default=False)
def workflow_tests(session: nox.Session) -> None:
    """Run the workflows that `init` writes, in a network namespace that has loopback alone."""
    # Gitea refuses to run as root, so no other user may pass for root in there.
    as_user = () if sys.platform != "linux" or os.geteuid() == 0 else ("--map-current-user", "--keep-caps")
    script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"'
    inside = ("unshare", "--net", *as_user, "sh", "-c", script, "sh")
    try:
        session.run(*inside, "true", external=True, log=False)
    except CommandFailed:
        stop = session.error if os.environ.get("DRAFTGATE_ALL_TESTS") == "1" else session.skip
        stop("These tests need Linux, `unshare` and `ip`, and either root or the right to user namespaces.")
    fetch_for_workflows(session)
    options = ("--dist", "loadscope", *session.posargs)
    session.run(*inside, sys.executable, *PYTEST, "tests/workflows", *options, external=True)


def fetch_for_workflows(session: nox.Session) -> None:
    """Fetches all that a job would, since nothing can be fetched inside the namespace."""
    folder = Path(".tools").absolute()
    fetch_from_conda(session, folder, WORKFLOW_RUNTIMES)
    if not (folder / "act").exists():
        conda(session, folder / "act", "--no-deps", "act=0.2.87", "gh")
    interpreter = folder / WORKFLOW_RUNTIMES[0].replace("=", "-") / "bin/python"
    wheels = folder / "workflow-wheels"
    for lock in WORKFLOW_LOCKS if interpreter.exists() else ():
        if not (wheels / lock.name).exists() or (wheels / lock.name).read_bytes() != lock.read_bytes():
            options = ("--quiet", "--require-hashes", "--no-deps", "--requirement", str(lock))
            python(
                session, "-m", "pip", "--python", str(interpreter), "download", *options, "-d", str(wheels)
            )
            shutil.copyfile(lock, wheels / lock.name)


def fetch_from_conda(session: nox.Session, folder: Path, runtimes: tuple[str, ...]) -> None:
    missing = [
        name for name in PROGRAMS if not shutil.which(name) and not any(folder.glob(f"**/bin/{name}*"))
    ]
    if missing:
        # Gitea would bring a git of its own, with all that git needs.
        conda(session, folder, "--no-deps", *PROGRAMS)
    for runtime in runtimes:
        if not (prefix := folder / runtime.replace("=", "-")).exists():
            conda(session, prefix, runtime)


def fetch_programs(session: nox.Session) -> None:
    """Into .tools, from conda-forge, PyPI and npm. Without them some tests are skipped, and each says why."""
    folder = Path(".tools").absolute()
    fetch_from_conda(session, folder, RUNTIMES)
    has_postgres = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not has_postgres and not (folder / "postgresql").exists():
        conda(session, folder / "postgresql", "postgresql")
    if not any(folder.glob(f"django/psycopg_binary-*-cp3{sys.version_info.minor}-*")):
        options = ("--quiet", "--only-binary", ":all:", "--dest", str(folder / "django"))
        session.run(sys.executable, "-m", "pip", "download", *options, *DJANGO, success_codes=range(256))
    if not shutil.which("git-lfs") and not (folder / "git-lfs").exists():
        conda(session, folder / "git-lfs", "--no-deps", "git-lfs")
    if not shutil.which("geckodriver") and not (folder / "geckodriver").exists():
        conda(session, folder / "geckodriver", "--no-deps", "geckodriver")
    fetch_locked(session, folder / "remedies", REMEDIES)
    if not shutil.which("npm"):
        return
    if not (folder / "changesets/node_modules/@changesets/cli").exists():
        npm(session, folder / "changesets", "install", "--no-save", CHANGESETS, may_fail=True)
    if not (folder / "node_modules/pnpm").exists():
        npm(session, folder, "install", "--no-save", PNPM, may_fail=True)
    kept = folder / "attw"
    if not (kept / "node_modules").exists() or (kept / attw.LOCK).read_bytes() != attw.PIN.read_bytes():
        attw.write_project(kept)
        # The tests serve the tarballs in this cache from a registry of their own.
        npm(session, kept, "ci", "--cache", str(kept / "cache"), may_fail=True)


def fetch_locked(session: nox.Session, prefix: Path, lock: Path) -> None:
    """Makes an environment from a hashed lock, unless it was made from this one."""
    kept = prefix / lock.name
    if kept.exists() and kept.read_bytes() == lock.read_bytes():
        return
    python(session, "-m", "venv", "--clear", "--without-pip", str(prefix))
    options = ("--quiet", "--require-hashes", "--no-deps", "--requirement", str(lock))
    with contextlib.suppress(CommandFailed):
        python(session, "-m", "pip", "--python", str(prefix), "install", *options)
        shutil.copyfile(lock, kept)


def conda(session: nox.Session, prefix: Path, *arguments: str) -> None:
    if installer := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        options = ("--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix")
        session.run(
            installer, "create", *options, str(prefix), *arguments, external=True, success_codes=range(256)
        )


def npm(session: nox.Session, folder: Path, *arguments: str, may_fail: bool = False) -> None:
    options = ("--silent", "--no-audit", "--ignore-scripts", "--prefix", str(folder))
    session.run("npm", *arguments, *options, external=True, success_codes=range(256 if may_fail else 1))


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
    if len(session.posargs) < 2:
        session.error('Name a benchmark and a folder, as in: make benchmark ARGS="scan ../inputs"')
    python(session, f"benchmarks/{session.posargs[0]}.py", *session.posargs[1:])


@nox.session(default=False)
def docs(session: nox.Session) -> None:
    """Write the tables of the manual that come from the code."""
    python(session, "tests/generated_docs.py")


@nox.session(default=False)
def lock(session: nox.Session) -> None:
    """Write the hashed locks again. `-- --upgrade` moves every pin."""
    compile = ("-m", "uv", "pip", "compile", "--quiet", "--universal", "--python-version", "3.11")
    compile += ("--generate-hashes", "--no-header")
    python(
        session, *compile, "pyproject.toml", "--group", "dev", "-o", "requirements/dev.txt", *session.posargs
    )
    python(session, *compile, "--no-annotate", "--group", "remedies", "-o", str(REMEDIES), *session.posargs)
    # The others hold the versions that the tests ran with.
    alike = (*compile, "--no-annotate", "--constraints", "requirements/dev.txt")
    python(session, *alike, "pyproject.toml", "--group", "gate", "-o", "requirements/gate.txt")
    python(session, *alike, "--group", "draft", "-o", "requirements/draft.txt")
    with tempfile.TemporaryDirectory() as scratch:
        # `twine upload` imports none of these, and they would bring a dozen more.
        (unused := Path(scratch, "unused.txt")).write_text("keyring\nmarkdown-it-py\nreadme-renderer\n")
        python(
            session, *alike, "--group", "upload", "--excludes", str(unused), "-o", "requirements/upload.txt"
        )
    python(
        session, *alike, "--group", "cibuildwheel", "-o", "requirements/cibuildwheel.txt", *session.posargs
    )
    for tool in ("abi3audit", "auditwheel", "zizmor"):
        python(session, *alike, "--group", tool, "-o", f"pipeline/draftgate/programs/{tool}.txt")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "attw")
        attw.write_project(folder)
        options = ("--package-lock-only", "--omit-lockfile-registry-resolved", "--save-exact")
        if "--upgrade" in session.posargs:
            (folder / attw.LOCK).unlink()
            options += (f"{attw.NAME}@latest",)
        npm(session, folder, "install", *options)
        shutil.copyfile(folder / attw.LOCK, attw.PIN)
