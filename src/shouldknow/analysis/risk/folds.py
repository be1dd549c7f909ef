"""Folds and samples that never cut a sentence's or a document's items apart."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.records import Instance

T = TypeVar("T")
FOLDS = 5


def fold_of(instance: Instance) -> int:
    return int(stable_fraction("risk", instance.group_key) * FOLDS)


def splits(folds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each fold, the rows outside it and the rows in it."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def sample_groups(items: Sequence[T], most: int, instance: Callable[[T], Instance]) -> list[T]:
    """At most `most` items: whole groups in a fixed random order, and a part of the last."""
    if len(items) <= most:
        return list(items)
    groups: dict[str, list[T]] = defaultdict(list)
    for item in items:
        groups[instance(item).group_key].append(item)
    keys, kept = sorted(groups), list[T]()
    for number in np.random.default_rng(0).permutation(len(keys)):
        # A few huge documents would otherwise fill the sample, and leave nothing to fold.
        kept += groups[keys[number]][: max(most // (4 * FOLDS), most // len(keys))]
        if len(kept) >= most:
            break
    return kept[:most]
