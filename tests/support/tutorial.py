"""Follows a page of the manual: writes its files, runs its commands, and compares what they print."""

import re

from support.terminals import converse

_BLOCK = re.compile(
    r"(?:`(?P<file>[\w./]+)`:\n\n)?^ *```(?P<kind>\w+)\n(?P<body>.*?)^ *```", re.DOTALL | re.MULTILINE
)
_REFUSAL = re.compile(r"\s*```console\n(?:(?!```).*\n)*FAILED in")
# Times, dates and digests differ from run to run.
_VARYING = re.compile(r"\b(?:\d+\.\d s|[0-9a-f]{12,}|\d{4}-\d\d-\d\d\S*)")
_CONTROL = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


def follow(page, folder, env):
    """Leaves the install out. Returns how many outputs it has compared."""
    shown, run, compared = "", "", 0
    for block in _BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["file"]:
            (folder / block["file"]).parent.mkdir(parents=True, exist_ok=True)
            with (folder / block["file"]).open("a", encoding="utf-8") as file:
                file.write(block["body"])
        elif block["kind"] == "sh" and not block["body"].startswith("pip install"):
            typed = ["Maintainer", *"yyyyyy"] if "review" in block["body"] else []
            script = f"set -e; cd {folder}\n{block['body'].replace('RUN', run)}"
            exit_code, shown = converse(["sh", "-c", script], env | {"COLUMNS": "200"}, typed)
            is_refused = _REFUSAL.match(block.string, block.end())
            assert bool(exit_code) == bool(is_refused), f"{block['body']}\n{shown}"
            run = next(iter(re.findall(r"Report: (\S+)/report\.html", shown)), run)
        elif block["kind"] == "console":
            assert_excerpt(block["body"], shown.replace(run, "RUN") if run else shown)
            compared += 1
    return compared


def assert_excerpt(expected, shown):
    """The parts between lines of `...` must be in the output, in their order."""
    rest = _comparable(shown)
    for part in filter(None, map(_comparable, re.split(r"(?m)^\.\.\.$", expected))):
        assert part in rest, f"{part}\n\nis not in\n\n{_CONTROL.sub('', shown)[-4000:]}"
        rest = rest.partition(part)[2]


def _comparable(output):
    return " ".join(_VARYING.sub("", _CONTROL.sub("", output)).split())
