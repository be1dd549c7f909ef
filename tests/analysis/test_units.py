from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from shouldknow import AnalysisOptions, diagnose
from shouldknow.analysis.core.records import Dataset, Explanation, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.crowd.agreement import measure_agreement
from shouldknow.analysis.flags.pipeline import FittedState, fit
from shouldknow.analysis.metrics.alignment import align
from shouldknow.analysis.metrics.cuts import EvidenceRule, evidence
from tests.records import at, explained, judged

REVIEW = instance_from_text("a", "We went on Monday. The soup was cold! Never again?", label="bad")
VOTES = (judged(REVIEW, "kim", "bad", "soup"), judged(REVIEW, "lee", "bad", "cold"))
TEXTS = [instance_from_text(str(n), f"one two three four five six seven text{n}") for n in range(40)]


def test_people_who_mark_other_words_of_one_sentence_agree_by_sentence():
    agreement = measure_agreement(Dataset((REVIEW,), VOTES))
    assert (agreement.pairwise_f1, agreement.sentence_f1, agreement.sentence_alpha) == (0, 1, 1)


def test_scoring_and_prefill_by_sentence():
    explanation = explained(REVIEW, "bad", was=3, Monday=2, went=-1)
    diagnosis = diagnose(Dataset((REVIEW,), VOTES), {"a": explanation}, AnalysisOptions(unit="sentence"))
    assert (diagnosis.summary.alignment["all"].f1, diagnosis.summary.ceiling.f1) == (1, 1)
    assert evidence(REVIEW, explanation, diagnosis.summary.plausibility[-1].rule) == at(REVIEW, "The soup was cold !")
    assert not diagnosis.flags
    assert diagnose(Dataset((REVIEW,), VOTES), {"a": explanation}).summary.alignment["all"].items == 0


def fitted(weights, marks, texts=TEXTS):
    judgments = tuple(Judgment(i.id, name, "x", frozenset(marks(n))) for n, i in enumerate(texts) for name in "ab")
    explanations = {i.id: Explanation(i.id, "x", weights(n), explainer="shap") for n, i in enumerate(texts)}
    calibration = fit(Dataset(tuple(texts), judgments), explanations, AnalysisOptions()).state
    return FittedState.model_validate_json(calibration.model_dump_json()).evidence


def test_prefill_takes_the_rule_that_did_best_once_there_are_enough_judgments():
    def weights(n):
        return tuple((n + 1) * weight for weight in (1 + n * n, 1, 1 - 1e-3, 0.9, 0.8, 0, 0, 0))

    rule = fitted(weights, lambda n: range(3))
    assert (rule.cut, rule.value) == ("top-k", 3)
    assert fitted(weights, lambda n: range(3), TEXTS[:10]) == EvidenceRule()


def test_a_global_threshold_is_not_applied_to_another_explainers_weights():
    rule = fitted(
        lambda n: tuple((1 + n * (p == 0) if p <= n % 4 else 0.9) - p / 99 for p in range(8)),
        lambda n: range(n % 4 + 1),
    )
    assert rule.cut == "global"
    small = Explanation("0", "x", (0.01, 0, 0, 0, 0, 0, 0, 0), explainer="shap")
    assert evidence(TEXTS[0], small, rule) == frozenset()
    assert evidence(TEXTS[0], replace(small, explainer="gradient"), rule) == {0}


def test_noise_is_not_rewarded_with_the_whole_text():
    rng = np.random.default_rng(0)
    rule = fitted(lambda n: tuple(rng.random(8)), lambda n: {n % 8})
    assert len(evidence(TEXTS[0], Explanation("0", "x", tuple(rng.random(8))), rule)) <= 3


def test_kappa_and_alpha_are_those_of_the_libraries():
    marks = np.random.default_rng(0).random((2, len(TEXTS), 8)) < 0.3
    marks[:, :, 0] = True
    judgments = tuple(
        Judgment(instance.id, name, "x", frozenset(np.flatnonzero(row).tolist()))
        for name, rows in zip("ab", marks, strict=True)
        for instance, row in zip(TEXTS, rows, strict=True)
    )
    explanations = {i.id: Explanation(i.id, "x", (1, 0, 0, 0, 0, 0, 0, 0)) for i in TEXTS}
    summary = diagnose(Dataset(tuple(TEXTS), judgments), explanations).summary
    engine = np.zeros_like(marks)
    engine[:, :, 0] = True
    (found,) = summary.plausibility
    assert found.model_with_people.kappa == pytest.approx(cohen_kappa_score(engine.ravel(), marks.ravel()))
    assert found.people_with_people.kappa == pytest.approx(cohen_kappa_score(marks.ravel(), marks[::-1].ravel()))
    alpha = krippendorff.alpha(marks.reshape(2, -1).astype(int), level_of_measurement="nominal")
    assert summary.agreement.word_alpha == pytest.approx(alpha)


def test_the_floor_is_what_shuffled_weights_score():
    weights, rng = np.array([5, 4, 3, 3, 1, 0, -1, -2.0]), np.random.default_rng(0)
    scores = [align(TEXTS[0], {0, 5}, Explanation("0", "x", tuple(rng.permutation(weights)))).words for _ in range(500)]
    assert scores[0].floor == pytest.approx(np.mean([score.f1 for score in scores]), abs=0.05)
