"""Kinds of item on which the model errs more than its classes' error rates account for, found without being named."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import shortened
from shouldknow.analysis.evaluation.sample import why_unscored
from shouldknow.analysis.evaluation.slices import MISSING, values_of
from shouldknow.analysis.stats.intervals import Rate
from shouldknow.analysis.stats.sampling import groups_of, sample_key

_FEWEST_ITEMS = 10
_RISK = 0.05
"""Of listing any slice by chance."""
_WORSE = 1.25
"""Times the expected errors. With enough items, any difference is clear."""
MOST_SLICED = 20_000
_MOST_VALUES = 50
_LISTED = 10
_NAME_CHARACTERS = 60


@dataclass(frozen=True)
class WeakSlice:
    name: str
    """Completes "On", as in "texts of 31 words or more"."""
    errors: Rate
    expected: float
    """The error rate that the other items of the same classes have."""


def find_weak_slices(items: Sequence[Assessment]) -> tuple[WeakSlice, ...]:
    """Return the slices by length, form, entities or metadata that are clearly worse, most surplus errors first."""
    scored = sorted((i for i in items if not why_unscored(i)), key=lambda i: sample_key(i.instance))[:MOST_SLICED]
    if len(scored) < 2 * _FEWEST_ITEMS:
        return ()
    instances = [item.instance for item in scored]
    wrong, groups = np.array([not item.correct for item in scored]), groups_of(instances)
    classes = np.unique([str(item.reference.label) for item in scored], return_inverse=True)[1]
    sizes, errors = np.bincount(classes), np.bincount(classes, wrong)
    tried = {name: rows for name, rows in _slices(instances).items() if _FEWEST_ITEMS <= len(rows) < len(scored)}
    found = []
    for name, rows in tried.items():
        own, own_errors = (np.bincount(classes[rows], counts, len(sizes)) for counts in (None, wrong[rows]))
        pooled, rate = own @ (errors / sizes) / len(rows), Rate.of((wrong[n], groups[n]) for n in rows)
        # A class that lies wholly in the slice has no other items, and explains all of its errors there.
        elsewhere = np.where(sizes > own, (errors - own_errors) / np.maximum(sizes - own, 1), errors / sizes)
        expected, value = float(own @ elsewhere / len(rows)), rate.hits / rate.items
        # The slice is part of the pooled rate, so it varies less around it than a separate sample would.
        worth = rate.effective_items / (1 - len(rows) / len(scored))
        if value > _WORSE * expected and scipy.special.betainc(
            value * worth, (1 - value) * worth + 1, pooled
        ) <= _RISK / len(tried):
            found.append((WeakSlice(name, rate, expected), set(rows)))
    found.sort(key=lambda pair: (pair[0].expected * pair[0].errors.items - pair[0].errors.hits, pair[0].name))
    kept: list[tuple[WeakSlice, set[int]]] = []
    for weak, members in found:
        if len(kept) < _LISTED and all(len(members & other) < 0.8 * len(members | other) for _, other in kept):
            kept.append((weak, members))
    return tuple(weak for weak, _ in kept)


def _slices(instances: Sequence[Instance]) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = defaultdict(list)
    short, long = np.quantile([instance.word_count for instance in instances], [0.2, 0.8], method="nearest")
    for row, instance in enumerate(instances):
        size = instance.word_count
        names = [f"texts of {short} words or fewer"] * int(size <= short)
        names += [f"texts of {long} words or more"] * int(size >= long)
        for name in (*names, *_form(instance.text), *_entities(instance)):
            rows[name].append(row)
    for key in sorted({key for instance in instances for key in instance.meta}):
        # A list may have an entry for each word, and then it is the words again.
        values = [values_of(i, key) if _is_category(i, key) else [] for i in instances]
        common = {value for value, _ in Counter(v for own in values for v in own).most_common(_MOST_VALUES)} - {MISSING}
        for row, own in enumerate(values):
            for value in common.intersection(own):
                rows[f"items with {key} = {shortened(value, _NAME_CHARACTERS)}"].append(row)
    return rows


def _is_category(instance: Instance, key: str) -> bool:
    value = instance.meta.get(key)
    return not isinstance(value, dict) and not (isinstance(value, list) and len(value) == instance.word_count)


def _form(text: str) -> Iterator[str]:
    tests = {
        "with a question mark": "?" in text or "？" in text,
        "with an exclamation mark": "!" in text or "！" in text,
        "with a digit": any(map(str.isdecimal, text)),
        "with a link": "://" in text,
        "with quotation marks": any(mark in text for mark in '"“«„「'),
        "with characters beyond ASCII": not text.isascii(),
        "all in capitals": text.isupper(),
        "all in lower case": text.islower(),
    }
    return (f"texts {name}" for name, holds in tests.items() if holds)


def _entities(instance: Instance) -> Iterator[str]:
    subject, other = instance.subject, instance.object
    if subject and other:
        yield f"pairs whose {'subject' if subject.start < other.start else 'object'} comes first"
        gap = max(subject.start, other.start) - min(subject.end, other.end)
        yield from ["pairs more than 10 words apart"] * (gap > 10)
        yield from ["pairs at most 2 words apart"] * (gap <= 2)
        yield from [f"pairs of {subject.type} and {other.type}"] * bool(subject.type and other.type)
