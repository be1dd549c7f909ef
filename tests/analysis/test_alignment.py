from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.core.options import Cut
from shouldknow.analysis.core.records import Explanation
from shouldknow.analysis.metrics.alignment import Band, align
from shouldknow.analysis.metrics.cuts import CutRule, evidence
from shouldknow.analysis.metrics.overlap import Overlap
from tests.records import at, explained, relation

ITEM = relation()


@given(
    st.lists(st.sampled_from([-1, 0, 0.1, 0.5, 0.7, 1]), min_size=6, max_size=6), st.sets(st.integers(0, 5), min_size=1)
)
def test_the_best_cut_is_the_best_of_all_positive_cuts(weights, human):
    cuts = [{p for p, w in enumerate(weights) if w >= t} for t in weights if t > 0] or [set()]
    score = align(ITEM, human, Explanation("a", "x", tuple(weights))).words
    assert score.f1 == pytest.approx(max(Overlap.of(human, cut).f1 for cut in cuts))
    assert score.selected in cuts
    assert 0 <= score.floor <= 1


def test_statuses_and_the_context_score():
    explanation = explained(ITEM, "x", Ada=9, Acme=8, reportedly=8, set=0.1, up=-1, today=0.5)
    alignment = align(ITEM, at(ITEM, "Ada set up Acme"), explanation, rule=CutRule(Cut.TOP_K, 2))
    assert alignment.statuses == ("known", "spurious", "missed", "opposed", "known", "neutral")
    assert (alignment.words.precision, alignment.words.recall) == (2 / 3, 1 / 2)
    assert alignment.context.f1 == 0
    assert align(ITEM, at(ITEM, "Ada set up Acme"), explanation).context.f1 == pytest.approx(0.4)


def test_nothing_to_compare_is_not_a_score():
    explanation = explained(ITEM, "x", Ada=1)
    assert align(ITEM, frozenset(), explanation) is None
    assert align(ITEM, at(ITEM, "Ada Acme"), explanation).context is None


def test_an_unread_word_is_not_missed():
    alignment = align(ITEM, at(ITEM, "set today"), replace(explained(ITEM, "x", set=1), unread=at(ITEM, "today")))
    assert (alignment.words.f1, alignment.statuses[-1]) == (1, "unread")


def test_the_mass_and_global_cuts():
    explanation = explained(ITEM, "x", set=5, up=3, today=2)
    for rule in (CutRule(Cut.MASS, 0.6), CutRule(Cut.GLOBAL, 2.5)):
        assert align(ITEM, {0}, explanation, rule=rule).words.selected == at(ITEM, "set up")


def test_bands():
    assert [Band.of(f1) for f1 in (0.98, 0.97, 0.8, 0.79)] == [Band.ACCURATE, Band.SMALL, Band.SMALL, Band.SIGNIFICANT]


def test_evidence_leaves_out_entities_and_punctuation():
    item = relation("Ada , founded Acme")
    assert evidence(item, Explanation("a", "x", (9, 8, 1, 9))) == at(item, "founded")
    assert evidence(item, Explanation("a", "x", (9, 8, -1, 9))) == frozenset()
