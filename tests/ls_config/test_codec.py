import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Origin
from shouldknow.analysis.io.formats.label_studio.controls import ControlNames, find_controls
from shouldknow.analysis.io.formats.label_studio.regions import read_span
from shouldknow.analysis.report.sentence import render_sentence
from shouldknow.ls_config.editor.codec import Answer, Codec
from shouldknow.ls_config.editor.screen import labeling_config
from shouldknow.ls_config.payloads import StudioAnnotation, StudioPrediction, StudioTask
from shouldknow.ls_config.scheme import read_project_file
from tests.records import at, instances, relation, subsets

CODEC = Codec(find_controls(labeling_config(read_project_file("conll04"))), "no_relation")
ITEM = relation()
PREFILL = Answer("x", at(ITEM, "reportedly today"))
TEXT = '<Text name="t" value="$body"/>'
CHOICES = '<Choices name="c" toName="t"><Choice value="Yes" alias="y"/></Choices>'
LABELS = '<Labels name="l" toName="t"><Label value="Why"/></Labels>'


@given(instances, st.data())
def test_an_answer_survives_label_studios_form(instance, data):
    answer = Answer("x", data.draw(subsets(instance)))
    assert CODEC.decode(instance, CODEC.encode(instance, answer)) == answer


@given(instances)
def test_the_editors_text_has_the_instances_offsets(instance):
    shown = CODEC.controls.text_of({"html": str(render_sentence(instance))})
    assert shown == instance.text.replace("\r", " ").replace("\0", " ")


@pytest.mark.parametrize(
    ("text", "value", "span"),
    [
        ("🙂 Ada founded Acme", {"start": 7, "end": 14, "text": "founded"}, (6, 13)),
        ("🙂 Ada founded Acme", {"start": 6, "end": 13, "text": "founded"}, (6, 13)),
        ("Ada  founded Acme", {"start": 5, "end": 12, "text": "ound"}, (5, 12)),
        ("Ada  founded Acme", {"start": 5, "end": 12}, (5, 12)),
        ("Ada", {"start": "/p[1]", "end": None}, None),
    ],
)
def test_offsets_win_unless_they_count_utf16(text, value, span):
    assert read_span({"value": value}, text) == span


@pytest.mark.parametrize(
    ("given_answer", "parent", "prefix", "origin", "words"),
    [
        (PREFILL, 1, "r", Origin.ACCEPTED, "Ada reportedly Acme today"),
        (PREFILL, None, "prefill", Origin.ACCEPTED, "Ada reportedly Acme today"),
        (Answer("x", at(ITEM, "today")), 1, "prefill", Origin.EDITED, "Ada Acme today"),
        (Answer("no_relation", PREFILL.words), 1, "prefill", Origin.EDITED, ""),
        (PREFILL, None, "r", Origin.BLIND, "Ada reportedly Acme today"),
        (PREFILL, None, "imported-imported", Origin.IMPORTED, "reportedly today"),
    ],
)
def test_how_a_judgment_was_made(given_answer, parent, prefix, origin, words):
    result, when = CODEC.encode(ITEM, given_answer, prefix=prefix), "2025-01-01T00:00:00Z"
    annotation = StudioAnnotation(id=1, result=result, parent_prediction=parent, created_at=when, updated_at=when)
    task = StudioTask(id=1, predictions=[StudioPrediction(id=1, result=CODEC.encode(ITEM, PREFILL))])
    judgment = CODEC.submission(ITEM, task, annotation, "kim", served=[PREFILL]).judgment
    assert (judgment.origin, judgment.highlights) == (origin, at(ITEM, words))


def test_controls_are_found_by_kind_and_chosen_by_name():
    config = "<View>" + TEXT + CHOICES + LABELS + CHOICES.replace('"c"', '"d"') + "</View>"
    with pytest.raises(ShouldKnowError, match=r"several choice controls: c, d\. Name one with --choices"):
        find_controls(config)
    controls = find_controls(config, ControlNames(choices="d"))
    assert (controls.field, controls.choices.name, controls.labels, controls.support.names) == (
        "body",
        "d",
        ("y",),
        "l",
    )


@pytest.mark.parametrize(
    ("tags", "missing"), [(CHOICES, "<Text>"), (TEXT, "<Choices>"), (TEXT + "<Relations/>", "<Labels>")]
)
def test_missing_controls_are_named(tags, missing):
    with pytest.raises(ShouldKnowError, match=missing):
        find_controls(f"<View>{tags}</View>")
