import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from shouldknow import ShouldKnowError, read_data, read_explanations, write_data
from shouldknow.analysis.core.records import Dataset, Decision, FlagKind, Judgment, Origin, Verdict
from shouldknow.analysis.io.files import writing, writing_folder
from tests.records import instances, subsets

LINE = {
    "id": 7,
    "text": "Zoë founded Acme",
    "subject": {"start": 0, "end": 3, "type": "Person"},
    "object": {"start": 12, "end": 16, "type": "Org"},
    "label": "founded",
    "judgments": [{"annotator": "kim", "label": "founded", "highlights": [[4, 11]]}],
}
SPERT = [
    {
        "tokens": ["Ada", "runs", "Acme", "not", "Bolt"],
        "entities": [{"type": t, "start": n, "end": n + 1} for t, n in (("Peop", 0), ("Org", 2), ("Org", 4))],
        "relations": [{"type": "Work_For", "head": 0, "tail": 1}],
        "orig_id": 12,
    }
]
XCROWD = [["id", "task", "token", "worker", "label", "class_label"]] + [
    ["12:0", f"t--x-{n}", word, "w1", str(int(n < 3)), "Work_For"] for n, word in enumerate(SPERT[0]["tokens"])
]


def saved(folder, content, name="data.jsonl", encoding="utf-8"):
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    content = "\r\n" + json.dumps(LINE, ensure_ascii=False) + "\r\n\r\n"
    dataset = read_data(saved(tmp_path, content, encoding=encoding))
    assert (dataset.instances[0].id, dataset.instances[0].words) == ("7", ("Zoë", "founded", "Acme"))
    assert dataset.judgments == (Judgment("7", "kim", "founded", frozenset({1})),)


