import json

import pytest
from typer.testing import CliRunner

from shouldknow import ShouldKnowError, read_data
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.models.recogniser import load_recogniser
from tests.tiny_models import _save

TERMS = "Ada\tPER\nBo\tPER\nAda King\tPER\nacme\tORG\nFriday\tDATE\n"
SCHEME = """title: Ties
labels: {works_for: {}, married: {symmetric: true}}
groups:
  - {subject: Person, object: Firm, labels: works_for}
  - {subject: Person, object: Person, labels: married}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def candidates(*arguments, **files):
        for name, content in ({"terms_tsv": TERMS, "scheme_yaml": SCHEME} | files).items():
            path = tmp_path / name.replace("__", "/").replace("_", ".")
            path.parent.mkdir(exist_ok=True)
            path.write_text(content)
        CliRunner().invoke(app, ["candidates", *arguments, "--out", "out"], catch_exceptions=False)
        return read_data("out").instances

    return candidates


def names(instances):
    return [tuple(map(instance.name, instance.entities)) for instance in instances]


def test_only_pairs_that_fit_and_symmetric_ones_in_one_order(run):
    text = "News\nAda King met Bo on Friday at\nthe ACME's gate. Adam and bo left."
    found = run(
        "in",
        "--terms",
        "terms.tsv",
        "--project-file",
        "scheme.yaml",
        "--type",
        "org=Firm",
        in__a_txt=text,
        in__b_txt="",
    )
    assert names(found) == [("Ada King", "Bo"), ("Ada King", "ACME"), ("Bo", "ACME")]
    assert (found[1].types, found[1].group, found[1].meta) == (
        ("Person", "Firm"),
        "a.txt",
        {"file": "a.txt", "line": 2},
    )
    assert found[0].text == "Ada King met Bo on Friday at the ACME's gate."


def test_a_table_keeps_its_ids_and_metadata_and_edits_elsewhere_change_no_id(run):
    arguments = "t.csv", "--terms", "terms.tsv", "--column", "text=Story", "--type", "DATE="
    before = run(*arguments, t_csv="id,Story,desk\nd1,Ada met Bo on Friday.,city")
    after = run(
        *arguments,
        t_csv="id,Story,desk\nd0,Ada met Bo on Friday.,art\nd2,,art\nd1,It rained. Ada met Bo on Friday.,city",
    )
    assert [(i.group, i.meta) for i in before] == [("d1", {"desk": "city"})] * 2
    assert after[2:] == before


@pytest.mark.parametrize(("split", "pairs", "groups"), [("sentences", 2, 1), ("wrapped", 4, 1), ("lines", 4, 2)])
def test_where_sentences_end(run, split, pairs, groups):
    found = run(
        "a.txt",
        "--terms",
        "terms.tsv",
        "--split",
        split,
        a_txt="Ada met\nBo today.\n\nAda came. Bo left.\nBo and Ada sang.",
    )
    assert (len(found), len({i.group for i in found})) == (pairs, groups)


def test_a_function_finds_entities_and_terms_win_over_it(run):
    code = "def find(texts):\n    return [[(0, 8, 'X'), {'start': 11, 'end': 16, 'label': 'Y'}] for _ in texts]"
    found = run(
        "a.txt",
        "--recogniser",
        "ner.py:find",
        "--terms",
        "Person.txt",
        a_txt="Ada King at Bolt",
        ner_py=code,
        Person_txt="Ada",
    )
    assert (names(found)[0], found[0].types) == (("Ada", "Bolt"), ("Person", "Y"))


def test_a_classification_project_gets_whole_sentences(run):
    found = run(
        "a.txt",
        "--project-file",
        "p.yaml",
        a_txt="It rained. We left.",
        p_yaml="title: Mood\ntask: classification\nlabels: [a, b]",
    )
    assert [i.text for i in found] == ["It rained.", "We left."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "a.txt --terms terms.tsv --project-file scheme.yaml",
            r"1 PER \(as Person\), 1 ORG. The scheme has no ORG.*--type",
        ),
        ("a.txt --recogniser ner.py:find", "0–99 is not within"),
        ("a.txt --recogniser ner.py:other", "cannot be loaded"),
        ("a.txt a.txt --terms terms.tsv", "repeated"),
        ("t.csv --terms terms.tsv", "--column text=NAME"),
        ("a.txt --type PER", "not a pair"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, tmp_path, arguments, message):
    with pytest.raises(ShouldKnowError, match=message):
        run(
            *arguments.split(), a_txt="Ada runs Acme.", t_csv="a,b\n1,2", ner_py="find = lambda texts: [[(0, 99, 'X')]]"
        )
    assert not (tmp_path / "out").exists()


def test_a_token_classifier_reads_past_its_window_and_marks_whole_words(tmp_path):
    labels = {0: "B-PER", 1: "B-ORG"}
    folder = _save("AutoModelForTokenClassification", tmp_path, ["ada"], "bert", 32, id2label=labels)
    sentence = "🙂 " + "ada xyz " * 30
    long, short = load_recogniser(str(folder))([sentence, "ada"])
    assert ([sentence[m.start : m.end] for m in long[-2:]], long[-1].end, len(short)) == (
        ["ada", "xyz"],
        len(sentence) - 1,
        1,
    )
    config = json.loads((folder / "config.json").read_text()) | {"architectures": ["BertModel"]}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ShouldKnowError, match="not a token classifier"):
        load_recogniser(str(folder))


@pytest.mark.slow
def test_the_default_recogniser(run):
    found = run("a.txt", "--project-file", "conll04", a_txt="Maria Okonkwo works for Siemens. It rained.")
    assert [(*names(found)[0], *found[0].types)] == [("Maria Okonkwo", "Siemens", "Peop", "Org")]
