from dataclasses import replace

import pytest

from shouldknow import AnalysisOptions, diagnose
from shouldknow.analysis.core.records import Dataset, Decision, Flag, FlagKind, Verdict
from shouldknow.analysis.crowd.aggregation import fit_crowd_skills
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.report.page import render_page
from shouldknow.analysis.report.tables import as_json
from shouldknow.analysis.stats.sampling import sample_groups
from tests.records import explained, judged, relation
from tests.studies import SHORTCUT, SOUND, study

STUDY = study(36)


def test_classes_confusion_and_slices():
    summary = diagnose(STUDY, SHORTCUT.explain_all(STUDY), AnalysisOptions(by=("source",))).summary
    assert summary.confusion["works_for"] == {"founded": 6, "works_for": 6}
    works_for = summary.classes["works_for"].performance
    assert (works_for.precision.value, works_for.recall.value) == (1, 0.5)
    precision = {name: part.performance.precision.value for name, part in summary.slices["source"].items()}
    assert precision == {"blog": 1, "news": pytest.approx(1 / 3)}
    assert "leans on “meanwhile”" in conclude(summary).fixes[0].problem


def test_a_finding_claims_no_errors_or_lack_of_them_on_items_seen_in_training():
    def problem(training):
        return conclude(diagnose(STUDY, SHORTCUT.explain_all(STUDY), training=training).summary).fixes[0].problem

    assert "Seen in 18 items; " in problem(STUDY.instances)
    assert "Seen in 18 items, with 6 errors in the 9 scored; " in problem(STUDY.instances[:18])


def test_faithfulness_tells_a_bad_explanation_from_a_bad_model():
    explanations = SOUND.explain_all(STUDY)
    assert diagnose(STUDY, explanations, model=SOUND).summary.faithfulness.faithful
    backwards = {id: replace(e, weights=tuple(1 - w for w in e.weights)) for id, e in explanations.items()}
    summary = diagnose(STUDY, backwards, model=SOUND).summary
    assert summary.faithfulness.faithful is False
    assert conclude(summary).fixes[0].section == "faithfulness"


def test_the_order_of_the_rows_changes_no_conclusion():
    explanations = SHORTCUT.explain_all(STUDY)
    one, other = (
        diagnose(d, explanations).summary for d in (STUDY, Dataset(STUDY.instances[::-1], STUDY.judgments[::-1]))
    )
    for part in ("alignment", "global_cut", "findings", "plausibility"):
        assert as_json(getattr(one, part)) == as_json(getattr(other, part))


def test_unseen_items_get_a_risk_but_evaluation_items_never_do():
    known, blind, waiting = relation(label="x"), relation(id="blind"), relation(id="waiting")
    namesake = relation("Ada left Acme")
    explanations = {i.id: explained(i, "x", 0.3, set=1) for i in (known, blind, waiting)}
    unseen = [(namesake, replace(explained(namesake, "x", 0.3), weights=()))]
    diagnosis = diagnose(Dataset((known, blind, waiting)), explanations, evaluation=["blind"], unseen=unseen)
    assert set(diagnosis.risks) == set(diagnosis.flags) == {"waiting", "unseen:a"}
    assert [item.instance.text for item in diagnosis.unseen] == ["Ada left Acme"]
    assert "unseen:a" in render_page(diagnosis)


@pytest.mark.parametrize("kind", [FlagKind.LIKELY_ERROR, FlagKind.RULE_DISAGREES])
def test_a_verdict_settles_an_extra_flag_until_the_prediction_changes(kind):
    item = relation()
    verdict = Verdict("a", Decision.LABEL_WRONG, label="y", flags=(kind,), model_label="x")

    def run(label, verdicts):
        dataset = Dataset((item,), verdicts=verdicts)
        return diagnose(dataset, {"a": explained(item, label, today=1)}, extra_flags=[Flag("a", kind, 50, "")])

    assert [flag.kind for flag in run("x", ()).flags["a"]] == [kind]
    settled = run("x", (verdict,))
    assert not settled.flags and settled.summary.flags[kind].upheld == 1
    assert kind in [flag.kind for flag in run("z", (verdict,)).flags["a"]]


def test_peoples_answer_replaces_a_forecast():
    item = relation()
    dataset = Dataset((item,), (judged(item, "kim", "x", "set"),))
    forecast = Flag("a", FlagKind.LIKELY_ERROR, 50, "")
    assert not diagnose(dataset, {"a": explained(item, "x", set=1)}, extra_flags=[forecast]).flags


@pytest.mark.parametrize("dataset", [Dataset(()), STUDY])
def test_a_project_with_nothing_explained_still_has_a_report(dataset):
    page = render_page(diagnose(dataset, {}, AnalysisOptions(targets={"recall": 0.8}, by=("source",))))
    assert ("Still measuring, 0 of" if dataset.instances else "Too little evidence (about") in page


def test_where_marks_are_not_exhaustive_only_a_share_below_chance_is_the_wrong_reason():
    item = relation(label="x")
    dataset = Dataset((item,), (judged(item, "kim", "x", "set"),))

    def flagged(data, **weights):
        return bool(diagnose(data, {"a": explained(item, "x", **weights)}).flags)

    partly = replace(dataset, exhaustive=False)
    assert flagged(dataset, set=3, today=7) and not flagged(partly, set=3, today=7)
    assert flagged(partly, set=1, today=9)


@pytest.mark.parametrize("most", [10, 100])
def test_what_risk_learns_from_does_not_depend_on_the_order_of_the_rows(most):
    rows = [replace(instance, group=str(n % 3)) for n, instance in enumerate(STUDY.instances)]
    assert sample_groups(rows, most, lambda i: i) == sample_groups(rows[::-1], most, lambda i: i)


def test_a_sample_is_stated_and_changes_no_count_and_no_flag(monkeypatch):
    def outcome(diagnosis):
        flags = {id: [(f.kind, f.priority, f.reason) for f in raised] for id, raised in diagnosis.flags.items()}
        return diagnosis.summary.counts, diagnosis.summary.performance, diagnosis.summary.bands, flags

    whole = diagnose(STUDY, SHORTCUT.explain_all(STUDY))
    assert whole.flags
    assert "rests on a sample" not in render_page(whole)
    for name in ("findings.search._MOST_ITEMS", "evaluation.held_out.MOST_SCORED", "diagnosis.samples.MOST_SCORED"):
        monkeypatch.setattr(f"shouldknow.analysis.{name}", 12)
    sampled = diagnose(STUDY, SHORTCUT.explain_all(STUDY))
    assert outcome(sampled) == outcome(whole)
    for part in ("The headline figure", "Findings, and the flags that name one"):
        assert f"{part}: up to 12 items" in render_page(sampled)


def test_skill_is_fitted_on_some_items_of_every_annotator(monkeypatch):
    monkeypatch.setattr("shouldknow.analysis.crowd.aggregation.ITEMS_FOR_SKILL", 3)
    rare = replace(STUDY.judgments[0], annotator="rare")
    data, options = replace(STUDY, judgments=(*STUDY.judgments, rare)), AnalysisOptions(aggregation="skill")
    assert fit_crowd_skills(data, options).words.confusions.keys() == {j.annotator for j in data.judgments}
