"""The production dependencies of a release, with an account of every file that declares any."""

import posixpath
import re
from collections.abc import Iterator

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.ecosystems import detection
from draftgate.ecosystems.npm import locks as npm_locks
from draftgate.ecosystems.protocol import DependencySet, Production
from draftgate.ecosystems.python import requirements_file
from draftgate.ecosystems.python.manifest import ProjectManifest
from draftgate.engine import Node, Scope, SharedWork, Step
from draftgate.errors import Blocked, suggest
from draftgate.model import DependencyList, Outcome
from draftgate.policy.settings import RESOLVE
from draftgate.products import BUILD, CHECKOUT, DEPENDENCIES
from draftgate.products.dependencies import siblings, stock
from draftgate.products.dependencies.relevance import Relevance
from draftgate.products.dependencies.stock import ListFile
from draftgate.products.subject import Subject
from draftgate.source import snapshot
from draftgate.source.checkout import Checkout


def declare(subject: Subject) -> Iterator[Node]:
    yield SharedWork(DEPENDENCIES.id, Scope.PACKAGE, _run, needs=[CHECKOUT], uses=[BUILD])


def _run(step: Step[Subject]) -> Outcome[Production]:
    return Outcome(product=_Inventory(step).production())


class _Inventory:
    def __init__(self, step: Step[Subject]) -> None:
        self._step, self._job, self._checkout = step, step.job, step[CHECKOUT]
        self._ecosystem, self._settings = step.subject.ecosystem, step.subject.settings
        self._language = self._ecosystem.language
        is_built = step.subject.builds_first and not self._ecosystem.is_source
        self._built = step.get(BUILD) if is_built else None

    def production(self) -> Production:
        job, checkout = self._job, self._checkout
        named = [self._named(source) for source in self._settings.audit.sources if source != RESOLVE]
        own = self._ecosystem.dependencies.production(job, checkout, self._built, self._own_source(named))
        own = _unpublished(own) if own and self._ecosystem.is_source else own
        own = own and siblings.as_released(job, self._step.subject, self._built, own)
        sets = [own] if own else []
        # A fresh resolution stands in for a lock, but not for one that is named beside it.
        is_resolved = RESOLVE in self._settings.audit.sources
        for listed in dict.fromkeys(named):
            is_a_lock = not listed.path.endswith(detection.DECLARATIONS)
            read = sets[bool(own) :] if is_resolved and is_a_lock else sets
            if not any(listed.path in dependency_set.files for dependency_set in read):
                sets.append(self._read(listed))
        relevance = self._relevance()
        accounts = {}
        # A file is taken before those that it includes.
        for listed in sorted(stock.take(checkout), key=lambda listed: _order(checkout, listed)):
            if not any(listed.path in dependency_set.files for dependency_set in sets):
                try:
                    reason = relevance.reason_to_set_aside(listed) or _replaced(listed, named, sets)
                    sets += [] if reason else [self._read(listed)]
                    accounts[listed.path] = DependencyList(listed.path, "set-aside", reason or "")
                except Blocked as error:
                    job.note(f"{listed.path}: {error.message}")
                    accounts[listed.path] = DependencyList(listed.path, "gap", error.message)
        for dependency_set in sets:
            for path in dependency_set.files:
                through = "" if path == dependency_set.source else f"through {dependency_set.source}"
                if not through or all(other.source != path for other in sets):
                    accounts[path] = DependencyList(path, "audited", through)
        production = Production(_without_one_another(sets), [accounts[path] for path in sorted(accounts)])
        return self._with_what_users_get(own, production) if own else production

    def _with_what_users_get(self, own: DependencySet, production: Production) -> Production:
        """Returns `production` with the releases that an installer picks and the lock file lacks.

        An audit that builds nothing needs no index, unless the lock is known to differ from what users get.
        """
        if not (own.is_published and own.upgrade_command and (self._built or own.is_overridden)):
            return production
        try:
            fresh = self._ecosystem.dependencies.production(self._job, self._checkout, self._built, RESOLVE)
        except Blocked as error:
            self._job.note(f"What users get without the lock is not known: {error.message}")
            if not own.is_overridden:
                return production
            gap = "Users do not get this lock's overrides, and what they do get is not known."
            others = [listed for listed in production.lists if listed.path != own.source]
            unknown = DependencyList(own.source, "gap", f"{gap} {error.message}")
            return production._replace(lists=[*others, unknown])
        assert fresh is not None
        locked = {dependency.release for dependency in own.dependencies}
        beyond = [
            found for found in fresh.dependencies if found.release not in locked and not found.unauditable
        ]
        unlocked = fresh._replace(dependencies=tuple(beyond), floors=(), notes=(), is_beyond_the_lock=True)
        if own.is_overridden:
            return production._replace(sets=[*production.sets, unlocked], fresh=fresh)
        return production._replace(unlisted=(unlocked,), fresh=fresh)

    def _named(self, source: str) -> ListFile:
        checkout = self._checkout
        path = (checkout.project / source).resolve()
        if not path.is_file() or not path.is_relative_to(checkout.root):
            message = f"`audit.source` names {source}, which is not a file of the commit."
            lists = [listed.path.removeprefix(checkout.prefix) for listed in stock.take(checkout)]
            inside = [found for found in lists if found.startswith(f"{source}/")]
            otherwise = f'Commit it, or set `source = "{RESOLVE}"`.'
            remedy = f"Name its files: {text.some(inside)}." if inside else suggest(source, lists, otherwise)
            raise Blocked(message, remedy)
        language = stock.language_of(path.name) or ("npm" if npm_locks.is_one(path) else "Python")
        return ListFile(path.relative_to(checkout.root).as_posix(), language, "lock")

    def _own_source(self, named: list[ListFile]) -> str | None:
        """Returns the file in `audit.source` that pins the project's own manifest, if one does."""
        if RESOLVE in self._settings.audit.sources:
            return RESOLVE
        prefix = self._checkout.prefix
        for listed in (listed for listed in named if listed.language.lower() == self._language):
            is_own = len(named) == 1 or prefix.startswith(_unit(listed))
            if is_own and not listed.path.endswith(detection.DECLARATIONS):
                return posixpath.relpath(listed.path, prefix or ".")
        return None

    def _read(self, listed: ListFile) -> DependencySet:
        if (make := detection.ECOSYSTEMS.get(listed.language.lower())) is None:
            message = f"draftgate cannot audit {listed.language} dependencies."
            raise Blocked(message, "Take the file out of `audit.source`.")
        reader = make(self._settings, self._step.subject.indexes).dependencies
        dependency_set = reader.listed(self._job, self._checkout, self._checkout.root / listed.path)
        return _unpublished(dependency_set)._replace(files=(*dependency_set.files, listed.path))

    def _relevance(self) -> Relevance:
        checkout = self._checkout

        def installed() -> Archive:
            if (package := self._step.get(BUILD)) is None:
                raise Blocked("Only a build can tell whether the package uses it, and there is none.", "")
            return next(archive for archive in package.archives if archive.role != "sdist")

        exported = None
        is_python = self._language == "python"
        if self._ecosystem.is_source or (is_python and not ProjectManifest(checkout.project).names_a_backend):
            chosen = self._settings.snapshot
            exported = {entry.path for entry in snapshot.select(checkout, chosen.include, chosen.exclude)}
        return Relevance(checkout, self._language, exported, installed)


