"""The stand-ins for pip, and for the programs that make an environment, fill it or build the project."""

import os
from pathlib import Path

import uv

from draftgate.ecosystems.python.sessions.context import Context
from draftgate.ecosystems.python.sessions.inside import acting, leaving_out

_INSIDE_A_RUN = "DRAFTGATE_INSIDE_A_TEST_RUN"


def run(context: Context, name: str, arguments: list[str]) -> int:
    if name.startswith("pip") and name != "pipenv":
        # A test that calls pip wants the real one.
        is_a_test = _INSIDE_A_RUN in os.environ
        return (
            acting.start([context.python, "-m", "pip", *arguments]) if is_a_test else pip(context, arguments)
        )
    if leaving_out.is_left_out(context, [name, *arguments]) or name == "ensurepip":
        return 0
    if name in ("venv", "virtualenv"):
        return make_environment(context, arguments)
    if name in ("build", "pyproject-build") or {"sdist", "bdist_wheel"}.intersection(arguments):
        return build(context, arguments)
    if name == "setup.py":
        return 0
    verb, rest = (arguments[0], arguments[1:]) if arguments else ("", [])
    if verb == "build":
        return build(context, rest)
    if verb in ("install", "sync"):
        extras = " ".join(acting.value_of(rest, "-E", "--extras")).replace(",", " ").split()
        wanted = ["--all-extras"] * ("--all-extras" in rest) + [f"--extra={extra}" for extra in extras]
        return acting.have(context, "develop") or acting.have(context, "install", *wanted)
    if verb == "run" and rest:
        return 0 if leaving_out.is_left_out(context, rest) else acting.start(rest[rest[0] == "--" :])
    return acting.start_the_real(context, name, arguments)


def pip(context: Context, arguments: list[str]) -> int:
    verb = next((word for word in arguments if not word.startswith("-")), "")
    rest = arguments[arguments.index(verb) + 1 :] if verb else []
    if verb == "install":
        return acting.have(context, "install", *rest)
    if verb == "sync":
        return acting.have(context, "install", *(word if word[0] == "-" else f"-r{word}" for word in rest))
    if verb == "wheel":
        return acting.deliver_archives(
            context, [".", *acting.value_of(rest, "-w", "--wheel-dir")][-1], ".whl"
        )
    names = [word for word in rest if not word.startswith("-")]
    if verb == "uninstall":
        own = Path(context.archives[0]).name.partition("-")[0].lower() if context.archives else ""
        names = [name for name in names if name.lower().replace("-", "_") != own]
    if verb in ("list", "freeze", "check", "tree") or (verb in ("show", "uninstall") and names):
        return acting.start([uv.find_uv_bin(), "pip", verb, "--offline", "--python", context.python, *names])
    if verb in ("", "uninstall", "cache", "config"):
        return 0
    return acting.give_up(context, f"The session runs `pip {verb}`, which draftgate cannot do for it.")


def make_environment(context: Context, arguments: list[str]) -> int:
    values = acting.value_of(arguments, "-p", "--python", "--prompt")
    places = [word for word in arguments if not word.startswith("-") and word not in values]
    return acting.link_environment(context, places[-1] if places else ".venv")


def build(context: Context, arguments: list[str]) -> int:
    folders = acting.value_of(
        arguments, "-o", "--outdir", "--out-dir", "--output", "-d", "--dist-dir", "--dest"
    )
    kinds = {".whl": ("-w", "--wheel", "wheel", "bdist_wheel"), ".tar.gz": ("-s", "--sdist", "sdist")}
    endings = [ending for ending, words in kinds.items() if any(word in arguments for word in words)]
    return acting.deliver_archives(context, folders[-1] if folders else "dist", *endings)
