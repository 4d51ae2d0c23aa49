"""Every finding code, with its level and meaning. docs/findings.md is written from this list."""

from typing import Any, NamedTuple

from draftgate.model import Finding, Level

REQUIRED_CHECKS = (
    "checkout",
    "build",
    "version",
    "metadata",
    "commands",
    "install",
    "tests",
    "audit",
    "secrets",
    "history",
    "files",
    "sbom",
)
CHECKS = (*REQUIRED_CHECKS, "changes", "reproducible")
NEVER_WAIVED = ("checkout", "build")


class Rule(NamedTuple):
    level: Level
    meaning: str
    exceptable: bool = True
    """Whether a `[[finding]]` entry may cover it."""


def _error(meaning: str) -> Rule:
    return Rule("error", meaning)


def _fatal(meaning: str) -> Rule:
    return Rule("error", meaning, exceptable=False)


def _gap(meaning: str) -> Rule:
    return Rule("gap", meaning)


def _warning(meaning: str) -> Rule:
    return Rule("warning", meaning)


GENERAL_RULES = {
    "incomplete": Rule("gap", "A tool or service failed, so the check did not finish.", exceptable=False),
    "exception-expired": _warning("An exception or waiver is past its date, and covers nothing."),
    "exception-expiring": _warning("An exception or waiver expires within two weeks."),
    "exception-unused": _warning("An exception or waiver covered nothing in this run."),
}

