import json
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.core.records import NO_RELATION, Entity, FlagKind, Instance
from shouldknow.analysis.core.wording import number, percent
from shouldknow.analysis.report.sentence import templates
from shouldknow.analysis.report.tables import as_json
from shouldknow.analysis.risk import LabelledPrediction, Prediction, RiskInputs, RiskModel, predict, predict_errors
from shouldknow.analysis.risk.benchmark import ranking
from shouldknow.analysis.risk.benchmark.methods import Method
from shouldknow.analysis.risk.extractions import extract
from shouldknow.analysis.risk.features.encoding import embed_spelling
from shouldknow.analysis.risk.features.rationales import ShouldKnows
from shouldknow.analysis.stats.sampling import sample_groups
from tests.erring_model import Erring, explained, outcomes, pairs

given_inputs = partial(RiskInputs, negative_label=NO_RELATION)


@pytest.fixture(scope="module")
def foresight():
    inputs = given_inputs(embed=embed_spelling)
    return predict_errors(outcomes(explained(pairs(200))), explained(pairs(120, prefix="u")), inputs)


def section(summary):
    template = templates.get_template("section_risk.html")
    return template.render(summary=SimpleNamespace(risk=summary), number=number, percent=percent)


def test_confident_errors_with_a_cause_are_found_and_confidence_cannot(foresight):
    comparison = foresight.summary.positive.comparison
    assert comparison.protocol == "unseen"
    assert [row.method for row in comparison.methods] == list(Method)
    for method in (Method.TREE, Method.SIMILARITY, Method.COMBINED):
        assert comparison.of(method).f1.value == 1
    assert comparison.of(Method.CONFIDENCE).average_precision.value < 0.55
    assert comparison.gain_over_confidence.above_zero
    assert "explanations add nothing" in foresight.summary.positive.statement


def test_exactly_the_errors_are_flagged_with_a_reason(foresight):
    assert {flag.instance_id for flag in foresight.flags} >= {
        i.id for i in pairs(120, prefix="u") if "visited" in i.words
    }
    for flag in foresight.flags:
        assert flag.kind is FlagKind.LIKELY_ERROR
        assert foresight.risks[flag.instance_id].label == "works_for"
        assert flag.reason.startswith("The model says works_for, with a risk")
        assert "no single sign" not in flag.reason
    assert len(foresight.flags) == foresight.summary.positive.comparison.errors


def test_the_tree_names_the_cause(foresight):
    (rule,) = foresight.summary.positive.comparison.rules
    assert rule.holds == ("“visited” stands between the entities",)
    assert rule.errors == rule.items == foresight.summary.positive.errors


def test_negative_predictions_stand_apart_and_fall_back(foresight):
    negative = foresight.summary.negative
    assert negative.comparison is None
    assert "falls back to the model's own confidence" in negative.statement
    for prediction in explained(pairs(120, prefix="u")):
        if prediction.label == NO_RELATION:
            assert foresight.risks[prediction.instance.id].risk == pytest.approx(1 - prediction.confidence)


def test_the_unseen_labels_never_reach_the_risks(foresight):
    inputs = given_inputs(embed=embed_spelling)
    blind = predict_errors(outcomes(explained(pairs(200))), explained(pairs(120, prefix="u", labelled=False)), inputs)
    assert blind.risks == foresight.risks
    assert blind.summary.positive.comparison.protocol == "cross_validation"


def test_errors_without_a_cause_are_not_foreseen_even_when_sentences_repeat():
    def by_chance(p, copy):
        truth = "other" if stable_fraction("truth", p.instance.id) < 0.3 else p.label
        copied = replace(p, instance=replace(p.instance, id=f"{p.instance.id}-{copy}"))
        return LabelledPrediction(copied, truth, frozenset({1, 4}))

    known = [by_chance(p, copy) for p in explained(pairs(200, verbs=("joined",))) for copy in range(3)]
    comparison = predict_errors(known, (), given_inputs(embed=embed_spelling)).summary.positive.comparison
    assert max(row.average_precision.value for row in comparison.methods) < 0.45
    assert not comparison.gain_over_confidence.above_zero


