"""The page leads its reader the right way: what comes first, what is cut, and what can be found."""

import datetime

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from draftgate import model
from draftgate.codes import RULES
from draftgate.gate.stored import StoredRun
from support import reports
from support.pages import open_everything, sections, words
from support.reports import check, finding, published


def report_of(run):
    return StoredRun.open(run.folder).report


def test_a_changed_file_comes_first_among_hundreds_of_new_ones(show, project, built, check):
    added = {f"src/acme/a{number:03}.py": f"N = {number}\n" for number in range(230)}
    repository = project(
        added | {"src/acme/__init__.py": "def greet():\n    return 'howdy'\n"}, version="1.3.0"
    )
    tab = show(report_of(check(repository, "--previous", built.run / "artifacts", only="changes")))
    assert tab.eval_on_selector_all("#changes .listing", "all => all.map(one => one.id)")[0] == "list-changed"
    open_everything(tab)
    assert "+ return 'howdy'" in words(tab, "#list-changed")
    assert "no room for more diffs" in words(tab, "#list-added")
    assert tab.locator("#list-changed li, #list-added li").filter(has_not_text="diff").count() == 0


def test_exceptions_of_an_audit_that_did_not_run_are_not_judged(show, project, check):
    day = datetime.date.today() + datetime.timedelta(days=60)
    entry = f'[[advisory]]\nid = "TEST-9"\npackage = "leaf"\nreason = "Not reached"\nexpires = {day}\n'
    repository = project({"release/exceptions.toml": entry}, dependencies=["leaf>=2"])
    for options, standing in (
        (("--only", "audit", "--advisories", "http://127.0.0.1:1"), "Not judged"),
        (("--only", "checkout"), "Not judged"),
        (("--only", "audit"), "Unused"),
    ):
        assert words(show(report_of(check(repository, *options))), "#exceptions .badge") == standing


@pytest.mark.parametrize(("number", "said"), [(3, "leaf0. It needs leaf1. It needs leaf2."), (7, "3 of 7")])
def test_the_banner_has_all_new_dependencies_or_their_count(show, number, said):
    found = [finding("changes.dependency", "warning", message=f"It needs leaf{n}.") for n in range(number)]
    assert said in words(show(reports.validated(checks=[check("changes", findings=found)])), ".caution")


def test_an_assertion_on_two_paths_stays_as_it_was(show, project, check, tmp_path):
    beside = f"{tmp_path}/run-12/data.txt"
    test = f"def test_it():\n    assert '/usr/a/data.txt' == '/usr/b/data.txt', {beside!r}\n"
    run = check(project({"tests/test_acme.py": test}), only="tests")
    stored = StoredRun.open(run.folder)
    shown = show(stored.report, stored.logs()).locator("main").text_content()
    assert (run.exit_code, run.folder.name) == (1, "run-1")
    assert all(path in shown for path in ("/usr/a/data.txt", "/usr/b/data.txt", beside))


def test_the_search_takes_the_places_of_findings_and_globs(show):
    files = [
        replace(published("acme/a.py", source="src/acme/a.py"), where="wheel@core!acme/a.py"),
        *(
            replace(published(name), where=f"wheel@core!{name}")
            for name in ("acme/b.json", "acme/c.jsonl", "acme/[id].js", "acme/x.zip")
        ),
        published("top.json", archive=reports.SDIST),
    ]
    tab = show(reports.bare(files=files))
    for query, expected in {
        "wheel!acme/a.py": ["a.py"],
        "wheel@core!acme/a.py:12": ["a.py"],
        "src/acme/a.py:3 (in core)": ["a.py"],
        f"{reports.WHEEL}!acme/a.py": ["a.py"],
        "wheel!acme/x.zip!inner.txt": ["x.zip"],
        "sdist!acme/a.py": [],
        "*.JSON": ["b.json", "top.json"],
        "sdist!*.json": ["top.json"],
        "**/[a-b].*": ["a.py", "b.json"],
        "[id].js": ["[id].js"],
        "[z-a]( \\": [],
    }.items():
        tab.fill("#search", query)
        assert tab.locator("#tree .row:not([aria-expanded]) code").all_text_contents() == expected, query


