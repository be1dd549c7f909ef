"""Random copies of training items, drawn afresh for each step of a network."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.core.text import runs
from shouldknow.analysis.counterfactuals.edits import (
    Edit,
    Name,
    Names,
    insert_phrase,
    keep_words,
    remove_words,
    replace_words,
    substitute_words,
    swap_entities,
)
from shouldknow.analysis.learning.items import TrainingItem

EXCERPT = 48
"""Words."""
_MOST_KEPT = 32
"""Unmarked words in a *keep* copy."""
_MOST_REPLACED = 0.6
_LONGEST_CLAUSE = 12
_Copier = Callable[[TrainingItem], TrainingItem]


def is_long(instance: Instance) -> bool:
    """Return whether the text can be learnt in excerpts. One with entities is always read around them."""
    return instance.word_count > 2 * EXCERPT and not instance.entities


def excerpt(item: TrainingItem, rng: Random) -> TrainingItem:
    """Return a random stretch of a text. One that misses all the marked words should favour no label."""
    spare = item.instance.word_count - EXCERPT
    if spare <= 0 or item.instance.entities:
        return item
    # Starts beyond either end, so that the first and last words are drawn about as often as the others.
    start = min(max(rng.randint(-EXCERPT // 2, spare + EXCERPT // 2), 0), spare)
    part = _edited(item, keep_words(item.instance, set(range(start, start + EXCERPT))))
    return _unlabelled(part) if item.rationale and not part.rationale else part


class Augmenter:
    """Makes copies in which only the marked words can be trusted. Other texts and names come from `items` alone."""

    def __init__(self, items: Sequence[TrainingItem], rng: Random) -> None:
        self._rng, self._items, self._names = rng, items, Names(item.instance for item in items)
        marked = [item for item in items if item.rationale]
        self._marked_labels = {item.instance.label for item in marked}
        # A text of a label that takes no highlights holds no evidence, so it can host any.
        hosts = [i for i in items if i.unmarked and (i.rationale or i.instance.label not in self._marked_labels)]
        self._hosts = {label: [h for h in hosts if h.instance.label != label] for label in self._marked_labels}
        self._clauses = [item for item in marked if item.instance.entities and len(_clause(item)) < _LONGEST_CLAUSE]

    def __call__(self, item: TrainingItem) -> TrainingItem:
        """Return the item itself, or a copy of a kind that suits its task."""
        # Where a label takes no highlights, its items are thinned too, or being thin would point to the others.
        known = bool(item.rationale) or item.instance.label not in self._marked_labels
        kinds: list[_Copier] = [self._same]
        if item.instance.types:
            kinds += [self._same, self._renamed, *[self._kept, self._reworded] * known]
        elif item.instance.entities and item.rationale:
            kinds += [self._same, self._same, self._kept, self._blank, self._spliced, self._distracted]
            kinds.append(lambda item: self._distracted(self._spliced(item)))
        elif item.rationale:
            kinds += [self._kept, self._blank, self._spliced]
        elif known:
            kinds.append(self._kept)
        return self._rng.choice(kinds)(item)

    def _same(self, item: TrainingItem) -> TrainingItem:
        return item

    def _kept(self, item: TrainingItem) -> TrainingItem:
        """Return the marked words, with a random share of the others."""
        unmarked = item.unmarked
        others = self._rng.sample(unmarked, int(self._rng.random() * min(len(unmarked), _MOST_KEPT)))
        marked = (position for span in self._evidence(item) for position in range(*span))
        return _edited(item, keep_words(item.instance, {*marked, *others}))

    def _blank(self, item: TrainingItem) -> TrainingItem:
        """Return the text without its marked words, which should favour no label."""
        edit = remove_words(item.instance, item.rationale)
        return _unlabelled(excerpt(_edited(item, edit), self._rng)) if edit else item

    def _spliced(self, item: TrainingItem) -> TrainingItem:
        """Return a text of another label, with this item's marked words in place of its own, and this label."""
        instance = item.instance
        if not self._hosts[instance.label]:
            return item
        host = self._rng.choice(self._hosts[instance.label])
        if len(host.instance.entities) != len(instance.entities) or (instance.entities and not host.rationale):
            return item
        if instance.entities:
            words = instance.words[slice(*self._rng.choice(runs(item.rationale)))]
            copy = _edited(host, replace_words(host.instance, host.rationale, words))
        else:
            copy = TrainingItem(self._blank(host).instance)
            for span in self._evidence(item):
                place = self._rng.randint(0, copy.instance.word_count)
                edit = insert_phrase(copy.instance, Name.of(instance, Entity(*span)), place)
                new = {position for position, source in enumerate(edit.sources) if source is None}
                copy = TrainingItem(edit.instance, edit.carry(copy.rationale) | new)
        spliced = replace(copy.instance, label=instance.label, query=instance.query)
        return TrainingItem(spliced, copy.rationale, item.weight)

    def _distracted(self, item: TrainingItem) -> TrainingItem:
        """Return the text with what was said of one or two other targets, mostly under another label."""
        for _ in range(self._rng.randint(1, 2) if self._clauses else 0):
            drawn = self._rng.choices(self._clauses, k=6)
            other = next((other for other in drawn if other.instance.label != item.instance.label), drawn[0])
            clause, words = _clause(other), item.instance.words
            before = self._rng.random() < 0.5
            phrase = Instance.from_words("", [*clause, ","] if before else [",", *clause])
            place = 0 if before else len(words) - (not words[-1].isalnum())
            item = _edited(item, insert_phrase(item.instance, Name(phrase.text, phrase.offsets), place))
        return item

    def _reworded(self, item: TrainingItem) -> TrainingItem:
        """Return the text with words of another in place of some unmarked ones."""
        words, share = self._rng.choice(self._items).instance.words, self._rng.uniform(0, _MOST_REPLACED)
        new = {position: self._rng.choice(words) for position in item.unmarked if self._rng.random() < share}
        return _edited(item, substitute_words(item.instance, new))

    def _renamed(self, item: TrainingItem) -> TrainingItem:
        return _edited(item, swap_entities(item.instance, self._names, seed=self._rng.getrandbits(32)))

    def _evidence(self, item: TrainingItem) -> list[tuple[int, int]]:
        """Return the marked spans. A long text repeats itself, so there any of them is taken to suffice."""
        spans = runs(item.rationale)
        if spans and is_long(item.instance) and not item.instance.query:
            return self._rng.sample(spans, self._rng.randint(1, len(spans)))
        return spans


def _clause(item: TrainingItem) -> tuple[str, ...]:
    """Return the stretch that holds the target and the marked words."""
    positions = item.rationale | item.instance.entity_words
    return item.instance.words[min(positions) : max(positions) + 1]


def _edited(item: TrainingItem, edit: Edit | None) -> TrainingItem:
    return TrainingItem(edit.instance, edit.carry(item.rationale), item.weight) if edit else item


def _unlabelled(item: TrainingItem) -> TrainingItem:
    return replace(item, instance=replace(item.instance, label=None))
