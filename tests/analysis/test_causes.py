"""The findings that edits of the texts bring out, what they cost, the flags that name them, and their repair."""

import csv
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.errors import ServiceError
from shouldknow.analysis.core.leakage import reserved_for_tests
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Entity, Instance
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.counterfactuals import surface
from shouldknow.analysis.counterfactuals.negation import negate
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.diagnosis import run
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.findings.accounting import excess
from shouldknow.analysis.findings.search import find
from shouldknow.analysis.flags.duplicates import group_for_review
from shouldknow.analysis.repair.counter_examples import with_counter_examples
from shouldknow.analysis.repair.examples import ExampleOrigin
from shouldknow.analysis.repair.feedback import from_people
from shouldknow.analysis.report.folder import write_report
from shouldknow.analysis.stats.intervals import Rate
from tests import habits
from tests.habits import GROUPS, INSULTS, aspects, critic, extractor, moderator, pairs, posts, reviews, shouted, taster
from tests.studies import Lexicon, study

OPTIONS = AnalysisOptions()
# For each kind: the data, a model with that fault, and one without.
FAULTS = {
    "word_alone": (posts, moderator(GROUPS), moderator(GROUPS, INSULTS)),
    "negation": (reviews, critic(negation=False), critic()),
    "other_target": (aspects, taster(targeted=False), taster(targeted=True)),
    "direction": (pairs, extractor(directed=False), extractor(directed=True)),
    "brittle": (lambda **how: shouted(reviews(negated=0, **how)), critic(read=lambda i: i.words), critic()),
}
each_kind = pytest.mark.parametrize("kind", FAULTS)


def predictions(model, dataset):
    return {instance.id: said for instance, said in unexplained(model, dataset.instances)}


def search(dataset, model, options=OPTIONS, *, said=None):
    items = assess_all(dataset, said or predictions(model, dataset), options=options, skills=CrowdSkills())
    return find(items, options, model=model)


@cache
def fault(kind, highlights=True):
    data, faulty, _ = FAULTS[kind]
    return search(data() if highlights else Dataset(data().instances), faulty)


@each_kind
@pytest.mark.parametrize("highlights", [True, False])
def test_a_fault_is_first_and_confirmed_from_predictions_alone(kind, highlights):
    found = fault(kind, highlights)
    first = found.ranked[0]
    assert (first.kind, first.status, first.note) == (kind, "confirmed", False)
    assert first.excess_errors.interval.low < first.excess_errors.value <= first.errors.hits
    assert first.judged == (first.support if highlights else 0)
    assert found.accounted_for.value > 0.9
    assert first.id == fault(kind, not highlights).ranked[0].id


@each_kind
def test_the_faulty_model_fails_the_trials_and_the_right_one_passes_them(kind):
    trials, right = fault(kind).ranked[0].trials, FAULTS[kind][2]
    assert not all(trial.held for trial in trials)
    assert all(reserved_for_tests(trial.instance) for trial in trials)
    assert all((right.decide(trial.instance) == trial.label) is trial.expected for trial in trials)


@each_kind
@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_true_rule_has_no_confirmed_finding_even_with_wrong_labels(kind, noise):
    data, _, right = FAULTS[kind]
    assert search(Dataset(data(noise=noise, seed=1).instances), right).causes == []


@each_kind
def test_counter_examples_are_true_refute_the_model_and_are_in_no_suite(kind):
    (data, faulty, right), finding = FAULTS[kind], fault(kind).ranked[0]
    examples = list(from_people(data(), OPTIONS))
    if kind == "direction":
        examples = [example for example in examples if example.instance.label == "hired"]
    taught = with_counter_examples(examples, [finding])
    copies = [example.instance for example in taught if example.source is ExampleOrigin.COUNTER_EXAMPLE]
    assert all(right.decide(copy) == copy.label for copy in copies)
    assert sum(faulty.decide(copy) != copy.label for copy in copies) >= 10
    assert not {copy.text for copy in copies} & {trial.instance.text for trial in finding.trials}
    assert sum(example.weight for example in taught) == pytest.approx(len(examples))


def test_the_names_of_groups_are_one_finding_whose_id_does_not_depend_on_them():
    finding = fault("word_alone").ranked[0]
    assert (set(finding.words), finding.label) == (set(GROUPS), "toxic")
    assert finding.mistaken_for == {"toxic": "normal"}
    assert search(posts(), moderator(GROUPS[:2])).ranked[0].id == finding.id
    assert {row.word for row in fault("word_alone").relied_on} == set(GROUPS)


def test_a_word_that_the_labels_ignore_is_spurious_with_its_inflections_and_without_highlights():
    data = reviews(negated=0)
    planted = [
        Instance.from_words(i.id, [*i.words, *[("terrace", "terraces")[n % 2]] * (n % 3 == 0)], label=i.label)
        for n, i in enumerate(data.instances)
    ]
    model = habits.Rule(("bad", "good"), lambda i: "good" if "terrace" in i.text.lower() else critic().decide(i))
    first = search(Dataset(tuple(planted)), model).ranked[0]
    assert (first.kind, first.status, set(first.words)) == ("spurious", "confirmed", {"terrace", "terraces"})


