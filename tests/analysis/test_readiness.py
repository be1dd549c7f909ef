from dataclasses import replace

import pytest
from scipy.stats import binomtest

from benchmarks.readiness import share_ready
from shouldknow import AnalysisOptions, diagnose
from shouldknow.analysis.core.options import Targets
from shouldknow.analysis.core.records import NO_RELATION
from shouldknow.analysis.evaluation.readiness import ScoredPrediction, State, judge_readiness
from shouldknow.analysis.stats.bootstrap import mean_estimate
from shouldknow.analysis.stats.intervals import Rate
from tests.studies import SHORTCUT, study


def answers(right, wrong, *, per_group=1, label="a"):
    return [
        ScoredPrediction(label if n < right else NO_RELATION, label, str(n // per_group)) for n in range(right + wrong)
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "state"),
    [
        (95, 5, State.READY),
        (60, 40, State.NOT_READY),
        (83, 17, State.TOO_LITTLE_EVIDENCE),
        (5, 0, "too_little_evidence"),
    ],
)
def test_the_three_answers(right, wrong, state):
    assert judge_readiness(answers(right, wrong), Targets(precision=0.8)).state == state


@pytest.mark.parametrize(("right", "wrong", "state"), [(17, 3, State.READY), (15, 5, State.NOT_READY)])
def test_the_items_asked_for_settle_it(right, wrong, state):
    targets = Targets(precision=0.8)
    first = judge_readiness(answers(right, wrong), targets)
    assert first.headline == f"Too little evidence (about {first.more_items} more items)"
    times = first.more_items // 20 + 2
    assert judge_readiness(answers(right * times, wrong * times), targets).state == state
    assert judge_readiness(answers(right * times // 2, wrong * times // 2), targets).state != state


def test_one_failed_label_is_enough_and_comes_first():
    targets = Targets(precision=0.8, recall=0.8, labels={"b": {"precision": 0.8}})
    readiness = judge_readiness(answers(500, 5) + answers(5, 15, label="b"), targets)
    assert readiness.headline == "Not ready"
    assert readiness.reasons[0].startswith("Precision of b is 25.0% (5 of 20)")


def test_nothing_to_measure_is_never_ready():
    assert judge_readiness([], Targets()) is None
    assert judge_readiness([], Targets(recall=0.8)).more_items > 0
    silent = [ScoredPrediction("a", NO_RELATION, str(n)) for n in range(50)]
    assert judge_readiness(silent, Targets(precision=0.5)).state is State.TOO_LITTLE_EVIDENCE
    assert judge_readiness(silent, Targets(precision=0.5, recall=0.5)).state is State.NOT_READY


def test_copies_within_a_group_add_no_evidence():
    assert judge_readiness(answers(200, 0, per_group=50), Targets(precision=0.8)).state is State.TOO_LITTLE_EVIDENCE
    values, groups = [0, 1, 1, 0, 1, 1, 1, 0], list("abcdefgh")
    assert mean_estimate(values * 10, groups * 10).interval == mean_estimate(values, groups).interval


def test_independent_items_get_the_exact_binomial_interval():
    interval = Rate.of((n < 7, n) for n in range(20)).interval
    assert (interval.low, interval.high) == pytest.approx(tuple(binomtest(7, 20).proportion_ci()))


@pytest.mark.parametrize("layout", [(1, 0.0), (9, 0.6), (39, 0.6)])
def test_a_model_just_below_the_target_is_ready_at_most_one_time_in_twenty(layout):
    assert share_ready(0.8, 0.795, 200, layout, runs=1000) <= 0.05


def test_the_simulation_would_catch_an_interval_that_ignores_groups():
    assert share_ready(0.8, 0.795, 200, (39, 0.6), runs=100, grouped=False) > 0.15


def test_only_the_evaluation_set_counts_when_there_is_one():
    dataset, options = study(24), AnalysisOptions(targets={"precision": 0.5})
    explanations = SHORTCUT.explain_all(dataset)
    everything = diagnose(dataset, explanations, options).summary.readiness
    assert everything.items == 24 and "No evaluation set is marked" in everything.basis
    marked = tuple(replace(i, meta={"evaluation": n < 6}) for n, i in enumerate(dataset.instances))
    assert diagnose(replace(dataset, instances=marked), explanations, options).summary.readiness.items == 6
    del explanations["item1"]
    given = diagnose(dataset, explanations, options, evaluation=["item0", "item1"]).summary.readiness
    assert (given.items, given.left_out, given.frozen) == (1, 1, True)
