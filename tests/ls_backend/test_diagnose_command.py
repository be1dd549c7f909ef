import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Decision, Instance, Judgment, Verdict
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.analysis.io.formats.explanations import write_explanations
from shouldknow.ls_backend.cli.program import app
from tests.studies import SHORTCUT, study

STUDY = study(48)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_data(STUDY, "data.jsonl")
    write_explanations("e.jsonl", [(i, SHORTCUT.explain(i)) for i in STUDY.instances])
    command = "diagnose data.jsonl --explanations e.jsonl --out report "
    return lambda flags: CliRunner().invoke(app, command + flags, catch_exceptions=False)


@pytest.mark.parametrize(
    ("flags", "code", "headline"),
    [
        ("--gate --precision 0.1", 0, "Ready"),
        ("--gate --precision 0.1 --precision founded=0.9", 1, "Not ready"),
        ("--gate --recall 0.6", 3, "Too little evidence (about"),
        ("--precision 0.99", 0, "Not ready"),
        ("--gate --precision 0.1 --train data.jsonl", 3, "Too little evidence (the model was trained on every"),
    ],
)
def test_the_gate_exits_by_readiness_and_still_writes_the_report(run, tmp_path, flags, code, headline):
    result = run(flags)
    assert (result.exit_code, result.stdout.startswith(headline)) == (code, True)
    assert headline in (tmp_path / "report" / "report.html").read_text()


def test_a_project_file_sets_targets_and_slices(run, tmp_path):
    analysis = {"targets": {"labels": {"founded": {"precision": 0.9}}}, "by": ["source"]}
    labels = {"founded": {}, "works_for": {}}
    (tmp_path / "p.yaml").write_text(
        json.dumps({"title": "Study", "task": "relation", "labels": labels, "analysis": analysis})
    )
    assert run("--gate --project-file p.yaml").exit_code == 1
    slices = json.loads((tmp_path / "report" / "summary.json").read_text())["slices"]["source"]
    assert [part["readiness"]["state"] for part in slices.values()] == ["too_little_evidence", "not_ready"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--gate", "needs targets"),
        ("--precision 80", "'80' is not a target"),
        ("--recall foundd=0.5", "Choose from: founded"),
        ("--negative-label works_fro", "no label called 'works_fro'"),
        ("--by sorce", "Choose from: source"),
        ("--unseen-explanations e.jsonl", "goes with --unseen"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(run, tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        run(flags)
    assert not (tmp_path / "report").exists()


def test_the_negative_label_can_be_named_as_it_can_for_training(run, tmp_path):
    run("--negative-label works_for")
    summary = json.loads((tmp_path / "report" / "summary.json").read_text())
    reported = [said for said in SHORTCUT.explain_all(STUDY).values() if said.label != "works_for"]
    assert summary["performance"]["precision"]["items"] == len(reported) < len(STUDY.instances)


def test_unseen_items_are_scored(run, tmp_path):
    pool = tuple(replace(i, id=f"new{n}", label=None) for n, i in enumerate(study(4, padding=5).instances))
    write_data(Dataset(pool), "pool.jsonl")
    with pytest.raises(InputError, match="explains none of the unseen items"):
        run("--unseen pool.jsonl")
    write_explanations("u.jsonl", [(i, SHORTCUT.explain(i)) for i in pool])
    run("--unseen pool.jsonl --unseen-explanations u.jsonl --rules")
    lines = [json.loads(line) for line in (tmp_path / "report" / "items.jsonl").read_text().splitlines()]
    assert [line["id"] for line in lines if line["risk"] is not None] == [instance.id for instance in pool]
    assert len((tmp_path / "report" / "risks.jsonl").read_text().splitlines()) == len(pool)


def classify(texts):
    rows = SHORTCUT.predict([Instance.from_words("any", text.split() or ["."]) for text in texts])
    return [dict(zip(SHORTCUT.labels, row, strict=True)) for row in rows]


def test_with_a_model_findings_are_tested_and_unseen_items_explained(run, tmp_path):
    write_data(Dataset(study(4, padding=5).instances), "pool.jsonl")
    command = (
        f"diagnose data.jsonl --model {__file__}:classify --explainer occlusion --unseen pool.jsonl --embedder none"
    )
    result = CliRunner().invoke(app, f"{command} --out report", catch_exceptions=False)
    assert "leans on “meanwhile” for founded" in result.stdout and "confirmed on the model" in result.stdout
    assert json.loads((tmp_path / "report" / "summary.json").read_text())["faithfulness"]["faithful"]
    assert len((tmp_path / "report" / "risks.jsonl").read_text().splitlines()) == 4


def test_repair_takes_the_items_of_train_as_people_left_them(run, monkeypatch):
    corrected, judged = (Instance.from_words(text, [text], label=gold) for text, gold in (("a", "godo"), ("b", None)))
    verdict = Verdict("a", Decision.LABEL_WRONG, label="good")
    write_data(Dataset((corrected, judged), (Judgment("b", "kim", "bad"),), (verdict,)), "more.jsonl")
    learnt = []

    def stop(examples, *_, **__):
        learnt.extend(example.instance.label for example in examples)
        raise InputError("Enough.")

    monkeypatch.setattr("shouldknow.ls_backend.training.repair._learn", stop)
    with pytest.raises(InputError, match="Enough"):
        CliRunner().invoke(app, "repair data.jsonl --train more.jsonl --no-rules --out m", catch_exceptions=False)
    assert learnt[len(STUDY.instances) :] == ["good", "bad"]
