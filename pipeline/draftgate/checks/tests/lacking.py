"""What a failed command's output says that it lacked, with the setting that gives it."""

import json
import re

from draftgate.policy.settings import TestSettings

_SETTINGS = "[tool.draftgate.tests]"
_NAME = r"([A-Z][A-Z0-9_]{2,})"
# In the words of os.environ, django-environ and python-decouple.
_UNSET = re.compile(
    rf"in __getitem__\n(?:.*\n){{0,3}}?KeyError: '{_NAME}'|Set the {_NAME} environment variable"
    rf"|{_NAME} not found\. Declare it as envvar"
)
_UNREACHED = re.compile(
    r"Connection refused|ECONNREFUSED|Is the server running|Can't connect to (?:local )?(?:MySQL )?server"
    r"|could not translate host name|failed to resolve host"
)


def remedy(command: str, output: str, settings: TestSettings) -> str | None:
    """Returns a remedy if the output tells of a variable, a server or static files that are not there."""
    if "Missing staticfiles manifest entry" in output:
        manage = next((word for word in command.split() if word.endswith("manage.py")), "manage.py")
        steps = json.dumps([*settings.setup, f"python {manage} collectstatic --noinput"], ensure_ascii=False)
        return f"Collect Django's static files first, with `setup = {steps}` under {_SETTINGS}."
    if unset := _UNSET.search(output):
        name = next(filter(None, unset.groups()))
        if name in settings.env:
            return f"Set {name} where you run draftgate."
        listed = ", ".join(f'"{passed}"' for passed in (*settings.env, name))
        return (
            f"The tests get only the variables that are named. Set {name} where you run draftgate, and pass "
            f"it on with `env = [{listed}]` under {_SETTINGS}."
        )
    if not _UNREACHED.search(output):
        return None
    if settings.isolated:
        return f"A server was not reached. With `isolated`, start it in `setup` under {_SETTINGS}."
    return (
        "A server, such as a database, was not reached. Start it before draftgate, and name the variable "
        f"with its address in `env` under {_SETTINGS}. Or start it with a command in `setup` there."
    )
