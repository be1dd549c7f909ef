"""How often simulated models are called Ready, when their true precision is just under the target or well over it."""

from collections.abc import Iterator

import numpy as np

from benchmarks.printing import print_table
from shouldknow.analysis.core.options import Targets
from shouldknow.analysis.evaluation.readiness import ScoredPrediction, State, judge_readiness

RUNS = 2000
LAYOUTS = {
    "Independent items": (1, 0.0),
    "Documents of 1 to 9 items, errors a little alike": (9, 0.1),
    "Documents of 1 to 9 items, errors much alike": (9, 0.6),
    "Documents of 1 to 39 items, errors much alike": (39, 0.6),
}


def simulate(
    rng: np.random.Generator, precision: float, items: int, largest: int, alike: float
) -> list[ScoredPrediction]:
    """Each document has a precision of its own, drawn so that `alike` is the correlation of two of its items."""
    groups = np.repeat(np.arange(items), rng.integers(1, largest + 1, items))[:items]
    own = np.full(groups[-1] + 1, precision)
    if alike:
        own = rng.beta(own * (1 / alike - 1), (1 - own) * (1 / alike - 1))
    right = (rng.random(items) < own[groups]).tolist()
    return [
        ScoredPrediction("a" if hit else "b", "a", group)
        for hit, group in zip(right, map(str, groups.tolist()), strict=True)
    ]


def share_ready(
    target: float, precision: float, items: int, layout: tuple[int, float], *, runs: int, grouped: bool = True
) -> float:
    rng, ready = np.random.default_rng(0), 0
    for _ in range(runs):
        answers = simulate(rng, precision, items, *layout)
        if not grouped:
            answers = [ScoredPrediction(answer.truth, answer.predicted, str(n)) for n, answer in enumerate(answers)]
        ready += judge_readiness(answers, Targets(precision=target)).state is State.READY
    return ready / runs


def rows() -> Iterator[tuple[object, ...]]:
    for name, layout in LAYOUTS.items():
        settings = [(target, items) for target in (0.7, 0.8, 0.95) for items in (100, 400)]
        under = max(share_ready(target, target - 0.001, items, layout, runs=RUNS) for target, items in settings)
        ignoring = share_ready(0.8, 0.799, 400, layout, runs=RUNS, grouped=False)
        yield name, under, ignoring, share_ready(0.8, 0.87, 400, layout, runs=RUNS)


if __name__ == "__main__":
    print_table(("Evaluation set", "Just under, worst of six", "Ignoring groups", "0.87 against 0.8"), rows())
