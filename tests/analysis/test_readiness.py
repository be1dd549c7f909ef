import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.readiness import LAYOUTS, STEP, Layout, first_ready, labels_to_ready, simulate
from shouldknow import AnalysisOptions, diagnose, write_report
from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.records import CANT_TELL, ENTITIES_WRONG, Dataset, Explanation, Instance, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.evaluation.readiness import State, readiness_of
from shouldknow.analysis.stats.bootstrap import mean_estimate
from shouldknow.analysis.stats.intervals import Interval, Rate, wilson_bounds
from shouldknow.analysis.stats.sampling import groups_of
from tests.studies import SHORTCUT, study

TIE = ("a", "b")


def data(rows, groups=None):
    """Each row is a gold label, or a tuple of people's answers, and the prediction."""
    instances, judgments, explanations = [], [], {}
    for n, (answer, said) in enumerate(rows):
        id, gold = str(n), answer if isinstance(answer, str) else None
        instances.append(Instance.from_words(id, ["item", id], label=gold, group=str(groups[n]) if groups else ""))
        judgments += [Judgment(id, f"p{k}", label) for k, label in enumerate(() if gold else answer)]
        explanations |= {id: Explanation(id, said, (1.0, 0.0))} if said else {}
    return Dataset(tuple(instances), tuple(judgments)), explanations


def verdict(rows, groups=None, *, negative="no_relation", **targets):
    options = AnalysisOptions(targets=targets, negative_label=negative)
    items = assess_all(*data(rows, groups), options=options, skills=CrowdSkills())
    return readiness_of(items, {item.instance.id for item in items}, options)


def balanced(right, wrong):
    return [("ab"[n % 2], "ab"[(n + (n >= right)) % 2]) for n in range(right + wrong)]


@pytest.mark.parametrize(
    ("right", "wrong", "state"),
    [
        (95, 5, "ready"),
        (60, 40, "not_ready"),
        (20, 20, "not_ready"),
        (83, 17, "too_little_evidence"),
        (5, 0, "too_little_evidence"),
    ],
)
def test_the_three_answers(right, wrong, state):
    assert verdict(balanced(right, wrong), precision=0.8).state == state


