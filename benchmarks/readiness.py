"""How often simulated models are called Ready by a team that looks every 10 labels, and how many labels it takes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.printing import print_table
from shouldknow.analysis.evaluation.readiness import RISK
from shouldknow.analysis.stats.confidence_sequence import GroupCounts

RUNS, LABELS, STEP = 2000, 1000, 10


@dataclass(frozen=True)
class Layout:
    largest: int = 1
    """Documents have from 1 to this many items."""
    alike: float = 0.0
    """The correlation of two items of a document."""
    shuffled: bool = False
    """Items are labelled in any order, so that documents grow between looks."""
    large_are_worse: bool = False
    tied: float = 0.0
    """The share of the model's errors on which people tie. They tie on a tenth as many of its right answers."""
    labels: int = LABELS


LAYOUTS = {
    "Independent items": Layout(),
    "Independent items, ties on a fifth of the errors": Layout(tied=0.2),
    "Documents of 1 to 9 items, errors a little alike": Layout(9, 0.1),
    "Documents of 1 to 9 items, errors much alike": Layout(9, 0.6),
    "The same, labelled in any order": Layout(9, 0.6, shuffled=True),
    "The same in order, with more errors in large documents": Layout(9, 0.6, large_are_worse=True),
    "Documents of 1 to 39 items, errors much alike": Layout(39, 0.6),
}


def simulate(rng: np.random.Generator, precision: float, layout: Layout) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return whether each prediction is right, whether people tie on it, and its document, in labelling order."""
    labels = layout.labels
    sizes = rng.integers(1, layout.largest + 1, labels)
    groups = np.repeat(np.arange(labels), sizes)[:labels]
    # The mean size of an item's document is (2 * largest + 1) / 3, so the overall precision stays as it is.
    errors = (1 - precision) * (3 * sizes / (2 * layout.largest + 1) if layout.large_are_worse else np.ones(labels))
    if layout.alike:
        errors = rng.beta(errors * (1 / layout.alike - 1), (1 - errors) * (1 / layout.alike - 1))
    groups = rng.permutation(groups) if layout.shuffled else groups
    right = rng.random(labels) >= errors[groups]
    return right, rng.random(labels) < np.where(right, layout.tied / 10, layout.tied), groups


def first_ready(hits: np.ndarray, groups: np.ndarray, target: float, counted: np.ndarray | None = None) -> float:
    """Return the number of labels at the first look at which the lower bound reaches the target, or infinity."""
    rows = np.arange(len(hits)) if counted is None else np.flatnonzero(counted)
    rows = rows[np.argsort(groups[rows], kind="stable")]
    # Each label turns its document from one kind, so many hits of so many items, into another.
    start, running = np.searchsorted(groups[rows], groups[rows]), np.r_[0, hits[rows].cumsum()]
    won, size = running[1:] - running[start], np.arange(len(rows)) + 1 - start
    kinds, kind = np.unique(won * len(hits) + size - 1, return_inverse=True)
    changes, later = np.zeros((len(hits) // STEP, len(kinds))), np.flatnonzero(size > 1)
    np.add.at(changes, (rows // STEP, kind), 1)
    np.add.at(changes, (rows[later] // STEP, kind[later - 1]), -1)
    ready = GroupCounts(kinds // len(hits), kinds % len(hits) + 1, changes.cumsum(axis=0)).shown_above(
        target, risk=RISK
    )
    return STEP * (ready.argmax() + 1) if ready.any() else np.inf


def labels_to_ready(target: float, precision: float, layout: Layout, *, runs: int, naive: bool = False) -> np.ndarray:
    """Return `first_ready` for each run. A `naive` bound ignores documents and drops the ties."""
    rng, found = np.random.default_rng(0), []
    for _ in range(runs):
        right, tied, groups = simulate(rng, precision, layout)
        looked = (right, np.arange(len(right)), target, ~tied) if naive else (right & ~tied, groups, target)
        found.append(first_ready(*looked))
    return np.array(found)


def _false(target: float, layout: Layout, *, naive: bool = False) -> str:
    return f"{np.isfinite(labels_to_ready(target, target - 0.001, layout, runs=RUNS, naive=naive)).mean():.1%}"


def _needed(target: float, layout: Layout) -> list[str]:
    most = LABELS * (2 + layout.largest // 4)
    labels = labels_to_ready(target, target + 0.07, replace(layout, labels=most), runs=RUNS // 5)
    return [f"{n:,.0f}" if n <= most else f"over {most:,}" for n in np.quantile(labels, [0.5, 0.9], method="higher")]


def rows() -> Iterator[tuple[object, ...]]:
    for name, layout in LAYOUTS.items():
        yield name, "0.8", _false(0.8, layout), _false(0.8, layout, naive=True), *_needed(0.8, layout)
    for target in (0.7, 0.9):
        yield "Independent items", str(target), _false(target, Layout()), "", *_needed(target, Layout())


if __name__ == "__main__":
    header = (
        "Evaluation set",
        "Target",
        "Just under: Ready",
        "Ignoring groups and ties",
        "7 points above: median labels",
        "9 runs in 10",
    )
    print_table(header, rows())
