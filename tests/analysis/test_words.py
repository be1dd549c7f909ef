import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.core.text import (
    _NOT_SIMPLE,
    _WORD,
    instance_from_text,
    phrases,
    spans_of,
    split_words,
    words_in,
)
from tests.records import instances, subsets


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It wasn't 3.5, co-founder!", ("It", "wasn't", "3.5", ",", "co", "-", "founder", "!")),
        ("👩🏽‍🔬 nai\u0308ve", ("👩🏽‍🔬", "nai\u0308ve")),
        ("马云在Acme", ("马", "云", "在", "Acme")),
        ("हिन्दी भाषा", ("हिन्दी", "भाषा")),
    ],
)
def test_words(text, words):
    assert instance_from_text("a", text).words == words


def test_crlf_keeps_its_two_characters():
    assert instance_from_text("a", "Ada\r\nfounded\r\nAcme").offsets[2] == (14, 18)


def test_an_entity_boundary_splits_a_word():
    instance = instance_from_text("a", "Acme's owner", subject=(0, 4, "Org"))
    assert (instance.words[0], instance.name(instance.subject)) == ("Acme", "Acme")


def test_sloppy_drags_agree_and_spaces_mark_nothing():
    instance = instance_from_text("a", "Ada  founded, so")
    assert {words_in(instance, [span]) for span in [(5, 12), (4, 14), (5, 13), (7, 9)]} == {frozenset({1})}
    assert words_in(instance, [(3, 5)]) == frozenset()


def test_text_without_spaces_can_be_highlighted_in_part():
    instance = instance_from_text("a", "马云在杭州创立了阿里巴巴")
    assert phrases(instance, words_in(instance, [(5, 7)])) == ["创立"]


@given(instances, st.data())
def test_words_survive_the_trip_through_characters(instance, data):
    chosen = data.draw(subsets(instance))
    assert words_in(instance, spans_of(instance, chosen)) == chosen


def test_the_quick_splitter_agrees_with_the_general_one():
    simple = [chr(code) for code in range(0x2100) if not _NOT_SIMPLE.match(chr(code))]
    for text in (f"{c}a{c}1{c}2,{c} {c}'{c}{c}.3" for c in simple):
        assert [m.span() for m in _WORD.finditer(text)] == list(split_words(text)), text
