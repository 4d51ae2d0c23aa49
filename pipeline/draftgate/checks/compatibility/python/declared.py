"""The commands and extras that the previous wheel declared, and this one does not."""

from collections.abc import Iterator

from draftgate.archives.archive import Archive
from draftgate.checks.compatibility.breaks import Break, Trial
from draftgate.checks.compatibility.python.reading import GONE
from draftgate.ecosystems.python import distribution, loading


def commands(wheel: Archive) -> set[str]:
    scripts = (member.name.rpartition("/")[2] for member in wheel.members if ".data/scripts/" in member.name)
    return {*scripts, *(entry.name for entry in loading.entry_points_of(wheel) if entry.is_command)}


def suspects(before: Archive, after: Archive) -> Iterator[Break]:
    setup = "import importlib.metadata as m"
    for command in sorted(commands(before) - commands(after)):
        # A dependency may have taken the command over.
        installed = "f.name for d in m.distributions() for f in d.files or () if f.parts[0] == '..'"
        trial = Trial(setup, f"assert {{{command!r}, {f'{command}.exe'!r}}} & {{{installed}}}")
        untried = "this Python cannot list what is installed"
        yield Break("removed", f"the command {command}", GONE, True, [trial], "", "the command *")._replace(
            doubt_if_untried=untried, in_changes="entry"
        )
    old, new = distribution.declared_by(before), distribution.declared_by(after)
    for extra in sorted(old.extras.keys() - new.extras.keys()):
        listed = f"m.metadata({new.name!r}).get_all('Provides-Extra', [])"
        test = f"assert {extra!r} in [re.sub('[-_.]+', '-', e).lower() for e in {listed}]"
        # Those for the project's own tests and docs were never meant for its users.
        is_offered = extra in old.feature_extras()
        trials = [Trial(f"{setup}, re", test)]
        yield Break("removed", f"the extra {extra}", GONE, is_offered, trials, "", "the extra *")
