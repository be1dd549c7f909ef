"""Grouping flagged instances that are so alike, or so surely of one cause, that one verdict can settle them all."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Flag, Instance
from shouldknow.analysis.core.text import is_punctuation
from shouldknow.analysis.flags.policy import Flagged
from shouldknow.analysis.metrics.overlap import Overlap

_ALIKE = 0.8
_LARGEST_GROUP = 10
"""A manager reads every member before deciding."""
_LARGEST_CAUSE = 40


def group_for_review(flagged: Sequence[tuple[Assessment, list[Flag]]]) -> list[Flagged]:
    """Group the items that share their flags and answers, and either a finding or most of their words.

    The groups, and the items in each, keep the given order.
    """
    by_cause: dict[Hashable, Flagged] = defaultdict(list)
    others = {}
    for item, flags in flagged:
        model = item.explanation and item.explanation.label
        answers = frozenset(flag.kind for flag in flags), model, item.consensus.top_labels, item.instance.label
        # A doubt about people's answer has to be settled item by item.
        if all(flag.finding for flag in flags):
            by_cause[flags[0].finding, answers].append((item, flags))
        else:
            others[item.instance.id] = (item, flags), answers
    alike = group_near_duplicates((item.instance, answers) for (item, _), answers in others.values())
    groups = [[others[instance.id][0] for instance in group] for group in alike]
    groups += [own[n : n + _LARGEST_CAUSE] for own in by_cause.values() for n in range(0, len(own), _LARGEST_CAUSE)]
    places = {item.instance.id: place for place, (item, _) in enumerate(flagged)}
    return sorted(groups, key=lambda group: places[group[0][0].instance.id])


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
