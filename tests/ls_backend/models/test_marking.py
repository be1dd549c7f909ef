import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.core.text import instance_from_text, split_words
from shouldknow.ls_backend.models import Markers
from shouldknow.ls_backend.models.marking import Marking

PAIR = instance_from_text("a", "Acme Labs, by Ada.", subject=(14, 17, "PERSON"), object=(0, 9, "BIG_FIRM"))


@pytest.mark.parametrize(
    ("scheme", "text"),
    [
        ("none", "Acme Labs, by Ada."),
        ("typed-punctuation", "# ^ big firm ^ Acme Labs # , by @ * person * Ada @ ."),
        ("tags", "[E2] Acme Labs [/E2] , by [E1] Ada [/E1] ."),
        ("entity-masks", "[OBJ-BIG_FIRM], by [SUBJ-PERSON]."),
    ],
)
def test_each_scheme(scheme, text):
    assert Marking(Markers(scheme)).apply(PAIR).text == text


def test_a_hidden_entity_hides_its_mask():
    words = ["[UNK]", "[UNK]", ",", "by", "Ada", "."]
    assert Marking(Markers.ENTITY_MASKS).apply(PAIR, words).text == "[UNK], by [SUBJ-PERSON]."


def test_masking_adds_no_spaces_to_chinese():
    assert Marking(Markers.NONE).apply(instance_from_text("a", "马云在"), ["马", "[UNK]", "在"]).text == "马[UNK]在"


def test_entities_that_the_model_is_not_shown_are_reported_once(caplog):
    marking = Marking(Markers.NONE)
    marking.apply(PAIR)
    marking.apply(PAIR)
    assert caplog.text.count("--markers") == 1


@given(st.text().filter(split_words), st.sampled_from([Markers.TAGS, Markers.TYPED_PUNCTUATION]), st.data())
def test_every_word_is_found_at_its_new_offsets(text, scheme, data):
    offsets = split_words(text)
    spans = st.lists(st.integers(0, len(offsets)), min_size=2, max_size=2, unique=True).map(sorted)
    instance = Instance("a", text, offsets, Entity(*data.draw(spans), "A"), Entity(*data.draw(spans), "B"))
    marked = Marking(scheme).apply(instance)
    assert tuple(marked.text[start:end] for start, end in marked.offsets) == instance.words
    assert Marking(Markers.NONE).apply(instance).text == text
