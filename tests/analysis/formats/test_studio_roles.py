"""Which field, control and span plays which role, in every kind of export and in a live project."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_studio_sdk.converter import Converter

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.io.formats.label_studio.controls import find_controls
from shouldknow.ls_config.editor.codec import Answer, Codec
from shouldknow.ls_config.editor.drawn import DrawnTask
from shouldknow.ls_config.payloads import StudioTask
from tests.analysis.formats.conftest import labels, pairs, votes
from tests.records import subsets

WHEN = {"created_at": "2025-01-01T00:00:00Z", "updated_at": "2025-01-01T00:00:00Z"}
STORY = "Jo sued Fen because of the leak"
DRAWN = """<View><Text name="t" value="$text"/><Relations/><Labels name="marks" toName="t">
<Label value="Party"/><Label value="Reason"/><Label value="Barbecue"/><Label value="Evidence"/></Labels></View>"""
CHAT = [{"author": "Bot", "text": "How can\nI help?"}, {"author": "Jo", "text": "🙂 My parcel is late"}]
TALK = """<View><Paragraphs name="t" value="$chat"/><ParagraphLabels name="marks" toName="t"><Label value="Why"/>
</ParagraphLabels><Taxonomy name="topic" toName="t">
<Choice value="Post"><Choice value="Late"/></Choice></Taxonomy></View>"""
PAIRED = """<View><Text name="a" value="$review"/><Text name="b" value="$reply"/>
<Choices name="tone" toName="a"><Choice value="warm"/><Choice value="cold"/></Choices>
<Labels name="marks" toName="a"><Label value="Why"/></Labels>
<Labels name="others" toName="b"><Label value="Why"/></Labels></View>"""


def entry(name, kind, target="t", **value):
    return {"from_name": name, "to_name": target, "type": kind, "value": value}


def mark(word, label="Party", text=STORY, name="marks", target="t"):
    start = text.index(word)
    return entry(name, "labels", target, start=start, end=start + len(word), text=word, labels=[label]) | {"id": word}


def link(head, tail, *names, direction="right"):
    return {"type": "relation", "from_id": head, "to_id": tail, "labels": list(names), "direction": direction}


def task(*results, data=None, id=1):
    annotations = [{"id": n, "completed_by": n, "result": result} | WHEN for n, result in enumerate(results, 1)]
    return {"id": id, "data": data or {"text": STORY}, "annotations": annotations}


@pytest.fixture(params=["JSON", "JSON_MIN", "CSV", "TSV"])
def export(request, save, tmp_path):
    """Exports tasks with Label Studio's own converter."""

    def exported(config, *tasks):
        full = save(list(tasks), "tasks.json")
        Converter(config, None, download_resources=False).convert(
            str(full), str(tmp_path / "out"), request.param, False
        )
        return next((tmp_path / "out").iterdir())

    return exported


@pytest.fixture(params=["file", "file with config", "live"])
def drawn(request, save):
    """Reads one task's relations by each route, as the subject, the object and the votes."""

    def read(*results):
        if request.param == "live":
            live = StudioTask.model_validate(task(*results))
            whole = instance_from_text(str(live.id), (controls := find_controls(DRAWN)).text_of(live.data))
            found = DrawnTask(live, whole, controls).items(lambda _: "kim", "no_relation", ())
            items = [(instance, [s.judgment for s in submissions]) for instance, submissions, _ in found]
        else:
            config = save(DRAWN, "config.xml") if request.param != "file" else None
            dataset = read_data(save([task(*results)]), labeling_config=config)
            items = [(instance, dataset.judgments_of(instance.id)) for instance in dataset.instances]
        return [(*map(i.name, i.entities), [(j.label, len(j.highlights)) for j in judged]) for i, judged in items]

    return read


@pytest.mark.parametrize("kind", ["Reason", "Barbecue"])
def test_a_linked_type_is_an_entity_whatever_its_name(drawn, kind):
    spans = [mark("Jo"), mark("leak", kind), mark("the", kind), mark("because", "Evidence")]
    assert drawn([*spans, link("leak", "Jo", "moved")]) == [("leak", "Jo", [("moved", 3)])]


