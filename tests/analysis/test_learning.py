"""The linear model, the recipes that use highlights, and the choice among them."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shouldknow.analysis.core.records import NO_RELATION, Entity, Instance
from shouldknow.analysis.learning import linear
from shouldknow.analysis.learning.choice import choose_for_network, choose_recipe, within_budget
from shouldknow.analysis.learning.informativeness import marks_are_informative
from shouldknow.analysis.learning.items import TrainingItem, with_random_marks, without_marks
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import (
    FIXED_RECIPES,
    HighlightRecipe,
    apply_recipe,
    counterfactual_copies,
    taught,
)
from shouldknow.analysis.learning.terms import VERSION, hashes, terms_of
from shouldknow.analysis.risk import LabelledPrediction, RiskInputs, RiskModel, predict
from shouldknow.analysis.risk.features.highlight_opinion import HighlightOpinion
from tests import records
from tests.highlighted import OTHER, accuracy, instances, reviews
from tests.memory import with_peak_bytes
from tests.records import at, relation

SHIFTED = reviews(100, seed=9, agreeing=0)


def choice_for(items, learn=None):
    return choose_recipe(items, learn or LinearLearner(), negative_label=NO_RELATION, seed=0)


def fitted(*examples):
    return LinearLearner()([TrainingItem(instance) for instance in examples])


def test_highlights_are_chosen_and_hold_up_where_the_shortcut_fails():
    items, learn = reviews(50), LinearLearner()
    choice = choice_for(items)
    assert choice.recipe is not HighlightRecipe.LABELS and choice.scores.keys() == set(FIXED_RECIPES)
    assert accuracy(learn(without_marks(items)), SHIFTED) < 0.6
    assert accuracy(learn(apply_recipe(items, choice.recipe)), SHIFTED) > 0.9


def test_a_network_is_not_given_random_highlights_that_only_just_pass():
    draws = (with_random_marks(reviews(40, seed), seed) for seed in range(1000))
    lucky = next(filter(marks_are_informative, draws))
    choice = choose_for_network(lucky, negative_label="no_relation", seed=0)
    assert choice.recipe is HighlightRecipe.LABELS and "do not point to the labels" in choice.reason


def test_random_highlights_pass_for_informative_about_as_seldom_as_stated():
    assert sum(marks_are_informative(with_random_marks(reviews(40, seed), seed)) for seed in range(100)) <= 7
    choice = choice_for(with_random_marks(reviews(60), 0))
    assert choice.recipe is HighlightRecipe.LABELS and "do not point to the labels" in choice.reason


def test_highlights_on_a_word_that_every_text_has_are_turned_down():
    texts = (Instance.from_words(i.id, ["the", *i.words], label=i.label) for i in instances(reviews(60)))
    assert choice_for([TrainingItem(text, frozenset({0})) for text in texts]).recipe is HighlightRecipe.LABELS


def test_a_recipe_that_loses_on_the_plain_items_is_not_chosen():
    def spoilt_by_highlights(items):
        model = LinearLearner()(items)
        return replace(model, labels=model.labels[::-1]) if any(item.rationale for item in items) else model

    choice = choice_for(reviews(40), spoilt_by_highlights)
    assert choice.recipe is HighlightRecipe.LABELS and "cross-validation" in choice.reason


def test_too_few_highlights_give_the_default_and_say_so():
    choice = choice_for([*reviews(19), *without_marks(reviews(40, seed=1))])
    assert (choice.recipe, choice.scores) == (HighlightRecipe.LABELS, {})
    assert "default" in choice.reason and "too few to validate" in choice.reason


def test_validation_never_learns_from_the_group_that_it_asks_about():
    items = [replace(i, instance=replace(i.instance, group=str(n // 2))) for n, i in enumerate(reviews(60))]
    overlaps = []

    def spy(lessons):
        model, groups = LinearLearner()(lessons), {lesson.instance.group_key for lesson in lessons}
        return replace(model, read=lambda asked: overlaps.append(asked.group_key in groups) or model.read(asked))

    choice_for(items, spy)
    assert len(overlaps) == 2 * len(items) * len(FIXED_RECIPES) and not any(overlaps)


def test_the_budget_bounds_the_words_and_keeps_scarce_highlights():
    sample = within_budget([*without_marks(reviews(1000, seed=1)), *reviews(30)], 2000)
    assert len(sample) == 200 and sum(bool(item.rationale) for item in sample) == 30


def test_copies_keep_the_entities_and_only_the_blank_one_loses_its_label():
    pair = relation(label="founded")
    _, kept, blank = taught(TrainingItem(pair, at(pair, "set up"), 2.0), HighlightRecipe.KEEP_AND_BLANK)
    assert (kept.instance.text, kept.instance.label, kept.weight) == ("Ada set up Acme", "founded", 2.0)
    assert (blank.instance.text, blank.instance.label) == ("Ada reportedly Acme today", None)


def test_a_counterfactual_copy_has_the_marked_word_in_a_text_of_the_other_label():
    items = reviews(10, agreeing=1)
    for item, copy in zip(items, counterfactual_copies(items, 0), strict=True):
        assert copy.instance.label == item.instance.label
        assert item.instance.words[min(item.rationale)] in copy.instance.words
        assert ("monday" in copy.instance.words) == (item.instance.label == "bad")


@settings(max_examples=20)
@given(st.data())
def test_any_text_can_be_marked_at_random_taught_and_explained(data):
    instance = replace(data.draw(records.instances), label="good")
    item = TrainingItem(instance, data.draw(records.subsets(instance)))
    assert len(with_random_marks([item], 0)[0].rationale) == len(item.rationale)
    model = LinearLearner()(apply_recipe([item, *reviews(2)], HighlightRecipe.KEEP_AND_BLANK))
    assert model.predict([instance]).sum() == pytest.approx(1) and np.isfinite(model.contributions(instance, 0)).all()


def test_shuffled_labels_give_chance():
    labels = Random(0).choices(["good", "bad"], k=600)
    items = [replace(i, instance=replace(i.instance, label=x)) for i, x in zip(reviews(600), labels, strict=True)]
    assert accuracy(LinearLearner()(items[:200]), items[200:]) == pytest.approx(0.5, abs=0.08)


def test_two_targets_in_one_text_get_their_own_labels():
    def about(first, second, target):
        words = ["the", "soup", "was", first, ",", "and", "the", "wine", "was", second]
        return Instance.from_words("", words, subject=Entity(target, target + 1), label=words[target + 2])

    model = fitted(*(about(word, word, target) for word in OTHER for target in (1, 7)))
    assert accuracy(model, [TrainingItem(about("good", "bad", target)) for target in (1, 7)]) == 1


def test_a_relation_has_a_direction():
    def pair(first, second, label):
        ends = (Entity(0, 1), Entity(2, 3))[:: 1 if label == "employs" else -1]
        return Instance.from_words("", [first, "hired", second], subject=ends[0], object=ends[1], label=label)

    model = fitted(pair("Ada", "Bo", "employs"), pair("Ada", "Bo", "works_for"))
    assert accuracy(model, [TrainingItem(pair("Cy", "Di", label)) for label in model.labels]) == 1


def test_contributions_add_up_to_the_log_odds():
    model, instance = LinearLearner()(reviews(30)), Instance.from_words("", ["not", "great", "w1", "w1", ",", "dull"])
    first, second = model.predict([instance])[0]
    rest = model.intercepts[0] - model.intercepts[1]
    assert model.contributions(instance, 0).sum() + rest == pytest.approx(np.log(first / second))


def test_the_terms_are_those_that_stored_models_of_this_version_know():
    target = Instance.from_words("", ["The", "soup", "wasn't", "wonderful", "!"], subject=Entity(1, 2), query="Soup?")
    terms = [*terms_of(target), *terms_of(relation())]
    assert (VERSION, int(hashes(terms).sum()), round(sum(term[1] for term in terms), 3)) == (1, 132429915844, 38.971)


def test_the_risk_finds_the_errors_of_a_shortcut_only_with_highlights():
    items = reviews(60, agreeing=1)
    model, asked = LinearLearner()(without_marks(items)), instances(reviews(100, seed=2, agreeing=0.5))
    known = [LabelledPrediction(p, p.instance.label) for p in predict(model, instances(reviews(150, 1, agreeing=0.75)))]
    inputs = RiskInputs(negative_label=NO_RELATION, training=instances(items))
    marked = replace(inputs, training_rationales={item.instance.id: item.rationale for item in items})
    plain, risk = RiskModel.fit(known, inputs), RiskModel.fit(known, marked)
    assert ["a second opinion from highlights" in [f.name for f in r.positive.features] for r in (plain, risk)] == [
        False,
        True,
    ]
    flagged = [
        (r.risk > 0.5) == (r.label != i.label) for r, i in zip(risk.predict(predict(model, asked)), asked, strict=True)
    ]
    assert np.mean(flagged) > 0.9


def test_without_highlights_there_is_a_further_opinion_only_on_targets():
    plain = without_marks(reviews(10))
    targets = [replace(item, instance=replace(item.instance, subject=Entity(0, 1))) for item in plain]
    assert HighlightOpinion.if_helpful(plain, NO_RELATION) is None
    assert HighlightOpinion.if_helpful(targets, NO_RELATION).name == "a second opinion on the target"


def test_relations_get_no_further_opinion():
    pair = relation(label="founded")
    assert HighlightOpinion.if_helpful([*reviews(50), TrainingItem(pair, at(pair, "set up"))], NO_RELATION) is None


def test_the_opinion_on_an_item_never_rests_on_its_own_label():
    items = reviews(40)
    flipped = replace(items[0], instance=replace(items[0].instance, label="bad"))
    asked = predict(LinearLearner()(items), [items[0].instance])
    first, second = (
        HighlightOpinion([own, *items[1:]], HighlightRecipe.KEEP_AND_BLANK, LinearLearner()).read(asked).values
        for own in (items[0], flipped)
    )
    assert first == pytest.approx(second)


def intents(labels, each):
    rng = Random(0)
    return [
        TrainingItem(
            Instance.from_words(
                f"{n} {k}", [f"w{rng.randrange(30)}", f"w{rng.randrange(30)}", f"key{k}"], label=str(k)
            ),
            frozenset({2}),
        )
        for k in range(labels)
        for n in range(each + k % 3)
    ]


def test_soft_targets_give_the_model_of_repeated_rows(monkeypatch):
    items = apply_recipe(intents(25, 4), HighlightRecipe.KEEP_AND_BLANK)
    asked, soft = [item.instance for item in items], LinearLearner()(items)
    monkeypatch.setattr(linear, "_MOST_REPEATS", 25)
    monkeypatch.setattr(linear, "_TOLERANCE", 1e-8)
    assert soft.predict(asked) == pytest.approx(LinearLearner()(items).predict(asked), abs=0.02)


def test_blank_copies_cost_no_more_than_other_items_with_very_many_labels():
    items = intents(300, 2)
    fitted(*instances(reviews(10)))  # So that importing scikit-learn is not counted.
    model, peak = with_peak_bytes(lambda: LinearLearner()(apply_recipe(items, HighlightRecipe.KEEP_AND_BLANK)))
    assert peak < 150e6 and accuracy(model, items) == 1
    assert HighlightOpinion.if_helpful(items, NO_RELATION) is None
