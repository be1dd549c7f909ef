"""Each function, given DataFrames and a model in memory, gives what its command gives for the same on disk."""

import inspect
import json
import logging
import pickle
from dataclasses import asdict, replace
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

import shouldknow
from shouldknow import ShouldKnowError
from shouldknow.ls_backend.cli.program import app
from tests.highlighted import reviews
from tests.mock_llm import mock_llm
from tests.released.surface import commands
from tests.studies import study

OTHERWISE = {
    *("as_json", "gate", "to", "share", "random_orders"),  # Ways to print, exit or write.
    *("column", "train", "project_file", "precision", "recall", "embedder", "unseen_explanations"),  # Other names.
    *(f"{side}_{setting}" for side in ("before", "after") for setting in ("markers", "rename")),
}
MODEL = "model.joblib --allow-pickle"


def table(count, seed, agreeing):
    rows = (
        (i.instance.id, i.instance.text, i.instance.label, i.instance.words[min(i.rationale)])
        for i in reviews(count, seed, agreeing=agreeing)
    )
    return pd.DataFrame(rows, columns=["id", "text", "label", "highlights"])


OLD, NEW, TEST = table(40, 0, 1), table(40, 1, 0.5), table(20, 2, 0.5)
# Its classes are spelt otherwise than the data's, so that every function has to match them.
PIPELINE = make_pipeline(CountVectorizer(), LogisticRegression()).fit(OLD["text"], OLD["label"].str.upper())


@pytest.fixture(scope="module", autouse=True)
def files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("library"))
        for name, frame in {"old": OLD, "new": NEW, "test": TEST}.items():
            frame.to_csv(f"{name}.csv", index=False)
        joblib.dump(PIPELINE, "model.joblib")
        yield


def command(line, codes=(0,)):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code in codes, done.output
    return json.loads(done.stdout) if "--json" in line else None


def as_on_disk(text):
    """A file and an object have versions of their own."""
    for rename in (None, {"BAD": "bad", "GOOD": "good"}):
        held, saved = (shouldknow.load_model(m, rename=rename, allow_pickle=True) for m in (PIPELINE, "model.joblib"))
        text = text.replace(held.version, saved.version)
    return text


@pytest.fixture(scope="module")
def diagnosis(files):
    return shouldknow.diagnose(NEW, model=PIPELINE, explainer="occlusion", training=OLD, unseen=TEST, out="ours")


@pytest.fixture(scope="module")
def trained(files):
    return shouldknow.train(NEW, "linear", test=TEST, architecture="linear", rationales=True)


def test_diagnose(diagnosis):
    command(f"diagnose new.csv --model {MODEL} --explainer occlusion --train old.csv --unseen test.csv --out theirs")
    for name in ("summary.json", "items.jsonl", "flags.csv", "risks.jsonl", "suite.jsonl"):
        assert as_on_disk(Path("ours", name).read_text()) == Path("theirs", name).read_text(), name
    items = diagnosis.to_pandas()
    assert list(items["id"]) == [*NEW["id"], *TEST["id"]] and list(items["text"]) == [*NEW["text"], *TEST["text"]]
    assert list(items["predicted"]) == [label.lower() for label in PIPELINE.predict(items["text"])]
    assert list(diagnosis.to_pandas("flags")["id"]) == list(pd.read_csv("theirs/flags.csv")["id"])
    assert list(diagnosis.to_pandas("findings")["id"]) == [f.id for f in diagnosis.summary.findings.ranked] != []


def test_explain():
    command(f"explain test.csv --model {MODEL} --explainer occlusion --out explained.jsonl")
    theirs = shouldknow.read_explanations("explained.jsonl", TEST).to_pandas()
    assert list(shouldknow.explain(TEST, PIPELINE, explainer="occlusion").to_pandas()["weights"]) == list(
        theirs["weights"]
    )


def test_train(trained):
    theirs = command("train new.csv --test test.csv --architecture linear --rationales --out theirs-linear --json")
    assert json.loads(json.dumps(asdict(replace(trained, model="theirs-linear")))) == theirs | {
        "dev": None,
        "model_labelled": None,
    }
    assert shouldknow.load_model(trained).version == trained.version
    assert trained.to_pandas().to_dict("records") == [{"split": "test"} | theirs["test"]]


