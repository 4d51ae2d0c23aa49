"""A release gate that builds, tests, audits and scans one commit, and ends in a draft."""

__all__ = ["__version__", "register"]
__version__ = "0.1.0"


def register(prefix: str = "") -> None:
    """Add draftgate's sessions to the calling noxfile, each named with `prefix`.

    A bare `nox` runs none of them.
    """
    from draftgate import sessions

    sessions.register(prefix)
