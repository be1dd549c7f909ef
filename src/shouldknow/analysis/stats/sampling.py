"""Samples and folds that are the same in every run, and that cut no group apart."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import TypeVar

import numpy as np

from shouldknow.analysis.core.records import Instance

T = TypeVar("T")
FOLDS = 5
PANEL = 100


def sample_key(instance: Instance) -> bytes:
    """Return a key to sort by, so that any first part is a fair sample, whatever the order of the rows."""
    return _hashed(instance.id)


def fold_of(instance: Instance) -> int:
    """Return the fold of the item's group."""
    return int.from_bytes(_hashed(instance.group_key)[-4:]) % FOLDS


def groups_of(instances: Iterable[Instance]) -> list[str]:
    """Return each item's unit of evidence: its group, or for copies of a text the first of their groups by name.

    The groups themselves are not joined, or one common sentence would make a whole data set into a single unit.
    """
    instances, first = list(instances), dict[str, str]()
    texts = [instance.text_key for instance in instances]
    for text, instance in zip(texts, instances, strict=True):
        if (group := instance.group_key) < first.setdefault(text, group):
            first[text] = group
    return [first[text] for text in texts]


def one_per_group(items: Iterable[T], most: int, instance: Callable[[T], Instance]) -> list[T]:
    """Return a sample of at most `most` independent items."""
    chosen: dict[str, T] = {}
    items = sorted(items, key=lambda item: sample_key(instance(item)))
    for item, group in zip(items, groups_of(map(instance, items)), strict=True):
        chosen.setdefault(group, item)
    return list(chosen.values())[:most]


def splits(folds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each fold, the rows outside it and the rows in it."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def sample_groups(items: Sequence[T], most: int, instance: Callable[[T], Instance]) -> list[T]:
    """Return at most `most` items: whole groups in a fixed random order, and a part of the last."""
    if len(items) <= most:
        return sorted(items, key=lambda item: sample_key(instance(item)))
    keys, kept = sorted({instance(item).group_key for item in items}), list[T]()
    groups: dict[str, list[T]] = {keys[n]: [] for n in np.random.default_rng(0).permutation(len(keys))[:most]}
    for item in items:
        if (group := groups.get(instance(item).group_key)) is not None:
            group.append(item)
    for group in groups.values():
        group.sort(key=lambda item: sample_key(instance(item)))
        # A few huge documents would otherwise fill the sample, and leave nothing to fold.
        kept += group[: max(most // (4 * FOLDS), most // len(keys))]
        if len(kept) >= most:
            break
    return kept[:most]


def panel(members: Sequence[T], name: Callable[[T], str] | None = None) -> Sequence[T]:
    """Return an item's annotators to compare in pairs, in their order: all, or a sample of `PANEL` from a crowd.

    Where they have names, the sample has the same people from one item to the next.
    """
    if len(members) <= PANEL:
        return members
    keys = [_hashed(name(member) if name else str(n)) for n, member in enumerate(members)]
    return [members[n] for n in sorted(sorted(range(len(members)), key=keys.__getitem__)[:PANEL])]


def _hashed(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest()
