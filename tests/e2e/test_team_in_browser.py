"""Several people at once, at work and in training."""

import json

import pytest
from playwright.sync_api import expect

from shouldknow.analysis.core.records import Dataset, Judgment
from tests.e2e.harness import eventually, exported, pair

pytestmark = pytest.mark.slow
WORKS, FOUNDED = ("1", "work for"), ("2", "found")


def said(project, folder):
    (item,) = exported(project, folder).values()
    return [(j["annotator"], j["label"], j["origin"], j.get("changed_to")) for j in item["judgments"]]


def test_saving_over_a_colleagues_answer_keeps_both_and_tells_the_manager(site, colleague, tmp_path):
    project = site.project([pair("a", "Ada built and ran Acme.")], model=None, overlap=2)
    ann, bob = colleague("ann"), colleague("bob")
    ann.start_labeling(project.id)
    ann.choose(*FOUNDED)
    ann.drag_over("built")
    ann.submit()
    eventually(lambda: project.status().progress.judgments)

    bob.open_tab(project.id, "All tasks")
    bob.open_row("built")
    expect(bob.sees("This answer is already saved")).to_be_visible()
    bob.choose(*WORKS)
    bob.submit()
    eventually(lambda: site.task(project.id, "Ada")["is_labeled"])
    project.sync(full=True)
    assert said(project, tmp_path) == [
        (ann.email, "founded", "blind", None),
        (bob.email, "works_for", "after_others", None),
    ]
    bob.page.screenshot(path="test-results/saved-over.png")

    ann.page.goto(f"{site.backend}/manage/{project.id}/annotators")
    ann.page.get_by_label("Password").fill(site.secrets["manager"])
    ann.page.get_by_role("button", name="Log in").click()
    notice = f"{bob.email} saved over the answer of {ann.email}, which still counts"
    ann.page.get_by_text(notice).scroll_into_view_if_needed()
    assert notice in site.cli("status", "--project", project.id).stdout


def test_stepping_back_shows_no_flag_and_a_change_does_not_replace_the_first_answer(site, colleague, tmp_path):
    project = site.project([pair("a", "Ada built and ran Acme.", label="founded")], model=None, overlap=2)
    ann, bob = colleague("ann"), colleague("bob")
    for someone in (ann, bob):
        someone.start_labeling(project.id)
    for someone in (ann, bob):
        someone.choose(*WORKS)
        someone.drag_over("ran")
        someone.submit()
    eventually(lambda: site.flag(project.id, "Ada") == "Label doubtful")
    data = site.task(project.id, "Ada")["data"]
    assert "founded" not in json.dumps(data | {"options": None})

    bob.page.get_by_role("button", name="Previous task").click()
    expect(bob.sees("your first answer stands")).to_be_visible()
    expect(bob.sees("Label doubtful")).to_have_count(0)
    bob.choose(*FOUNDED)
    bob.submit()
    eventually(lambda: project.status().notices)
    assert said(project, tmp_path) == [
        (ann.email, "works_for", "blind", None),
        (bob.email, "works_for", "blind", "founded"),
    ]
    assert [(row.figures.accuracy, row.figures.label_agreement) for row in project.status().annotators] == [(0, 1)] * 2
    eventually(lambda: "later saved" in site.task(project.status().review_project, "Ada")["data"]["card"])


def test_an_answer_that_is_saved_in_a_skip_counts(site, colleague, tmp_path):
    project = site.project([pair("a", "Ada founded Acme.")])
    ann = colleague("ann")
    ann.start_labeling(project.id)
    with ann.page.expect_response(lambda response: "/annotations" in response.url):
        ann.page.get_by_role("button", name="skip-task").click()
    assert "judgments" not in exported(project, tmp_path)["a"]
    ann.page.get_by_role("button", name="Previous task").click()
    ann.choose(*WORKS)
    assert ann.submit()["was_cancelled"]
    eventually(lambda: site.task(project.id, "Ada")["is_labeled"])
    assert said(project, tmp_path) == [(ann.email, "works_for", "edited", None)]


