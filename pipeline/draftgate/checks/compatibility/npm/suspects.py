"""Holds what an entry point exported against what it exports now, and gives each loss a witness."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from draftgate.checks.compatibility.breaks import Break, Trial
from draftgate.checks.compatibility.npm.offers import Offers, Subpath
from draftgate.ecosystems.npm.interface import Export, Loaded

GONE = "is gone"


class Way(NamedTuple):
    subpath: Subpath
    how: str

    def __str__(self) -> str:
        return f"`{self.how}` of {self.subpath.specifier}"

    def trial(self, condition: str = "") -> Trial:
        """Returns the code that loads it as `m`, and asserts the condition."""
        loading = f"{self.how}({json.dumps(self.subpath.specifier)})"
        if not condition:
            return Trial("", loading)
        if self.how == "import":
            return Trial("", f"{loading}.then((m) => assert({condition}))")
        return Trial("", f"const m = {loading}; assert({condition})")

    def broken(
        self, kind: Literal["removed", "changed"], path: str, what: str, test: str, is_offered: bool = True
    ) -> Break:
        specifier = self.subpath.specifier
        name = f"{specifier}#{path}" if path else specifier
        owner = f"{specifier}#{path.rpartition('.')[0]}{'.' * ('.' in path)}*"
        return Break(kind, name, f"{what} for `{self.how}`", is_offered, [self.trial(test)], "", owner)


def of_a_load(way: Way, was: Loaded, now: Loaded, offers: Offers) -> Iterator[Break]:
    if now.error:
        specifier = way.subpath.specifier
        what = f"can no longer be loaded by `{way.how}`"
        found = Break("changed", specifier, what, True, [way.trial()], "", f"{offers.package.name}/*")
        yield found._replace(in_changes="name", listed_as=str(way))
        return
    yield from _of_an_export(way, "", was.itself, now.itself, offers)
    for name, export in was.exported.items():
        # Node adds the second to a CommonJS module that is imported.
        if name.startswith("_") or name == "module.exports":
            continue
        if name not in now.exported:
            is_offered = not was.itself.is_function or name == "default" or offers.has_member(name)
            yield way.broken("removed", name, GONE, f"{_path(name)} !== undefined", is_offered)
        else:
            yield from _of_an_export(way, name, export, now.exported[name], offers)


def _of_an_export(way: Way, name: str, was: Export, now: Export, offers: Offers) -> Iterator[Break]:
    target = _path(name) if name else "m"
    if was.is_function and not now.is_function:
        yield way.broken("changed", name, "is no longer a function", f'typeof {target} === "function"')
        return
    # The statics of the module itself are its named exports, and so are those of a CommonJS default.
    statics = set(was.statics) - set(now.statics) if name else set()
    methods = set(was.methods) - {*now.methods, *now.fields}
    for members, holder in ((statics, target), (methods, f"{target}.prototype")):
        for member in sorted(member for member in members if not member.startswith("_")):
            path, test = f"{name or 'default'}.{member}", f"{json.dumps(member)} in {holder}"
            yield way.broken("removed", path, GONE, test, offers.has_member(member))


def _path(name: str) -> str:
    return f"m.{name}" if name.isidentifier() else f"m[{json.dumps(name)}]"


def of_a_file(subpath: Subpath, package: str) -> Break:
    specifier = json.dumps(subpath.specifier)
    trials = [Trial("", f"require.resolve({specifier})")]
    return Break(
        "removed", subpath.specifier, "cannot be found", subpath.is_offered, trials, "", f"{package}/*"
    )


def of_a_command(name: str) -> Break:
    trials = [Trial("", f"fs.accessSync({json.dumps(f'node_modules/.bin/{name}')})")]
    return Break(
        "removed", f"the command {name}", GONE, True, trials, "", "the command *", in_changes="entry"
    )


def joined(breaks: list[Break]) -> list[Break]:
    """Returns one break for what has befallen both `import` and `require`."""
    found: dict[tuple[str, str], Break] = {}
    for each in breaks:
        key = (each.name.replace("#default.", "#"), each.what.replace("`require`", "`import`"))
        if first := found.get(key):
            listed = "\n".join(filter(None, (first.listed_as, each.listed_as)))
            both = each.what.replace("`require`", "`import` or `require`")
            each = each._replace(what=both.removesuffix(" for `import` or `require`"), listed_as=listed)
        found[key] = each
    return list(found.values())
