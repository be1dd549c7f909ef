"""The random copies that networks learn from."""

from dataclasses import replace
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from shouldknow.analysis.core.records import NO_RELATION, Entity, Instance
from shouldknow.analysis.learning.augmentation import EXCERPT, Augmenter, excerpt
from shouldknow.analysis.learning.items import TrainingItem
from tests import records
from tests.highlighted import CUES, OTHER, SHORTCUTS, reviews
from tests.records import at, relation


def copies(items, times=20):
    augment = Augmenter(items, Random(0))
    return [(item, augment(item)) for item in items for _ in range(times)]


def marked(item):
    return {item.instance.words[position] for position in item.rationale}


def test_a_copy_has_the_label_of_its_marked_words_and_without_them_has_none():
    made = [copy for _, copy in copies(reviews(10, agreeing=1))]
    for copy in made:
        cues = {label for label, words in CUES.items() if set(words) & set(copy.instance.words)}
        assert cues == {copy.instance.label} - {None}
        assert marked(copy) == set(copy.instance.words) & set(CUES.get(copy.instance.label, ()))
    assert any(copy.instance.label is None for copy in made)
    assert any(SHORTCUTS[OTHER[c.instance.label]][0] in c.instance.words for c in made if c.instance.label)


def test_what_is_said_of_another_target_is_added_unmarked():
    items = [
        TrainingItem(Instance.from_words(label, [thing, "was", word, "."], subject=Entity(0, 1), label=label), {2})
        for thing, word, label in (("soup", "tasty", "good"), ("staff", "rude", "bad"))
    ]
    made = [copy for _, copy in copies(items, 300) if copy.instance.label == "good"]
    assert {frozenset(marked(copy)) for copy in made} == {frozenset({"tasty"})}
    assert any(c.instance.text.startswith("soup was tasty , staff was rude") for c in made)
    assert any("rude" in c.instance.words and c.instance.name(c.instance.subject) == "soup" for c in made)


def test_pairs_keep_their_label_and_marks_and_unrelated_ones_are_changed_as_often():
    pair = relation(label="founded")
    other = Instance.from_words("b", ["Bo", "never", "saw", "Zenith", "then"], label=NO_RELATION)
    other = replace(other, subject=replace(pair.subject, start=0, end=1), object=replace(pair.object, start=3, end=4))
    made = copies([TrainingItem(pair, at(pair, "set up")), TrainingItem(other)], 200)
    assert all((copy.instance.label, marked(copy)) == (item.instance.label, marked(item)) for item, copy in made)
    changed = [sum(copy is not item for item, copy in half) for half in (made[:200], made[200:])]
    assert abs(changed[0] - changed[1]) < 30 < changed[0]
    assert any(copy.instance.text.startswith("Bo") for _, copy in made[:200])


def test_an_excerpt_keeps_its_label_unless_it_misses_the_marks():
    instance, rng = Instance.from_words("a", [f"w{n}" for n in range(200)], label="good"), Random(0)
    parts = [excerpt(TrainingItem(instance, frozenset({199})), rng) for _ in range(50)]
    assert {("w199" in part.instance.words, part.instance.label) for part in parts} == {(True, "good"), (False, None)}
    plain = [excerpt(TrainingItem(instance), rng).instance for _ in range(9)]
    assert {(len(part.words), part.label) for part in plain} == {(EXCERPT, "good")}


@settings(max_examples=30)
@given(st.data())
def test_any_texts_give_whole_copies_with_their_weights(data):
    texts = [replace(data.draw(records.instances), label=label) for label in ("a", "a", "b")]
    items = [TrainingItem(i, data.draw(records.subsets(i)) - i.entity_words, 1 + n) for n, i in enumerate(texts)]
    for item, copy in copies(items, 8):
        assert copy.instance.words and copy.weight == item.weight
        assert copy.instance.label in (item.instance.label, None)
        assert len(copy.instance.entities) == len(item.instance.entities)
        assert copy.rationale <= set(range(len(copy.instance.words))) - copy.instance.entity_words
