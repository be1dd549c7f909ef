import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.io.formats.datasets import read_data, write_data
from shouldknow.ls_backend.cli.program import app
from tests.erring_model import pairs

MODEL = """
def classify(texts):
    chances = [0.2 if "left" in text else 0.9 for text in texts]
    return [{"works_for": chance, "no_relation": 1 - chance} for chance in chances]
"""
POOL = [replace(instance, group=f"doc{n // 2}") for n, instance in enumerate(pairs(40, prefix="p", labelled=False))]
SELECT = "select pool.jsonl --embedder none --budget"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(MODEL)
    save("pool.jsonl", POOL)
    return tmp_path


def save(name, instances, judgments=()):
    write_data(Dataset(tuple(instances), tuple(judgments)), name)


def run(command):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_rounds_never_repeat_and_leave_held_documents_alone():
    save("export.jsonl", [as_evaluation(POOL[0])])
    save("test.jsonl", [POOL[2]])
    held = "--labelled export.jsonl --exclude test.jsonl"
    run(f"{SELECT} 10 {held} --phrase works_for=joined --out one.jsonl")
    first = read_data("one.jsonl").instances
    assert first[0].meta["selected_because"] == "It has “joined”, a seed phrase of works_for."
    second = run(f"{SELECT} 100 {held} --labelled one.jsonl --model model.py:classify")
    assert sorted([i.id for i in first] + [line["id"] for line in second]) == sorted(i.id for i in POOL[4:])


def test_answers_inside_the_pool_count_as_labelled_unless_it_is_a_benchmark():
    save("pool.jsonl", [replace(POOL[0], label="works_for"), *POOL[1:3]], [Judgment(POOL[1].id, "ann", "works_for")])
    assert [line["id"] for line in run(f"{SELECT} 3")] == [POOL[2].id]
    save("pool.jsonl", pairs(3))
    assert len(run(f"{SELECT} 3")) == 3


def test_phrases_come_from_the_project_file_and_unknowns_from_the_flags(folder):
    (folder / "project.yaml").write_text("title: Jobs\nlabels:\n  works_for: {phrases: [leads]}\n")
    assert run(f"{SELECT} 1 --project-file project.yaml")[0]["words"][1] == "leads"
    save("done.jsonl", pairs(2, verbs=("joined",)))
    (folder / "flags.csv").write_text("id,kind\nk0,people_disagree\nk1,right_for_the_wrong_reasons\n")
    lines = run(f"{SELECT} 10 --model model.py:classify --labelled done.jsonl --flags flags.csv")
    (alike,) = (line for line in lines if line["meta"]["selected_by"] == "likeness_to_unknowns")
    assert "item k1" in alike["meta"]["selected_because"]


def test_predict_writes_extractions_with_one_minus_confidence_as_the_risk():
    lines = run("predict pool.jsonl --model model.py:classify")
    assert [line["id"] for line in lines] == [instance.id for instance in POOL]
    for line in lines:
        assert line["relation"] == ("no_relation" if "left" in line["text"] else "works_for")
        assert line["risk"] == pytest.approx(1 - line["confidence"])
        assert line["text"][line["object"]["start"] : line["object"]["end"]] == line["object"]["text"]


def test_predict_learns_the_risk_from_checked_items():
    save("checked.jsonl", pairs(150))
    lines = run("predict pool.jsonl --model model.py:classify --checked checked.jsonl --only-relations")
    assert len(lines) == sum("left" not in instance.words for instance in POOL)
    assert all((line["risk"] > 0.5) == ("visited" in line["text"]) for line in lines)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{SELECT} 5 --phrase joined", "is not a pair"),
        (f"{SELECT} 5 --phrase Job=joined --project-file conll04", "no label called 'Job'"),
        (f"{SELECT} 5 --labelled pool.jsonl", "Give a larger pool"),
        (f"{SELECT} 5 --flags pool.jsonl", "Give that model"),
        (f"{SELECT} 5 --flags pool.jsonl --model model.py:classify", "flags.csv"),
        ("predict pool.jsonl --model model.py:classify --checked pool.jsonl", "no item has an answer"),
        ("predict pool.jsonl --model model.py:classify --train pool.jsonl", "--checked"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(folder, command, message):
    with pytest.raises(InputError, match=message):
        run(f"{command} --out result.jsonl")
    assert not list(folder.glob("*result*"))
