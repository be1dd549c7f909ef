"""Which items of a pool may be chosen at all."""

from collections.abc import Collection, Sequence

from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.records import Entity, Instance


def eligible(
    pool: Sequence[Instance], taken: Sequence[Instance], excluded: Sequence[Instance], avoid: Collection[str]
) -> list[Instance]:
    """`pool` without what is `taken`, repeats, and the documents that are excluded, avoided or used for evaluation.

    An id alone does not tell an item: two files may both number theirs from 1.
    """
    held = [*excluded, *(instance for items in (pool, taken) for instance in items if is_evaluation(instance))]
    groups = {*avoid, *(instance.group_key for instance in held)}
    # A sentence that a second document repeats would leak the answers just as well.
    texts = {instance.text for instance in held} | {i.text for i in pool if i.group_key in groups}
    seen, named = set(map(_identity, taken)), {(instance.id, instance.text) for instance in taken}
    kept = []
    for instance in pool:
        identity = _identity(instance)
        if instance.text not in texts and identity not in seen and (instance.id, instance.text) not in named:
            seen.add(identity)
            kept.append(instance)
    return kept


def _identity(instance: Instance) -> tuple[object, ...]:
    def place(entity: Entity | None) -> tuple[int, int] | None:
        return instance.characters(entity.start, entity.end) if entity else None

    return instance.text, instance.query, place(instance.subject), place(instance.object)
