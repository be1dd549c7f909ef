import json

import numpy as np
import pytest
from typer.testing import CliRunner

from shouldknow import ShouldKnowError, read_data
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Explanation
from shouldknow.analysis.metrics.eraser.erasing import result_of
from shouldknow.analysis.metrics.eraser.results import write_results
from shouldknow.analysis.metrics.eraser.scoring import score_results
from shouldknow.ls_backend.cli.program import app

WORDS = "a b c good e f g h i j"
MODEL = """
def classify(texts):
    return [{"no": 0.1, "yes": 0.9} if "good" in text else {"no": 0.8, "yes": 0.2} for text in texts]
"""


class Keyword:
    """Says yes when it can see "good"."""

    labels = ("no", "yes")

    def predict_masked(self, instance, keep, *, remove=False):
        assert remove
        yes = np.where(keep[:, instance.words.index("good")], 0.9, 0.2)
        return np.c_[1 - yes, yes]


@pytest.fixture
def folder(tmp_path):
    evidence = [[{"docid": "d", "start_token": 3, "end_token": 5, "start_sentence": 0, "end_sentence": 1}]]
    lines = [{"annotation_id": n, "classification": "yes", "docids": ["d"], "evidences": evidence} for n in (1, 2)]
    (tmp_path / "val.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "docs.jsonl").write_text(json.dumps({"docid": "d", "document": WORDS.replace(" f", "\nf")}))
    return tmp_path


def result(id, spans=(), **fields):
    hard = [{"start_token": start, "end_token": end} for start, end in spans]
    own = {key: fields.pop(key) for key in list(fields) if key.startswith(("soft", "docid"))}
    return {"annotation_id": id, "rationales": [{"docid": "d", "hard_rationale_predictions": hard} | own]} | fields


def score(folder, *results, **options):
    (folder / "results").write_text("\n".join(map(json.dumps, results)))
    return score_results(folder, "val", folder / "results", **options)


def flat(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in flat(part, (*path, name)).items()}


@pytest.mark.parametrize("name", [pytest.param(n, marks=pytest.mark.slow) for n in ("movies", "multirc")] + ["fever"])
def test_the_official_scorers_figures(public_data, name):
    official = flat(json.loads((public_data / f"eraser-check/{name}_val_scores.json").read_text()))
    ours = flat(
        score_results(public_data / "eraser" / name, "val", public_data / f"eraser-check/{name}_val_results.jsonl")
    )
    assert {key: ours[key] for key in official} == pytest.approx(official, abs=1e-9)


def test_nothing_predicted_scores_zero_even_in_the_first_line(folder):
    assert score(folder, result(1), result(2))["token_prf"]["instance_micro"] == {"p": 0, "r": 0, "f1": 0}
    scores = score(folder, result(1), result(2, [(3, 6)]))
    assert scores["token_prf"]["instance_micro"] == pytest.approx({"p": 2 / 3, "r": 0.5, "f1": 4 / 7})
    assert scores["iou_scores"][0]["micro"] == pytest.approx({"p": 1, "r": 0.5, "f1": 2 / 3})


def test_tied_weights_flatter_auprc_and_not_average_precision(folder):
    tied = {"soft_rationale_predictions": [0] * 10, "soft_sentence_predictions": [1, 0]}
    scores = score(folder, result(1, **tied), result(2, **tied))
    assert scores["token_soft_metrics"] == pytest.approx({"auprc": 0.6, "average_precision": 0.2, "roc_auc_score": 0.5})
    assert scores["sentence_soft_metrics"]["auprc"] == 1


def test_a_document_without_evidence_defines_no_soft_score(folder):
    (folder / "val.jsonl").write_text('{"annotation_id": 1, "evidences": []}')
    assert set(score(folder, result(1, soft_rationale_predictions=[1] * 10))["token_soft_metrics"].values()) == {None}


def test_a_class_that_no_item_has_and_a_probability_of_zero(folder):
    sure = {"classification_scores": {"no": 1, "yes": 0}, "sufficiency_classification_scores": {"no": 0.5, "yes": 0.5}}
    scores = score(folder, *(result(n, classification="no", **sure) for n in (1, 2)))["classification_scores"]
    assert [scores[key] for key in ("accuracy", "sufficiency", "sufficiency_kl", "comprehensiveness")] == [
        0,
        0.5,
        None,
        None,
    ]


def test_items_without_a_result_are_missed_or_left_out(folder):
    recalls = [score(folder, result(1, [(3, 5)]), subset=s)["token_prf"]["instance_micro"]["r"] for s in (False, True)]
    assert recalls == [0.5, 1]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([result(1, docid="other")], "line 1: there is no document 'other'"),
        ([result(9)], "no result for any item"),
        ([result(1), result("1")], "line 2: the id '1' is repeated"),
        ([result(1, [(0, 11)])], "runs past the end"),
        ([result(1, [(0, 3), (2, 4)])], "overlap"),
        ([result(1, soft_rationale_predictions=[1])], "has 10 tokens"),
        ([result(1, soft_rationale_predictions=[1] * 10), result(2)], "line 2: .* in some rationales"),
        ([result(1, classification="yes"), result(2)], "line 2: .* in some results"),
        ([result(1, classification="yes")], "1 of the split's 2 items have no result.*--subset"),
        ([result(1, classification="yes", classification_scores={"yes": 0})], "erased whole"),
        ([result(1, classification="yes", classification_scores={"yes": float("nan")})], "finite"),
        ([result(1, classification="yes", classification_scores={"no": 1})], "must hold the class"),
    ],
)
def test_results_that_cannot_be_scored_are_named(folder, results, message):
    with pytest.raises(ShouldKnowError, match=message):
        score(folder, *results)