def test_explanations_get_the_credit_when_only_they_show_the_errors():
    def case(p):
        wrong = stable_fraction("truth", p.instance.id) < 0.3
        explanation = replace(p.explanation, weights=(0.1, 0.01, 0.1, 0.7, 0.0)) if wrong else p.explanation
        return LabelledPrediction(Prediction(p.instance, explanation), "other" if wrong else p.label, frozenset({1}))

    known = [case(p) for p in explained(pairs(150, verbs=("joined",)))]
    found = predict_errors(known, [next(o.prediction for o in known if o.wrong)], given_inputs())
    assert found.summary.positive.statement.endswith("The explanations help.")
    assert "it leans on “in”, which people did not mark" in found.flags[0].reason


def test_a_rationale_is_never_matched_with_its_own_sentence():
    own, other = explained(pairs(2, verbs=("joined",)))
    should_knows = ShouldKnows(outcomes([own]), None)
    assert should_knows.similarity([own, other]).tolist() == [0, pytest.approx(1)]
    assert [should_knows.has(p, 1) for p in (own, other)] == [False, True]


def test_predictions_alone_are_enough():
    found = predict_errors(
        outcomes(predict(Erring(), pairs(200))),
        predict(Erring(), pairs(20, prefix="u", verbs=("visited",))),
        given_inputs(),
    )
    assert len(found.flags) == 20
    assert found.summary.positive.comparison.of(Method.TREE) is None
    assert "xplanations" not in found.summary.positive.statement


@pytest.mark.parametrize("known", [0, 10, 200])
def test_explanations_without_probabilities_are_enough(known):
    def bare(predictions):
        return [replace(p, explanation=replace(p.explanation, probabilities={})) for p in predictions]

    found = predict_errors(
        outcomes(bare(explained(pairs(known)))),
        bare(explained(pairs(5, prefix="u", verbs=("visited",)))),
        given_inputs(),
    )
    assert len(found.flags) == (5 if known == 200 else 0)
    assert "NaN" not in as_json(found.summary)
    assert "Error prediction" in section(found.summary)


def test_texts_without_entities_are_enough():
    def plain(count, prefix):
        return explained([replace(i, subject=None, object=None) for i in pairs(count, prefix=prefix)])

    found = predict_errors(outcomes(plain(200, "k")), plain(60, "u"), given_inputs(embed=embed_spelling))
    assert found.summary.positive.comparison.of(Method.COMBINED).f1.value == 1


@pytest.mark.parametrize("more", [["in"] * 40, ["mit", "uns", "und", "dem", "Rad", "da"]], ids=["long", "new words"])
def test_a_text_unlike_the_checked_ones_is_ranked_by_confidence(more):
    def changed(instance, words):
        return Instance.from_words(instance.id, words, subject=instance.subject, object=instance.object)

    usual = pairs(40, prefix="u", verbs=("joined", "visited"))
    strange = [changed(i, ["Ein", i.words[1], *more]) for i in usual]
    model = RiskModel.fit(outcomes(predict(Erring(), pairs(200))), given_inputs())
    near, far = (model.predict(predict(Erring(), instances)) for instances in (usual, strange))
    assert [risk.flag is not None for risk in near] == ["visited" in instance.words for instance in usual]
    assert not any("unlike the checked ones" in risk.reason for risk in near)
    assert all("unlike the checked ones" in risk.reason and "wording" not in risk.reason for risk in far)
    by_confidence = np.argsort([prediction.confidence for prediction in predict(Erring(), strange)]).tolist()
    assert np.argsort([risk.risk for risk in far]).tolist() in (by_confidence, by_confidence[::-1])
    assert model.predict(predict(Erring(), usual[:1] + strange))[0].risk == pytest.approx(near[0].risk)


def test_the_report_scores_the_very_risks_that_are_given():
    unseen = [
        replace(
            Instance.from_words(i.id, i.words + ("in",) * (n % 12)), subject=i.subject, object=i.object, label=i.label
        )
        for n, i in enumerate(pairs(120, prefix="u", verbs=("joined", "visited")))
    ]
    found = predict_errors(outcomes(predict(Erring(), pairs(200))), predict(Erring(), unseen), given_inputs())
    expected = average_precision_score(
        [i.label == NO_RELATION for i in unseen], [found.risks[i.id].risk for i in unseen]
    )
    assert expected < 1
    assert found.summary.positive.comparison.of(Method.COMBINED).average_precision.value == pytest.approx(expected)


