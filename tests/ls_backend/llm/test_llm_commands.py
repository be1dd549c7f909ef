"""An LLM wherever --model works, and what `repair` and `train` make of it."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from random import Random
from subprocess import check_output

import pytest

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.renaming import RenamedModel, Renaming
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.analysis.metrics.quotes import check_quotes
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer, prefill_explainer
from shouldknow.ls_backend.models import ModelSpec, describe_model
from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.models.model_file import read_model_file
from tests.mock_llm import CUES, answer, by_cues, completion, text_of
from tests.studies import study

STUDY = study(60, padding=3)
SHORTCUT = CUES | {"meanwhile": "founded"}


@pytest.fixture(autouse=True)
def files(server, tmp_path):
    write_data(STUDY, tmp_path / "data.jsonl")
    server.file(tmp_path / "llm.yaml", probe_calls=60)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def refusing(texts, respond):
    return lambda request: completion(None, refusal="No.") if text_of(request) in texts else respond(request)


def test_a_diagnosis_keeps_to_its_calls_tests_the_quotes_and_is_free_the_second_time(server, run, caplog):
    server.respond = by_cues(SHORTCUT)
    printed = run("diagnose data.jsonl --model llm.yaml --out first").stdout
    assert "up to 180 calls" in caplog.text
    assert 60 < len(server.requests) <= 3 * 60 + 60
    summary, page = json.loads(Path("first/summary.json").read_text()), Path("first/report.html").read_text()
    # Without "meanwhile", an item that is about founding still has its cue.
    assert [summary["quotes"][test]["hits"] for test in ("needed", "enough", "held")] == [40, 50, 40]
    for shown in (printed, page):
        assert "held on 40 of 50" in " ".join(shown.split())
        assert "confidence is not measured" in " ".join(shown.split())
    assert "% sure" not in Path("first/flags.csv").read_text()
    assert {item["confidence"] for item in lines("first/items.jsonl")} == {None}
    server.requests = []
    run("diagnose data.jsonl --model llm.yaml --out second")
    assert not server.requests
    assert json.loads(Path("second/summary.json").read_text()) == summary


def test_invented_evidence_fails_its_tests(server, llm):
    def invent(request):
        label = json.loads(by_cues()(request).body["choices"][0]["message"]["content"])["label"]
        fillers = [word for word in text_of(request).split() if word.startswith("filler")]
        return answer(request, label, [*fillers[:1], "not in any text"])

    server.respond, items = invent, [i for i in STUDY.instances[:9] if i.label != "no_relation"]
    check = check_quotes(list(zip(items, explain_all(llm(), get_explainer("quotes"), items), strict=True)))
    assert (check.quotes, check.unmatched, check.held.items, check.needed.hits, check.enough.hits) == (12, 6, 6, 0, 0)


def test_items_without_a_prediction_are_counted_and_never_get_a_label(server, run):
    data = STUDY.only(STUDY.instances[:24])
    write_data(data, "data.jsonl")
    server.respond = refusing({i.text for i in data.instances[:5]}, by_cues(sure=0.9))
    answered = [i.id for i in data.instances[5:]]
    assert "No prediction: 5" in run("explain data.jsonl --model llm.yaml --out e.jsonl").stdout
    run("predict data.jsonl --model llm.yaml --out p.jsonl")
    assert [line["id"] for line in lines("e.jsonl")] == [line["id"] for line in lines("p.jsonl")] == answered
    for source in ("--model llm.yaml", "--explanations e.jsonl"):
        assert "not measured" not in run(f"diagnose data.jsonl {source} --out report").stdout
        summary = json.loads(Path("report/summary.json").read_text())
        assert (summary["counts"]["correct"], summary["counts"]["incorrect"]) == (19, 0)
        assert (summary["coverage"]["left_out"]["not_predicted"], summary["quotes"]["held"]["hits"]) == (5, 12)
    write_data(Dataset(tuple(replace(i, label=None) for i in data.instances)), "pool.jsonl")
    run("select pool.jsonl --budget 6 --model llm.yaml --embedder none --out next.jsonl")
    assert len(lines("next.jsonl")) == 6


def test_a_run_that_stops_at_max_calls_writes_no_report(server, run, tmp_path):
    server.file(tmp_path / "llm.yaml", max_calls=7)
    with pytest.raises(ServiceError, match="max_calls"):
        run("diagnose data.jsonl --model llm.yaml --out report")
    assert (len(server.requests), Path("report/report.html").exists()) == (7, False)


def test_a_prefill_takes_one_call_and_a_renamed_llm_keeps_its_quotes(server, llm):
    model, item = RenamedModel(llm(), Renaming({"works_for": "employed_by"})), STUDY.instances[1]
    found = prefill_explainer(model).explain(model, item)
    assert (found.label, found.confidence, len(server.requests)) == ("employed_by", None, 1)
    assert [word for word, weight in zip(item.words, found.weights, strict=True) if weight] == ["joined"]
    assert default_explainer(model) == "quotes"


def learning(request):
    """Takes "meanwhile" for a cue, until an example shows it under another label."""
    turns = [message["content"] for message in request["messages"][1:-1]]
    shown = any("meanwhile" in a and '"founded"' not in b for a, b in zip(turns[::2], turns[1::2], strict=True))
    return by_cues(CUES if shown else SHORTCUT)(request)


@pytest.mark.slow
def test_repair_writes_a_prompt_that_cures_a_confirmed_finding_and_compare_and_test_agree(server, run, tmp_path):
    server.respond, data = learning, study(150, padding=3)
    server.file(tmp_path / "llm.yaml", probe_calls=200)
    held_back = tuple(map(as_evaluation, data.instances[:30]))
    write_data(replace(data, instances=held_back + data.instances[30:]), "data.jsonl")
    done = json.loads(run("repair data.jsonl --model llm.yaml --out new/better.yaml --json").stdout)
    assert (done["adopted"], done["validation"]["change"], done["calls"]) == (True, "better", len(server.requests))
    assert done["validation"]["after"]["value"] == 1
    assert any("meanwhile" in claim for claim in done["findings"])
    assert not {text_of(request) for request in server.requests} & {instance.text for instance in held_back}
    assert describe_model(ModelSpec(source="new/better.yaml")).version == done["version"] != done["earlier"]
    examples = read_model_file("new/better.yaml").examples
    assert {(e.label, e.evidence) for e in examples} >= {("works_for", ("joined",)), ("no_relation", ())}
    with_examples = [request for request in server.requests if len(request["messages"]) > 2]
    assert not {text_of(request) for request in with_examples} & {example.text for example in examples}

    write_data(
        data.only(i for i in data.instances if i in data.instances[:30] or i.text == examples[0].text), "t.jsonl"
    )
    compared = json.loads(run("compare t.jsonl --before llm.yaml --after new/better.yaml --json").stdout)
    assert (compared["corrected"], compared["broken"], compared["coverage"]["left_out"]["trained_on"]) == (10, 0, 1)
    run("diagnose t.jsonl --model llm.yaml --out report")
    assert [run(f"test report/suite.jsonl --model {m}").exit_code for m in ("llm.yaml", "new/better.yaml")] == [1, 0]


def test_examples_that_do_harm_are_not_adopted(server, run):
    write_data(STUDY.only(STUDY.instances[:20]), "data.jsonl")
    server.respond = lambda request: by_cues({} if len(request["messages"]) > 2 else CUES)(request)
    assert "stays as it was" in run("repair data.jsonl --model llm.yaml --out new.yaml --no-counter-examples").stdout
    assert read_model_file("new.yaml") == read_model_file("llm.yaml")


def test_examples_without_highlights_do_not_teach_the_model_to_quote_nothing(server, run):
    write_data(Dataset(STUDY.instances[:20]), "data.jsonl")
    run("repair data.jsonl --model llm.yaml --out new.yaml --no-counter-examples")
    messages = server.requests[-1]["messages"]
    assert " is works_for" in messages[0]["content"]
    assert {json.loads(m["content"])["label"] for m in messages if m["role"] == "assistant"} == {"no_relation"}


def test_the_prompts_of_a_repair_share_one_max_calls(server, run, tmp_path):
    server.file(tmp_path / "llm.yaml", max_calls=70, probe_calls=0)
    with pytest.raises(ServiceError, match="max_calls"):
        run("repair data.jsonl --model llm.yaml --out new.yaml")
    assert (len(server.requests), Path("new.yaml").exists()) == (70, False)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("repair data.jsonl --model llm.yaml --out folder", "end --out in .yaml"),
        ("repair data.jsonl --model llm.yaml --out llm.yaml", "llm.yaml"),
        ("repair data.jsonl --model llm.yaml --architecture linear --out new.yaml", "name a folder"),
        ("repair few.jsonl --model llm.yaml --out new.yaml", "10 or more labelled items"),
        ("train data.jsonl --teacher llm.yaml --out small", "no unlabelled item"),
        ("diagnose data.jsonl --model llm.yaml --explainer quotes,shap --out report", "Name one"),
        ("diagnose data.jsonl --model lml.yaml --out report", "lml.yaml: "),
    ],
)
def test_a_mistake_costs_no_call(server, run, command, cause):
    write_data(STUDY.only(STUDY.instances[:6]), "few.jsonl")
    with pytest.raises(InputError, match=cause):
        run(command)
    assert not server.requests


@pytest.mark.slow
def test_its_labels_and_evidence_train_a_local_model_that_is_marked_as_model_labelled(server, run):
    pool = [replace(i, label=None) for i in STUDY.instances[:45]]
    write_data(Dataset((as_evaluation(pool[0]), STUDY.instances[1], *pool[2:])), "pool.jsonl")
    write_data(Dataset(STUDY.instances[45:]), "test.jsonl")
    command = "train pool.jsonl --teacher llm.yaml --architecture linear --rationales --test test.jsonl --out small"
    assert "Model-labelled by version" in run(command).stdout
    origin = Card.read(Path("small")).model_labelled
    assert (origin.items, origin.with_evidence, len(server.requests)) == (43, 28, 43)
    assert origin.teacher == describe_model(ModelSpec(source="llm.yaml")).version
    compared = json.loads(run("compare test.jsonl --before llm.yaml --after small --json").stdout)
    assert (compared["explainer"], compared["measures"]["task_f1"]["after"]["value"]) == ("coefficients, quotes", 1)


@pytest.mark.slow
def test_a_repair_into_a_local_model_learns_the_pool_with_its_evidence(run):
    write_data(STUDY.only(STUDY.instances[:9]), "data.jsonl")
    write_data(Dataset(STUDY.instances[9:21]), "pool.jsonl")
    only_pool = "--pool pool.jsonl --no-rules --no-counter-examples"
    run(f"repair data.jsonl --model llm.yaml {only_pool} --architecture linear --out small")
    origin = Card.read(Path("small")).model_labelled
    assert (origin.items, origin.with_evidence) == (12, 8)


@pytest.mark.slow
def test_a_model_that_answers_at_random_gains_nothing_clear_from_repair(server, run):
    server.respond = lambda request: answer(request, Random(str(request)).choice(list(CUES.values())), [])
    done = run("repair data.jsonl --model llm.yaml --out new.yaml --no-counter-examples --json")
    assert json.loads(done.stdout)["validation"]["change"] == "unclear"


@pytest.mark.slow
def test_auditing_an_endpoint_never_imports_torch(tmp_path):
    script = """
import sys
from shouldknow.ls_backend.cli.program import app
for command in (
    "diagnose data.jsonl --model llm.yaml --out report",
    "test report/suite.jsonl --model llm.yaml",
    "repair data.jsonl --model llm.yaml --out new.yaml",
    "compare data.jsonl --before llm.yaml --after new.yaml",
):
    app(command.split(), standalone_mode=False)
print(sorted({"torch", "transformers", "openai"} & sys.modules.keys()))
"""
    assert check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).endswith("['openai']\n")
