"""report.html, in a real browser."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from draftgate import model
from draftgate.report import page
from support import programs, reports
from support.pages import LOWEST_CONTRAST, names, open_everything, sections, words
from support.reports import check, finding, published

HOSTILE = '</script><!--<script><img src=x onerror="document.title=1">'


@pytest.mark.parametrize("width", [360, 1280])
def test_lost_translations_are_on_the_first_screen(show, width):
    tab = show(reports.validated(), width=width)
    expect(tab.locator(".verdict").get_by_text("35 translation files")).to_be_in_viewport(ratio=1)
    assert sections(tab)[:2] == ["verdict", "changes"]
    assert tab.locator("#list-removed li code").all_inner_texts() == reports.LOST


def test_removed_files_lead_even_without_a_finding(show):
    tab = show(reports.validated(checks=[check("changes")]))
    assert "35 files of 1.1.0 would be gone" in words(tab, ".verdict")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({}, "draftgate review ."),
        ({"source": model.SourceRecord("0" * 40, None)}, "it is a rehearsal"),
        ({"verdict": "INCOMPLETE", "checks": [check("tests", "BLOCKED")]}, "1 check (tests) did not finish"),
        ({"command": "scan"}, "makes no draft"),
        ({"command": "build"}, "--artifacts ."),
    ],
)
def test_only_a_tagged_draft_is_offered_for_review(show, changes, said):
    tab = show(reports.bare(**changes))
    verdict = words(tab, ".verdict")
    assert said in verdict
    assert ("draftgate review" in verdict) == (not changes)
    assert sections(tab) == ["verdict", "checks", "limits"]


def test_sections_of_unfinished_checks_do_not_look_fine(show):
    checks = [
        check("audit", "BLOCKED", "The service is down."),
        check("files", "NOT_RUN", "The build failed."),
        check("changes", reason="This is the first release."),
    ]
    tab = show(
        reports.bare(verdict="INCOMPLETE", checks=checks, audit=model.AuditRecord("uv.lock", [], None))
    )
    assert "audit was blocked: The service is down." in words(tab, "#dependencies")
    assert "Not known" in words(tab, "#without-exclusions")
    assert "blocking" not in words(tab, ".figures")
    assert "files did not run: The build failed." in words(tab, "#files")
    assert "This is the first release." in words(tab, "#changes")
    assert "audit was blocked. files did not run." in words(tab, "#limits")


def test_exclusions_and_expiries(show):
    tab = show(reports.validated())
    assert "TEST-1" not in words(tab, "#with-exclusions")
    assert "TEST-1, CVE-0000-0001 Accepted: We never parse" in words(tab, "#without-exclusions")
    standings = tab.locator("#exceptions .badge").all_inner_texts()
    assert standings == ["Expired", "Expires soon", "In use", "In use"]
    assert "Until 2026-03-15 14 days after the run" in words(tab, "#exceptions")


def test_the_timeline_keeps_layers_and_platforms_apart(show):
    report = reports.validated()
    tab = show(report)
    assert tab.locator(".layer strong").all_inner_texts() == ["Static", "Deterministic", "Live"]
    track, bar = (tab.locator(f"#check-5 {part}").bounding_box() for part in ("svg", "rect"))
    assert (bar["x"] - track["x"], bar["width"]) == pytest.approx((track["width"] / 2,) * 2, abs=1)

    runs = [
        model.PlatformRun(platform, verdict, report.created, 5.0, reports.DIGEST, [check("tests", status)])
        for platform, verdict, status in [("linux", "VALIDATED", "PASS"), ("macos", "FAILED", "FAIL")]
    ]
    tab = show(reports.bare(command="merge", verdict="FAILED", runs=runs, checks=runs[1].checks))
    assert tab.locator(".check .badge").all_inner_texts() == ["Fail", "Pass", "Fail"]
    assert "any but linux, macos" in words(tab, "#limits")


def test_a_long_log_keeps_both_ends(show):
    start = "the start\n"
    report = reports.bare(checks=[check("tests", log="logs/tests.log")])
    tab = show(report, {"logs/tests.log": start + "noise\n" * 100_000 + "the end"})
    expect(tab.locator(".log")).to_be_hidden()
    log = tab.locator(".log").text_content()
    assert log.startswith(start)
    assert log.endswith("the end") and log.count("left out here") == 1 and len(log) < 50_000


def test_names_and_logs_stay_text(show):
    odd = HOSTILE + "\u202e\u200f\x1b"
    found = finding("files.denied", where=odd, message=f"`{odd}`", remedy=odd, detail=f"@@ -1 +1 @@\n+{odd}")
    report = reports.validated(
        project=model.ProjectRecord(odd, "1", None),
        checks=[check(odd, "FAIL", odd, findings=[found], log="logs/a.log", examined={odd: 1})],
        files=[
            published(odd, origin="generated", archive=odd, made_by=odd, diff=odd),
            published("__proto__/a"),
        ],
        limitations=[odd],
        exceptions=[model.ExceptionRecord("finding", odd, odd, odd, "used")],
    )
    tab = show(report, {"logs/a.log": odd})
    spelled = HOSTILE + "\\u202e\\u200f\\x1b"
    assert spelled in names(tab)
    assert tab.locator(".log").text_content() == tab.locator(".places li").text_content() == spelled
    assert tab.locator("#findings ins").text_content() == f"+{spelled}\n"
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 2)
    assert not set("\u202e\u200f\x1b") & set(tab.content())


def test_the_policy_stops_a_script_that_is_not_the_pages_own(chromium, tmp_path):
    path = tmp_path / "report.html"
    added = "<script>document.title = 'ran'</script></body>"
    path.write_text(page.render(reports.bare()).replace("</body>", added), encoding="utf-8")
    with chromium.new_page() as tab:
        tab.goto(path.as_uri())
        assert tab.title() == "VALIDATED: acme 1.2.0"


def test_it_reads_without_javascript(chromium, tmp_path):
    path = tmp_path / "report.html"
    remedy = "Revoke it.\nTo accept it, add to release/exceptions.toml:\n[[finding]]"
    denied = (
        finding("files.denied", where=place, remedy=remedy)
        for place in ("wheel!acme/.env", "sdist!src/acme/.env")
    )
    path.write_text(page.render(reports.failed(*denied)), encoding="utf-8")
    with chromium.new_page(java_script_enabled=False) as tab:
        tab.goto(path.as_uri())
        assert words(tab, "h1") == "Failed"
        assert "wheel!acme/.env sdist!src/acme/.env Remedy Revoke it." in words(tab, "#findings")
        assert "checkout 212 files files: 212" in words(tab, "#checks")
        tab.get_by_text("To accept it").press("Enter")
        assert words(tab, "#error-1 pre").count("[[finding]]") == 2
        expect(tab.locator("#explorer")).to_be_hidden()


def test_thousands_of_findings_are_all_there_but_folded(show):
    many = (finding("files.denied", where=f"wheel!{each}", message=f"Number {each}.") for each in range(2000))
    tab = show(reports.failed(*many))
    assert tab.locator("#error-1 .case").count() == 2000
    assert "1,996 more of this kind" in words(tab, "#error-1")
    assert "Number 4." not in words(tab, "#error-1")


def test_the_keyboard_reaches_a_generated_files_diff(show):
    tab = show(reports.validated())

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)
        assert tab.evaluate("() => getComputedStyle(document.activeElement).outlineStyle") == "solid"
        return words(tab, ":focus")

    assert press("Tab") == "Skip to the verdict"
    assert press("/", "Tab", "Tab", "Tab").startswith(reports.WHEEL)
    assert press("ArrowLeft", "ArrowDown").startswith(reports.SDIST)
    assert press("Home", "ArrowRight", "ArrowRight").startswith("acme.dist-info/")
    assert press("ArrowDown", "ArrowLeft", "End", "Home").startswith(reports.WHEEL)
    press("/")
    tab.keyboard.type("VERSION")
    assert press("Enter", "End").startswith("_version.py generated")
    assert press("Tab") == "Show its diff"
    tab.keyboard.press("Enter")
    expect(tab.locator("#list-generated ins")).to_be_in_viewport()


def test_the_tree_filters_by_origin_and_follows_the_treemap(show):
    report = reports.validated()
    other = "acme-1.2.0-cp312-cp312-win_amd64.whl"
    tab = show(replace(report, files=[*report.files, published("acme/extra.so", 0, "unexplained", other)]))
    large, small = (tab.locator(f'.tile[title^="{each}"]') for each in ("table.bin", "extra.so"))
    areas = [box["width"] * box["height"] for box in (large.bounding_box(), small.bounding_box())]
    assert areas[0] > 2 * areas[1]
    large.click()
    assert words(tab, ":focus") == "table.bin commit 90.0 kB"
    tab.select_option("#origin", "unexplained")
    assert names(tab) == [reports.WHEEL, "acme/", "extra.so", other, "acme/", "extra.so"]
    tab.fill("#search", "nothing like it")
    assert (words(tab, "#matches"), names(tab)) == ("No file matches.", [])


@pytest.mark.parametrize("folders", [1, 150])
def test_fifty_thousand_files_make_few_rows(show, folders):
    files = [published(f"acme/d{each % folders}/f{each:05}.py", each) for each in range(50_000)]
    tab = show(reports.bare(files=files))
    assert tab.locator("#explorer *").count() < 2000
    tab.fill("#search", "f19999")
    assert names(tab)[-1] == "f19999.py"
    tab.fill("#search", ".py")
    assert words(tab, "#matches").startswith("50,000 of 50,000 files")
    assert len(names(tab)) < 500
    if folders == 1:
        for key in ("Enter", "End", "Enter"):
            tab.keyboard.press(key)
        assert words(tab, ":focus code") == "f00200.py"
        assert names(tab)[-1] == "Show more (49,600 left)"


def test_a_phone_never_scrolls_sideways(show):
    long = "w" * 300
    report = reports.failed(finding("files.denied", where=long, message=long, detail=long))
    files = [*report.files, published("/".join(["deep"] * 40 + [long]), origin="unexplained", diff=long)]
    report = replace(report, files=files, project=model.ProjectRecord(long, "1", None))
    tab = show(report, {"logs/tests.log": long}, width=360)
    open_everything(tab)
    assert tab.evaluate("() => document.documentElement.scrollWidth") <= 360
    too_wide = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.className)"
    assert tab.eval_on_selector_all(".card, .verdict, pre, ul, #tree", too_wide) == []


def test_all_text_has_contrast_in_light_and_dark(show):
    backgrounds = set()
    for report in (reports.failed(), reports.validated()):
        tab = show(report)
        open_everything(tab)
        for scheme in ("dark", "light"):
            tab.emulate_media(color_scheme=scheme)
            ratio, where = tab.evaluate(LOWEST_CONTRAST)
            assert ratio >= 4.5, where
            backgrounds.add(tab.evaluate("() => getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_a_real_run_writes_the_page(shared_tab, draftgate, tmp_path):
    (tmp_path / "notes.txt").write_text("Nothing secret.\n")
    run = draftgate("scan", tmp_path / "notes.txt")
    shared_tab.goto((run.folder / "report.html").as_uri())
    assert words(shared_tab, "h1") == "Validated"
    assert "This is the secret scan alone." in words(shared_tab, "#limits")


@pytest.mark.parametrize(("value", "outcome"), [("", pytest.skip), ("1", pytest.fail)], ids=["skip", "fail"])
def test_a_missing_program_fails_only_where_all_tests_must_run(monkeypatch, value, outcome):
    monkeypatch.setenv("DRAFTGATE_ALL_TESTS", value)
    with pytest.raises(outcome.Exception, match="Install it"):
        programs.require("no-such-program", "Install it.")
