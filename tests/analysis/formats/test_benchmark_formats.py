import json

import pytest

from shouldknow import ShouldKnowError, read_data, write_data
from shouldknow.analysis.core.records import Entity
from shouldknow.analysis.core.text import sentences_of

TACRED = {"id": "a", "docid": "d", "relation": "per:title", "token": ["Ada", "King", ",", "poet"]} | {
    **{"subj_start": 0, "subj_end": 1, "obj_start": 3, "obj_end": 3, "subj_type": "PERSON", "obj_type": "TITLE"},
    "stanford_pos": ["NNP", "NNP", ",", "NN"],
}
ASPECTS = """<?xml version="1.0" encoding="UTF-8"?><sentences><sentence id="8"><text>Good soup, rude staff</text>
<aspectTerms><aspectTerm term="soup" polarity="positive" from="5" to="9"/>
<aspectTerm term="staff" polarity="negative" from="16" to="21"/></aspectTerms></sentence></sentences>"""


def names(dataset):
    return [(*map(i.name, i.entities), i.label) for i in dataset.instances]


def annotation(*evidence, **fields):
    groups = [[{"docid": docid, "start_token": start, "end_token": end}] for docid, start, end in evidence]
    return {"annotation_id": 7, "classification": "yes", "query": "Is it?", "evidences": groups} | fields


def test_tacred_ends_are_inclusive_and_its_tags_are_kept(save, tmp_path):
    (instance,) = (dataset := read_data(save([TACRED]))).instances
    assert (instance.subject, instance.meta["pos"], instance.group) == (
        Entity(0, 2, "PERSON"),
        TACRED["stanford_pos"],
        "d",
    )
    write_data(dataset, tmp_path / "out", format="tacred")
    assert json.loads((tmp_path / "out").read_text()) == [TACRED]


@pytest.mark.parametrize("patch", [[{"id": "b", "relation": "no_relation"}], {"b": "no_relation"}])
def test_a_patch_corrects_labels(save, patch):
    data = save([TACRED, TACRED | {"id": "b"}])
    assert [i.label for i in read_data(data, patch=save(patch, "patch")).instances] == ["per:title", "no_relation"]
    with pytest.raises(ShouldKnowError, match="patch: names no instance"):
        read_data(save([TACRED]), patch=save(patch, "patch"))


def test_semeval_2010(save):
    lines = '1\t"A <e2>"jar"</e2> of <e1>jam</e1>."\r\nOther\r\nComment: no <e1>\r\n\r\n2\t"<e1>a</e1> <e2>b</e2>"\r\n'
    assert names(read_data(save(lines))) == [("jam", '"jar"', "no_relation"), ("a", "b", None)]


def test_semeval_2014_in_both_forms(save):
    lines = "Good $T$ , rude staff\nsoup\n1\nGood soup , rude $T$\nstaff\n-1\n"
    assert (
        names(read_data(save(lines)))
        == names(read_data(save(ASPECTS)))
        == [("soup", "positive"), ("staff", "negative")]
    )


def test_opennre_counts_characters_in_a_text(save):
    line = {"text": "Ada runs Acme.", "h": {"pos": [0, 3]}, "t": {"pos": [9, 13]}, "relation": "NA"}
    assert names(read_data(save(line))) == [("Ada", "Acme", "no_relation")]


def test_eraser_keeps_its_words_and_sentences(save):
    save("It is n't . Or is it ?\r\n\r\nso  good\r\n", "docs/d")
    dataset = read_data(save(annotation(("d", 1, 3), ("d", 9, 10)), "val.jsonl"))
    (instance,) = dataset.instances
    assert (instance.id, instance.query, instance.group, dataset.exhaustive) == ("7", "Is it?", "d", False)
    assert sentences_of(instance) == [(0, 8), (8, 10)]
    assert [instance.words[p] for p in sorted(dataset.judgments[0].highlights)] == ["is", "n't", "good"]


