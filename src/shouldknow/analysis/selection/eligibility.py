"""Which items of a pool may be chosen at all."""

from collections.abc import Sequence

from shouldknow.analysis.core.leakage import LeakageFilter, is_evaluation
from shouldknow.analysis.core.records import Entity, Instance


def eligible(pool: Sequence[Instance], taken: Sequence[Instance], excluded: Sequence[Instance]) -> list[Instance]:
    """Return `pool` without what is `taken`, repeats, and the documents that are excluded or used for evaluation.

    An id alone does not tell an item: two files may both number theirs from 1.
    """
    held = LeakageFilter([*excluded, *filter(is_evaluation, (*pool, *taken))])
    # A sentence of such a document that a second document repeats would leak the answers just as well.
    texts = {instance.text_key for instance in pool if held.holds(instance)}
    seen, named = set(map(_identity, taken)), {(instance.id, instance.text_key) for instance in taken}
    kept = []
    for instance in pool:
        identity = _identity(instance)
        if instance.text_key not in texts and identity not in seen and (instance.id, instance.text_key) not in named:
            seen.add(identity)
            kept.append(instance)
    return kept


def _identity(instance: Instance) -> tuple[object, ...]:
    def place(entity: Entity | None) -> tuple[int, int] | None:
        return instance.characters(entity.start, entity.end) if entity else None

    return instance.text_key, instance.query, place(instance.subject), place(instance.object)
