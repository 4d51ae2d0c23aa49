"""The machine's own Chromium, driven by Playwright."""

import contextlib

from playwright.sync_api import sync_playwright

REMEDY = "Install it, as with `apt-get install chromium`."
# Chromium would otherwise call its maker's services at every start.
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextlib.contextmanager
def chromium(path):
    with (
        sync_playwright() as playwright,
        contextlib.closing(playwright.chromium.launch(executable_path=path, args=_QUIET)) as browser,
    ):
        yield browser
