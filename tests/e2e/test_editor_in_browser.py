"""Every natural keystroke and drag in the annotator's editor does what it looks like."""

import pytest
from playwright.sync_api import expect

from tests.e2e.browser import Person
from tests.e2e.harness import exported, highlighted, pair

pytestmark = pytest.mark.slow
TEXT = "Ada reportedly set up and then ran Acme from May of year {}."


@pytest.fixture(scope="module")
def queue(site, chromium):
    """One annotator in a queue of like tasks, each pre-filled with `founded` and "reportedly"."""
    project, annotator = site.project([pair(str(n), TEXT.format(n)) for n in range(14)]), Person(site, chromium, "ann")
    annotator.start_labeling(project.id)
    yield project, annotator
    annotator.page.context.close()


@pytest.fixture
def ann(site, queue, request):
    """She is at a fresh task, which the test submits."""
    project, annotator = queue
    fresh = next(task for task in site.tasks(project.id) if not task["annotations"])
    expect(annotator.sentence).to_have_text(fresh["data"]["text"])
    expect(annotator.highlights).to_have_text(["reportedly"])
    annotator.page.wait_for_timeout(500)
    return annotator


def submitted(person):
    result = person.submit()["result"]
    (label,) = (entry["value"]["choices"] for entry in result if entry["type"] == "choices")
    return *label, *highlighted(result)


def test_accepting_a_prefill_takes_one_keystroke(ann):
    assert submitted(ann) == ("founded", "reportedly")


def test_correcting_one_takes_a_key_a_drag_and_a_submit(ann):
    ann.press("1")
    ann.drag_over("ran")
    assert submitted(ann) == ("works_for", "reportedly", "ran")


def test_the_key_of_the_prefilled_answer_keeps_it(queue, ann, tmp_path):
    text = ann.sentence.inner_text()
    ann.press("2")
    assert submitted(ann) == ("founded", "reportedly")
    assert exported(queue[0], tmp_path)[text.rstrip(".").split()[-1]]["judgments"][0]["origin"] == "accepted"


def test_a_drag_highlights_after_a_removal_and_after_another_drag(ann):
    ann.remove_highlight("reportedly")
    for phrase in ("set up", "ran", "May"):
        ann.drag_over(phrase)
    ann.page.screenshot(path="test-results/editor.png")
    assert submitted(ann) == ("founded", "set up", "ran", "May")


def test_a_drag_highlights_after_r_on_a_fresh_task(ann):
    ann.press("r")
    ann.drag_over("set up")
    assert submitted(ann) == ("founded", "reportedly", "set up")


def test_undo_leaves_no_blank_answer_and_a_drag_highlights_after_the_warning(ann):
    ann.press("1")
    ann.press("Control+z")
    ann.press("Control+Enter")
    expect(ann.page.get_by_text("Choose an answer.")).to_be_visible()
    ann.page.get_by_role("button", name="OK").click()
    expect(ann.page.get_by_text("Choose an answer.")).to_be_hidden()
    ann.drag_over("ran")
    ann.press("1")
    assert submitted(ann) == ("works_for", "reportedly", "ran")


@pytest.mark.parametrize(("start", "end"), [("reportedly", "up"), ("set", "reportedly")])
def test_a_click_and_backspace_remove_a_highlight_after_one_was_extended(ann, start, end):
    ann.drag_over("May")
    ann.drag_over(start, to=end)
    ann.remove_highlight("May")
    ann.drag_over("ran")
    assert submitted(ann)[-1] == "ran"


def test_the_why_box_says_how_to_leave_it_and_that_works(ann):
    ann.page.get_by_placeholder("Why?").fill('"set up" is between them')
    expect(ann.sees("Press Enter to leave the box")).to_be_visible()
    ann.page.screenshot(path="test-results/why.png")
    ann.press("Enter")
    expect(ann.page.get_by_placeholder("Why?")).to_have_count(0)
    (box,) = (entry for entry in ann.submit()["result"] if entry["type"] == "textarea")
    assert box["value"]["text"] == ['"set up" is between them']


def test_a_relation_with_no_highlight_gets_a_prompt_and_the_manager_is_told(queue, ann):
    prompt = ann.sees("Nothing is highlighted yet")
    expect(prompt).to_have_count(0)
    ann.remove_highlight("reportedly")
    expect(prompt).to_be_visible()
    ann.press("0")
    expect(prompt).to_have_count(0)
    ann.press("2")
    assert submitted(ann) == ("founded",)
    queue[0].sync()
    assert queue[0].status().notices == (f"{ann.email} highlighted no words for 1 answer that needed them.",)
