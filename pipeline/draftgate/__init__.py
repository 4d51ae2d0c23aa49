"""A release gate that builds, tests, audits and scans one commit, and ends in a draft."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from draftgate.api import Check, Finding, Release, ReleaseArchive, Result

__all__ = ["Check", "Finding", "Release", "ReleaseArchive", "Result", "__version__", "register"]
__version__ = "0.1.0"


def register(prefix: str = "") -> None:
    """Add draftgate's sessions to the calling noxfile, each named with `prefix`.

    A bare `nox` runs none of them.
    """
    from draftgate import sessions

    sessions.register(prefix)


if not TYPE_CHECKING:

    def __getattr__(name):
        """The classes for a project's own checks are imported when they are first used."""
        if name not in __all__:
            raise AttributeError(f"module 'draftgate' has no attribute '{name}'")
        from draftgate import api

        return getattr(api, name)
