"""The noxfile and the Makefile: a new one, or the lines that an existing one lacks."""

import re

from draftgate.adoption.pin import Pin

SESSIONS = {
    "release_check": "check",
    "release_review": "review",
    "release_draft": "draft",
    "dependency_audit": "audit",
    "secret_scan": "scan",
}
_MAIN_BLOCK = re.compile(r"""(?m)^if __name__ == ["']__main__["']:""")


def noxfile(existing: str | None, pin: Pin) -> str:
    if existing is None:
        return (
            f'# /// script\n# dependencies = ["nox", "draftgate @ {pin}"]\n# ///\nimport draftgate\n\n'
            f"draftgate.register()\n"
        )
    if re.search(r"draftgate\.register\(|draftgate @ ", existing):
        return existing
    # A header would make every contributor install the gate, so each session installs it for itself.
    lines = [] if re.search(r"(?m)^import nox\s*(?:#.*)?$", existing) else ["import nox  # noqa: E402", ""]
    lines += [f'DRAFTGATE = "draftgate @ {pin}"']
    for name, command in SESSIONS.items():
        if not re.search(rf"""def {name}\b|["']{name}["']""", existing):
            lines += [
                "",
                "",
                "@nox.session(default=False)",
                f"def {name}(session: nox.Session) -> None:",
                f'    """Run `draftgate {command}`."""',
                "    session.install(DRAFTGATE)",
                f'    session.run("draftgate", "{command}", *session.posargs)',
            ]
    # A session below that block would not be there yet when the file is run as a script.
    end = main.start() if (main := _MAIN_BLOCK.search(existing)) else len(existing)
    before, after = existing[:end], existing[end:]
    gap = "\n" * max(0, 3 - (len(before) - len(before.rstrip("\n")))) if before else ""
    return before + gap + "\n".join(lines) + "\n" + (f"\n\n{after}" if after else "")


def makefile(existing: str | None) -> str:
    existing = existing or ""
    targets = {name.replace("_", "-"): name for name in SESSIONS}
    lacking = {
        target: name
        for target, name in targets.items()
        if not re.search(rf"(?m)^(?:[^\t#:=\n]*\s)?{target}(?:\s[^:=\n]*)?:(?!=)", existing)
    }
    if not lacking:
        return existing
    start = prefix[1] if (prefix := re.search(r"(?m)^\.RECIPEPREFIX\s*:?=\s*(\S)", existing)) else "\t"
    lines = ['# The release gate. Give options as ARGS="--tag v1.2.0".', f".PHONY: {' '.join(lacking)}"]
    lines += [f"{target}:\n{start}nox -s {name} -- $(ARGS)" for target, name in lacking.items()]
    gap = "" if not existing else "\n" if existing.endswith("\n") else "\n\n"
    return existing + gap + "\n".join(lines) + "\n"
