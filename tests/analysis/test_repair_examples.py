"""What a repair learns from, and what it must not."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.core.leakage import LeakageFilter
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Decision, Entity, Instance, Judgment, Origin, Verdict
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.findings import Finding, FindingKind, FindingStatus
from shouldknow.analysis.repair.counter_examples import with_counter_examples
from shouldknow.analysis.repair.examples import Example, ExampleOrigin
from shouldknow.analysis.repair.feedback import from_people
from shouldknow.analysis.repair.pool import from_model, from_rules
from shouldknow.analysis.stats.intervals import Rate


def relation(text, label=None, **fields):
    words = text.split()
    ends = {"subject": Entity(0, 1, "Person"), "object": Entity(len(words) - 1, len(words), "Firm")}
    return Instance.from_words(text, words, label=label, **ends | fields)


ITEM = relation("Ada once founded Acme")


def judged(*labels, words=(0, 2, 3), **fields):
    return [Judgment(ITEM.id, f"a{n}", label, frozenset(words), **fields) for n, label in enumerate(labels)]


def taught(judgments, *verdicts, gold=None, corrections=True):
    dataset = Dataset((replace(ITEM, label=gold),), tuple(judgments), verdicts)
    found = from_people(dataset, AnalysisOptions(), corrections=corrections)
    return [(e.instance.label, e.source, e.weight, set(e.rationale)) for e in found]


def verdict(decision, **fields):
    return Verdict(ITEM.id, Decision(decision), **fields)


def test_a_verdict_beats_the_gold_label_which_beats_the_crowd():
    crowd, correction = judged("a", "a", "b"), verdict("label_wrong", label="c")
    assert taught(crowd) == [("a", ExampleOrigin.CROWD, 1, {2})]
    assert taught(crowd, gold="g") == [("g", ExampleOrigin.GOLD, 1, set())]
    assert taught(crowd, correction, gold="g") == [("c", ExampleOrigin.VERDICT, 1, set())]
    assert taught(crowd, correction, gold="a", corrections=False) == [("a", ExampleOrigin.GOLD, 1, {2})]


def test_an_unsettled_item_is_left_out():
    assert not taught(judged("a", "b"))
    assert not taught(judged("a", counts=False))
    assert not taught(judged("a", "entities_wrong", "entities_wrong"), gold="a")
    assert not taught(judged("a"), verdict("guideline_gap"))
    assert not taught(judged("a"), verdict("label_wrong", label="entities_wrong"))


def test_verdicts_change_the_rationale_and_the_weight():
    crowd = judged("a")
    assert taught(crowd, verdict("rationale_wrong", highlights=frozenset({1})))[0][3] == {1}
    assert taught(crowd, verdict("reason_acceptable", model_label="a", model_words=frozenset({1})))[0][3] == {1, 2}
    assert taught(crowd, verdict("model_wrong"))[0][2] == 2


def test_an_accepted_prefill_gives_its_label_but_not_its_words():
    assert taught(judged("a", origin=Origin.ACCEPTED)) == [("a", ExampleOrigin.CROWD, 1, set())]


def test_the_quarantine_holds_other_pairs_copies_and_the_rest_of_a_document():
    quarantine = LeakageFilter([relation("Ada founded Acme .", group="d1")])
    assert quarantine.holds(relation("Ada founded Acme .", object=Entity(1, 2)))
    assert quarantine.holds(instance_from_text("x", "ADA founded  Acme.", query="Who?"))
    assert quarantine.holds(relation("Bo left Zenith", group="d1"))
    assert not quarantine.holds(replace(relation("Bo left Zenith"), id="Ada founded Acme ."))


def finding(kind, *words, label="founded", status=FindingStatus.CONFIRMED):
    counts = {"support": 9, "occurrences": 9, "errors": Rate.of([]), "class_errors": Rate.of([]), "examples": ()}
    return Finding(kind=kind, label=label, words=words, phrase=" ".join(words), status=status, **counts)


BIASED = [
    Example(relation(f"P{n} Indeed founded F{n}", "founded"), ExampleOrigin.GOLD, 1, frozenset({2})) for n in range(10)
] + [Example(relation(f"P{n} then left F{n}", "no_relation"), ExampleOrigin.GOLD) for n in range(30)]


def weight_by(examples, key):
    totals = Counter()
    for example in examples:
        totals[key(example.instance)] += example.weight
    return totals


def test_counter_examples_leave_a_shortcut_no_information():
    examples = with_counter_examples(BIASED, [finding(FindingKind.SPURIOUS, "indeed")])
    weights = weight_by(examples, lambda i: (i.label, "Indeed" in i.words))
    assert weights == {
        ("founded", True): 5,
        ("founded", False): 5,
        ("no_relation", True): 15,
        ("no_relation", False): 15,
    }
    assert {e.instance.words[p] for e in examples for p in e.rationale} == {"founded"}


def test_names_are_swapped_and_a_missed_phrase_is_left_alone_with_the_entities():
    def copies(aim):
        return [e.instance for e in with_counter_examples(BIASED, [aim]) if e.source is ExampleOrigin.COUNTER_EXAMPLE]

    swapped = copies(finding(FindingKind.ENTITY_NAMES))
    assert Counter(instance.label for instance in swapped) == {"founded": 10, "no_relation": 10}
    assert all(instance.text != instance.id for instance in swapped)
    assert copies(finding(FindingKind.MISSED, "founded"))[0].text == "P0 founded F0"
    assert not copies(finding(FindingKind.SPURIOUS, "indeed", status=FindingStatus.UNTESTED))
    assert not copies(finding(FindingKind.SPURIOUS, "founded"))


@given(
    st.lists(st.tuples(st.sampled_from(FindingKind), st.sampled_from(["indeed", "founded", "left", "p1"])), max_size=4),
    st.integers(0, 9),
)
def test_counter_examples_keep_each_labels_weight(aims, seed):
    examples = with_counter_examples(BIASED, [finding(*aim) for aim in aims], seed=seed)
    assert weight_by(examples, lambda i: i.label) == pytest.approx({"founded": 10, "no_relation": 30})


def test_rules_label_only_what_they_cover_and_weigh_it_by_confidence():
    items = tuple(relation(f"P{n} founded F{n}") for n in range(4))
    why = "the word 'founded' is between the subject and the object"
    dataset = Dataset(items, tuple(Judgment(item.id, "a", "founder", why=why) for item in items))
    (example,) = from_rules(dataset, [ITEM, relation("Bo left Zenith")], embed=None, options=AnalysisOptions())
    assert (example.instance.id, example.instance.label) == (ITEM.id, "founder")
    assert 0.5 < example.weight < 1


def test_only_the_earlier_models_sure_answers_are_rehearsed():
    class Model:
        labels = ("a", "b")

        def predict(self, instances):
            return np.array([[0.01, 0.99] if instance == ITEM else [0.6, 0.4] for instance in instances])

    (example,) = from_model(Model(), [ITEM, relation("Bo left Zenith")])
    assert (example.instance, example.weight < 1) == (replace(ITEM, label="b"), True)
