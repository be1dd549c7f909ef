"""The ways to learn from highlights. Each turns items into items, so any learner can use it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from random import Random

from shouldknow.analysis.counterfactuals.edits import Names, keep_words, remove_words, replace_words, swap_entities
from shouldknow.analysis.learning.augmentation import Augmenter
from shouldknow.analysis.learning.items import TrainingItem, without_marks

_DRAWS = 4


class HighlightRecipe(StrEnum):
    LABELS = "labels"
    STRESS = "stress"
    KEEP_AND_BLANK = "keep-and-blank"
    AUGMENT = "augment"

    @property
    def described(self) -> str:
        return _DESCRIPTIONS[self]


_DESCRIPTIONS = {
    HighlightRecipe.LABELS: "labels alone",
    HighlightRecipe.STRESS: "labels, with the marked words stressed",
    HighlightRecipe.KEEP_AND_BLANK: "labels and highlights, with copies that keep only the marked words or lack them",
    HighlightRecipe.AUGMENT: "labels and highlights, with random copies in which only the marked words can be trusted",
}
FIXED_RECIPES = (HighlightRecipe.LABELS, HighlightRecipe.STRESS, HighlightRecipe.KEEP_AND_BLANK)
"""Those whose copies need no other item, so that `taught` can make them."""


def taught(item: TrainingItem, recipe: HighlightRecipe) -> list[TrainingItem]:
    """Return what a learner is given for one item. Every copy stays in the item's group."""
    if recipe is HighlightRecipe.LABELS:
        return without_marks([item])
    if recipe is HighlightRecipe.STRESS or not item.rationale:
        return [item]
    kept, blank = keep_words(item.instance, item.rationale), remove_words(item.instance, item.rationale)
    copies = (kept and kept.instance, blank and replace(blank.instance, label=None))
    return [item, *(TrainingItem(copy, weight=item.weight) for copy in copies if copy)]


def apply_recipe(items: Sequence[TrainingItem], recipe: HighlightRecipe) -> list[TrainingItem]:
    """Return what a learner is given for all the items. A network draws the copies of `AUGMENT` as it goes instead."""
    if recipe is HighlightRecipe.AUGMENT:
        augment = Augmenter(items, Random(0))
        return [*items, *(replace(augment(i), weight=i.weight / _DRAWS) for i in items for _ in range(_DRAWS))]
    return [lesson for item in items for lesson in taught(item, recipe)]


def counterfactual_copies(items: Sequence[TrainingItem], seed: int) -> Iterator[TrainingItem]:
    """Yield for each item a copy on which shortcuts fail, or the item itself where none can be made.

    A pair gets other names. Any other item's marked words take the place of those in a text of another label.
    """
    rng, names = Random(seed), Names(item.instance for item in items)
    marked = [item for item in items if item.rationale and not item.instance.types]
    labels = {item.instance.label for item in marked}
    hosts = {label: [host for host in marked if host.instance.label != label] for label in labels}
    for item in items:
        instance, edit = item.instance, None
        if instance.types:
            edit = swap_entities(instance, names, seed=seed)
        elif item.rationale and hosts[instance.label]:
            host = rng.choice(hosts[instance.label])
            edit = replace_words(host.instance, host.rationale, [instance.words[p] for p in sorted(item.rationale)])
        yield TrainingItem(replace(edit.instance, label=instance.label) if edit else instance, weight=item.weight)
