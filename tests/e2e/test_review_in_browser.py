"""A manager going through the cards at speed."""

import re

import pytest
from playwright.sync_api import expect

from shouldknow.analysis.core.records import Dataset, Judgment
from tests.e2e.harness import eventually, exported, pair

pytestmark = pytest.mark.slow
FIRM = pair("firm", "Acme is based in Oslo, lives on and thrives.", "Acme", "Oslo", types=("Organization", "Place"))
HOME = pair("home", "Ada was born in Oslo and stayed.", "Ada", "Oslo", types=("Person", "Place"))
SAID = {"firm": Judgment("firm", "kim", "no_relation"), "home": Judgment("home", "kim", "lives_in", frozenset({6}))}


def flagged(site, *items):
    project = site.project(items, judgments=[SAID[item.id] for item in items])
    project.sync()
    return project, project.status().review_project


def outcome(site, review, words):
    """What the first card of an item says of its verdict."""
    return next(card for card in site.tasks(review) if words in card["data"]["text"])["data"]["verdict"]


def verdicts(project, folder):
    lines = exported(project, folder).items()
    return {id: [verdict["decision"] for verdict in line.get("verdicts", ())] for id, line in lines}


def submit_and_click_the_next_row(manager, words, *, mixed):
    """Hold the submit until the click is under way, as a slow server does.

    With `mixed`, also hold the page's frames, so that the editor takes up both cards within one.
    """
    page, held, frame = manager.page, [], "() => frames_.splice(0).forEach(draw => draw(performance.now()))"
    page.route("**/api/tasks/*/annotations*", lambda route: held.append(route))
    manager.press("Control+Enter")
    eventually(lambda: page.wait_for_timeout(100) or held)
    if mixed:
        page.evaluate("() => { frames_ = []; real_ = requestAnimationFrame }")
        page.evaluate("() => { requestAnimationFrame = draw => frames_.push(draw) }")
        manager.row(words).click()
        for _ in range(2):
            page.evaluate(frame)
            page.wait_for_timeout(500)
    else:
        manager.open_row(words)
    settled = re.search(r"/api/tasks/\d+", held[0].request.url)[0]
    with page.expect_response(re.compile(rf"{settled}\?")) as reloaded:
        held[0].continue_()
    reloaded.value.finished()
    page.wait_for_timeout(3000)
    if mixed:
        page.evaluate("() => { requestAnimationFrame = real_ }")
        page.evaluate(frame)
    page.unroute("**/api/tasks/*/annotations*")


@pytest.mark.parametrize("mixed", [True, False], ids=["with the other card's choices", "blank"])
def test_a_settled_card_that_comes_back_keeps_its_verdict(site, colleague, tmp_path, mixed):
    project, review = flagged(site, FIRM, HOME)
    manager = colleague("ann")
    manager.open_tab(review, "To review")
    manager.open_row("thrives")
    manager.choose("1", "The model is wrong")
    submit_and_click_the_next_row(manager, "stayed", mixed=mixed)
    expect(manager.sentence).to_contain_text("thrives")
    expect(manager.sees("gone back to a card that you have just settled")).to_have_count(int(mixed))
    eventually(lambda: outcome(site, review, "thrives"))

    manager.press("2")
    manager.press("w")
    manager.submit()
    eventually(lambda: outcome(site, review, "thrives").startswith("The model is wrong. A later change is not counted"))
    assert verdicts(project, tmp_path) == {"firm": ["model_wrong"], "home": []}


def test_a_verdict_on_a_skipped_card_counts_and_shows_in_the_reviewed_tab(site, colleague, tmp_path):
    project, review = flagged(site, HOME)
    manager = colleague("ann")
    manager.label_all(review)
    manager.choose("6", "Dismiss")
    with manager.page.expect_response(lambda response: "/annotations" in response.url):
        manager.page.get_by_role("button", name="skip-task").click()
    assert verdicts(project, tmp_path) == {"home": []}

    manager.open_tab(review, "To review")
    manager.open_row("stayed")
    manager.choose("1", "The model is wrong")
    assert manager.submit()["was_cancelled"]
    eventually(lambda: site.flag(project.id, "stayed") == "")
    assert verdicts(project, tmp_path) == {"home": ["model_wrong"]}
    manager.open_tab(review, "Reviewed")
    expect(manager.row("stayed")).to_contain_text("The model is wrong")
    manager.page.screenshot(path="test-results/reviewed.png")
    manager.page.get_by_text("To review").click()
    expect(manager.row("stayed")).to_have_count(0)


def test_a_wrong_rationale_without_words_is_asked_for_again(site, colleague, tmp_path):
    project, review = flagged(site, HOME)
    crowds = exported(project, tmp_path)["home"]["aggregate"]["highlights"]
    manager = colleague("ann")
    manager.label_all(review)
    manager.choose("3", "The rationale is wrong")
    expect(manager.sees("Drag over the right words before you submit")).to_be_visible()
    manager.submit()
    eventually(lambda: len(site.tasks(review)) == 2)
    assert outcome(site, review, "stayed").startswith("Not counted")
    assert exported(project, tmp_path)["home"]["aggregate"]["highlights"] == crowds != []

    manager.label_all(review)
    expect(manager.sees("The last verdict on this item did not count")).to_be_visible()
    manager.choose("3", "The rationale is wrong")
    manager.drag_over("was", to="born")
    expect(manager.sees("before you submit")).to_have_count(0)
    manager.page.screenshot(path="test-results/returned.png")
    manager.submit()
    assert verdicts(project, tmp_path) == {"home": ["rationale_wrong"]}


def test_a_new_label_without_words_has_no_rationale(site, colleague, tmp_path):
    project, review = flagged(site, HOME)
    manager = colleague("ann")
    manager.label_all(review)
    manager.choose("2", "The label is wrong")
    manager.choose("q", "born in")
    manager.submit()
    eventually(lambda: outcome(site, review, "stayed") == "The label is wrong: it is born_in")
    line = exported(project, tmp_path)["home"]
    assert (line["label"], line["aggregate"]["highlights"]) == ("born_in", [])


def test_label_all_tasks_serves_the_most_urgent_card_first(site, colleague):
    project, review = flagged(site, FIRM)
    project.import_data(Dataset((HOME,), (SAID["home"],)))
    project.sync()
    older, newer = (card["data"] for card in site.tasks(review))
    assert older["priority"] < newer["priority"]
    manager = colleague("ann")
    manager.label_all(review)
    for card in (newer, older):
        expect(manager.sentence).to_have_text(card["text"])
        manager.choose("6", "Dismiss")
        manager.submit()