@pytest.mark.parametrize(("right", "wrong", "state"), [(17, 3, State.READY), (15, 5, State.NOT_READY)])
def test_the_items_asked_for_settle_it(right, wrong, state):
    first = verdict(balanced(right, wrong), precision=0.8)
    assert first.headline == f"Too little evidence (about {first.more_items:,} more items)"
    times = first.more_items // 20 + 3
    assert verdict(balanced(right * times, wrong * times), precision=0.8).state == state
    assert verdict(balanced(right * times // 2, wrong * times // 2), precision=0.8).state != state


def test_one_failed_label_is_enough_and_comes_first():
    rows = balanced(500, 4) + [("c", "c")] * 5 + [("a", "c")] * 15
    readiness = verdict(rows, precision=0.8, recall=0.8, labels={"c": {"precision": 0.8}})
    assert readiness.headline == "Not ready"
    assert readiness.reasons[0].startswith("Precision of c is 25.0% (5 of 20)")


def test_nothing_to_measure_is_never_ready():
    assert verdict([]) is None
    assert "Draw an evaluation set" in verdict([], recall=0.8).headline
    assert verdict([("a", "no_relation")] * 4, precision=0.5).state is State.TOO_LITTLE_EVIDENCE
    assert verdict([("a", "no_relation")] * 50, precision=0.5, recall=0.5).checks[0].state is State.NOT_READY


@pytest.mark.parametrize("answers", [TIE, (CANT_TELL,)])
@pytest.mark.parametrize("measure", ["precision", "recall"])
def test_unresolved_items_widen_both_bounds_and_are_sent_for_adjudication(answers, measure):
    readiness = verdict(balanced(60, 0) + [(answers, "a")] * 40, **{measure: 0.9})
    assert (readiness.headline, readiness.more_items) == ("Too little evidence (40 items to adjudicate)", None)
    assert (readiness.items, readiness.left_out, len(readiness.unresolved)) == (60, 40, 40)
    as_wrong, as_right = (verdict(balanced(*n), **{measure: 0.9}).checks[0].bounds for n in ((60, 40), (100, 0)))
    assert (readiness.checks[0].bounds.low, readiness.checks[0].bounds.high) == (as_wrong.low, as_right.high)
    assert verdict(balanced(200, 0) + [(answers, "a")] * 2, **{measure: 0.9}).state is State.READY
    assert verdict(balanced(20, 20) + [(answers, "a")] * 400, **{measure: 0.9}).state is State.TOO_LITTLE_EVIDENCE


def test_a_tie_costs_no_recall_to_a_class_that_nobody_chose():
    rows = balanced(200, 0) + [("c", "c")] * 40 + [(TIE, "a")] * 30
    assert verdict(rows, labels={"c": {"recall": 0.8}}).state is State.READY


@pytest.mark.parametrize("answered", [balanced(100, 0), balanced(0, 100)])
def test_there_is_no_verdict_while_predictions_are_missing(answered):
    readiness = verdict([*answered, ("a", None), (TIE, None), ((), None)], recall=0.8)
    assert (readiness.headline, readiness.left_out) == ("Still measuring, 100 of 102", 3)
    assert {check.state for check in (readiness, *readiness.all_checks)} == {State.TOO_LITTLE_EVIDENCE}


def test_unlabelled_items_and_wrong_entities_are_named_but_hold_nothing_up():
    readiness = verdict([*balanced(100, 0), ((), "a"), ((ENTITIES_WRONG,), "a")], recall=0.8)
    assert readiness.state is State.READY
    assert "Left out: 1 with wrong entities, 1 unlabelled." in readiness.basis
    assert "If people skipped the hard items" in readiness.basis


@pytest.mark.parametrize(
    ("found", "false_alarms", "state"),
    [(0, 0, State.NOT_READY), (1, 0, State.TOO_LITTLE_EVIDENCE), (5, 30, State.NOT_READY), (45, 5, State.READY)],
)
def test_a_model_must_beat_always_saying_the_commonest_label(found, false_alarms, state):
    rows = [("spam", "spam" if n < found else "ham") for n in range(50)]
    rows += [("ham", "spam" if n < false_alarms else "ham") for n in range(950)]
    readiness = verdict(rows, precision=0.85, recall=0.85)
    assert {check.state for check in readiness.checks} == {State.READY}
    assert (readiness.state, readiness.baseline.label, readiness.baseline.accuracy) == (state, "ham", 0.95)
    assert str(readiness.classes["spam"].recall) == f"{found / 50:.1%} ({found} of 50)"


def test_a_class_that_is_never_found_fails_an_overall_target_even_above_the_baseline():
    rows = balanced(400, 0) + [("rare", "a")] * 8
    assert verdict(rows, precision=0.9).reasons[0].startswith("The model never finds rare (0 of 8).")
    assert verdict(rows, precision=0.9).state is State.NOT_READY
    assert verdict(rows, labels={"b": {"precision": 0.9}}).state is State.READY


def test_items_of_one_class_cannot_show_that_a_model_is_ready():
    readiness = verdict([("ham", "ham")] * 300 + [("ham", "spam")] * 12, precision=0.8)
    assert readiness.state is State.TOO_LITTLE_EVIDENCE and "another class" in readiness.reasons[0]


def test_with_a_negative_label_a_wide_net_can_be_ready_and_a_constant_answer_cannot():
    wide = [("a", "a")] * 100 + [("none", "a")] * 150 + [("none", "none")] * 750
    assert verdict(wide, negative="none", recall=0.9).state is State.READY
    assert verdict([(label, "a") for label, _ in wide], negative="none", recall=0.9).state is State.NOT_READY


def test_a_model_that_guesses_is_not_ready_even_for_a_target_that_guessing_meets():
    toss = Random(0)
    guesses = ([(toss.choice("ab"), toss.choice("ab")) for _ in range(200)] for _ in range(40))
    assert sum(verdict(rows, precision=0.3).state is State.READY for rows in guesses) <= 1


def test_nor_is_one_that_guesses_or_reports_nothing_where_most_items_are_negative():
    rows = [("none" if n % 10 else "a", "a" if n % 20 < 10 else "none") for n in range(1000)]
    guessing = verdict(rows, negative="none", recall=0.3)
    assert (guessing.checks[0].state, guessing.state) == (State.READY, State.TOO_LITTLE_EVIDENCE)
    assert "50.0% of the items and 10.0% of what it reports" in guessing.baseline.reason
    silent = verdict([(label, "none") for label, _ in rows], negative="none", labels={"none": {"recall": 0.9}})
    assert (silent.checks[0].state, silent.state) == (State.READY, State.TOO_LITTLE_EVIDENCE)
    assert verdict([(label, label) for label, _ in rows], negative="none", recall=0.9).state is State.READY


def test_a_set_without_negative_items_is_said_to_flatter_precision():
    rows = [*balanced(100, 0), ("a", "none")]
    assert "No item is labelled none" in verdict(rows, negative="none", precision=0.8).basis
    for others in (rows[:-1], [*rows, ("none", "none")]):
        assert "No item is labelled" not in verdict(others, negative="none", precision=0.8).basis


def test_copies_within_a_group_add_no_evidence():
    assert verdict(balanced(200, 0), [n // 50 for n in range(200)], precision=0.8).state is State.TOO_LITTLE_EVIDENCE
    values, groups = [0, 1, 1, 0, 1, 1, 1, 0, 1, 1], list("abcdefghij")
    assert mean_estimate(values * 10, groups * 10) == mean_estimate(values, groups)


@pytest.mark.parametrize("grouped", [True, False])
def test_copies_of_a_text_add_no_evidence_whatever_their_case_spaces_and_groups(grouped):
    texts = [" ".join(("lovely", "Awful")[n % 2]) + " " * n for n in range(200)]
    instances = tuple(
        instance_from_text(str(n), text.upper() if n % 3 else text, label="ab"[n % 2], group=f"doc{n}" * grouped)
        for n, text in enumerate(texts)
    )
    dataset = Dataset(instances, tuple(Judgment(i.id, "kim", i.label, frozenset({0})) for i in instances))
    explanations = {i.id: Explanation(i.id, i.label, (1.0, *[0.0] * (len(i.words) - 1))) for i in instances}
    summary = diagnose(dataset, explanations, AnalysisOptions(targets={"precision": 0.8})).summary
    assert (summary.readiness.state, summary.readiness.groups) == (State.TOO_LITTLE_EVIDENCE, 2)
    assert summary.performance.precision.effective_items == 2
    assert summary.alignment["all"].held_out.f1.interval is None


def test_a_sentence_that_every_document_has_does_not_join_them():
    own = [Instance.from_words(str(n), ["item", str(n)], group=f"doc{n}") for n in range(30)]
    thanks = [Instance.from_words(f"t{n}", ["Thanks"], group=f"doc{n}") for n in range(30)]
    assert groups_of(own + thanks) == [instance.group for instance in own] + ["doc0"] * 30


def test_the_order_of_the_rows_makes_no_difference():
    rows = [(row, n % 37) for n, row in enumerate(balanced(90, 12))]
    first, second = (verdict(*zip(*r, strict=True), precision=0.8) for r in (rows, Random(0).sample(rows, len(rows))))
    assert (first.checks[0].bounds, first.reasons) == (second.checks[0].bounds, second.reasons)


def test_independent_items_get_the_exact_binomial_interval():
    interval = Rate.of((n < 7, n) for n in range(20)).interval
    assert (interval.low, interval.high) == pytest.approx(tuple(binomtest(7, 20).proportion_ci()))


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_model_just_below_the_target_is_ready_at_most_one_time_in_twenty_however_often_one_looks(name):
    assert np.isfinite(labels_to_ready(0.8, 0.799, LAYOUTS[name], runs=300)).mean() <= 0.05


@pytest.mark.parametrize("layout", [Layout(39, 0.6), Layout(tied=0.2)])
def test_the_simulation_would_catch_a_bound_that_ignores_groups_or_drops_ties(layout):
    assert np.isfinite(labels_to_ready(0.8, 0.799, layout, runs=60, naive=True)).mean() > 0.15


def test_the_simulation_stops_at_the_look_at_which_the_verdict_turns_ready():
    right, tied, groups = simulate(np.random.default_rng(0), 0.92, Layout(9, 0.1, tied=0.2))
    rows = [(TIE if tied[n] else "ab"[(n + (not hit)) % 2], "ab"[n % 2]) for n, hit in enumerate(right)]
    labels = first_ready(right & ~tied, groups, 0.8)
    states = [verdict(rows[:n], groups.tolist(), precision=0.8).state for n in (labels - STEP, labels)]
    assert states == [State.TOO_LITTLE_EVIDENCE, State.READY]


def test_only_the_evaluation_set_counts_when_there_is_one():
    dataset, options = study(24), AnalysisOptions(targets={"precision": 0.5})
    explanations = SHORTCUT.explain_all(dataset)
    everything = diagnose(dataset, explanations, options).summary.readiness
    assert everything.items == 24 and "No evaluation set is marked" in everything.basis
    marked = tuple(replace(i, meta={"evaluation": n < 6}) for n, i in enumerate(dataset.instances))
    assert diagnose(replace(dataset, instances=marked), explanations, options).summary.readiness.items == 6
    del explanations["item1"]
    given = diagnose(dataset, explanations, options, evaluation=["item0", "item1"]).summary.readiness
    assert (given.headline, given.items, given.left_out, given.frozen) == ("Still measuring, 1 of 2", 1, 1, True)


def test_every_score_leaves_out_the_same_items_and_says_so(tmp_path):
    dataset, explanations = data([*balanced(6, 0), *balanced(1, 3), (TIE, "a"), ((), "a"), ("a", None)])
    options = AnalysisOptions(targets={"precision": 0.5}, by=("source",))
    write_report(diagnose(dataset, explanations, options, training=dataset.instances[:6]), tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    (part,) = summary["slices"]["source"].values()
    assert summary["coverage"] == summary["readiness"]["coverage"] == part["coverage"]
    assert (summary["counts"]["correct"], summary["counts"]["incorrect"]) == (1, 3)
    assert summary["performance"]["f1"] == part["performance"]["f1"] == 0.25
    assert summary["confusion"] == {"a": {"a": 1, "b": 1}, "b": {"a": 2}}
    assert sum(row["performance"]["recall"]["items"] for row in summary["classes"].values()) == 4
    note = "Left out: 6 seen in training, 1 with no prediction, 1 tied, 1 unlabelled."
    assert summary["conclusions"]["verdict"][0] == f"The model is right on 1 of 4 items (25%). {note}"
    page = (tmp_path / "report.html").read_text()
    assert note in page and page.count('"seen in training"') == 6
    lines = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert [line["correct"] for line in lines] == [*[None] * 6, True, False, False, False, None, None]
    assert [line["left_out"] for line in lines] == [*["trained_on"] * 6, *[None] * 4, "tied", "unlabelled"]
    assert "It is unknown whether" in diagnose(dataset, explanations).summary.coverage.note


@pytest.mark.parametrize("risk", [0.025, 0.05, 0.1])
def test_wilsons_bounds_are_scipys(risk):
    assert wilson_bounds(0, 0, risk=risk) == Interval(0, 1)
    for items in (1, 2, 7, 40, 5000):
        for hits in {0, 1, items // 3, items - 1, items}:
            ours = wilson_bounds(hits, items, risk=risk)
            theirs = binomtest(hits, items).proportion_ci(1 - 2 * risk, "wilson")
            assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-12)
