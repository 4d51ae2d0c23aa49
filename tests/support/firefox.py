"""The machine's own Firefox, driven through geckodriver. Playwright needs a build of its own."""

import contextlib
import os
import re
import shutil
import subprocess

from support.gitea import call, wait_until
from support.programs import require

_ADDRESS = re.compile(r"127\.0\.0\.1:\d+")
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "End": "\ue010"}
# Whatever these leave on goes to a proxy on a closed loopback port.
_QUIET = {
    **dict.fromkeys(
        (
            "app.normandy.enabled",
            "app.update.enabled",
            "browser.safebrowsing.malware.enabled",
            "browser.safebrowsing.phishing.enabled",
            "datareporting.policy.dataSubmissionEnabled",
            "dom.push.connection.enabled",
            "extensions.update.enabled",
            "media.gmp-manager.updateEnabled",
            "network.captive-portal-service.enabled",
            "network.connectivity-service.enabled",
            "network.proxy.allow_bypass",
            "network.proxy.failover_direct",
        ),
        False,
    ),
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 1,
    **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
    **{f"network.proxy.{scheme}_port": 1 for scheme in ("http", "ssl")},
}


class Firefox:
    def __init__(self, session):
        self._session = session

    def open(self, path, width):
        """Shows the page in a frame, since a window cannot be as narrow as a phone."""
        outer = path.with_name(f"around-{path.name}")
        outer.write_text(
            f'<iframe src="{path.name}" style="width: {width}px; height: 600px; border: 0"></iframe>'
        )
        self._ask("url", url=outer.as_uri())
        self._ask("frame", id=0)
        self.evaluate("() => focus()")

    def evaluate(self, function, *arguments):
        return self._ask("execute/sync", script=f"return ({function})(...arguments)", args=arguments)

    def words(self, selector):
        found = self.evaluate(
            "(of) => [...document.querySelectorAll(of)].map((one) => one.innerText)", selector
        )
        return " ".join(" ".join(found).split())

    def press(self, *keys):
        values = (KEYS.get(key, key) for key in keys)
        actions = [{"type": way, "value": value} for value in values for way in ("keyDown", "keyUp")]
        self._ask("actions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def _ask(self, what, **body):
        return _post(f"{self._session}/{what}", body)


def _post(address, body):
    reply = call("POST", address, json=body)
    assert reply.ok, reply.text
    return reply.json()["value"]


@contextlib.contextmanager
def running(home, *, dark):
    program = shutil.which("firefox-esr") or require(
        "firefox", "Install it, as with `apt-get install firefox-esr`."
    )
    command = [require("geckodriver", "`make test-all` fetches it."), "--host", "127.0.0.1", "--port", "0"]
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    prefs = _QUIET | {"layout.css.prefers-color-scheme.content-override": 0 if dark else 1}
    options = {"binary": program, "args": ["-headless"], "prefs": prefs}
    log = home / "geckodriver.log"
    with (
        log.open("wb") as written,
        subprocess.Popen(
            [*command, "--websocket-port", "0"], env=env, stdout=written, stderr=subprocess.STDOUT
        ) as driver,
    ):
        try:
            wait_until(lambda: "Listening on" in log.read_text())
            address = f"http://{_ADDRESS.search(log.read_text())[0]}/session"
            made = _post(address, {"capabilities": {"alwaysMatch": {"moz:firefoxOptions": options}}})
            try:
                yield Firefox(f"{address}/{made['sessionId']}")
            finally:
                call("DELETE", f"{address}/{made['sessionId']}")
        finally:
            driver.terminate()
