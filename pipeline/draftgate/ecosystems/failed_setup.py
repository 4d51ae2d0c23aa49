"""What a `Launch` raises when a command of `tests.setup` does not succeed."""

from draftgate.ecosystems.protocol import TestRun
from draftgate.errors import Blocked
from draftgate.programs.process import Completed

_SETTINGS = "[tool.draftgate.tests]"


class SetupFailed(Blocked):
    def __init__(self, command: str, done: Completed | None, why: str = "") -> None:
        """There is no `done` if the command could not be started, for the reason in `why`."""
        if done is None:
            remedy = (
                f"Install its program on this machine, or add its package to `dependencies` under "
                f"{_SETTINGS}. A script of the commit must be executable, or follow its interpreter's name."
            )
        elif done.exit_code is None:
            remedy = (
                "Each command must end, so start a server in the background, as `pg_ctl start` does. If it "
                f"is only slow, raise `timeout` under {_SETTINGS}."
            )
        else:
            remedy = f"Mend the command, or take it out of `setup` under {_SETTINGS}."
        ending = done.describe() if done else f"could not be started: {why}"
        super().__init__(f"The setup command `{command}` {ending}.", remedy)
        self.has_a_status = done is not None and done.exit_code is not None
        self.lacks_a_package = done is None or (self.has_a_status and "No module named" in done.output)
        self.run = TestRun(command, done or Completed(None, "", 0, why), None, "", "", "")
        """The command as a run without any test."""