@pytest.mark.parametrize("aimed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_repair(aimed):
    parts = {"rationales": aimed, "counter_examples": aimed}
    found = shouldknow.repair(
        NEW, "fixed", model=PIPELINE, training=OLD, evaluation=TEST, architecture="linear", **parts
    )
    line = f"repair new.csv --model {MODEL} --train old.csv --evaluation test.csv --architecture linear --out fixed"
    line += " --json" if aimed else " --json --no-rationales --no-counter-examples"
    assert json.loads(as_on_disk(found.model_dump_json())) == command(line)
    assert shouldknow.load_model(found).version == found.version
    assert dict(found.to_pandas().to_numpy()) == found.examples
    assert_shown(found, found.version)


def test_a_result_never_stands_for_a_later_model():
    first = shouldknow.train(OLD, "twice", architecture="linear")
    second = shouldknow.train(NEW, "twice", architecture="linear")
    with pytest.raises(ShouldKnowError, match="has changed since"):
        shouldknow.compare(TEST, first, second)
    only = shouldknow.repair(NEW, examples="examples.jsonl")
    assert_shown(only, "Examples: 40")
    with pytest.raises(ShouldKnowError, match="only examples"):
        shouldknow.load_model(only)


def test_a_repair_writes_over_no_input():
    with pytest.raises(ShouldKnowError, match="is an input"):
        shouldknow.repair(NEW, examples="old.csv", training="old.csv")
    assert pd.read_csv("old.csv").equals(OLD)


def test_an_llm_is_repaired_compared_and_learnt_from_as_by_the_commands(tmp_path):
    data = study(18, padding=1)
    shouldknow.write_data(data, "study.jsonl")
    with mock_llm() as server:
        llm = shouldknow.load_model(server.file(tmp_path / "llm.yaml", max_calls=10, probe_calls=0))
        with pytest.raises(ShouldKnowError, match="max_calls"):
            shouldknow.explain(data, llm)
        calls = len(server.requests)
        with pytest.raises(ShouldKnowError, match="max_calls"):
            shouldknow.explain(data, llm)
        assert len(server.requests) > calls

        file = server.file(tmp_path / "llm.yaml", probe_calls=0)
        found = shouldknow.repair(data, tmp_path / "new.yaml", model=file)
        theirs = command(f"repair study.jsonl --model {file} --out {found.model} --json")
        assert found.model_dump(mode="json") | {"calls": 0} == theirs and len(found.to_pandas()) == 2
        assert_shown(found, found.version)
        theirs = command(f"compare study.jsonl --before {file} --after {found.model} --json")
        assert shouldknow.compare(data, file, found).model_dump(mode="json") == theirs
        bare = [replace(instance, label=None) for instance in data.instances]
        assert shouldknow.train(bare, "taught", architecture="linear", teacher=file).model_labelled.items == 18


def test_compare(trained, diagnosis):
    found = shouldknow.compare(TEST, PIPELINE, trained, explainer="occlusion", suite=diagnosis, out="compared")
    line = f"compare test.csv --before {MODEL} --after linear --explainer occlusion --suite ours/suite.jsonl --json"
    assert json.loads(as_on_disk(Path("compared/comparison.json").read_text())) == (theirs := command(line))
    task = found.to_pandas().set_index("measure").loc["task_f1"]
    assert task["difference_low"] <= task["difference"] == theirs["measures"]["task_f1"]["difference"]["value"]
    assert_shown(found, "Task F1")


def test_curve():
    found = shouldknow.curve(OLD, test=TEST, items=[10], seeds=2)
    theirs = command("curve old.csv --test test.csv --items 10 --seeds 2 --json")
    assert found.model_dump(mode="json") == theirs
    assert found.to_pandas().loc[0, "gain"] == theirs["points"][0]["gain"]["value"]
    assert_shown(found, "<svg")


def test_run_suite(diagnosis):
    cases = [{"test": "cellar", "text": "fine cellar friday", "must_be": label} for label in ("good", "bad")]
    Path("suite.jsonl").write_text("\n".join(map(json.dumps, cases)))
    theirs = command(f"test suite.jsonl --model {MODEL} --json", codes=(1,))
    found = shouldknow.run_suite("suite.jsonl", PIPELINE)
    assert json.loads(as_on_disk(found.model_dump_json())) == theirs
    held, written = (shouldknow.run_suite(s, PIPELINE).to_pandas() for s in (diagnosis, "ours/suite.jsonl"))
    assert held.equals(written)
    assert not found and not found.passed and list(found.to_pandas()["failed"]) == [1]
    assert_shown(found, "failed")


@pytest.mark.parametrize("name", ["train", "repair", "compare", "curve", "diagnose", "explain"])
def test_flags_and_their_defaults_are_the_commands(name):
    flags = {p.name: p.default for p in commands(app)[name].params if not p.required}
    own = {p.name: p.default for p in inspect.signature(getattr(shouldknow, name)).parameters.values()}
    elsewhere = {
        *inspect.signature(shouldknow.read_data).parameters,
        *inspect.signature(shouldknow.load_model).parameters,
    }
    elsewhere |= {*shouldknow.AnalysisOptions.model_fields, *inspect.signature(shouldknow.get_explainer).parameters}
    assert not flags.keys() - own.keys() - elsewhere - OTHERWISE
    shared = [key for key in own.keys() & flags.keys() if own[key] != ()]
    assert shared and {key: own[key] for key in shared} == {key: flags[key] for key in shared}


def assert_shown(result, part):
    assert len(repr(result)) < 300 and "\n" not in repr(result) and str(result) == repr(result)
    assert part in result._repr_html_()
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_results_are_short_and_show_their_highlights(diagnosis, trained):
    assert_shown(
        diagnosis,
        'class="sk-spurious">' + diagnosis.flagged[0][0].instance.words[min(diagnosis.flagged[0][0].evidence)],
    )
    page = shouldknow.diagnose(TEST.drop(columns="highlights"), options={"sample": 0}, model=trained)._repr_html_()
    assert 'class="sk-for" style' in page and 'class="sk-spurious"' not in page
    assert_shown(trained, trained.version)
    assert_shown(shouldknow.read_data(NEW), f'class="sk-known">{NEW["highlights"][0]}<')
    assert_shown(shouldknow.explain(TEST, trained), 'class="sk-for" style="--share: 1.0"')
    assert_shown(shouldknow.measure_agreement(NEW), "1 annotator")


def test_peoples_text_stays_text_and_much_data_stays_a_small_cell():
    hostile = "<img src=x onerror=alert(1)>"
    rows = [{"id": f"{hostile}{n}", "text": f"{hostile} great {'w1 ' * 200}{n}", "label": hostile} for n in range(8)]
    model = shouldknow.load_model(PIPELINE, rename={"BAD": hostile})
    for result in (
        shouldknow.read_data(rows),
        shouldknow.explain(rows, model, explainer="random"),
        shouldknow.diagnose(rows, model=model, explainer="random", options={"sample": 0}),
    ):
        assert "<img" not in (page := result._repr_html_()) and "&lt;img" in page and len(page) < 50_000


def test_explanations_are_taken_in_every_form_that_we_give_them():
    data, model, options = shouldknow.read_data(TEST), shouldknow.load_model(PIPELINE), {"sample": 0}
    made = shouldknow.explain(data, model, explainer="occlusion")
    stream = shouldknow.explain_all(model, shouldknow.get_explainer("occlusion"), data.instances)
    expected = shouldknow.diagnose(data, dict(made), options).to_pandas()
    assert len(expected) == len(TEST)
    assert_shown(shouldknow.diagnose(data, {}), "with no prediction")
    for given in (made, list(made.values()), stream):
        assert shouldknow.diagnose(data, given, options).to_pandas().equals(expected)
    for given, other, message in [
        (stream, TEST, "only once"),
        (made, NEW, "No id of the explanations"),
        (made, TEST.assign(text=TEST["text"].str.replace("w", "v")), "is of another text"),
        (dict(made), TEST.assign(text=TEST["text"] + " more"), "has 11 words, and its explanation 10 weights"),
        ([*made.values()] * 2, TEST, "several explanations"),
        (PIPELINE, TEST, "A model goes in model="),
    ]:
        with pytest.raises(ShouldKnowError, match=message):
            shouldknow.diagnose(other, given)


def test_a_warning_comes_once_and_another_models_explanations_get_one(caplog, trained):
    data = pd.concat([TEST, pd.DataFrame([{"id": "x", "text": "fine", "label": "odd", "highlights": "fine"}])])
    made = shouldknow.explain(data, PIPELINE, explainer="occlusion")
    for given in (None, made):
        caplog.clear()
        shouldknow.diagnose(data, given, {"sample": 0}, model=PIPELINE, explainer=None if given else "occlusion")
        assert [r.getMessage() for r in caplog.records if r.levelno >= logging.WARNING] == [
            "The data has 'odd', which the model never gives."
        ]
    shouldknow.diagnose(data, made, {"sample": 0}, model=trained)
    assert "Are they another model's?" in caplog.text


RIGHT = {
    "AnalysisOptions": {},
    "ModelSpec": {"source": "linear"},
    "compare": {"data": "test.csv", "before": "linear", "after": "linear", "sample": 0},
    "connect": {},
    "curve": {"data": "old.csv"},
    "diagnose": {"dataset": "test.csv", "model": "linear"},
    "explain": {"data": "test.csv", "model": "linear"},
    "explain_all": {"model": "linear", "explainer": "random", "instances": []},
    "get_explainer": {"name": "shap"},
    "load_model": {"spec": "linear"},
    "measure_agreement": {"dataset": "test.csv"},
    "read_data": {"path": "test.csv"},
    "read_explanations": {"path": "explained.jsonl", "dataset": "test.csv"},
    "repair": {"data": "new.csv", "out": "unwritten", "architecture": "linear"},
    "run_suite": {"suite": "ours/suite.jsonl", "model": "linear"},
    "train": {"data": "new.csv", "out": "unwritten", "architecture": "linear"},
    "write_data": {"dataset": "test.csv", "path": "unwritten"},
    "write_report": {"folder": "unwritten"},
}


@pytest.mark.parametrize("name", sorted(set(shouldknow.__all__) - {"ShouldKnowError"}))
def test_every_wrong_argument_is_our_error(name, diagnosis, trained):
    function, right = (
        getattr(shouldknow, name),
        RIGHT[name] | {"diagnosis": diagnosis} if name == "write_report" else RIGHT[name],
    )
    for parameter in (*inspect.signature(function).parameters, "misspelt"):
        for wrong in (object(), [object()], -2.5, {"a": object()}):
            with pytest.raises(ShouldKnowError):
                found = function(**right | {parameter: wrong})
                pytest.fail(f"{parameter}={wrong} gave {list(found) if name == 'explain_all' else found}")
    assert not Path("unwritten").exists()


def test_labels_that_differ_are_refused_with_the_argument_that_joins_them():
    data = TEST.assign(label=TEST["label"].map({"good": "it's fine", "bad": "a=b, c."}))
    with pytest.raises(ShouldKnowError, match=r"as in: rename=\{'BAD': 'a=b, c.', 'GOOD': \"it's fine\"\}\n"):
        shouldknow.diagnose(data, model=PIPELINE)
    with pytest.raises(ShouldKnowError, match=r"as in: load_model\(…, rename=\{'BAD'"):
        shouldknow.compare(data, PIPELINE, PIPELINE)
    with pytest.raises(ShouldKnowError, match="no label called 'nothing'"):
        shouldknow.diagnose(TEST, model=PIPELINE, options=shouldknow.AnalysisOptions(negative_label="nothing"))


def test_the_package_says_that_it_is_typed():
    assert (Path(shouldknow.__file__).parent / "py.typed").is_file()
    assert set(shouldknow.__all__) <= set(dir(shouldknow))
