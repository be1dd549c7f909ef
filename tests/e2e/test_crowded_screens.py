"""The annotator's screen at the edge of what people bring, in Chromium."""

import pytest
from playwright.sync_api import expect

from shouldknow.analysis.core.text import instance_from_text
from tests.e2e.harness import HOSTILE, eventually, exported, pair


@pytest.mark.slow
def test_fifteen_choices_fit_the_screen_and_each_has_a_key(site, person, tmp_path):
    labels = {f"relation_{n}": f"Is {{subject}} tied to {{object}} in way {n}?" for n in range(1, 14)}
    labels[HOSTILE] = HOSTILE
    item = pair("a", "Ada has long advised Acme.")
    project = site.project([item], model=None, labels=labels, groups=(), examples=())
    annotator = person("annotator")
    annotator.start_labeling(project.id)
    expect(annotator.page.get_by_role("radio")).to_have_count(15 + 2)
    annotator.choose("t", "in way 13")
    annotator.choose("y", "onerror")
    expect(annotator.page.get_by_text("Highlight the words that show it")).to_be_in_viewport()
    expect(annotator.sentence).to_be_in_viewport()
    annotator.drag_over("advised")
    annotator.page.screenshot(path="test-results/choices.png")
    annotator.submit()
    assert exported(project, tmp_path)["a"]["aggregate"]["label"] == HOSTILE


def test_a_long_document_with_a_query_keeps_its_choices_in_view(site, person, tmp_path):
    filler = " ".join(f"Sentence {n} goes on about the weather and the parking." for n in range(300))
    item = instance_from_text("long", f"A lovely start. {filler} Then the soup came cold.", query="Was the meal good?")
    kind = {"task": "classification", "labels": ["Good", "Bad"], "groups": (), "examples": ()}
    project = site.project([item], model="sentiment", blind_share=1, **kind)
    annotator = person("annotator")
    annotator.start_labeling(project.id)
    expect(annotator.page.get_by_text("Was the meal good?")).to_be_in_viewport()
    annotator.choose("1", "Good")
    expect(annotator.page.get_by_role("radio", name="Bad")).to_be_in_viewport()
    annotator.page.locator(".sk-text").evaluate("box => box.scrollTo(0, box.scrollHeight)")
    annotator.drag_over("came cold")
    annotator.page.screenshot(path="test-results/long.png")
    annotator.submit()
    ((start, end),) = exported(project, tmp_path)["long"]["aggregate"]["highlights"]
    assert item.text[start:end] == "came cold"
    eventually(lambda: site.flag(project.id, "lovely") == "Model disagrees")
