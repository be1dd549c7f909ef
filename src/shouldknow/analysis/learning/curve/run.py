"""Training on more and more items, with labels alone, with highlights and with random highlights."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import fmean
from typing import Any, Literal

import numpy as np

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import LeakageFilter, is_evaluation
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Instance, Judgment
from shouldknow.analysis.learning.curve.draws import Draw, marked_labels, paired_difference
from shouldknow.analysis.learning.curve.records import CurvePoint, LabelsPoint, LearningCurve
from shouldknow.analysis.learning.curve.worth import annotation_cost, conclusion, per_hour
from shouldknow.analysis.learning.items import TrainingItem, with_random_marks, without_marks
from shouldknow.analysis.metrics.classification import most_probable, tally
from shouldknow.analysis.stats.bootstrap import FEWEST_GROUPS, ratio_draws
from shouldknow.analysis.stats.sampling import FOLDS, fold_of

Trainer = Callable[[Sequence[TrainingItem], int], Classifier]
"""From items and a seed to a model, trained as `train --rationales` would."""
_SMALLEST, _LARGEST = 25, 400
_FURTHER = 16
"""Labels alone are followed to this many times the largest set with highlights."""
_ARMS: dict[str, Callable[[list[TrainingItem], int], list[TrainingItem]]] = {
    "labels": lambda items, seed: without_marks(items),
    "rationales": lambda items, seed: items,
    "random": with_random_marks,
}


def learning_curve(
    items: Sequence[TrainingItem],
    train: Trainer,
    *,
    architecture: str,
    negative_label: str,
    seed: int,
    seeds: int | None,
    test: Sequence[Instance] = (),
    evaluation: Sequence[Instance] = (),
    sizes: Sequence[int] = (),
    judgments: Sequence[Judgment] = (),
    track: Callable[[list[Any]], Iterable[Any]] = iter,
) -> LearningCurve:
    """Return the curve, scored on `test`, else on the items marked for evaluation, else on a fold for each seed.

    Nothing is learnt that shares a text or a group with one of those, or with `evaluation`, which needs no labels.
    `seeds` draws are made of each size, counting from `seed`. None makes more of the small sizes, which vary most.
    """
    reserved = [item.instance for item in items if is_evaluation(item.instance)]
    held_out = LeakageFilter([*test, *reserved, *evaluation])
    pool = [item for item in items if not held_out.holds(item.instance)]
    tested_on: Literal["test", "evaluation", "folds"] = "test"
    if not test:
        enough = len({instance.group_key for instance in reserved}) >= FEWEST_GROUPS
        tested_on, test = ("evaluation", reserved) if enough else ("folds", [item.instance for item in pool])
    if len({instance.group_key for instance in test}) < FEWEST_GROUPS:
        raise InputError(f"A curve is scored on {FEWEST_GROUPS} or more texts or documents with labels. Give more.")
    same_test = tested_on != "folds"
    every = range(seed, seed + (seeds or _draws_of(_SMALLEST)))
    rows = {seed: [n for n, i in enumerate(test) if same_test or fold_of(i) == seed % FOLDS] for seed in every}
    draws = {seed: Draw.of(_apart(pool, [test[n] for n in own]), seed) for seed, own in rows.items() if own}
    sizes, more = _sizes(list(draws.values()), sizes)

    used = {size: list(draws)[: seeds or _draws_of(size)] for size in (*sizes, *more)}
    runs = [
        (size, arm, seed) for size in used for arm in (_ARMS if size in sizes else ["labels"]) for seed in used[size]
    ]
    terms = np.zeros((len(test), len(runs), 2))
    for number, (size, arm, seed) in enumerate(track(runs)):
        model, asked = train(_ARMS[arm](draws[seed].first(size), seed), seed), [test[n] for n in rows[seed]]
        said = most_probable(model.labels, model.predict(asked))
        hits, predicted, actual = tally([i.label for i in asked], said, negative_label=negative_label)
        terms[rows[seed], number] = np.column_stack([2 * hits, 1 * predicted + actual])
    by_run = dict(zip(runs, ratio_draws(terms, [instance.group_key for instance in test]), strict=True))
    scores = {(size, arm): np.array([by_run[size, arm, seed] for seed in used[size]]) for size, arm, _ in runs}

    def point(size: int) -> CurvePoint:
        labels, rationales, random = (scores[size, arm] for arm in _ARMS)
        paired = partial(paired_difference, same_test=same_test or len({s % FOLDS for s in used[size]}) < len(labels))
        over_random = paired(rationales - random)
        marked = [[i.instance.group_key for i in draws[s].first(size) if i.rationale] for s in used[size]]
        return CurvePoint(
            items=size,
            seeds=len(labels),
            labels=labels[:, 0].mean(),
            rationales=rationales[:, 0].mean(),
            random=random[:, 0].mean(),
            gain=paired(rationales - labels),
            over_random=over_random,
            random_gain=paired(random - labels),
            clear=paired(rationales - labels, risk=0.025 / len(sizes)).above_zero and over_random.above_zero,
            highlighted=round(fmean(map(len, marked))),
            documents=round(fmean(len(set(groups)) for groups in marked)),
        )

    points = list(map(point, sizes))
    further = [LabelsPoint(items=n, seeds=len(used[n]), labels=scores[n, "labels"][:, 0].mean()) for n in more]
    cost = annotation_cost(judgments, marked_labels(items))
    return LearningCurve(
        architecture=architecture,
        tested_on=tested_on,
        test_items=len(set().union(*(rows[seed] for *_, seed in runs))),
        kept_out=len(items) - len(pool),
        points=points,
        more_labels=further,
        cost=cost,
        conclusion=conclusion(points, further),
        per_hour=per_hour(points, further, cost) if cost else None,
    )


def _draws_of(size: int) -> int:
    return FOLDS * (4 if size <= 50 else 2 if size < 200 else 1)


def _apart(pool: Sequence[TrainingItem], test: Sequence[Instance]) -> list[TrainingItem]:
    held_out = LeakageFilter(test)
    return [item for item in pool if not held_out.holds(item.instance)]


def _sizes(draws: Sequence[Draw], asked: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return the sizes of the sets with highlights, and those of the larger sets with labels alone."""
    if any(len({item.instance.label for item in draw.items}) < 2 for draw in draws):
        raise InputError("Fewer than two labels are left to learn from, once the test items and their copies are out.")
    most = min(draw.annotated for draw in draws)
    if most < 2:
        raise InputError("Too few items with highlights are left to learn from, once the test items are out.")
    if asked and max(asked) > most:
        raise InputError(f"--items {max(asked)} is more than the {most:,} with highlights that are left to learn from.")
    sizes = sorted(set(asked)) or _doubling(_SMALLEST, min(most, _LARGEST))
    last = min(_FURTHER * sizes[-1], *(len(draw.items) for draw in draws))
    return sizes, _doubling(2 * sizes[-1], last) if last > 1.25 * sizes[-1] else []


def _doubling(first: int, last: int) -> list[int]:
    return [*(first << n for n in range(last.bit_length()) if first << n < 0.75 * last), last]
