"""Installs the previous wheel beside this one, and finds what works only there."""

from collections.abc import Sequence

from draftgate import text
from draftgate.archives.archive import Archive
from draftgate.checks.compatibility.breaks import Bench, Break, Compared, Trial
from draftgate.checks.compatibility.python import declared, reading
from draftgate.checks.compatibility.python.modules import Modules
from draftgate.checks.compatibility.python.offers import Offers
from draftgate.checks.compatibility.python.reading import Source
from draftgate.ecosystems import witness
from draftgate.ecosystems.python import distribution
from draftgate.ecosystems.python.installer import install_as_a_user, uv_for
from draftgate.ecosystems.python.interface import Installation
from draftgate.engine import Step
from draftgate.errors import Blocked
from draftgate.products import BUILD, PLAIN_INSTALL, PREVIOUS, RUNTIME
from draftgate.products.subject import Subject
from draftgate.programs import isolation
from draftgate.programs.uv import InstallFailed, VirtualEnv

_REMEDY = "Give --previous a wheel of an earlier release that can be installed here."


def compare(step: Step[Subject], pages: list[str], *, is_strict: bool) -> Compared:
    built, previous = step[BUILD], step[PREVIOUS].archives
    wheel, version = built.archive("wheel"), previous[0].version
    before = step.subject.ecosystem.archives.counterpart(wheel, [each.archive for each in previous])
    if before is None:
        raise Blocked(f"{version} has no wheel, so its interface was not compared.", _REMEDY)
    pair = _Pair(step, before, pages, is_strict)
    plain = pair.installation(VirtualEnv(step[PLAIN_INSTALL].folder))
    earlier = pair.install("previous", before)
    breaks = pair.compare(earlier, plain, list(pair.asked), [], list(declared.suspects(before, wheel)))

    suspected = [module for module in pair.unloaded() if pair.read.get(module) or not pair.new.has(module)]
    if suspected and (features := distribution.declared_by(before).feature_extras()):
        later = pair.install("extras", wheel)
        shared = (extra for extra in features if extra in distribution.declared_by(wheel).extras)
        extras = [
            extra for extra in shared if pair.add(earlier, before, extra) and pair.add(later, wheel, extra)
        ]
        breaks += pair.compare(earlier, later, suspected, extras, []) if extras else []

    unloaded, surveyed = pair.unloaded(), pair.offers.survey.modules
    why = f"{version} cannot import it here"
    breaks += [
        each._replace(doubt=why) for module in unloaded for each in pair.modules.only_read(module, why)
    ]
    limitations = []
    if offered := [module for module in unloaded if pair.offers.has_module(module)]:
        error = surveyed[offered[0]].error.partition("\n")[0]
        limitations.append(
            f"The interface of {text.some(offered, 3)} was only read, since {why} ({error:.150})."
        )
    tried = {module for module, found in surveyed.items() if not found.error}
    examined = {"modules": len(tried), "names": sum(len(surveyed[module].names) for module in tried)}
    return Compared(breaks, examined | {"commands": len(declared.commands(before))}, tried, limitations)


class _Pair:
    """The previous wheel and this one."""

    def __init__(self, step: Step[Subject], before: Archive, pages: list[str], is_strict: bool) -> None:
        self._step, self._built, self._is_strict = step, step[BUILD], is_strict
        self._uv = uv_for(step.job, step.subject.indexes, self._built.source.project)
        self._earlier_uv = uv_for(
            step.job.for_an_earlier_release(), step.subject.indexes, self._built.source.project
        )
        self.old, self.new = Source(before), Source(self._built.archive("wheel"))
        self.offers = Offers(self.old, self._built.name, pages)
        self.asked = self.offers.to_import()
        self.read = reading.candidates(self.old, self.new)
        self.modules = Modules(self.old, self.new, self.offers, self.read)

    def installation(self, venv: VirtualEnv) -> Installation:
        job = self._step.job
        env = job.environment(programs=venv.programs)
        return Installation(job, venv, env, isolation.offline(self._step.subject.settings.isolation))

    def install(self, name: str, wheel: Archive) -> Installation:
        venv = self._uv.create(name, self._step[RUNTIME])
        try:
            self._install(venv, wheel, [])
        except InstallFailed as error:
            message = f"{wheel.path.name} cannot be installed, so nothing was compared.\n{error.said}"
            raise Blocked(message, _REMEDY) from error
        return self.installation(venv)

    def add(self, installed: Installation, wheel: Archive, extra: str) -> bool:
        """Returns whether the extra could be installed. It may need another system than this one."""
        try:
            self._install(installed.venv, wheel, [extra])
        except InstallFailed:
            return False
        return True

    def _install(self, venv: VirtualEnv, wheel: Archive, extras: list[str]) -> None:
        uv = self._uv if wheel in self._built.archives else self._earlier_uv
        install_as_a_user(uv, venv, self._built._replace(archives=(wheel,)), extras)

    def compare(
        self,
        old: Installation,
        new: Installation,
        modules: list[str],
        extras: list[str],
        more: Sequence[Break],
    ) -> list[Break]:
        """Returns the confirmed breaks in these modules, and those among `more`."""
        before = old.survey({module: self.asked[module] for module in modules}, self.old.tops)
        self.offers.survey.modules.update(before.modules)
        loaded = {module: list(found.names) for module, found in before.modules.items() if not found.error}
        after = new.survey(loaded, [*self.old.tops, *self.new.tops])

        def command(trial: Trial) -> str:
            code = "; ".join(filter(None, (trial.setup, trial.test)))
            # Double quotes need no escaping inside the shell's single ones.
            code = code if '"' in code else code.replace("'", '"')
            return witness.in_python(self._step[RUNTIME], self.new.wheel.path, "-c", code, extras=extras)

        suspects = [*self.modules.suspects(before, after), *more]
        return Bench(old.attempt, new.attempt, command).confirm(suspects, apart=self._is_strict)

    def unloaded(self) -> list[str]:
        """Returns the modules that the previous release cannot import, but for unchanged ones."""
        failed = (module for module, found in self.offers.survey.modules.items() if found.error)
        is_whole = any(not found.error for found in self.offers.survey.modules.values())
        return [each for each in failed if not is_whole or self.old.digest(each) != self.new.digest(each)]