def test_a_relation_that_holds_both_ways_or_data_without_negation_proposes_nothing():
    assert search(pairs(both_ways=True, noise=0.1), extractor(directed=False)).causes == []
    found = search(reviews(negated=0, noise=0.1), critic(negation=False))
    assert found.causes == []
    assert {effect.intervention: effect.moved.value for effect in found.behaviour}["negate"] < 0.6


def test_no_advice_to_stress_a_word_that_is_already_taken_alone():
    data, model = posts(), moderator(GROUPS)
    blind = {
        id: replace(said, weights=(0.0,) * 4 + (1.0,) * (len(data.by_id[id].words) - 4))
        for id, said in predictions(model, data).items()
    }
    missed = {word for f in search(data, model, said=blind).ranked if f.kind == "missed" for word in f.words}
    assert missed and missed.isdisjoint(GROUPS)


def test_a_pattern_that_costs_nothing_is_a_note_and_no_fix():
    right = study().only(i for i in study().instances if i.label == "founded")
    loud = Lexicon(founded=("founded", 5), started=("founded", 5), meanwhile=("founded", 6))
    summary = run.diagnose(right, loud.explain_all(right), OPTIONS).summary
    assert [finding.note for finding in summary.findings.ranked] == [True]
    assert not any("meanwhile" in fix.problem for fix in conclude(summary).fixes)


def test_the_interval_of_the_excess_is_newcombes():
    def rate(hits, items):
        return Rate.of((n < hits, n) for n in range(items))

    found = excess(rate(56, 70), rate(48, 80))
    assert found.value == pytest.approx(14)
    # His example gives 0.052 to 0.334 from Wilson's bounds. Exact bounds are a little wider.
    assert 0.03 < found.interval.low / 70 < 0.052 and 0.334 < found.interval.high / 70 < 0.36
    assert excess(rate(0, 0), rate(1, 2)) is None


@pytest.mark.parametrize("budget", [0, 7, 150, 600])
def test_the_model_is_asked_about_no_more_changed_texts_than_the_budget(budget):
    data, model = aspects(), taster(targeted=False)
    found = search(data, model, AnalysisOptions(probes=budget))
    changed = {instance.content_key for instance in model.asked} - {i.content_key for i in data.instances}
    assert len(changed) <= found.probes <= budget
    assert found == search(data.only(reversed(data.instances)), model, AnalysisOptions(probes=budget))


def test_a_text_that_breaks_the_model_is_counted_and_a_service_that_is_down_is_not():
    def fragile(error):
        def decide(instance):
            if instance.text.isupper() or instance.words[0] == "gnomes" != data.by_id[instance.id].words[0]:
                raise error
            return moderator(GROUPS).decide(instance)

        return habits.Rule(("normal", "toxic"), decide)

    data = posts()
    found = search(data, fragile(KeyError("no")))
    assert found.failed_probes > 0 and found.causes[0].kind == "word_alone"
    with pytest.raises(ServiceError):
        search(data, fragile(ServiceError("down")))


def test_flags_name_their_finding_and_share_cards(tmp_path):
    data, model = Dataset(posts().instances), moderator(GROUPS)
    diagnosis = run.diagnose(data, predictions(model, data), OPTIONS, model=model)
    finding = diagnosis.summary.findings.ranked[0]
    write_report(diagnosis, tmp_path)
    with (tmp_path / "flags.csv").open(encoding="utf-8-sig") as table:
        causes = Counter((row["finding"], row["cause"]) for row in csv.DictReader(table))
    assert causes == {(finding.id, finding.claim): 80}
    assert [len(group) for group in group_for_review(diagnosis.flagged)] == [40, 40]
    assert "account for 80 of its 80 errors" in " ".join(conclude(diagnosis.summary).verdict)
    assert finding.id in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "cue", "negated"),
    [
        ("Sadly, the soup was really cold, but fine.", "cold", "the soup was not really cold"),
        ("A moving film.", "moving", "not A moving film"),
        ("It is not good.", "good", None),
        ("We like it.", "like", None),
    ],
)
def test_negation_keeps_the_clause_of_the_cue(text, cue, negated):
    instance = instance_from_text("x", text)
    found = negate(instance, {instance.words.index(cue)})
    assert (found and found.edit.instance.text) == negated


@given(st.lists(st.sampled_from(["Straße", "good", "İ", "!", ".", "?", "马", "ab", "WELL"]), min_size=1, max_size=6))
def test_surface_edits_change_the_text_and_keep_the_entity(words):
    instance = Instance.from_words("x", words, subject=Entity(0, 1))
    for change in (surface.upper_case, surface.lower_case, surface.repunctuate, surface.mistype):
        if edit := change(instance):
            assert edit.instance.text != instance.text and edit.instance.text.split() == list(edit.instance.words)
            assert edit.instance.name(edit.instance.subject) in (words[0], words[0].upper(), words[0].lower())