def test_a_type_that_is_linked_in_another_task_is_no_highlight(save):
    first = task([mark("Jo"), mark("leak", "Reason"), link("leak", "Jo", "moved")])
    second = task([mark("Jo"), mark("Fen"), mark("leak", "Reason"), link("Jo", "Fen", "sued")], id=2)
    assert votes(read_data(save([first, second])))[1] == ("1", "sued", ["Jo", "Fen"])
    assert votes(read_data(save([first, second]), columns={"highlights": "Reason"}))[1][2] == ["Jo", "Fen", "leak"]


def test_a_two_way_link_is_one_instance_from_either_end(drawn):
    ends = [mark("Jo"), mark("Fen")]
    results = ([*ends, link(*order, "rival", direction="bi")] for order in (("Fen", "Jo"), ("Jo", "Fen")))
    assert drawn(*results) == [("Jo", "Fen", [("rival", 2), ("rival", 2)])]


def test_the_reverse_of_a_two_way_link_is_never_a_negative(save):
    path = save([task([mark("Jo"), mark("Fen"), link("Fen", "Jo", "rival", direction="bi")])])
    assert pairs(read_data(path, negatives=True)) == [("Fen", "Jo", "rival")]


@pytest.mark.parametrize(
    "links",
    [
        [link("Jo", "Fen", "sued", "left")],
        [link("Jo", "Fen", "sued"), link("Fen", "Jo", "left", direction="left")],
    ],
)
def test_two_labels_for_a_pair_give_a_warning_and_no_vote(drawn, caplog, links):
    ends = [mark("Jo"), mark("Fen")]
    assert drawn([*ends, *links], [*ends, link("Jo", "Fen", "left")]) == [("Jo", "Fen", [("left", 2)])]
    assert "1 answer with several labels for one pair" in caplog.text


def test_a_link_to_a_deleted_region_gives_a_warning(drawn, caplog):
    assert len(drawn([mark("Jo"), mark("Fen"), link("Jo", "Fen", "sued"), link("Jo", "gone", "left")])) == 1
    assert "1 relation to a region that was deleted" in caplog.text


@pytest.mark.parametrize("with_config", [False, True])
def test_taxonomy_and_paragraphs(export, save, with_config):
    late = entry("marks", "paragraphlabels", start="1", end="1", startOffset=16, endOffset=20, text="late")
    late["value"]["paragraphlabels"] = ["Why"]
    topic = entry("topic", "taxonomy", taxonomy=[["Post"], ["Post", "Late"]])
    path = export(TALK, task([topic, late], data={"ticket": "t-204", "chat": CHAT}))
    dataset = read_data(path, labeling_config=save(TALK, "config.xml") if with_config else None)
    assert dataset.instances[0].text == "How can I help?\n🙂 My parcel is late"
    assert votes(dataset) == [("1", "Post / Late", ["late"])]


@given(st.data())
def test_a_prefill_on_a_dialogue_reads_back(data):
    codec = Codec(find_controls(TALK), "no_relation")
    instance = instance_from_text("1", codec.controls.text_of({"chat": CHAT}))
    answer = Answer("Post / Late", data.draw(subsets(instance)))
    result = codec.encode(instance, answer)
    assert (result[0]["value"], codec.decode(instance, result)) == ({"taxonomy": [["Post", "Late"]]}, answer)


def test_two_branches_of_a_taxonomy_are_refused(save):
    with pytest.raises(ShouldKnowError, match=r"item 1: one item has several labels \(A / x, B\)"):
        read_data(save([task([entry("topic", "taxonomy", taxonomy=[["A", "x"], ["B"]])])]))


@pytest.mark.parametrize("with_config", [False, True])
def test_a_span_stays_on_its_own_field(export, save, caplog, with_config):
    data = {"review": "Lovely quiet room", "reply": "Thanks, come again"}
    spans = mark("quiet", "Why", data["review"], target="a"), mark("Thanks", "Why", data["reply"], "others", "b")
    path = export(PAIRED, task([entry("tone", "choices", "a", choices=["warm"]), *spans], data=data))
    config = save(PAIRED, "config.xml") if with_config else None
    for field, word in (("review", "quiet"), ("reply", "Thanks")):
        dataset = read_data(path, columns={"text": field, "label": "tone"}, labeling_config=config)
        assert votes(dataset) == [("1", "warm", [word])]
    assert "1 span on another field than the text" in caplog.text


