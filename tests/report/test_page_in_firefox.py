"""report.html in Firefox: with the keyboard, at a phone's width, and in the dark scheme."""

import pytest

from draftgate.report import page
from support import firefox, reports
from support.pages import LOWEST_CONTRAST

pytestmark = pytest.mark.xdist_group("firefox")
OPEN_EVERYTHING = "() => document.querySelectorAll('details').forEach((one) => (one.open = true))"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with firefox.running(tmp_path_factory.mktemp("firefox"), dark=True) as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    def open_page(report, width):
        (tmp_path / "report.html").write_text(page.render(report), encoding="utf-8")
        browser.open(tmp_path / "report.html", width)
        return browser

    return open_page


@pytest.mark.parametrize("report", [reports.failed(), reports.several()], ids=["refused", "several"])
def test_a_dark_phone_has_contrast_and_never_scrolls_sideways(show, report):
    tab = show(report, 360)
    tab.evaluate(OPEN_EVERYTHING)
    assert tab.evaluate("() => matchMedia('(prefers-color-scheme: dark) and (max-width: 360px)').matches")
    assert tab.evaluate("() => document.documentElement.scrollWidth") <= 360
    ratio, where = tab.evaluate(LOWEST_CONTRAST)
    assert ratio >= 4.5, where


def test_the_keyboard_moves_between_sections_on_a_phone(show):
    tab = show(reports.validated(), 360)
    tab.press("Tab", "Tab", "Tab", "Tab")
    assert tab.words(":focus").startswith("Findings")
    tab.press("Enter")
    tops = "() => ['nav', '#findings h2'].map((of) => document.querySelector(of).getBoundingClientRect().top)"
    bar, heading = tab.evaluate(tops)
    assert bar == 0 and 50 < heading < 200


def test_the_keyboard_finds_one_of_fifty_thousand_files(show):
    files = [reports.published(f"acme/d{each % 150}/f{each:05}.py", each) for each in range(50_000)]
    tab = show(reports.bare(files=files), 1000)
    tab.press("Tab", "/", *"wheel!*/f4999?.py")
    assert tab.words("#matches").startswith("10 of 50,000 files")
    tab.press("Enter", "End")
    assert tab.words(":focus code").startswith("f4999")