RULES = {
    "checkout.submodule": _gap("A submodule's commit is neither on this machine nor at its address."),
    "checkout.lfs": _gap("A Git LFS object is neither on this machine nor on the LFS server."),
    "build.prepare": _fatal("A `prepare` command failed."),
    "build.failed": _fatal("The sdist could not be built, or the wheel could not be built from the sdist."),
    "build.unreadable": _fatal("An archive that was built elsewhere cannot be opened."),
    "build.other-project": _fatal("An archive that was built elsewhere is another project's."),
    "build.altered": _fatal("An archive changed after it was built, so it is not what was tested."),
    "build.no-native-code": _warning("The project declares an extension module, but the wheel is pure."),
    "version.mismatch": _fatal("The tag, the file names and the metadata do not name one version."),
    "version.local": _fatal("A tagged release has a local version (`+...`), which an index refuses."),
    "version.no-notes": _warning("The changelog has no entry for the tagged version."),
    "metadata.twine": _error("`twine check` refuses an archive."),
    "metadata.description": _warning("`twine check` warns about the long description."),
    "metadata.invalid": _error("A metadata field is malformed, or longer than the index allows."),
    "metadata.classifier": _error("A classifier is unknown or deprecated."),
    "metadata.url-dependency": _error("A dependency, in an extra too, is a direct URL."),
    "metadata.license": _error("The licence expression is not SPDX, or stands beside a `License` field."),
    "metadata.name": _error("An archive's file name is not the project's normalized name."),
    "metadata.no-requires-python": _warning("There is no `Requires-Python`."),
    "metadata.too-new": _error("Shipped code needs a newer Python than `Requires-Python` admits."),
    "commands.failed": _fatal("One of the project's `commands` failed."),
    "commands.conflict-marker": _error("A tracked file holds an unresolved merge conflict."),
    "commands.stale-lock": _error("A committed lock does not match the declared dependencies."),
    "commands.shell-syntax": _warning("A command has `&&` or the like, which means nothing without a shell."),
    "commands.whitespace": _warning("Tracked files have whitespace errors, as git defines them."),
    "install.failed": _fatal("The wheel cannot be installed with its declared dependencies."),
    "install.undeclared-import": _error("A module imports a package that is not a production dependency."),
    "install.import-failed": _error("A module cannot be imported from the installed wheel."),
    "install.entry-point": _error("An entry point cannot be loaded from the installed wheel."),
    "install.optional-import": _warning("Optional code needs something that the wheel does not declare."),
    "tests.failed": _fatal("The tests failed against the installed wheel."),
    "tests.altered-files": _error("The tests changed or deleted tracked files."),
    "tests.source-imported": _error("The tests ran code from the checkout in place of the wheel."),
    "tests.no-evidence": Rule("gap", "Nothing shows that tests ran to the end.", exceptable=False),
    "tests.wheel-unused": _warning("The tests imported no module of the wheel."),
    "audit.vulnerable": _fatal("A production dependency has a known vulnerability."),
    "audit.malicious": _fatal("A production dependency is a known malicious release."),
    "audit.unauditable": _gap("A production dependency has no version from an index to look up."),
    "audit.stale-lock": _gap("The lock does not match the declared production dependencies."),
    "audit.lower-bound": _warning("A declared lower bound still admits a vulnerable version."),
    "audit.exception-fixable": _warning("An accepted vulnerability has a fix, so its exception can go."),
    "audit.unreadable-record": _gap("An advisory record that may concern a dependency cannot be read."),
    "secrets.found": _fatal("A provider's token or a private key is in the commit or an archive."),
    "secrets.possible": _warning("A keyword or random-looking text may be a secret."),
    "secrets.unreadable": _gap("A file or container could not be read in full."),
    "history.found": _fatal("A provider's token or a private key is in the history."),
    "history.unreadable": _gap("An object of the history could not be read in full."),
    "history.truncated": _gap("The clone is shallow, partial or damaged, so part of the history is absent."),
    "files.modified": _error("A published file differs from its source in the commit."),
    "files.unexplained": _error(
        "A published file is not in the commit, and nothing is known to generate it."
    ),
    "files.builder-path": _warning("A generated file holds a path of the machine that built it."),
    "files.record": _error("A wheel's RECORD does not match its members."),
    "files.unsafe-name": _error("A member's name leads out of the archive, or is ambiguous."),
    "files.duplicate": _error("An archive has several members of one name."),
    "files.collision": _error("Two names are one on a file system that ignores case."),
    "files.illegal-name": _error("Another system cannot have a file of this name."),
    "files.link": _error("A link leads out of the archive, or is in a wheel."),
    "files.mode": _error("A member is a device, or has an odd mode."),
    "files.hidden-data": _error("An archive has bytes that belong to none of its members."),
    "files.pure-tag": _error("A wheel for every platform holds native code."),
    "files.too-large": _error("An archive is larger than the index allows."),
    "files.license": _error("A declared licence file is not in the archive."),
    "files.dependency": _error("A runtime dependency is not in `files.allowed_dependencies`."),
    "files.denied": _error("A credentials, bytecode, git or personal settings file would be published."),
    "files.tool-settings": _warning("Shared editor or agent settings would be published."),
    "files.source-map": _warning("A source map that embeds its sources would be published."),
    "files.startup-code": _error("The wheel has a file that runs whenever the interpreter starts."),
    "files.top-level": _error("The wheel installs a common top-level name, such as `tests`."),
    "files.lfs-pointer": _error("A Git LFS pointer would be published in place of its content."),
    "files.empty-wheel": _error("The wheel holds none of the project's code."),
    "files.missing": _error("A tracked subpackage of a shipped package is not in the wheel."),
    "files.missing-data": _warning(
        "The wheel lacks tracked data of a package. An error if the code names it."
    ),
    "files.unlisted": _error("A published file is not in `release/files.txt`."),
    "files.gone": _error("An entry of `release/files.txt` matches no published file."),
    "sbom.no-licenses": _warning("The dependencies could not be fetched, so their licences are absent."),
    "changes.lost": _error("The previous release had compiled translations that this one lacks."),
    "changes.published": _warning("This version is already on the index."),
    "changes.native-code": _warning("Native code has come or gone."),
    "changes.dependency": _warning("There is a new runtime dependency."),
    "changes.entry-point": _warning("A command, plugin or top-level name has come, gone or changed."),
    "changes.removed": _warning("Data, or a file that is still tracked, is no longer installed."),
    "changes.public-name": _warning("A public module or name is gone."),
    "changes.python-range": _warning("A Python that the previous release supported is left out."),
    "changes.size": _warning("An archive or a file has a very different size."),
    "reproducible.differs": _warning("A second build of the commit gave other bytes."),
}

ALL_RULES = RULES | {f"{check}.{name}": rule for check in CHECKS for name, rule in GENERAL_RULES.items()}


def finding(
    code: str, where: str, message: str, remedy: str, *, level: Level | None = None, **extra: Any
) -> Finding:
    """A finding at its code's usual level, unless `level` says otherwise."""
    return Finding(code, level or ALL_RULES[code].level, False, where, message, remedy, **extra)