def with_training(site):
    project = site.project([pair("work", "Acme hired Ada and keeps her on.")], blind_share=1)
    lessons = [
        pair(str(n), f"Ada founded Acme, lesson {n}.", label="founded", meta={"hint": f"Founding is more, hint {n}."})
        for n in range(4)
    ]
    answers = [Judgment(lesson.id, "key", "founded", frozenset({1})) for lesson in lessons]
    project.import_data(training=Dataset(tuple(lessons), tuple(answers)))
    return project, project.status().training_project


def at_a_blank_lesson(trainee, number):
    expect(trainee.sentence).to_contain_text(f"lesson {number}")
    expect(trainee.page.get_by_role("radio", checked=True)).to_have_count(0)
    expect(trainee.highlights).to_have_count(0)
    assert "hint" not in trainee.page.locator(".sk-screen").inner_text()


def try_lesson(trainee, number, answer):
    at_a_blank_lesson(trainee, number)
    trainee.choose(*answer)
    trainee.drag_over("founded")
    trainee.submit()


def result_of(trainee):
    """The result, after the reload that the page asks for if the last answer had not been marked yet."""
    result = trainee.page.locator(".sk-result")

    def marked():
        if "being marked" not in result.inner_text():
            return True
        trainee.page.reload()
        expect(trainee.page.get_by_text("The rules")).to_be_visible()
        trainee.press("Escape")
        return False

    eventually(marked)
    return result


def test_three_trainees_train_at_once_and_each_sees_only_their_own_result(site, colleague, tmp_path):
    project, training = with_training(site)
    ann, bob, cy = colleague("ann"), colleague("bob"), colleague("cy")
    mistakes = {ann: {0, 2}, bob: {1}, cy: set()}
    for trainee in mistakes:
        assert "This is training" in trainee.start_labeling(training)
    for number in range(4):
        for trainee, wrong in mistakes.items():
            try_lesson(trainee, number, WORKS if number in wrong else FOUNDED)

    for trainee, heading in ((ann, "did not pass: 2 of 4"), (bob, "passed: 3 of 4"), (cy, "passed: 4 of 4")):
        result = result_of(trainee)
        expect(result).to_contain_text(f"You {heading} right")
        expect(result).to_contain_text("will not count" if trainee is ann else "counts.")
        assert {n for n in range(4) if f"hint {n}" in result.inner_text()} == mistakes[trainee]
        expect(trainee.page.get_by_test_id("bottombar-submit-button")).to_be_hidden()
    ann.page.screenshot(path="test-results/result.png")
    barred = {row.name: row.barred for row in project.status().annotators}
    assert barred == {ann.email: "has not passed training (2 of 4 right)", bob.email: None, cy.email: None}

    bob.page.get_by_role("link", name="Go to the project").click()
    bob.page.wait_for_url(f"**/projects/{project.id}/data*")
    assert "only once you have passed the training" in bob.start_labeling(project.id)
    bob.choose(*WORKS)
    bob.drag_over("hired")
    bob.submit()
    assert exported(project, tmp_path)["work"]["aggregate"]["label"] == "works_for"


@pytest.mark.parametrize("tried", [1, 4], ids=["after a wrong answer", "on the result"])
def test_a_trainee_who_leaves_takes_nothing_from_the_next_and_shows_them_nothing(site, colleague, tried):
    _, training = with_training(site)
    ann, bob = colleague("ann"), colleague("bob")
    ann.start_labeling(training)
    for number in range(tried):
        try_lesson(ann, number, WORKS)
    if tried == 4:
        expect(result_of(ann)).to_contain_text("0 of 4")
    eventually(lambda: len(site.tasks(training)) == 5)
    ann.page.goto("about:blank")

    bob.page.goto(f"/projects/{training}/data")
    expect(bob.row("lesson")).to_have_count(4)
    expect(bob.row("result")).to_have_count(0)
    bob.open_row("lesson 0")
    assert bob.page.locator(".sk-screen").inner_text().startswith("Training does not open from the list")
    expect(bob.sees("founded")).to_have_count(0)
    bob.page.screenshot(path="test-results/training-row.png")

    bob.start_labeling(training)
    for number in range(tried):
        try_lesson(bob, number, FOUNDED)
    if tried == 4:
        expect(result_of(bob)).to_contain_text("4 of 4")