def test_only_the_text_is_required_and_other_keys_pass_through(tmp_path):
    dataset = read_data(
        saved(tmp_path, '{"text": "Fine", "source": "wire", "label": 0}\n{"words": ["a"], "label": "0"}')
    )
    assert [(i.id, i.label, i.meta) for i in dataset.instances] == [("1", "0", {"source": "wire"}), ("2", "0", {})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("[]", "holds no instances"),
        ("just prose", "not in a format"),
        ('{"text": "a"}\n{"text": ', "line 2: this is not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ('{"text": "a", "meta": {"x": ' + "[" * 400 + "]" * 400 + "}}", "nested too deeply"),
        ('{"id": 1, "text": "a"}\n\n{"id": "1", "text": "b"}', "line 3: the id '1' is repeated from line 1"),
        ('{"text": " "}', "line 1: the text is empty"),
        ('{"text": "\\ud83d"}', "half of an emoji"),
        ('{"text": "a", "words": ["a"]}', "both given"),
        ('{"text": "a", "shouldknow": 99}', "newer than this release"),
        ('{"text": "a"}\n3', "line 2: expected an object"),
        (LINE | {"object": {"start": 12, "end": 52}}, r"object 12–52 runs past the end of the text \(16 characters"),
        (LINE | {"judgments": [{"annotator": "k", "label": "x", "highlights": [[9, 2]]}]}, "9–2 runs backwards"),
        (LINE | {"judgments": [{"annotator": "k"}]}, "'judgments.0.label' is missing"),
        ([SPERT[0] | {"relations": [{"type": "x", "head": 0, "tail": 9}]}], "item 1: a relation points to entity 9"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(ShouldKnowError, match=rf"data\.jsonl.*{message}"):
        read_data(saved(tmp_path, content))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(instances, st.data())
def test_jsonl_round_trip(tmp_path, instance, data):
    words, origin = data.draw(subsets(instance)), data.draw(st.sampled_from(Origin))
    dataset = Dataset(
        (replace(instance, label="x", group="g", meta={"k": [1]}),),
        (Judgment(instance.id, "kim", "x", words, "why", origin, 2.0, counts=False),),
        (Verdict(instance.id, Decision.RATIONALE_WRONG, "m", "x", words, "n", (FlagKind.WRONG_REASONS,), "y", words),),
    )
    write_data(dataset, tmp_path / "out.jsonl")
    assert read_data(tmp_path / "out.jsonl") == dataset


def test_spert_negatives_are_the_unrelated_pairs_of_related_types(tmp_path):
    path = saved(tmp_path, SPERT)
    assert [i.id for i in read_data(path).instances] == ["12:0"]
    dataset = read_data(path, negatives=True)
    assert [(i.id, i.label) for i in dataset.instances] == [("12:0", "Work_For"), ("12:0-2", "no_relation")]
    write_data(dataset, tmp_path / "again.json", format="spert")
    assert json.loads((tmp_path / "again.json").read_text()) == SPERT


@pytest.mark.parametrize(("delimiter", "title"), [("\t", ""), (";", "Crowd results\r\n\r\n")])
def test_xcrowd_joins_by_id(tmp_path, delimiter, title):
    table = saved(tmp_path, title + "\r\n".join(map(delimiter.join, XCROWD)), "raw.tsv")
    assert read_data(saved(tmp_path, SPERT), judgments=table).judgments == (
        Judgment("12:0", "w1", "Work_For", frozenset({0, 1, 2})),
    )


def test_judgments_that_do_not_fit_are_refused(tmp_path):
    with pytest.raises(ShouldKnowError, match=r"raw\.tsv, line 2: w1 judged 4 words"):
        read_data(saved(tmp_path, SPERT), judgments=saved(tmp_path, "\n".join(map("\t".join, XCROWD[:-1])), "raw.tsv"))
    with pytest.raises(ShouldKnowError, match=r"raw\.tsv, line 2: no judgment matches an instance"):
        read_data(saved(tmp_path, LINE), judgments=tmp_path / "raw.tsv")


def test_one_judgment_a_line_joins_too(tmp_path):
    loose = saved(tmp_path, {"id": "7", "annotator": "bo", "label": "x", "highlights": [[0, 3]]}, "more.jsonl")
    assert read_data(saved(tmp_path, LINE), judgments=loose).judgments[1] == Judgment("7", "bo", "x", frozenset({0}))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"weights": [1]}, "3 words but 1 weights"),
        ({"id": "x"}, "no explanation"),
        ({"weights": [1, 2, "NaN"]}, "finite"),
    ],
)
def test_explanations_must_fit(tmp_path, fields, message):
    dataset, good = read_data(saved(tmp_path, LINE)), {"id": 7, "label": "x", "weights": [0, 1, 0]}
    assert read_explanations(saved(tmp_path, good, "e.jsonl"), dataset)["7"].weights == (0, 1, 0)
    with pytest.raises(ShouldKnowError, match=message):
        read_explanations(saved(tmp_path, good | fields, "e.jsonl"), dataset)


def test_a_failed_write_leaves_what_was_there(tmp_path):
    kept = saved(tmp_path, "old", "kept")
    with pytest.raises(KeyboardInterrupt), writing(kept) as stream, writing_folder(tmp_path / "new") as folder:
        stream.write("new")
        (folder / "part").touch()
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], "old")


def test_conll04_has_its_published_counts(public_data):
    path = public_data / "conll04/conll04_dev.json"
    assert (len(read_data(path).instances), len(read_data(path, negatives=True).instances)) == (343, 1502)


def test_an_explanations_labels_take_the_datas_spelling(tmp_path):
    line = {"id": 7, "label": "FOUNDED", "probabilities": {"FOUNDED": 0.9}, "weights": [0, 1, 0]}
    explanation = read_explanations(saved(tmp_path, line, "e.jsonl"), read_data(saved(tmp_path, LINE)))["7"]
    assert (explanation.label, explanation.confidence) == ("founded", 0.9)


def test_xcrowds_table_without_its_relations_is_not_taken_for_another(tmp_path):
    table = saved(tmp_path, "\n".join(",".join(row[:-1]) for row in XCROWD), "raw.csv")
    with pytest.raises(ShouldKnowError, match="not a file of judgments"):
        read_data(saved(tmp_path, SPERT), judgments=table)