def test_what_stops_the_draft_is_first_and_a_waived_gap_is_not_open(show):
    def gap(name, **more):
        return check(name, "BLOCKED", findings=[finding(f"{name}.incomplete", "gap")], **more)

    checks = [
        *reports.validated().checks,
        gap("runtimes", required=False),
        gap("history", waiver="The clone is <b>shallow</b>."),
        gap("secrets"),
        check("install", "NOT_RUN"),
        check("metadata", "FAIL", findings=[finding("metadata.invalid")]),
    ]
    tab = show(reports.validated(verdict="FAILED", checks=checks))
    labels = tab.locator(".pointers .badge").all_inner_texts()
    assert labels[:5] == ["Error", "Gap", "Not run", "Change", "Gap"]
    assert "history.incomplete" not in words(tab, ".pointers")
    codes = tab.locator("#findings h4 code").all_inner_texts()
    assert [code.partition(".")[0] for code in codes] == [
        "metadata",
        "secrets",
        "runtimes",
        "history",
        "audit",
    ]
    assert words(tab, "#waived-1").startswith("Waived history.incomplete")
    assert words(tab, "#waived-1 .remedy") == "Reason The clone is <b>shallow</b>."


def test_a_phone_keeps_its_navigation_at_hand(show):
    tab = show(reports.several(), width=360)
    for name in ("limits", "packages", "files"):
        expect(tab.locator("nav")).to_be_in_viewport(ratio=1)
        tab.locator(f'nav a[href="#{name}"]').press("Enter")
        heading, bar = (tab.locator(part).bounding_box() for part in (f"#{name} h2", "nav"))
        assert bar["y"] + bar["height"] <= heading["y"] < 600
    assert tab.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_no_remedy_shows_its_backticks(show):
    found = [finding(code, message=rule.meaning, remedy=rule.remedy) for code, rule in RULES.items()]
    long = finding("tests.failed", message=f"Run `{'a ' * 200}`.", remedy="Set `[tests]\nenv = <b>`.")
    tab = show(replace(reports.failed(long, *found), limitations=["`audit` was waived."]))
    open_everything(tab)
    assert "`" not in words(tab, "main")
    assert tab.locator("#error-1 .remedy code").first.text_content() == "[tests]\nenv = <b>"


def test_the_grid_the_interface_and_the_packages(show):
    tab = show(reports.several())
    assert sections(tab)[1:6] == ["findings", "changes", "interface", "packages", "tried"]
    assert words(tab, "#tried thead") == "Runtime linux macos windows Owed"
    assert [" ".join(row.split()) for row in tab.locator("#tried tbody tr").all_inner_texts()] == [
        "Python 3.9 Only loaded with the lowest dependencies 3.9.18 · packages/core Not tried Not tried",
        "Python 3.12 Tested with the locked dependencies 3.12.1 Tested with the locked dependencies 3.12.4 "
        "Not tried",
    ]
    expect(tab.locator("#interface .copyable")).to_have_text("python -c 'from acme import wave'")
    expect(tab.locator("#interface .copyable")).to_be_visible()
    assert tab.locator("#packages .badge").all_inner_texts() == ["Passed", "Failed", "Left out"]
    assert "It requires acme-core." in words(tab, "#packages")


def test_fifty_thousand_new_and_unlisted_files_make_a_page_of_few_elements(show):
    files = [published(f"acme/d{each % 150}/f{each:05}.py", each) for each in range(50_000)]
    changes = [model.FileChange(file.where, "added", None, file.size, no_diff="limit") for file in files]
    report = reports.failed(*(finding("files.unlisted", where=file.where) for file in files))
    tab = show(replace(report, files=files, comparison=model.Comparison("1.1.0", [], changes, 0)))
    assert tab.locator("*").count() < 10_000
    assert "49,994 more places" in words(tab, "#error-1")
    assert "These are the first 1,000." in tab.locator("#list-added").text_content()
