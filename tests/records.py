"""Small records for tests."""

from hypothesis import strategies as st

from shouldknow.analysis.core.records import Entity, Explanation, Instance, Judgment
from shouldknow.analysis.core.text import instance_from_text, split_words

texts = st.text(st.characters(codec="utf-8") | st.sampled_from(" \t\r\n,.'-a1马🙂\u200d\u0301<&"), min_size=1).filter(
    split_words
)
instances = texts.map(lambda text: instance_from_text("any", text))


def subsets(instance):
    return st.frozensets(st.integers(0, len(instance.words) - 1))


def relation(text="Ada reportedly set up Acme today", id="a", label=None, subject="Ada", object="Acme"):
    words = text.split()
    ends = [Entity(words.index(n), words.index(n) + 1, t) for n, t in ((subject, "Person"), (object, "Organization"))]
    return Instance.from_words(id, words, subject=ends[0], object=ends[1], label=label)


def at(instance, words):
    return frozenset(instance.words.index(word) for word in words.split())


def judged(instance, annotator, label, words="", **fields):
    return Judgment(instance.id, annotator, label, at(instance, words), **fields)


def explained(instance, label, confidence=0.9, **weights):
    return Explanation(instance.id, label, tuple(weights.get(w, 0.0) for w in instance.words), {label: confidence})
