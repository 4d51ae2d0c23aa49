"""Which of the compiler's and the tool's objections a user would meet, and what to do about each."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import nodesemver

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.codes import RULES, finding
from draftgate.ecosystems import witness
from draftgate.ecosystems.npm import sources, targets
from draftgate.ecosystems.npm.manifest import FILE, Package
from draftgate.ecosystems.protocol import Built
from draftgate.model import Finding, Level
from draftgate.programs import attw
from draftgate.programs.attw import MODES, Diagnostic, Entry

_SCRIPT = re.compile(r"(.*)\.([cm]?)jsx?")
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[\w-][\w.-]*(?=/|$)")
_NEEDS_AN_ENDING = (2834, 2835)
_NOT_A_MODULE = 2306
_NODES_THAT_CANNOT_REQUIRE_ESM = ("18.99.0", "20.18.0", "22.11.0")
_EXPORT_EQUALS = "Declare it with `export =`, as the code assigns `module.exports`."
_INEXACT = {
    "FalseExportDefault": ("the types have a default export that the code lacks", _EXPORT_EQUALS),
    "MissingExportEquals": ("the types leave out what `module.exports` itself is", _EXPORT_EQUALS),
    "NamedExports": (
        "the types have names that Node cannot import from this CommonJS code",
        "Assign each as `exports.name = ...`, or give `import` a module of its own.",
    ),
    "FallbackCondition": (
        "TypeScript finds the types only after another condition of `exports` has failed",
        "Put `types` first among the conditions.",
    ),
}


class Fault(NamedTuple):
    """Entries that have an equal fault share one finding."""

    code: str
    level: Level
    what: str
    remedy: str


class Sighting(NamedTuple):
    entry: Entry
    fault: Fault
    said: Diagnostic | None = None


class Faults:
    def __init__(self, built: Built, analysis: attw.Analysis, node: Path, previous: Archive | None) -> None:
        self._tarball, self._node, self._previous = built.archive("tarball"), node, previous
        self._package = Package.in_archive(self._tarball)
        self._names = {member.name for member in self._tarball.members}
        self._tracked = set(built.source.project_files())
        self._entries = {(entry.subpath, entry.mode): entry for entry in analysis.entries}
        self._with_code = {entry.subpath for entry in analysis.entries if entry.code}
        self._with_types = {entry.subpath for entry in analysis.entries if entry.types}
        self.typescript = analysis.typescript
        self.offered = list(filter(self._is_offered, analysis.entries))

    def findings(self) -> list[Finding]:
        grouped: dict[Fault, list[Sighting]] = {}
        for entry in self.offered:
            for seen in self._of_typed(entry) if entry.types else self._of_untyped(entry):
                grouped.setdefault(seen.fault, []).append(seen)
        findings = [self._finding(fault, sightings) for fault, sightings in grouped.items()]
        return sorted(findings, key=lambda found: found.level != "error")

    def _is_offered(self, entry: Entry) -> bool:
        exported = targets.subpaths(self._package)
        if entry.mode == "node10" and exported:
            required = self._entries[entry.subpath, "node16-cjs"]
            has_a_main = self._package.string("main") and _SCRIPT.fullmatch(entry.code)
            return entry.subpath == "." and bool(has_a_main) and self._is_offered(required)
        if "CJSResolvesToESM" in entry.problems:
            return "'require':" in repr(exported.get(entry.subpath))
        if entry.subpath not in self._with_code:
            # Types alone may be all that is offered, but an entry that is gone whole is no matter of types.
            is_kept = entry.subpath in exported or not exported
            is_lost = is_kept and entry.had_types and entry.subpath not in self._with_types
            return bool(entry.types) or is_lost
        return bool(_SCRIPT.fullmatch(entry.code) or (entry.code and entry.types))

    def _of_untyped(self, entry: Entry) -> Iterator[Sighting]:
        if not entry.on_import:
            return
        beside = _SCRIPT.sub(r"\1.d.\2ts", entry.code)
        is_declared = entry.subpath == "." and self._package.fields.keys() & {"types", "typings"}
        if entry.subpath in self._with_types and entry.mode == "node10":
            what = "TypeScript finds no types, since it does not read `exports` in this mode"
            fault = Fault("unresolved", "error", what, "Name the declaration in `types` too, beside `main`.")
        elif entry.subpath in self._with_types or (is_declared and self._declares_what_it_has()):
            remedy = (
                "Put a declaration beside each target: `.d.mts` for `.mjs`, `.d.cts` for `.cjs`, `.d.ts` for "
                "`.js`. Or name it in a `types` condition, first under `import` and under `require`."
            )
            what = "TypeScript cannot find the types, because `exports` does not lead to them"
            fault = Fault("unresolved", "error", what, remedy)
        elif entry.had_types:
            what = "TypeScript finds no types, and the previous release had them"
            fault = Fault("lost", "error", what, RULES["types.lost"].remedy)
        elif is_declared or beside in self._tracked:
            what = "TypeScript finds no types, because the tarball lacks the declaration"
            fault = Fault("unresolved", "error", what, RULES["types.lost"].remedy)
        elif self._with_types:
            remedy = "If TypeScript users import it, put a declaration beside its target."
            fault = Fault("unresolved", "warning", "there are no types, as other entry points have", remedy)
        else:
            return
        yield Sighting(entry, fault, entry.on_import[0])

    def _declares_what_it_has(self) -> bool:
        declared = (target for target in targets.declared(self._package) if target.field.startswith("typ"))
        return any(target.among(self._names) for target in declared)

    def _of_typed(self, entry: Entry) -> Iterator[Sighting]:
        said = next(iter(entry.on_import), None)
        remedy = RULES["types.module-kind"].remedy
        if said and said.code == _NOT_A_MODULE:
            if entry.subpath == "." and entry.code:
                advice = "Declare what the code exports, or write `export {}` if that is nothing."
                yield Sighting(entry, Fault("inexact", "warning", "the types export nothing", advice), said)
        elif said and {"FalseESM", "CJSResolvesToESM"}.intersection(entry.problems):
            what = "TypeScript refuses the import, because the types are those of an ES module"
            if "FalseESM" not in entry.problems:
                remedy = "Give `require` a CommonJS build with its own types, or remove that condition."
            yield Sighting(entry, Fault("module-kind", self._level_of_esm(), what, remedy), said)
        elif self._hides_its_default(entry):
            what = "TypeScript will not call the default export, which it takes for a whole CommonJS module"
            remedy = remedy if "FalseCJS" in entry.problems else _EXPORT_EQUALS
            yield Sighting(entry, Fault("module-kind", "error", what, remedy), entry.on_call[0])
        elif {"FalseCJS", "FalseESM"}.intersection(entry.problems):
            what = "the types are for another module system than the code, so a default import is mistyped"
            yield Sighting(entry, Fault("module-kind", "warning", what, remedy))
        for problem in filter(entry.problems.__contains__, _INEXACT):
            yield Sighting(entry, Fault("inexact", "warning", *_INEXACT[problem]))
        # Under node10, the `exports` of dependencies and `imports` fail through no fault of this package.
        for said in entry.within if entry.mode != "node10" else ():
            if fault := self._of_a_declaration(entry, said):
                yield Sighting(entry, fault, said)

    def _level_of_esm(self) -> Level:
        """Where every admitted Node can require an ES module, so can the TypeScript that is set for it."""
        wanted = self._package.node_range or "*"
        is_met = any(nodesemver.satisfies(node, wanted, True) for node in _NODES_THAT_CANNOT_REQUIRE_ESM)
        return "error" if is_met else "warning"

    def _hides_its_default(self, entry: Entry) -> bool:
        bundled = self._entries[entry.subpath, "bundler"]
        is_callable = bundled.types == entry.types and not bundled.on_call
        is_suspect = {"FalseCJS", "FalseExportDefault"}.intersection(entry.problems)
        return bool(entry.mode == "node16-esm" and is_suspect and is_callable and entry.on_call)

    def _of_a_declaration(self, entry: Entry, said: Diagnostic) -> Fault | None:
        if not said.specifier:
            what = f"{said.member} has bad syntax"
            return Fault("broken", "error", what, "Mend it.")
        if said.code == _NOT_A_MODULE:
            return None
        if said.code in _NEEDS_AN_ENDING:
            what = "the declarations of an ES module import one another without file endings"
            remedy = "Write `./name.js` in the sources' imports, or bundle the declarations."
            return Fault("broken", "error", what, remedy)
        needed = found[0] if (found := _PACKAGE.match(said.specifier)) else None
        if needed is None or needed == self._package.name:
            if not said.specifier.startswith((".", "#", self._package.name)):
                return None
            # Users of a bundler declare styles and images themselves.
            is_asset = re.fullmatch(
                r"\.(?:s?css|less|svg|png|vue|json)", posixpath.splitext(said.specifier)[1]
            )
            what = f"the declarations import {said.specifier}, for which the tarball has no types"
            remedy = "Add that declaration to `files`, or mend the import."
            return Fault("broken", "warning" if is_asset else "error", what, remedy)
        left_to_users = {*self._package.needs("peerDependencies", "optionalDependencies")}
        if {needed, f"@types/{needed}"} & (left_to_users | self._package.optional_peers):
            return None
        if needed in self._package.needs("dependencies"):
            remedy = "If its types are in a package of @types, add that to `dependencies`."
            return Fault("broken", "warning", f"the declarations import {needed}, and get no types", remedy)
        what = f"the declarations import {needed}, which is not a production dependency"
        remedy = "Add it or its @types to `dependencies`. If it is an alias, let the build resolve it."
        # Users bring the package that a subpath is for, and one that they have always had to bring.
        is_known = entry.subpath != "." or sources.had_the_need(self._previous, said.member, needed)
        return Fault("broken", "warning" if is_known else "error", what, remedy)

    def _finding(self, fault: Fault, sightings: list[Sighting]) -> Finding:
        specifiers = dict.fromkeys(self._specifier(seen.entry) for seen in sightings)
        modes = dict.fromkeys(MODES[seen.entry.mode].shown for seen in sightings)
        entry, _, said = sightings[0]
        is_within = said and said.member
        return finding(
            f"types.{fault.code}",
            self._tarball.where(said.member if said and is_within else FILE),
            f"For {text.some(specifiers, 3)} ({', '.join(modes)}), {fault.what}.",
            fault.remedy,
            level=fault.level,
            line=said.line if said and is_within else None,
            detail=f"TS{said.code}: {said.message}" if said else "",
            witness=self._witness(entry, said) if said else "",
        )

    def _specifier(self, entry: Entry) -> str:
        return self._package.name + entry.subpath[1:]

    def _witness(self, entry: Entry, said: Diagnostic) -> str:
        mode = MODES[entry.mode]
        say = attw.importing if said.member or said in entry.on_import else attw.calling
        writing = f"echo {shlex.quote(say(self._specifier(entry)))} > {mode.file}"
        compiling = shlex.join(["node", "node_modules/compiler/bin/tsc", *mode.options, mode.file])
        if said.member:
            # Other errors, such as those for want of @types/node, must not be what fails.
            place = f"{said.member}({said.line},{said.column}): error TS{said.code}"
            compiling = f"! {compiling} | grep -F {shlex.quote(place)}"
        else:
            compiling += " --skipLibCheck"
        # Under another name, it cannot clash with a TypeScript that the package has as a peer.
        beside = ("--ignore-scripts", f"compiler@npm:typescript@{self.typescript}")
        return witness.after_installing(self._node, self._tarball.path, writing, compiling, beside=beside)
