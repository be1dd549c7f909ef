import zipfile
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow import ShouldKnowError
from shouldknow.analysis.io.formats.datasets import read_data
from tests.analysis.formats.conftest import labels, lines, pairs, votes

ROWS = [(7, "Not read yet", []), (8, "Stale bread", ["bad"]), (9, "Kind staff", ["good", "good"])]


def entity(id, start, end, label="PER"):
    return {"id": id, "label": label, "start_offset": start, "end_offset": end}


@pytest.mark.parametrize(
    "content",
    [
        lines(*({"id": id, "text": text, "label": chosen, "Comments": []} for id, text, chosen in ROWS)),
        [{"id": id, "data": text, "label": chosen} for id, text, chosen in ROWS],
        lines(*({"id": id, "text": text, "labels": chosen} for id, text, chosen in ROWS)),
        lines(*({"id": id, "text": text, "cats": chosen, "entities": []} for id, text, chosen in ROWS)),
        "Data,Label,ID\n" + "".join(f"{text},{'#'.join(chosen)},{id}\n" for id, text, chosen in ROWS),
        "id,text,label,Comments\n" + "".join(f"{id},{text},{'#'.join(chosen)},\n" for id, text, chosen in ROWS),
    ],
    ids=["jsonl", "json-1.5", "labels", "intents", "csv-1.5", "csv"],
)
def test_every_layout_of_classification_reads_the_same(save, content):
    found = [(i.id, i.text, i.label, i.meta) for i in read_data(save(content)).instances]
    assert found == [("7", "Not read yet", None, {}), ("8", "Stale bread", "bad", {}), ("9", "Kind staff", "good", {})]


@pytest.mark.parametrize(
    "content",
    [
        lines({"id": 1, "text": "Meh", "annotations": [{"label": 4, "user": 1}, {"label": 5, "user": 2}], "meta": {}}),
        "annotation_approver,id,label,text,user\n,1,4,Meh,1\n,1,5,Meh,2\n",
    ],
)
def test_the_oldest_exports_name_their_users(save, content):
    assert votes(read_data(save(content))) == [("1", "4", []), ("2", "5", [])]


def test_an_archive_has_a_file_for_each_annotator(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, chosen in (("admin", []), ("kim", ["good"]), ("lee", ["bad"])):
            archive.writestr(f"{name}.jsonl", lines({"id": 1, "text": "Meh", "label": chosen}))
    dataset = read_data(tmp_path / "export.zip")
    assert (labels(dataset), votes(dataset)) == ([None], [("kim", "good", []), ("lee", "bad", [])])


@pytest.mark.parametrize(
    "content", [lines(*({"text": "x", "label": c} for c in (["a"], ["a", "b"]))), "id,text,label,Comments\n1,x,a#b,"]
)
def test_several_labels_are_refused_and_the_texts_can_still_be_read(save, content):
    with pytest.raises(ShouldKnowError, match=r"line 2: one item has several labels \(a, b\).*--column label="):
        read_data(save(content))
    assert set(labels(read_data(save(content), columns={"label": ""}))) == {None}


@pytest.mark.parametrize(
    ("content", "label"),
    [("id,text,label,Comments\n1,x,C#,", "C#"), (lines({"text": "x", "label": "a", "labels": ["b", "c"]}), "a")],
)
def test_other_files_that_look_alike_keep_their_label(save, content, label):
    assert labels(read_data(save(content))) == [label]


@pytest.mark.parametrize("shift", [0, 2], ids=["code points", "UTF-16"])
def test_spans_beside_an_intent_are_its_highlights(save, shift):
    record = {"text": "🙂🙂 fly to Oslo now", "cats": ["book"], "entities": [[10 + shift, 14 + shift, "City"]]}
    assert votes(read_data(save(lines(record)))) == [("unknown", "book", ["Oslo"])]


def test_a_link_to_a_missing_entity_is_reported(save, caplog):
    links = [{"from_id": 1, "to_id": end, "type": "met"} for end in (2, 3)]
    record = {"text": "Jo met Al", "entities": [entity(1, 0, 2), entity(2, 7, 9)], "relations": links}
    assert pairs(read_data(save(lines(record)))) == [("Jo", "Al", "met")]
    assert "1 relation to a region that was deleted" in caplog.text


def test_offsets_outside_the_text_name_their_line(save):
    with pytest.raises(ShouldKnowError, match="line 2: the span 3–30 runs past the end"):
        read_data(save(lines({"text": "Hi", "label": []}, {"text": "Jo met", "label": [[3, 30, "X"]]})))


@given(st.lists(st.sampled_from(["Zoë", "马", "Al", "x1"]), min_size=2, max_size=4), st.data())
def test_relations_read_back(tmp_path_factory, words, data):
    starts = [sum(map(len, words[:n])) + n for n in range(len(words))]
    ends = st.sampled_from(list(permutations(range(len(words)), 2)))
    links = data.draw(st.dictionaries(ends, st.sampled_from(["met", "left"]), min_size=1))
    record = {
        "text": " ".join(words),
        "entities": [entity(n, start, start + len(words[n])) for n, start in enumerate(starts)],
        "relations": [{"from_id": head, "to_id": tail, "type": label} for (head, tail), label in links.items()],
    }
    path = tmp_path_factory.getbasetemp() / "doccano.jsonl"
    path.write_bytes(lines(record).encode())
    found = {(i.subject.start, i.object.start): i.label for i in read_data(path, negatives=True).instances}
    assert found == dict.fromkeys(permutations(range(len(words)), 2), "no_relation") | links
