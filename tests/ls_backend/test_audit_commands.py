"""`diagnose` on labels alone and its cache, `test`, and `compare --gate`, as a user runs them."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from scipy.special import expit
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.formats.datasets import read_data, write_data
from shouldknow.ls_backend.cli.program import app

RULE = {"great": 3, "awful": -3}
SHORTCUT = RULE | {"popcorn": 6}
FILES = ("summary.json", "items.jsonl", "flags.csv", "suite.jsonl", "to_highlight.jsonl", "report.html")
MODEL = """
import sys
def classify(texts):
    return sys.modules["{}"].answer(texts, {})
"""
state = SimpleNamespace()


def answer(texts, weights):
    if len(state.asked) > state.interrupt_after:
        raise KeyboardInterrupt
    if any(map(state.fails_on, texts)):
        raise ValueError("unexpected text")
    state.asked += texts
    chances = (expit(sum((weights or state.weights).get(word, 0) for word in text.split())) for text in texts)
    return [{"bad": 1 - chance, "good": chance} for chance in chances]


def reviews(count=240):
    random = Random(0)
    for n in range(count):
        words = (
            [f"w{random.randrange(60)}" for _ in range(5)] + [("great", "awful")[n % 2]] + ["popcorn"] * (n % 5 == 0)
        )
        yield instance_from_text(f"r{n}", " ".join(random.sample(words, len(words))), label=("good", "bad")[n % 2])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_data(Dataset(tuple(reviews())), "data.jsonl")
    for name, weights in (("sound", RULE), ("faulty", SHORTCUT), ("served", None)):
        Path(f"{name}.py").write_text(MODEL.format(__name__, weights))
    state.weights, state.interrupt_after = SHORTCUT, float("inf")
    state.fails_on = lambda text: False


def run(command, code=0):
    state.asked = []
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout


def audit(model="faulty", out="report", flags="--explainer occlusion", code=0):
    run(f"diagnose data.jsonl --model {model}.py:classify --out {out} --sample 20 --probes 600 {flags}", code)
    return None if code else {name: Path(out, name).read_text() for name in FILES if Path(out, name).exists()}


def test_labels_alone_give_a_report_and_items_to_import_with_few_explanations():
    files = audit()
    counts = json.loads(files["summary.json"])["counts"]
    assert (counts["predicted"], counts["incorrect"], counts["flagged"]) == (240, 24, 24) and counts["explained"] <= 44
    assert len(files["items.jsonl"].splitlines()) == 240 and "popcorn" in files["flags.csv"]
    assert "Its surest errors" in files["report.html"] and "Chance baseline" not in files["report.html"]
    summary = json.loads(files["summary.json"])
    first = summary["findings"]["ranked"][0]
    assert (first["words"], first["status"], summary["label_issues"]["doubtful"]) == (["popcorn"], "confirmed", 0)
    chosen, data = read_data("report/to_highlight.jsonl"), read_data("data.jsonl")
    assert len(chosen.instances) == 50 and all(replace(i, meta={}) == data.by_id[i.id] for i in chosen.instances)


def test_a_flipped_label_is_doubted_and_an_error_that_a_shortcut_explains_is_not():
    write_data(Dataset(tuple(replace(i, label="bad") if i.id == "r10" else i for i in reviews())), "data.jsonl")
    state.weights = RULE | {"popcorn": 12}
    issues = json.loads(audit("served")["summary.json"])["label_issues"]
    assert [issue["instance_id"] for issue in issues["most_doubtful"]] == ["r10"]


def test_data_without_labels_is_refused_before_any_call():
    write_data(Dataset(tuple(replace(instance, label=None) for instance in reviews(5))), "data.jsonl")
    with pytest.raises(InputError, match="holds no labels"):
        audit()
    assert not state.asked and not Path("report").exists()


@pytest.mark.parametrize("flags", ["--explainer occlusion", "--explainer occlusion,random"])
def test_a_rerun_asks_only_about_a_sample_of_the_items_and_gives_the_same_files(flags):
    first = audit(flags=flags)
    assert audit(flags=flags) == first
    assert set(state.asked) - {"A short text."} < {instance.text for instance in reviews()}


def test_an_interrupted_run_is_taken_up():
    whole, calls = audit(out="whole"), len(state.asked)
    state.interrupt_after = calls // 2
    audit(code=130)
    assert not Path("report/report.html").exists()
    state.interrupt_after = calls
    assert audit() == whole
    assert len(state.asked) < calls // 2 + 300


@pytest.mark.parametrize("change", ["model", "weights behind the function", "texts", "ids", "explainer", "seed"])
def test_nothing_kept_is_stale(change):
    model, flags = "served", "--probes 40 --explainer random"
    write_data(Dataset(tuple(instances := list(reviews(40)))), "data.jsonl")
    first = audit(model, flags=flags)
    if change == "weights behind the function":
        state.weights = RULE | {"w7": 5}
    elif change == "texts":
        instances = [replace(new, id=old.id) for old, new in zip(instances, instances[::-1], strict=True)]
    elif change == "ids":
        instances = [replace(instance, id=f"x{instance.id}") for instance in instances]
    write_data(Dataset(tuple(instances)), "data.jsonl")
    model = "sound" if change == "model" else model
    flags += {"explainer": " --explainer occlusion", "seed": " --seed 1"}.get(change, "")
    Path("report/suite.jsonl").unlink()
    assert audit(model, flags=flags) == audit(model, "fresh", flags) != first


@pytest.mark.parametrize("highlighted", [False, True])
def test_a_model_that_fails_on_edited_texts_is_counted_and_still_scored(highlighted):
    instances = tuple(reviews(60))
    marks = (frozenset(p for p, word in enumerate(i.words) if word in RULE) for i in instances)
    judgments = tuple(Judgment(i.id, "kim", i.label, m) for i, m in zip(instances, marks, strict=True))
    write_data(Dataset(instances, judgments * highlighted), "data.jsonl")
    known = {"A short text.", *(instance.text for instance in instances)}
    state.fails_on = lambda text: (
        text not in known and ("popcorn" in text or ("w1 " in text and text.count("[UNK]") == 3))
    )
    summary = json.loads(audit()["summary.json"])
    assert summary["coverage"]["scored"] == 60 > summary["counts"]["explained"] > 0
    assert "The model gave no answer on" in summary["conclusions"]["verdict"][-1]


def test_a_damaged_cache_is_named():
    Path("report").mkdir()
    Path("report/cache.sqlite").write_text("not a database" * 100)
    with pytest.raises(ServiceError, match=r"cache\.sqlite: cannot be used .* Delete it"):
        audit()


def test_a_suite_fails_until_the_shortcut_is_fixed_and_then_guards_the_fix():
    audit()
    audit("sound")
    assert "popcorn" in run("test report/suite.jsonl --model faulty.py:classify --junit junit.xml", 1)
    assert ElementTree.parse("junit.xml").find("testsuite/testcase/failure") is not None
    assert json.loads(run("test report/suite.jsonl --model sound.py:classify --json"))["passed"]
    write_data(Dataset(tuple(i for i in reviews() if "popcorn" not in i.words)), "plain.jsonl")
    gate = "compare plain.jsonl --before sound.py:classify --after faulty.py:classify --sample 0 --gate --json"
    assert not json.loads(run(gate))["regressions"]
    found = json.loads(run(f"{gate} --suite report/suite.jsonl", 1))
    assert {regression["scope"] for regression in found["regressions"]} == {"suite"}


def test_the_gate_lists_the_items_that_broke_and_lets_a_better_model_through():
    worse = "compare data.jsonl --before sound.py:classify --after faulty.py:classify --sample 0"
    found = json.loads(run(f"{worse} --gate --json", 1))
    assert found["broken_ids"] == [f"r{n}" for n in range(5, 240, 10)]
    assert [(r["scope"], r["name"]) for r in found["regressions"]] == [
        ("overall", ""),
        ("class", "bad"),
        ("class", "good"),
    ]
    assert "The items that broke: r5, r15" in run(worse)
    run("compare data.jsonl --before faulty.py:classify --after sound.py:classify --sample 0 --gate")


@pytest.mark.slow
def test_auditing_a_scikit_learn_model_never_imports_torch():
    import joblib
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    texts, labels = zip(*((instance.text, instance.label) for instance in reviews()), strict=True)
    joblib.dump(make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels), "model.joblib")
    for command in (
        "diagnose data.jsonl --model model.joblib --out report",
        "test report/suite.jsonl --model model.joblib",
        "compare data.jsonl --before model.joblib --after model.joblib --sample 5 --gate",
    ):
        arguments = [sys.executable, "-X", "importtime", "-m", "shouldknow", *command.split(), "--allow-pickle"]
        done = subprocess.run(arguments, capture_output=True, text=True)
        assert done.returncode in (0, 1) and done.stdout
        assert "torch" not in {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
