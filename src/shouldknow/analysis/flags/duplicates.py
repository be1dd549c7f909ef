"""Grouping flagged instances that are so alike that one verdict can settle them all."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import is_punctuation
from shouldknow.analysis.metrics.overlap import Overlap

_ALIKE = 0.8
_LARGEST_GROUP = 10
"""A manager reads every member before deciding."""


def group_near_duplicates(items: Iterable[tuple[Instance, Hashable]]) -> list[list[Instance]]:
    """Group instances in their given order; each group's first is its lead.

    Members share the hashable (what the model and people answered), the entity types and order, the
    words between the entities, and most of the other words. Names may differ.
    """
    groups: list[list[Instance]] = []
    leads: dict[Hashable, list[tuple[set[str], list[Instance]]]] = defaultdict(list)
    for instance, answers in items:
        words = set(_context(instance, range(len(instance.words))))
        candidates = leads[answers, instance.query, _frame(instance)]
        for lead_words, group in candidates:
            if len(group) < _LARGEST_GROUP and Overlap.of(lead_words, words).f1 >= _ALIKE:
                group.append(instance)
                break
        else:
            groups.append([instance])
            candidates.append((words, groups[-1]))
    return groups


def _context(instance: Instance, positions: Iterable[int]) -> tuple[str, ...]:
    words = (instance.words[p] for p in positions if p not in instance.entity_words)
    return tuple(word.casefold() for word in words if not is_punctuation(word))


def _frame(instance: Instance) -> Hashable:
    if not (instance.subject and instance.object):
        return None
    between = range(min(instance.entity_words), max(instance.entity_words))
    return instance.types, instance.subject.start < instance.object.start, _context(instance, between)
