from dataclasses import replace

import pytest
from playwright.sync_api import expect

from shouldknow import AnalysisOptions, diagnose
from shouldknow.analysis.core.records import Dataset, Explanation, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.report.page import render_page
from tests.e2e.conftest import chromium  # noqa: F401
from tests.studies import SHORTCUT, study

MARKUP = "</script><!-- <b>bold</b> &amp; 🙂"


@pytest.fixture
def show(chromium, tmp_path):  # noqa: F811
    page, problems = chromium.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.endswith("report.html") or problems.append(request.url))

    def open_report(diagnosis):
        (tmp_path / "report.html").write_text(render_page(diagnosis), encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not problems


def test_searching_filtering_and_following_a_finding(show):
    dataset = study(36)
    page = show(diagnose(dataset, SHORTCUT.explain_all(dataset), AnalysisOptions(by=("source",))))
    shown = page.locator("#shown")
    expect(shown).to_have_text("1–20 of 36")
    page.click("#next")
    expect(page.locator("#list .item")).to_have_count(16)
    page.fill("[name=search]", "JOINED source=news")
    expect(shown).to_have_text("1–6 of 6")
    page.select_option("[name=outcome]", "right")
    expect(shown).to_have_text("No item matches")
    page.click("#finding-1 a")
    expect(shown).to_have_text("1–18 of 18")
    expect(page.locator("#list .sk-spurious", has_text="meanwhile")).to_have_count(18)


def test_a_long_text_is_folded_and_markup_stays_text(show):
    item = instance_from_text(MARKUP, f"{MARKUP} awful " + "and so on " * 600 + "needle " + "and so on " * 600)
    item = replace(item, query=MARKUP, label=MARKUP, meta={"key": MARKUP})
    cue = item.words.index("awful")
    explanation = Explanation(item.id, "good", tuple(float(p == cue) for p in range(len(item.words))))
    dataset = Dataset((item,), (Judgment(item.id, MARKUP, MARKUP, frozenset({cue})),))
    page = show(diagnose(dataset, {item.id: explanation}, AnalysisOptions(by=("key",))))
    text = page.locator("#list .sentence")
    expect(page.locator("#list .query")).to_have_text(MARKUP)
    assert len(text.text_content()) < 300 and page.locator("b", has_text="bold").count() == 0
    page.fill("[name=search]", "needle")
    expect(text).to_contain_text("needle")
    page.get_by_text("Show the whole text").click()
    assert text.text_content() == item.text
