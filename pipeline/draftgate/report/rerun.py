"""The command that runs the gate as a report's run was: on the same machine, or in any clone."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from draftgate import text
from draftgate.model import Report
from draftgate.programs import shell

_TAKEN_BY_CHECK = ("--project", "--ref", "--policy", "--advisories", "--tag")
_POSITIONAL = "paths"


class Rerun(NamedTuple):
    command: str
    options: dict[str, list[str]]
    left_out: list[str]
    """The options of the run that cannot be repeated here."""
    session: str = ""
    folder: str = ""
    """Where Nox must be started."""
    needs_clone: bool = False

    @classmethod
    def here(cls, report: Report) -> "Rerun":
        """Returns it with this machine's paths, unless the run was made on another."""
        started = report.invocation
        project = started.paths.get("--project")
        if not project or not Path(project[0]).is_dir():
            return cls.elsewhere(report)
        options = started.options | started.paths
        if project == [started.folder]:
            del options["--project"]
        left_out = [name for name in started.withheld if name not in started.paths]
        return cls(_command_of(report), options, left_out, started.session, started.folder)

    @classmethod
    def elsewhere(cls, report: Report) -> "Rerun":
        options = report.invocation.options | {"--project": [report.source.path]}
        if report.source.path == ".":
            del options["--project"]
        left_out = [name for name in report.invocation.withheld if name != "--project"]
        return cls(_command_of(report), options, left_out, needs_clone=bool(report.source.commit))

    def given(self, **values: str | Path | None) -> "Rerun":
        """Returns it with these options set, or taken away by None."""
        changes = {f"--{name.replace('_', '-')}": value for name, value in values.items()}
        options = {name: kept for name, kept in self.options.items() if name not in changes}
        options |= {name: [str(value)] for name, value in changes.items() if value is not None}
        return self._replace(
            options=options, left_out=[name for name in self.left_out if name not in changes]
        )

    def as_check(self) -> "Rerun":
        """Returns the whole gate, with those of the options that it takes too."""
        options = {"--project": [self.folder]} if self.folder else {}
        options |= {name: values for name, values in self.options.items() if name in _TAKEN_BY_CHECK}
        left_out = [name for name in self.left_out if name in _TAKEN_BY_CHECK]
        return Rerun("check", options, left_out, needs_clone=self.needs_clone)

    @property
    def line(self) -> str:
        words = [*self._words()]
        if not self.session:
            return shell.join(["draftgate", self.command, *words])
        return shell.join(["nox", "-s", self.session, *(["--", *words] if words else [])])

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.folder:
            notes.append(f"Run it in {self.folder}, where the noxfile is.")
        elif self.needs_clone:
            notes.append("Run it at the top of a clone of the repository.")
        if names := ["the paths" if name == _POSITIONAL else f"`{name}`" for name in self.left_out]:
            notes.append(f"The run was also given {text.some(names)}, which this command lacks.")
        return tuple(notes)

    def _words(self) -> Iterator[str]:
        for name in sorted(self.options, key=lambda name: name != "--project"):
            yield from () if self.options[name] else (name,)
            for value in self.options[name]:
                if name == _POSITIONAL:
                    yield value
                else:
                    yield from (f"{name}={value}",) if value.startswith("-") else (name, value)


def _command_of(report: Report) -> str:
    """A merged report keeps the options of the first run that it joined."""
    return "check" if report.command == "merge" else report.command
