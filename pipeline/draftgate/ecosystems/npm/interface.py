"""What an installed package shows to the code that loads it."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from draftgate.ecosystems.npm.loading import LOAD_SECONDS
from draftgate.errors import Blocked
from draftgate.programs.isolation import Boundary
from draftgate.programs.job import Job


class Export(Struct, frozen=True, rename="camel"):
    is_function: bool = False
    statics: list[str] = []
    methods: list[str] = []
    fields: list[str] = []
    """The names that its source seems to give to instances."""


class Loaded(Struct, frozen=True):
    error: str = ""
    itself: Export = Export()
    exported: dict[str, Export] = {}


class Installation(NamedTuple):
    job: Job
    folder: Path
    """The project that depends on the package."""
    env: Mapping[str, str]
    boundary: Boundary
    options: Sequence[str]
    """For Node."""

    def survey(self, loads: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Loaded]:
        """Loads each specifier, by `import` or by `require` as its pair says."""
        answers = (msgspec.convert(answer, Loaded) for answer in self._ask("survey", loads))
        return dict(zip(loads, answers, strict=True))

    def attempt(self, statements: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
        """Runs each pair of a set-up and a test as `node -e` would. A failure has an `error`."""
        return list(self._ask("attempt", [[setup + test] for setup, test in statements]))

    def _ask(self, task: str, items: Sequence[Sequence[str]]) -> Iterator[dict[str, Any]]:
        """Yields an answer for each item. If one ends Node, the rest get a new one."""
        probe = str(shutil.copy(Path(__file__).with_name("survey_exports.cjs"), self.folder))
        request, answers = self.job.folder() / "request.json", self.job.folder() / "answers.jsonl"
        command = ["node", *self.options, probe, task, str(request), str(answers)]
        while items:
            request.write_text(json.dumps(items), encoding="utf-8")
            answers.write_bytes(b"")
            done = self.boundary.run(self.job, command, cwd=self.folder, env=self.env, timeout=LOAD_SECONDS)
            lines = answers.read_bytes().split(b"\n")[:-1]
            yield from map(json.loads, lines)
            if items := items[len(lines) :]:
                if done.exit_code is None:
                    remedy = "Move the work that it does as it loads into a function."
                    raise Blocked(f"Trying `{items[0][0]}` {done.describe()}.", remedy)
                yield {"error": f"Node {done.describe()}"}
                items = items[1:]
