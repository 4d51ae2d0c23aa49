"""Small real projects in real repositories, and the real command to check them with."""

import json
import os
import subprocess
import sys
import textwrap

from support import raised_codes
from support.containers import as_bytes
from support.warm import launch

BACK_ENDS = {
    "flit": ("flit_core", "flit_core.buildapi"),
    "hatch": ("hatchling", "hatchling.build"),
    "poetry": ("poetry-core", "poetry.core.masonry.api"),
    "setuptools": ("setuptools", "setuptools.build_meta"),
}
OUR_PYTHON = f">=3.{sys.version_info.minor}"
TEST = "import acme\n\n\ndef test_greeting():\n    assert acme.greet() == 'hello'\n"


def pyproject(*, back_end="flit", version="1.2.0", dependencies=(), project="", tables="", python=OUR_PYTHON):
    requirement, module = BACK_ENDS[back_end]
    lines = [
        f'[build-system]\nrequires = ["{requirement}"]\nbuild-backend = "{module}"\n',
        '[project]\nname = "acme"\ndescription = "Greets."\nreadme = "README.md"',
        f'version = "{version}"' if version else 'dynamic = ["version"]',
        f'requires-python = "{python}"' if python else "",
        f"dependencies = {json.dumps(list(dependencies))}",
        textwrap.dedent(project),
        textwrap.dedent(tables),
    ]
    return "\n".join(lines).strip() + "\n"


def healthy_files(**options):
    return {
        "pyproject.toml": pyproject(**options),
        "README.md": "# acme\n",
        "src/acme/__init__.py": "def greet():\n    return 'hello'\n",
        "tests/test_acme.py": TEST,
    }


def isolated_environment(home, wheelhouse, cache):
    """This machine's variables, without its indexes, git configuration, advisories or runtimes."""
    inherited = (
        "PIP_",
        "UV_",
        "GIT_",
        "npm_",
        "NPM_",
        "XDG_",
        "DRAFTGATE_ADVISORIES",
        "PYTEST_",
        "FORCE_COLOR",
        "PYTHONDONTWRITE",
        *("DRAFTGATE_RUNTIMES", "PYENV_ROOT", "NVM_", "FNM_", "VOLTA_", "ASDF_", "MISE_"),
        *("RUNNER_TOOL_CACHE", "AGENT_TOOLSDIRECTORY"),
        # Every server is on loopback, and loading certificates is much of a start of Node or uv.
        *("NODE_EXTRA_CA_CERTS", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    )
    return {name: value for name, value in os.environ.items() if not name.startswith(inherited)} | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(cache),
        "XDG_CONFIG_DIRS": str(home),
        "GIT_CONFIG_NOSYSTEM": "1",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_FIND_LINKS": str(wheelhouse),
        "PIP_NO_INDEX": "1",
        "UV_NO_CONFIG": "1",
    }


class Repository:
    def __init__(self, path, env, *init_options):
        self.path = path
        self.env = env
        path.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main", *init_options)

    def git(self, *arguments, stdin=None):
        identity = (
            "-c",
            "user.name=Tests",
            "-c",
            "user.email=tests@example.invalid",
            "-c",
            "protocol.file.allow=always",
        )
        command = ["git", *identity, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.path, env=self.env, input=stdin, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def run(self, *command):
        """Runs another program here, and returns what it printed."""
        done = subprocess.run(command, cwd=self.path, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def write(self, files):
        """None in place of a content deletes the file."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.write_bytes(as_bytes(content))

    def commit(self, files=None, message="Change", tag=None):
        self.write(files or {})
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")


class Run:
    """One finished command, with its run folder if it made one."""

    def __init__(self, done, folder):
        self.exit_code, self.stdout, self.stderr, self.folder = (
            done.returncode,
            done.stdout,
            done.stderr,
            folder,
        )
        assert "Traceback" not in self.stderr, self.stderr
        stored = folder / "report.json"
        self.report = json.loads(stored.read_bytes()) if stored.exists() else None
        assert not any("draftgate itself failed" in found["message"] for found in self.findings()), (
            self.everything()
        )
        raised_codes.note(self.codes)

    def __repr__(self):
        return f"<exit {self.exit_code}\n{self.stdout}\n{self.stderr}>"

    def check(self, name):
        return next(check for check in self.report["checks"] if check["id"] == name)

    def status(self, name):
        return self.check(name)["status"]

    def findings(self, code=None):
        every = [found for check in (self.report or {}).get("checks", ()) for found in check["findings"]]
        return [found for found in every if code in (None, found["code"])]

    @property
    def codes(self):
        return {found["code"] for found in self.findings()}

    @property
    def places(self):
        return {(found["code"], found["where"], found.get("line")) for found in self.findings()}

    @property
    def has_draft(self):
        return (self.folder / "draft").exists()

    def everything(self):
        """All that the run printed or wrote, but for the archives."""
        files = (
            path
            for path in self.folder.rglob("*")
            if path.is_file() and path.suffix not in (".whl", ".gz", ".tgz")
        )
        return "\n".join([self.stdout, self.stderr, *(path.read_text(encoding="utf-8") for path in files)])


def command_line(*arguments):
    """For a fresh interpreter, which a test of signals, terminals or start-up needs."""
    return [sys.executable, "-m", "draftgate", *map(str, arguments)]


def run_command(arguments, folder, env, **options):
    return Run(launch(command_line(*arguments, "--out", folder), env=env, **options), folder)
