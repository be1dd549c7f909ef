import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow import ShouldKnowError, read_data
from shouldknow.analysis.core.text import spans_of
from tests.analysis.formats.conftest import labels, lines, pairs, votes
from tests.records import instances, subsets


def example(text, answer="accept", by=None, **fields):
    return {"text": text, "answer": answer, "_input_hash": len(text), "_annotator_id": by, **fields}


def span(start, end, label="REASON", **fields):
    return {"start": start, "end": end, "label": label, **fields}


def test_only_an_accepted_label_is_gold(save, caplog):
    answers = {"Win a prize": "ignore", "Cheap pills": "accept", "See you at six": "reject", "Unasked": None}
    dataset = read_data(save(lines(*(example(text, answer, label="SPAM") for text, answer in answers.items()))))
    assert labels(dataset) == [None, "SPAM", None, None]
    assert [(j.instance_id, j.label) for j in dataset.judgments] == [("2", "SPAM"), ("3", "not_SPAM")]
    assert all(part in caplog.text for part in ("1 example marked as ignored (line 1)", "rejected", "no answer"))


def test_a_table_saved_from_the_lines_reads_the_same(save):
    records = [example("Cheap pills", label="SPAM", spans=[span(0, 5)]), example("Hi", "reject", label="SPAM")]
    assert read_data(save(pd.DataFrame(records).to_csv(index=False), "table")) == read_data(save(lines(*records)))


def test_answers_about_several_labels_make_one_item(save):
    asked = [("kim", "BUG", "reject"), ("kim", "DOCS", "accept"), ("lee", "docs", "reject"), ("max", "BUG", "reject")]
    dataset = read_data(save(lines(*(example("Fix typo", answer, by, label=label) for by, label, answer in asked))))
    assert (labels(dataset), votes(dataset)) == ([None], [("kim", "DOCS", []), ("lee", "not_docs", [])])


def test_a_later_answer_replaces_the_same_persons_earlier_one(save):
    twice = example("Hi", "reject", "kim", label="X", _timestamp=9), example("Hi", by="kim", label="X", _timestamp=2)
    dataset = read_data(save(lines(*twice)))
    assert (labels(dataset), votes(dataset)) == ([None], [("kim", "not_X", [])])


def test_choices_by_session(save):
    options = [{"id": 1, "text": "Happy"}, {"id": "sad", "text": "Rather sad"}]
    given = [("a", [1], "accept"), ("b", ["sad"], "accept"), ("c", [1], "reject"), ("d", [], "accept")]
    records = (example("So so", answer, accept=ids, options=options, _session_id=by) for by, ids, answer in given)
    assert votes(read_data(save(lines(*records)))) == [("a", "Happy", []), ("b", "sad", [])]


def test_a_choice_that_someone_rejected_is_not_gold(save):
    records = example("So so", by="kim", accept=["x"]), example("So so", "reject", "lee", accept=["x"])
    assert labels(read_data(save(lines(*records)))) == [None]


def test_a_review_settles_the_label(save):
    records = example("So so", by="kim", accept=["x"]), example("So so", by="boss", accept=["y"], _view_id="review")
    assert labels(read_data(save(lines(*records)))) == ["y"]


def test_only_spans_that_a_person_accepted_are_highlights(save):
    spans = [span(0, 4, pattern=7), span(5, 9, answer="reject"), span(10, 14)]
    path = save(lines(example("Very rude note", by="kim", label="X", spans=spans, _view_id="classification")))
    assert votes(read_data(path)) == [("kim", "X", ["note"])]


def test_relations(save):
    people, firm = (span(0, 2, "PER"), span(7, 9, "PER")), span(17, 20, "ORG")
    link = {"head_span": people[0], "child_span": firm, "label": "works_for"}
    text = "Jo and Al joined Fen"
    drawn = example(text, spans=[*people, firm], relations=[link])
    path = save(lines(drawn, example(text + "!", "reject", spans=[*people, firm], relations=[link])))
    assert pairs(read_data(path)) == [("Jo", "Fen", "works_for")]
    assert pairs(read_data(path, negatives=True)) == [("Jo", "Fen", "works_for"), ("Al", "Fen", "no_relation")]


def test_sentences_of_one_document_share_a_group(save):
    dataset = read_data(save(lines(*(example(text, label="X", id="d1") for text in ("One.", "Another.")))))
    assert [(i.id, i.group) for i in dataset.instances] == [("1", "d1"), ("2", "d1")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"accept": ["a", "b"]}, r"several labels \(a, b\)"),
        ({"spans": [span(2, 40)]}, "the span 2–40 runs past the end"),
        ({"answer": "maybe"}, "in 'answer'"),
        ({"text": " "}, "the text is empty"),
    ],
)
def test_bad_input_names_its_line(save, fields, message):
    with pytest.raises(ShouldKnowError, match=f"line 2: .*{message}"):
        read_data(save(lines(example("Fine", accept=["a"]), example("Other") | fields)))


@given(instances, st.data())
def test_choices_and_highlights_read_back(tmp_path_factory, instance, data):
    answer = st.tuples(st.sampled_from(["a", "b"]), subsets(instance))
    answers = data.draw(st.dictionaries(st.sampled_from(["kim", "lee", "max"]), answer, min_size=1))
    records = (
        example(instance.text, by=by, accept=[label], spans=[span(*place) for place in spans_of(instance, words)])
        for by, (label, words) in answers.items()
    )
    path = tmp_path_factory.getbasetemp() / "prodigy.jsonl"
    path.write_bytes(lines(*records).encode())
    dataset = read_data(path)
    assert [i.text for i in dataset.instances] == [instance.text]
    assert {j.annotator: (j.label, j.highlights) for j in dataset.judgments} == answers


@pytest.mark.parametrize("key", ["_session_id", "session_id", "annotator"])
def test_two_people_are_told_apart_by_any_usual_key(save, caplog, key):
    given = [("kim", "accept"), ("lee", "reject"), ("max", "ignore")]
    dataset = read_data(save(lines(*(example("Hi", answer, label="X", **{key: by}) for by, answer in given))))
    assert votes(dataset) == [("kim", "X", []), ("lee", "not_X", [])]
    assert f"annotator={key}" in caplog.text


def test_answers_to_questions_are_not_taken_for_prodigys(save):
    records = ({"text": "What to do with spam?", "label": "easy", "answer": answer} for answer in ("ignore", "Delete"))
    assert labels(read_data(save(lines(*records)))) == ["easy", "easy"]


def test_relations_are_read_from_lines_that_have_lost_their_answers(save):
    link = {"head_span": span(0, 3, "PER"), "child_span": span(9, 13, "ORG"), "label": "left"}
    assert labels(read_data(save(lines({"text": "Kim left Bolt", "relations": [link]})))) == ["left"]
