"""Faithfulness, and the choice among explainers."""

import json
from dataclasses import replace

import numpy as np
import pytest

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Entity, Explanation, Instance, Judgment
from shouldknow.analysis.evaluation.alignment import Baseline, Scores
from shouldknow.analysis.evaluation.explainers import ExplainerScores, recommend
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.analysis.metrics.faithfulness import Faithfulness, faithfulness, units_of
from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.explainers.comparison import rank_explainers, trials_of, try_all
from tests.conftest import run_cli
from tests.toy_models import Formula

TEN = Instance.from_words("a", list("abcdefghij"))
PAIRS = tuple(
    Instance.from_words(str(n), [f"w{n}", *"bcdefghijklm"], subject=Entity(0, 1), object=Entity(3, 4), label="yes")
    for n in range(6)
)


def test_units_keep_entities_whole_and_leave_out_unread_words():
    instance = replace(TEN, subject=Entity(1, 3), object=Entity(2, 5))
    assert units_of(instance, unread={4, 6, 7, 8}) == [(0,), (1, 2, 3, 4), (5,), (9,)]
    assert units_of(replace(instance, object=Entity(3, 5)))[1:3] == [(1, 2), (3, 4)]


def test_faithfulness_worked_by_hand():
    def probability(keep):
        return 0.1 + 0.6 * keep[:, 9] + 0.2 * keep[:, 8]

    rising = Explanation("a", "yes", tuple(range(10)))
    # The five shares take 1, 1, 1, 2 and 5 of the ten words.
    found = faithfulness(TEN, rising, probability)
    assert (found.comprehensiveness, found.sufficiency) == pytest.approx(((3 * 0.6 + 2 * 0.8) / 5, 3 * 0.2 / 5))
    found = faithfulness(TEN, replace(rising, weights=rising.weights[::-1]), probability)
    assert (found.comprehensiveness, found.sufficiency) == pytest.approx((0, 0.8))


def test_an_explainer_that_pleases_people_but_misdescribes_the_model_is_not_recommended():
    dataset = Dataset(PAIRS, tuple(Judgment(i.id, "ann", "yes", frozenset(range(4))) for i in PAIRS))
    model = Formula(lambda keep: 6 * keep[:, 10] - 3)
    explainers = [get_explainer(name) for name in ("between", "occlusion")]
    comparison, explanations = rank_explainers(
        explainers, trials_of(model, explainers, PAIRS), dataset, AnalysisOptions()
    )
    between, occlusion = comparison.explainers
    assert (between.alignment.context_f1, occlusion.alignment.context_f1) == (1, 0)
    assert comparison.recommended == explanations["0"].explainer == "occlusion"
    assert occlusion.faithfulness.comprehensiveness > comparison.chance.comprehensiveness


def test_diagnose_compares_explainers_and_reports_with_the_one_it_recommends(tmp_path):
    data, out = tmp_path / "data.jsonl", tmp_path / "report"
    write_data(Dataset(PAIRS, tuple(Judgment(i.id, "ann", "yes", frozenset({0, 3, 10})) for i in PAIRS)), data)
    (tmp_path / "model.py").write_text(
        "def f(texts): return [[0.1, 0.9] if ' k ' in t else [0.9, 0.1] for t in texts]\nf.labels = ['no', 'yes']"
    )
    command = "diagnose", data, "--model", f"{tmp_path / 'model.py'}:f", "--out", out, "--explainer"
    assert "Choose from" in run_cli(*command, "between,gradient", code=2).stderr
    assert not out.exists()
    assert "Recommended: occlusion" in run_cli(*command, "between, occlusion,between").stdout
    summary = json.loads((out / "summary.json").read_text())
    assert [row["name"] for row in summary["comparison"]["explainers"]] == ["between", "occlusion"]
    assert (summary["explainers"], summary["alignment"]["all"]["context_f1"]) == (["occlusion"], 1)
    assert "Which explainer to trust?" in (out / "report.html").read_text()


def test_explainers_share_model_calls_and_still_give_their_own_weights():
    def formula(keep):
        return np.tanh(keep @ np.cos(np.arange(30)))

    instance, explainers = Instance.from_words("a", ["w"] * 30), [get_explainer("lime"), get_explainer("shap")]
    together, apart = Formula(formula), Formula(formula)
    tried = try_all(together, explainers, [instance])
    together.masks.clear()
    assert [trial.explanation for trial in next(tried)] == [e.explain(apart, instance) for e in explainers]
    assert len({mask.tobytes() for mask in together.masks}) == len(together.masks) < len(apart.masks)


def standing(name, comprehensiveness, context_f1, seconds):
    scores = Scores(9, 1, 1, 1, 9 if context_f1 else 0, context_f1, Baseline(0.4, context_f1 and 0.3))
    return ExplainerScores(name, scores, Faithfulness(comprehensiveness, 0.5), seconds)


@pytest.mark.parametrize(
    ("cheap", "dear", "name", "reason"),
    [
        ((0.5, 0.5), (0.55, 0.51), "cheap", "the cheapest that agrees"),
        ((0.5, 0.4), (0.55, 0.6), "dear", "agrees best"),
        ((0.2, 0.9), (0.55, 0.4), "dear", "clearly better"),
        ((0.5, None), (0.55, None), "cheap", "no human rationales"),
        ((0.0, 0.5), (0.1, 0.5), "dear", "None of these"),
    ],
)
def test_the_recommendation(cheap, dear, name, reason):
    found = recommend([standing("dear", *dear, 2), standing("cheap", *cheap, 0.1)], Faithfulness(0.1, 0.5))
    assert found[0] == name
    assert reason in found[1]
