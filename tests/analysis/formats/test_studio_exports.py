import json

import pytest

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Origin
from shouldknow.analysis.io.formats.datasets import read_data

TEXT = "🙂 Ada founded Acme, not Bolt"


def choice(label, name="verdict"):
    return {"from_name": name, "to_name": "body", "type": "choices", "value": {"choices": [label]}}


def span(start, end, label="Why", **value):
    value |= {"start": start, "end": end, "labels": [label]}
    return {"id": f"s{start}", "from_name": "marks", "to_name": "body", "type": "labels", "value": value}


def link(head, tail, **fields):
    return {"type": "relation", "from_id": f"s{head}", "to_id": f"s{tail}", "labels": ["founded"]} | fields


def task(*results, **fields):
    annotations = [{"completed_by": number, "result": result} | fields for number, result in enumerate(results, 1)]
    return [{"id": 4, "data": {"body": TEXT, "source": "wire"}, "annotations": annotations}]


def answers(dataset):
    words = {i.id: i.words for i in dataset.instances}
    return [(j.annotator, j.label, [words[j.instance_id][p] for p in sorted(j.highlights)]) for j in dataset.judgments]


def test_sloppy_drags_and_utf16_offsets_mark_the_same_word(save):
    drags = span(6, 13), span("5", 14.0), span(8, 11, text="other"), span(7, 14, text="founded")
    dataset = read_data(save(task(*([choice("yes"), drag] for drag in drags))))
    assert answers(dataset) == [(name, "yes", ["founded"]) for name in "1234"]
    assert (dataset.instances[0].label, dataset.instances[0].meta) == (None, {"source": "wire"})


def test_json_json_min_and_csv_agree(save):
    marks = [span(6, 13)["value"]]
    flat = {
        "id": 4,
        "body": TEXT,
        "source": "wire",
        "sentiment": "yes",
        "marks": marks,
        "annotator": 1,
        "annotation_id": 9,
    }
    cells = (json.dumps(value) if isinstance(value, list) else str(value) for value in flat.values())
    table = ",".join(flat) + "\n" + ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)
    full, *others = (read_data(save(content)) for content in (task([choice("yes"), span(6, 13)]), [flat], table))
    assert others == [full, full]
    assert full.instances[0].label == "yes"


def test_a_flat_export_whose_label_is_not_obvious(save):
    rows = [
        {"id": 3, "text": "Unseen"},
        {"id": 4, "text": "a", "tone": "x", "site": "y", "annotator": 1, "annotation_id": 9},
    ]
    with pytest.raises(ShouldKnowError, match="any of: tone, site"):
        read_data(save(rows))
    assert [i.label for i in read_data(save(rows), columns={"label": "tone"}).instances] == [None, "x"]


def test_each_drawn_relation_is_an_instance(save):
    entities = [span(2, 5, "Person"), span(14, 19, "Org"), span(24, 28, "Org")]
    path = save(task([*entities, span(6, 13, "Evidence"), link(14, 2, direction="left")], entities))
    dataset = read_data(path)
    assert [(i.id, i.types, i.group) for i in dataset.instances] == [("4:2-5:14-18", ("Person", "Org"), "4")]
    assert answers(dataset) == [("1", "founded", ["Ada", "founded", "Acme"]), ("2", "no_relation", [])]
    assert [i.name(i.object) for i in read_data(path, negatives=True).instances] == ["Acme", "Bolt"]


def test_skips_are_left_out_and_a_prefill_is_noted(save):
    assert not read_data(save(task([choice("yes")], was_cancelled=True))).judgments
    prefilled = read_data(save(task([choice("yes") | {"origin": "prediction"}], [choice("no")], parent_prediction=3)))
    assert [j.origin for j in prefilled.judgments] == [Origin.ACCEPTED, Origin.EDITED]


def test_one_of_several_choices_is_named(save):
    path = save(task([choice("yes"), choice("hard", "effort")]))
    with pytest.raises(ShouldKnowError, match=r"effort, verdict\. Name one with --column label=NAME"):
        read_data(path)
    assert read_data(path, columns={"label": "effort"}).instances[0].label == "hard"


@pytest.mark.parametrize(
    ("name", "items", "judgments", "spans"),
    [
        ("legacy_completions_348.json", 1, 1, 38),
        ("alt_2021_relations.json", 3, 6, 0),
        ("karanheera_choices.json", 100, 100, 0),
        ("njerungari_spans.json", 10, 10, 71),
        ("njerungari_spans.csv", 10, 10, 71),
        ("divyansh_hindi_spans_1.csv", 20, 20, 381),
    ],
)
def test_real_exports_have_their_counts(public_data, name, items, judgments, spans):
    dataset = read_data(public_data / "formats/label-studio" / name)
    found = sum(len(instance.meta.get("spans", ())) for instance in dataset.instances)
    assert (len(dataset.instances), len(dataset.judgments), found) == (items, judgments, spans)
