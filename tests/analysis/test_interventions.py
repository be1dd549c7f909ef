from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.counterfactuals.edits import Names, insert_word, keep_words, remove_words, swap_entities
from tests.records import at, instances, relation, subsets

ITEM = instance_from_text("a", "Ada King, they say, founded Acme.", subject=(0, 8, "P"), object=(28, 32, "O"))
OTHER = instance_from_text("b", "Bo left Big Blue-Co", subject=(0, 2, "P"), object=(8, 19, "O"))


def test_a_swap_keeps_types_spacing_and_the_rationale():
    edit = swap_entities(ITEM, Names([ITEM, OTHER]))
    swapped = edit.instance
    assert swapped.text == "Bo, they say, founded Big Blue-Co."
    assert [(swapped.name(e), e.type) for e in swapped.entities] == [("Bo", "P"), ("Big Blue-Co", "O")]
    assert edit.carry(at(ITEM, "founded Acme")) == at(swapped, "founded Big Blue - Co")
    assert swapped.group_key == ITEM.group_key


def test_no_swap_without_another_name_or_with_overlapping_entities():
    assert swap_entities(ITEM, Names([ITEM])) is None
    assert swap_entities(replace(ITEM, object=ITEM.subject), Names([OTHER])) is None


def test_entities_are_never_removed_or_split():
    assert keep_words(ITEM, at(ITEM, "founded")).instance.text == "Ada King founded Acme"
    assert remove_words(ITEM, at(ITEM, "Ada they say")).instance.text == "Ada King, , founded Acme."
    added = insert_word(ITEM, "indeed", 1).instance
    assert (added.words[2], added.name(added.subject), added.name(added.object)) == ("indeed", "Ada King", "Acme")


def test_a_text_without_spaces_gains_none():
    item = instance_from_text("a", "马云创立了公司")
    assert remove_words(item, {2, 3}).instance.text == "马云了公司"
    assert insert_word(item, "也", 2).instance.text == "马云也创立了公司"


def test_tags_move_with_their_words():
    item = replace(relation("Ada once founded Acme"), meta={"pos": ["NNP", "RB", "VBD", "NNP"], "year": 1})
    assert remove_words(item, {1}).instance.meta == {"pos": ["NNP", "VBD", "NNP"], "year": 1}


@given(instances, st.data())
def test_the_words_kept_are_exactly_those_asked_for(instance, data):
    kept = data.draw(subsets(instance))
    edit = keep_words(instance, kept)
    assert (edit.instance.words if edit else ()) == tuple(instance.words[p] for p in sorted(kept))
