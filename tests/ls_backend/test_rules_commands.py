import json

import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.ls_backend.cli import rules
from shouldknow.ls_backend.cli.program import app
from tests.analysis.rules.items import embed
from tests.conftest import run_cli


def line(text, label=None, why=None):
    words = text.split()
    judgments = [{"annotator": "ann", "label": label, "why": why}] if why else []
    entities = {"subject": {"start": 0, "end": 1}, "object": {"start": len(words) - 1, "end": len(words)}}
    return {"words": words, **entities, "label": label, "judgments": judgments}


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def run(*args):
    return CliRunner().invoke(app, ["rules", *map(str, args)], catch_exceptions=False).stdout


@pytest.fixture
def judged(tmp_path, monkeypatch):
    monkeypatch.setattr(rules, "load_embedder", lambda name: embed)
    records = [
        line("Ada founded Acme", "Founder", "'founded' is between the subject and the object"),
        line("Bo runs Zed", "Chief", "'leads' is between them"),
        line("Cy owns Vox", "Owner", "[bold]gut feeling"),
        line("Gus met Hal", "no_relation"),
        *(line(f"P{n} founded C{n}", "Founder") for n in range(4)),
    ]
    return save(tmp_path / "judged.jsonl", records)


@pytest.fixture
def pool(tmp_path):
    return save(tmp_path / "pool.jsonl", map(line, ("Di founded Wix", "Ed established Yo", "Fi sold Uz")))


def test_parse_counts_and_shows(judged):
    found = json.loads(run("parse", judged, "--json"))
    assert (found["total"], found["parsed"], found["firing"]) == (3, 2, 1)
    shown = run("parse", judged)
    assert "“founded” is between the subject and the object" in shown
    assert "Cannot read “[bold]gut feeling”" in shown


def test_parse_reads_nexts_forms(tmp_path):
    records = [
        {"rel": "per:title", "sent": "OBJ-TITLE SUBJ-PERSON SUBJ-PERSON spoke .", "exp": "OBJ is a title next to SUBJ"},
        {"rel": "Other", "sent": "A SUBJ-O of OBJ-O .", "pat": [], "exp": 'There is only one word "of" between them'},
        {"term": "wine list", "sent": "The $T$, sadly, is short.", "exp": "'short' follows $T$", "label": -1},
    ]
    path = tmp_path / "next.json"
    path.write_text(json.dumps(records, indent=1))
    first, second, third = read_data(path).instances
    assert (first.subject.positions, first.types) == (range(1, 3), ("PERSON", "TITLE"))
    assert (second.label, second.types) == ("no_relation", ("", ""))
    assert (third.label, third.name(third.subject)) == ("negative", "wine list")
    assert json.loads(run_cli("rules", "parse", path, "--json").stdout)["firing"] == 3


def test_apply_writes_labels_that_read_back(judged, pool, tmp_path):
    out = tmp_path / "labels.jsonl"
    found = json.loads(run("apply", judged, pool, "--out", out, "--threshold", 0.6, "--json"))
    assert (found["items"], found["covered"], found["covered_exactly"], len(found["failed"])) == (3, 2, 1, 2)
    assert found["rules"][0]["exact"] == {"covered": 5, "labelled": 4, "right": 4, "conflicts": 0, "precision": 1}
    exact, paraphrase, abstained = read_data(out).instances
    assert (exact.label, paraphrase.label, abstained.label) == ("Founder", "Founder", "no_relation")
    assert exact.meta["confidence"] > paraphrase.meta["confidence"] > abstained.meta["confidence"] == 0
    assert paraphrase.meta["matched"] == ["established"]
    assert "label 1 of 3 items" in run("apply", judged, pool, "--strict")


def test_apply_lists_contradictions(judged, pool, tmp_path):
    (tmp_path / "m.py").write_text("def denies(texts): return [{'Founder': 0.1, 'no_relation': 0.9}] * len(texts)")
    model = f"{tmp_path / 'm.py'}:denies"
    found = json.loads(run("apply", judged, pool, "--model", model, "--json"))
    assert [(flag["instance_id"], flag["kind"]) for flag in found["contradictions"]] == [("1", "rule_disagrees")]
    assert "The model says no_relation" in run("apply", judged, pool, "--model", model)
    with pytest.raises(InputError, match="--rename"):
        run("apply", judged, pool, "--model", model, "--rename", "Founder=x", "--out", tmp_path / "labels.jsonl")
    assert not (tmp_path / "labels.jsonl").exists()


def test_apply_refuses_what_it_cannot_use(judged, pool):
    with pytest.raises(InputError, match="No judgment gives a rule"):
        run("apply", pool)
    for flag, value in (("--threshold", 0), ("--threshold", "nan"), ("--min-precision", 2)):
        with pytest.raises(InputError, match=flag):
            run("apply", judged, flag, value)
