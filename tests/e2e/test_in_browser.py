"""The paths of an annotator and a manager, in Chromium."""

from playwright.sync_api import expect

from shouldknow.analysis.core.records import Judgment
from tests.e2e.harness import eventually, exported, highlighted, pair


def test_an_edited_prefill_comes_back_as_a_flag(site, person, tmp_path):
    text = "👩🏽‍🔬 Ada reportedly  set up\r\nAcme in May."
    project = site.project([pair("emoji", text, label="founded")])
    annotator = person("annotator")
    assert "Highlight the fewest words" in annotator.start_labeling(project.id)

    expect(annotator.highlights).to_have_text(["reportedly"])
    expect(annotator.page.get_by_role("radio", name="Did Ada found Acme?")).to_be_checked()
    expect(annotator.page.get_by_text("born in")).to_have_count(0)
    annotator.remove_highlight("reportedly")
    annotator.drag_over("set up")
    annotator.submit()

    eventually(lambda: site.flag(project.id, "Ada") == "Right for the wrong reasons")
    (judgment,) = exported(project, tmp_path)["emoji"]["judgments"]
    assert [text[start:end] for start, end in judgment["highlights"]] == ["Ada", "set up\r\nAcme"]
    assert (judgment["origin"], judgment["annotator"]) == ("edited", annotator.email)
    assert site.task(project.id, "Ada")["data"]["alignment"] == 0

    annotator.open_tab(project.id, "Model disagrees")
    expect(annotator.row("Ada")).to_have_count(0)
    annotator.open_tab(project.id, "Right for the wrong reasons")
    expect(annotator.row("Ada")).to_contain_text("leans on “reportedly”")
    annotator.row("Ada").get_by_text("Right for the wrong reasons").click()
    annotator.follow_link("give a verdict")
    expect(annotator.sentence.locator(".sk-missed, .sk-opposed")).to_have_text(["set up"])
    expect(annotator.sentence.locator(".sk-spurious")).to_have_text(["reportedly"])
    expect(annotator.page.locator(".sk-legend")).to_contain_text("people only")


def test_highlighting_follows_a_positive_answer_and_text_stays_text(site, person, tmp_path):
    subject = "<i>$html</i> {{x}}"
    hostile = f"{subject} <img src=x onerror=alert(1)> &amp; founded Acme for $5."
    project = site.project([pair("kept", "🙂 Ada founded Acme"), pair("markup", hostile, subject)])
    annotator = person("annotator")
    annotator.start_labeling(project.id)
    expect(annotator.highlights).to_have_text(["founded"])
    assert highlighted(annotator.submit()["result"]) == ["founded"]

    expect(annotator.sentence).to_have_text(hostile)
    expect(annotator.page.get_by_text(f"Does {subject} work for Acme?")).to_be_visible()
    step = annotator.page.get_by_text("Highlight the words that show it")
    for key, name in (("x", "Entities are wrong"), ("c", "Can't tell"), ("0", "No relation")):
        annotator.choose("1", "work for")
        expect(step).to_be_visible()
        annotator.choose(key, name)
        expect(step).to_be_hidden()
    annotator.submit()

    items = exported(project, tmp_path)
    assert items["kept"]["judgments"][0]["origin"] == "accepted"
    assert items["kept"]["aggregate"]["highlights"] == []
    assert items["markup"]["judgments"][0]["label"] == "no_relation"
    assert items["markup"]["judgments"][0]["highlights"] == []


def test_a_manager_gives_verdicts_and_exports_them(site, person, tmp_path):
    label = pair("label", "Ada reportedly started Acme alone.")
    words = pair("words", "Ada founded Acme on a rainy day.")
    judgments = [
        Judgment("label", "kim", "works_for", frozenset({0, 2, 3})),
        Judgment("words", "kim", "founded", frozenset({0, 2, 5})),
    ]
    project = site.project([words, label], judgments=judgments)
    project.sync()
    review = project.status().review_project
    manager = person("manager")

    manager.open_tab(review, "To review")
    expect(manager.page.locator(".lsf-table-row").first).to_contain_text("Model disagrees")
    manager.row("started").get_by_text("Model disagrees").click()
    expect(manager.page.locator(".sk-answers")).to_contain_text("kim")
    manager.choose("2", "The label is wrong")
    manager.press("Control+Enter")
    expect(manager.page.get_by_text("Choose the right label.")).to_be_visible()
    manager.page.get_by_role("button", name="OK").click()
    manager.choose("w", "Did Ada found Acme?")
    manager.page.screenshot(path="test-results/verdict.png")
    shown = [entry["value"]["text"] for entry in manager.submit()["result"] if entry["from_name"] == "shown"]
    assert shown == [[site.task(review, "started")["data"]["members"]]]
    eventually(lambda: site.flag(project.id, "started") == "")

    manager.open_tab(review, "To review")
    manager.row("rainy").get_by_text("Right for the wrong reasons").click()
    expect(manager.sentence).to_contain_text("rainy")
    manager.choose("3", "The rationale is wrong")
    manager.drag_over("founded")
    manager.submit()
    eventually(lambda: site.flag(project.id, "rainy") == "")

    items = exported(project, tmp_path)
    assert items["label"]["label"] == items["label"]["aggregate"]["label"] == "founded"
    assert items["label"]["verdicts"][0]["reviewer"] == manager.email
    assert items["words"]["aggregate"]["highlights"] == [[0, len("Ada founded Acme")]]
    assert items["words"]["aggregate"]["context_f1"] == 1
