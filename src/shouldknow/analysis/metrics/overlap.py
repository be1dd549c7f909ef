"""Precision, recall and F1 between sets, and means that may have nothing to average."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import combinations
from math import fsum

from shouldknow.analysis.stats.sampling import panel


@dataclass(frozen=True)
class Overlap:
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, truth: Set[object], given: Set[object]) -> "Overlap":
        shared = len(truth & given)
        return cls(shared / (len(given) or 1), shared / (len(truth) or 1), f1_of(truth, given))


def f1_of(a: Set[object], b: Set[object]) -> float:
    """Return the F1 of two sets, or 0 if both are empty."""
    return 2 * len(a & b) / (len(a) + len(b) or 1)


def mean(values: Iterable[float | None]) -> float | None:
    """Return the mean of the values that exist, whatever their order."""
    present = [value for value in values if value is not None]
    return fsum(present) / len(present) if present else None


def pairwise_f1(rationales: Sequence[frozenset[int]]) -> float | None:
    """Return the mean F1 over pairs of annotators, leaving out pairs where both marked nothing."""
    return mean([f1_of(a, b) for a, b in combinations(panel(rationales), 2) if a or b])