def test_the_stored_words_show_which_field_a_tag_is_of(save):
    data = {"text": "A short summary of it", "story": STORY}
    dataset = read_data(save([task([entry("c", "choices", choices=["x"]), mark("leak")], data=data)]))
    assert (dataset.instances[0].text, votes(dataset)) == (STORY, [("1", "x", ["leak"])])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"text": "/data/local-files/?d=my notes/a.txt"}, "holds a link"),
        ({"doc": "s3://bucket/a.txt", "ref": "r-1"}, "holds a link"),
        ({"text": "https://example.org/a"}, "holds a link"),
        ({"document": "notes/a.txt"}, "holds a link"),
        ({"source": "web", "parts": {"body": "Hello there"}}, "--column text"),
        ({"ticket": "t-204", "parts": {"body": "Hello there"}}, "no field looks like a text.*--column text"),
    ],
)
def test_a_link_or_an_id_is_not_the_text(save, data, message):
    with pytest.raises(ShouldKnowError, match=message):
        read_data(save([task([entry("c", "choices", choices=["x"])], data=data)]))


def test_a_link_is_the_text_among_other_texts_or_when_named(save):
    tasks = [task([entry("c", "choices", choices=["x"])], data={"text": t}, id=t) for t in ("https://a.org/b", "Hi")]
    assert labels(read_data(save(tasks))) == ["x", "x"]
    assert labels(read_data(save(tasks[:1]), columns={"text": "text"})) == ["x"]


@pytest.mark.parametrize("imported", ["label", "category", "sentiment", "shop"])
@pytest.mark.parametrize("spans", [[], [mark("leak", "Why", target="a")]], ids=["choice", "choice and spans"])
def test_imported_data_is_never_the_answer(export, save, imported, spans):
    result = [entry("tone", "choices", "a", choices=["cold"]), *spans]
    path = export(PAIRED, task(result, data={"review": STORY, imported: "theirs"}))
    if path.suffix == ".json":
        assert labels(read_data(path)) == ["cold"]
    else:
        with pytest.raises(ShouldKnowError, match=r"tone.*--column label=NAME.*--labeling-config"):
            read_data(path)
    dataset = read_data(path, columns={"text": "review"}, labeling_config=save(PAIRED, "config.xml"))
    assert (labels(dataset), dataset.instances[0].meta) == (["cold"], {imported: "theirs"})


@pytest.mark.parametrize("second", [[], [[entry("tone", "choices", "a", choices=[t])] for t in ("warm", "cold")]])
def test_an_unseen_task_or_a_disagreement_shows_which_column_is_the_answer(export, second):
    data = {"review": STORY, "shop": "theirs"}
    first = task([entry("tone", "choices", "a", choices=["cold"])], data=data)
    assert votes(read_data(export(PAIRED, first, task(*second, data=data, id=2))))[0] == ("1", "cold", [])


def test_a_persons_latest_annotation_counts(export):
    twice = task(*([entry("tone", "choices", "a", choices=[t])] for t in ("warm", "cold")), data={"review": STORY})
    twice["annotations"][1] |= dict.fromkeys(WHEN, "2025-02-02T00:00:00Z") | {"completed_by": 1}
    dataset = read_data(export(PAIRED, twice))
    assert (labels(dataset), votes(dataset)) == (["cold"], [("1", "cold", [])])


def test_part_of_a_name_does_not_choose_the_highlights(save):
    result = [entry("c", "choices", choices=["x"]), mark("Jo", "Rescue"), mark("leak", "Harm")]
    assert votes(read_data(save([task(result)]))) == [("1", "x", ["Jo", "leak"])]


def test_a_broken_config_is_named(save):
    with pytest.raises(ShouldKnowError, match=r"config\.xml: .*not valid XML .*line 1"):
        read_data(save(json.dumps([task()])), labeling_config=save("<View><Text></View>", "config.xml"))


@pytest.mark.parametrize(("second", "gold"), [("x", "x"), ("y", None)])
def test_stars_that_disagree_give_no_gold_label(save, second, gold):
    starred = task(*([entry("c", "choices", choices=[label])] for label in ("x", second)))
    starred["annotations"] = [annotation | {"ground_truth": True} for annotation in starred["annotations"]]
    assert labels(read_data(save([starred]))) == [gold]


def test_a_choice_called_answer_is_not_prodigys(save):
    row = {"text": STORY, "label": "theirs", "id": 1, "answer": "reject", "annotator": 1, "annotation_id": 1}
    assert labels(read_data(save([row]))) == ["reject"]
