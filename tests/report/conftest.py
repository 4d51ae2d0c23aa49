"""Chromium, for the tests of the page."""

import itertools

import pytest

from draftgate.report import page
from support import browser, programs


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium(programs.require("chromium", browser.REMEDY)) as running:
        yield running


@pytest.fixture(scope="module")
def shared_tab(chromium):
    return chromium.new_page()


@pytest.fixture
def show(shared_tab, tmp_path):
    """Opens a report. No page may log an error, break its own policy or make a request."""
    numbers, opened, faults = itertools.count(), [], []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(str(error)),
        "request": lambda request: request.url in opened or faults.append(request.url),
    }

    def open_page(report, logs=None, width=1280):
        path = tmp_path / f"report-{next(numbers)}.html"
        path.write_text(page.render(report, logs or {}), encoding="utf-8")
        opened.append(path.as_uri())
        shared_tab.set_viewport_size({"width": width, "height": 720})
        shared_tab.goto(path.as_uri())
        return shared_tab

    for event, listener in listeners.items():
        shared_tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        shared_tab.remove_listener(event, listener)
    assert faults == []