def test_eraser_joins_an_items_two_documents(save):
    save('{"docid": "7_premise", "document": "a b"}\n{"docid": "7_hypothesis", "document": "c d"}', "docs.jsonl")
    dataset = read_data(save(annotation(("7_hypothesis", 1, 2)), "val.jsonl"))
    assert (dataset.instances[0].text, dataset.judgments[0].highlights) == ("a b\nc d", {3})


def test_eraser_splits_share_their_documents(save, tmp_path):
    for split in ("train", "val"):
        write_data(read_data(save({"text": f"the {split}"})), tmp_path / "out" / f"{split}.jsonl", format="eraser")
    assert [read_data(tmp_path / "out" / f"{s}.jsonl").instances[0].text for s in ("train", "val")] == [
        "the train",
        "the val",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([TACRED | {"obj_end": 4}], "item 1: obj_start and obj_end are 3 and 4"),
        ([TACRED | {"stanford_pos": ["NN"]}], "one tag for each word"),
        ('1\t"<e1>a</e1> <e2>b"\nOther', "line 1: the object's tags"),
        ("a $T$\nb\n1\nno mask\nb\n1", "line 4: expected three lines"),
        (ASPECTS[:-5], "not plain, valid XML"),
        ('<!DOCTYPE s [<!ENTITY a "b">]><sentences/>', "not plain, valid XML"),
        (annotation(("../data", 0, 1)), "line 1: there is no document '../data'"),
        (annotation(("d", 0, 9)), "evidence 0–9 runs past"),
        ({"annotation_id": 1, "rationales": []}, "shouldknow score"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_place(save, content, message):
    save("a b", "docs/d")
    with pytest.raises(ShouldKnowError, match=message):
        read_data(save(content))


COUNTS = {
    "eraser/movies/test.jsonl": 199,
    "eraser/fever/val.jsonl": 300,
    "formats/tacred_sample/dev.json": 20,
    "formats/fewrel/val_wiki_15_per_relation.json": 240,
    "formats/opennre/semeval_val_200.txt": 200,
    "semeval2014/Laptops_Test_Gold.xml.seg": 638,
    "multi-annotator/sst.jsonl": 263,
}
MORE_COUNTS = {
    **{"conll04/conll04_train.json": 1283, "conll04/conll04_test.json": 422},
    **{"eraser/movies/train.jsonl": 1600, "eraser/movies/val.jsonl": 200, "eraser/fever/test.jsonl": 400},
    **{"eraser/cose/train.jsonl": 8752, "eraser/cose/val.jsonl": 1086, "eraser/cose/test.jsonl": 1079},
    **{
        f"eraser/{name}/{split}.jsonl": count
        for name, count in (("multirc", 300), ("evidence_inference", 150), ("boolq", 150))
        for split in ("val", "test")
    },
    **{"formats/tacred_sample/train.json": 20, "formats/tacred_sample/test.json": 20},
    **{"semeval2010/TRAIN_FILE.TXT": 8000, "semeval2010/TEST_FILE_FULL.TXT": 2717},
    **{"semeval2014/Restaurants_Train.xml.seg": 3608, "semeval2014/Restaurants_Test_Gold.xml.seg": 1120},
    **{"semeval2014/Laptops_Train.xml.seg": 2328, "multi-annotator/yelp_hat.jsonl": 1364},
}


@pytest.mark.parametrize("name", [*COUNTS, *(pytest.param(name, marks=pytest.mark.slow) for name in MORE_COUNTS)])
def test_public_data_has_its_published_counts(public_data, name):
    assert len(read_data(public_data / name).instances) == (COUNTS | MORE_COUNTS)[name]


def test_xcrowds_aggregate_has_the_pairs_of_conll04(public_data):
    aggregate = read_data(public_data / "xcrowd/aggregated_annotations_conll_dev.tsv")
    original = read_data(public_data / "conll04/conll04_dev.json").by_id
    assert (len(aggregate.judgments), len({i.group for i in aggregate.instances})) == (342, 231)
    for instance in aggregate.instances:
        assert [e.positions for e in instance.entities] == [e.positions for e in original[instance.id].entities]
    assert aggregate.judgments[0].highlights == set(range(6))