def test_extractions_keep_the_order_of_the_file():
    instances = pairs(700)
    instances += [replace(instance, id=instance.id + "b") for instance in instances]
    found = list(extract(Erring(), RiskModel.fit([], given_inputs()), instances))
    assert [risk.instance_id for _, risk in found] == [instance.id for instance in instances]


def test_a_sample_takes_whole_groups():
    instances = [replace(instance, group=str(n // 4)) for n, instance in enumerate(pairs(1000))]
    sample = sample_groups(instances, 200, lambda instance: instance)
    assert len(sample) == 200
    assert len({instance.group for instance in sample}) == 50


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(0, 3)), max_size=30))
def test_average_precision_is_scikit_learns(rows):
    scores, wrong, weights = map(np.array, zip((2, True, 1), *rows, strict=True))
    expected = average_precision_score(wrong, scores, sample_weight=weights)
    assert ranking.average_precision(scores, wrong, weights[None].astype(float))[0] == pytest.approx(expected)
    curve = ranking.caught(scores, wrong)
    assert (curve[0], curve[-1], sorted(curve)) == (0, 1, list(curve))


def test_the_section_shows_every_method_and_keeps_text_as_text(foresight):
    part = foresight.summary.positive
    hostile = replace(part.riskiest[0], text="<script>alert(1)</script>")
    page = section(replace(foresight.summary, positive=replace(part, riskiest=(hostile,))))
    assert all(method.heading in page for method in Method)
    assert page.count("<polyline") == 4
    assert "When “visited” stands between the entities" in page
    assert "<script>" not in page
    assert json.loads(as_json(foresight.summary))["positive"]["comparison"]["methods"][0]["method"] == "random"


@pytest.mark.parametrize(
    "change",
    [
        lambda n, i: replace(i, object=None),
        lambda n, i: replace(i, object=Entity(0, 3, "Organization")),
        lambda n, i: replace(i, subject=None, object=None) if n % 2 else i,
        lambda n, i: replace(i, group=str(n % 4)),
        lambda n, i: replace(i, group="one document"),
    ],
    ids=["one entity", "nested entities", "mixed", "four documents", "one document"],
)
def test_unusual_data_still_gives_every_item_a_risk(change):
    known, unseen = ([change(n, i) for n, i in enumerate(pairs(100, prefix=prefix))] for prefix in "ku")
    model = RiskModel.fit(outcomes(explained(known)), given_inputs(embed=embed_spelling))
    risks = model.predict([*explained(unseen[:50]), *predict(Erring(), unseen[50:])])
    assert [risk.instance_id for risk in risks] == [instance.id for instance in unseen]
    assert all(0 < risk.risk < 1 and "nan" not in risk.reason for risk in risks)


@pytest.mark.parametrize("told_by", ["model", "training data"])
def test_risk_is_not_learnt_from_what_the_model_was_trained_on(told_by):
    learnt, held_out, model = pairs(100, prefix="t"), pairs(30), Erring()
    copies = [replace(instance, text=instance.text.upper()) for instance in learnt]
    if told_by == "model":
        model.training_texts = TrainingTexts.of(copies)
    inputs = given_inputs(training=() if told_by == "model" else copies)
    summary = predict_errors(outcomes(predict(model, learnt + held_out)), (), inputs).summary
    assert (summary.positive.known + summary.negative.known, summary.trained_on) == (30, 100)


def test_risks_are_the_same_in_batches_of_any_size(monkeypatch):
    unseen = explained(pairs(40, prefix="u"))
    model = RiskModel.fit(outcomes(explained(pairs(200))), given_inputs())
    whole = model.predict(unseen)
    monkeypatch.setattr("shouldknow.analysis.risk.model._TEXTS_AT_ONCE", 7)
    assert [replace(risk, risk=pytest.approx(risk.risk)) for risk in whole] == model.predict(unseen)
