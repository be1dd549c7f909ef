"""Precision, recall and F1 between sets, and means that may have nothing to average."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import combinations
from math import fsum


@dataclass(frozen=True)
class Overlap:
    precision: float
    recall: float
    f1: float

    @classmethod
    def of_counts(cls, *, shared: int, truth: int, given: int) -> "Overlap":
        if not shared:
            return cls(0.0, 0.0, 0.0)
        return cls(shared / given, shared / truth, 2 * shared / (truth + given))

    @classmethod
    def of(cls, truth: Set[object], given: Set[object]) -> "Overlap":
        return cls.of_counts(shared=len(truth & given), truth=len(truth), given=len(given))


def f1_of(a: Set[object], b: Set[object]) -> float:
    """Return the F1 of two sets, or 0 if both are empty."""
    return 2 * len(a & b) / (len(a) + len(b) or 1)


def mean(values: Iterable[float | None]) -> float | None:
    """Return the mean of the values that exist, whatever their order."""
    present = [value for value in values if value is not None]
    return fsum(present) / len(present) if present else None


def pairwise_f1(rationales: Sequence[frozenset[int]], *, without: frozenset[int] = frozenset()) -> float | None:
    """Return the mean F1 over pairs of annotators, leaving out pairs where both marked nothing."""
    kept = [rationale - without for rationale in rationales] if without else rationales
    return mean([f1_of(a, b) for a, b in combinations(kept, 2) if a or b])