def test_the_true_explanation_is_faithful_and_random_orders_are_not(folder):
    instances, weights = read_data(folder / "val.jsonl").instances, tuple(float(w == "good") for w in WORDS.split())
    results = [
        result_of(Keyword(), i, Explanation(i.id, "yes", weights), share=0.1, random_orders=50) for i in instances
    ]
    write_results(folder / "results", results)
    scores = score_results(folder, "val", folder / "results")
    ours, random = scores["classification_scores"], scores["random_baseline"]["classification_scores"]
    assert [ours["comprehensiveness"], ours["comprehensiveness_aopc"], ours["sufficiency_aopc"]] == pytest.approx(
        [0.7, 0.7, 0]
    )
    # The five thresholds take 1, 1, 1, 2 and 5 of the ten words.
    assert random["comprehensiveness_aopc"] == pytest.approx(0.7 * 0.2, abs=0.07)
    assert (results[0].annotation_id, scores["token_prf"]["instance_macro"]["p"]) == (1, 1)


def test_explain_writes_what_score_reads(folder):
    (folder / "model.py").write_text(MODEL)
    run, out = CliRunner().invoke, str(folder / "out")
    explain = [
        "explain",
        str(folder / "val.jsonl"),
        "--model",
        f"{folder}/model.py:classify",
        "--explainer",
        "occlusion",
    ]
    # A share of 1 erases the whole text.
    assert run(app, [*explain, "--to", "eraser", "--share", "1", "--out", out]).exit_code == 0
    command = ["score", str(folder), "--split", "val", "--results", out]
    assert json.loads(run(app, [*command, "--json"]).stdout)["classification_scores"][
        "comprehensiveness"
    ] == pytest.approx(0.7)
    assert "Average precision" in run(app, command).stdout
    assert "--rename" in str(run(app, [*explain, "--to", "eraser", "--rename", "yes=si", "--out", out]).exception)


def test_predicted_labels_meet_the_splits(folder):
    def accuracy(label, other, **options):
        results = (result(n, classification=label, classification_scores={label: 0.9, other: 0.1}) for n in (1, 2))
        return score(folder, *results, **options)["classification_scores"]["accuracy"]

    assert accuracy("YES", "NO") == accuracy("1", "0", rename={"1": "yes"}) == 1
    with pytest.raises(InputError, match="--rename"):
        accuracy("1", "0")