def _unpublished(dependency_set: DependencySet) -> DependencySet:
    return dependency_set._replace(is_published=False, floors=())


def _order(checkout: Checkout, listed: ListFile) -> tuple[bool, bool, int]:
    if listed.form != "requirements":
        return False, False, 2 * listed.path.count("/") + (listed.form == "lock")
    return True, listed.path.endswith(".in"), -len(requirements_file.included(checkout.root / listed.path))


def _unit(listed: ListFile) -> str:
    """Returns the folder whose code a list serves, with its final slash."""
    return re.sub(r"(?:(?<=/)|^)(?:req\w*/)?[^/]*$", "", listed.path)


def _replaced(listed: ListFile, named: list[ListFile], sets: list[DependencySet]) -> str | None:
    """Returns the reason to set a list aside, if the project chose another one for the same code."""
    for dependency_set in sets if (listed.language, listed.form) == ("npm", "lock") else ():
        if dependency_set.source in (_unit(listed) + name for name in npm_locks.NAMES):
            return f"the project installs from {dependency_set.source}"
    for chosen in named if listed.form != "script" else ():
        replaces_conda = (chosen.language, listed.language) == ("Python", "conda")
        is_alike = chosen.language == listed.language or replaces_conda
        if is_alike and _unit(chosen) == _unit(listed):
            return f"`audit.source` names {chosen.path} in its place"
    return None


def _without_one_another(sets: list[DependencySet]) -> list[DependencySet]:
    """Returns the sets without the repository's own packages, whose lists are audited in their place."""
    own = {(dependency_set.registry, dependency_set.package) for dependency_set in sets}

    def pruned(dependency_set: DependencySet) -> DependencySet:
        local = {
            found.release
            for found in dependency_set.dependencies
            if found.unauditable and (dependency_set.registry, found.name) in own
        }
        kept = (
            found._replace(requires=tuple(other for other in found.requires if other not in local))
            for found in dependency_set.dependencies
            if found.release not in local
        )
        return dependency_set._replace(dependencies=tuple(kept))

    return [*map(pruned, sets)]
