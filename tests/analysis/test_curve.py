"""Learning curves, and what they may claim."""

from dataclasses import replace

import numpy as np
import pytest

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import NO_RELATION, Judgment, Origin
from shouldknow.analysis.learning.curve.draws import Draw, paired_difference
from shouldknow.analysis.learning.curve.records import AnnotationCost, CurvePoint, LabelsPoint
from shouldknow.analysis.learning.curve.run import learning_curve
from shouldknow.analysis.learning.curve.worth import annotation_cost, conclusion, per_hour
from shouldknow.analysis.learning.items import without_marks
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.analysis.stats.intervals import Interval
from tests.highlighted import instances, reviews

FURTHER = [LabelsPoint(items=200, seeds=5, labels=0.75), LabelsPoint(items=800, seeds=5, labels=0.85)]


def point(gain, margin, items=100):
    estimate = Estimate(gain, Interval(gain - margin, gain + margin))
    scores = {"labels": 0.7, "rationales": 0.7 + gain, "random": 0.7, "random_gain": Estimate(0, None)}
    return CurvePoint(
        items=items,
        seeds=5,
        highlighted=items,
        documents=items,
        gain=estimate,
        over_random=estimate,
        clear=gain > margin,
        **scores,
    )


def curve_and_lessons(items, **settings):
    lessons = []

    def train(taught, seed):
        lessons.append((seed, {item.instance.text_key for item in taught}))
        return LinearLearner()(taught)

    settings = {
        "architecture": "linear",
        "negative_label": NO_RELATION,
        "seed": 0,
        "seeds": 2,
        "sizes": [30],
    } | settings
    return learning_curve(items, train, **settings), lessons


@pytest.mark.parametrize(
    ("points", "further", "said"),
    [
        ([point(0.101, 0.02)], FURTHER, "100 items with highlights are worth about 400 labelled ones"),
        ([point(0.2, 0.02)], FURTHER, "are worth at least 800 labelled ones"),
        ([point(0.2, 0.099)], FURTHER, "are worth at least 400 labelled ones"),
        ([point(0.1, 0.02)], [], "100 items with highlights score +10.0 (+8.0 to +12.0) points"),
        ([point(0.1, 0.02, 50), point(0.01, 0.02)], FURTHER, "but at 100 items the difference"),
        ([point(0.1, 0.11)], FURTHER, "It is not clear"),
        ([point(0, 0.01)], FURTHER, "Highlights do not help here; label without them"),
        ([point(0, 0, 25)], FURTHER, "It is not clear"),
        ([point(0, 0).model_copy(update={"documents": 5})], FURTHER, "too few to tell"),
        ([point(0, 0, 12)], FURTHER, "too few to tell"),
    ],
)
def test_the_conclusion_claims_what_the_intervals_support(points, further, said):
    assert said in conclusion(points, further)


@pytest.mark.parametrize(
    ("found", "seconds", "said"),
    [
        (point(0.1, 0.02), 20, "highlights pay: at 100 items, an hour with highlights is worth about 2.0 hours"),
        (point(0.1, 0.09), 20, "it is not clear"),
        (point(0.1, 0.02), 80, "labels alone look better"),
        (point(0.1, 0.2), 10, "no gain"),
    ],
)
def test_highlights_pay_per_hour_only_if_the_low_end_of_their_gain_does(found, seconds, said):
    cost = AnnotationCost(highlighted=seconds, label_alone=10, assumed=False)
    assert per_hour([found], FURTHER, cost).startswith(f"Per hour, {said}")


def test_the_time_for_a_label_alone_is_measured_or_said_to_be_assumed():
    marked, bare = Judgment("a", "ann", "good", frozenset({0}), seconds=30), Judgment("a", "ann", "good", seconds=20)
    no_measure = [replace(bare, origin=Origin.ACCEPTED), replace(bare, label=NO_RELATION)] * 10
    assumed = annotation_cost([marked] * 10 + no_measure, {"good"})
    assert assumed == AnnotationCost(highlighted=30, label_alone=15, assumed=True)
    assert "assumed" in per_hour([point(0.1, 0.02)], FURTHER, assumed)
    assert annotation_cost([marked, bare] * 10, {"good"}) == AnnotationCost(
        highlighted=30, label_alone=20, assumed=False
    )
    assert annotation_cost([replace(marked, seconds=None)] * 10, {"good"}) is None


def test_an_interval_covers_no_gain_when_both_items_and_seeds_vary():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(400):
        draws = rng.normal(size=(5, 1)) + rng.normal() + np.r_[0, rng.normal(size=200)]
        found = paired_difference(draws / 100, same_test=True)
        missed += found.above_zero or found.below_zero
    assert 2 <= missed <= 24


def test_evaluation_items_and_copies_of_test_texts_are_never_learnt():
    items, test = reviews(60), reviews(20, seed=1)
    copies = [
        replace(i, instance=replace(i.instance, id=f"copy {i.instance.id}", text=i.instance.text.upper())) for i in test
    ]
    reserved = [replace(item, instance=as_evaluation(item.instance)) for item in reviews(20, seed=2)]
    found, lessons = curve_and_lessons(items + copies + reserved, test=instances(test))
    assert (found.tested_on, found.kept_out) == ("test", 40)
    assert set().union(*(texts for _, texts in lessons)) == {item.instance.text_key for item in items}
    found, lessons = curve_and_lessons(items + reserved)
    assert (found.tested_on, found.test_items) == ("evaluation", 20)
    assert set().union(*(texts for _, texts in lessons)) == {item.instance.text_key for item in items}


def test_the_three_arms_of_a_seed_learn_the_same_items():
    found, lessons = curve_and_lessons(reviews(60))
    assert found.tested_on == "folds"
    assert len({(seed, frozenset(texts)) for seed, texts in lessons if len(texts) == 30}) == 2


def test_small_sizes_get_more_seeds_by_default():
    model = LinearLearner()(reviews(10))
    settings = {"architecture": "linear", "negative_label": NO_RELATION, "seed": 0, "seeds": None}
    found = learning_curve(reviews(300), lambda items, seed: model, sizes=[50, 200], **settings)
    assert [(point.items, point.seeds, point.clear) for point in found.points] == [(50, 20, False), (200, 5, False)]


def test_a_label_that_takes_no_highlights_keeps_its_share():
    items = [i if i.instance.label == "bad" and n < 200 else without_marks([i])[0] for n, i in enumerate(reviews(800))]
    draw = Draw.of(items, 0)
    first = draw.first(draw.annotated)
    assert sum(bool(item.rationale) for item in first) == sum(item.instance.label == "bad" for item in first) == 100
    assert len(first) == pytest.approx(200, abs=25)


@pytest.mark.parametrize(
    ("items", "settings", "said"),
    [
        (reviews(6), {}, "10 or more"),
        (reviews(60), {"sizes": [500]}, "--items 500 is more"),
        (reviews(60), {"test": instances(reviews(60))}, "Fewer than two labels"),
        (without_marks(reviews(60)), {}, "Too few items with highlights"),
    ],
)
def test_too_little_data_is_refused(items, settings, said):
    with pytest.raises(InputError, match=said):
        curve_and_lessons(items, **settings)
