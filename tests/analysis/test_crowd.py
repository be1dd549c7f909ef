import random
from dataclasses import replace
from datetime import UTC, datetime

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from shouldknow import AnalysisOptions, measure_agreement, read_data
from shouldknow.analysis.core.options import Aggregation
from shouldknow.analysis.core.records import Dataset, Decision, Judgment, Origin, Verdict
from shouldknow.analysis.crowd.aggregation import CrowdSkills, aggregate, fit_crowd_skills
from shouldknow.analysis.crowd.annotators import Concern, annotator_figures
from shouldknow.analysis.crowd.qualification import (
    Attempt,
    KnownAnswer,
    QualificationAttempts,
    QualityOptions,
    rate_annotators,
)
from shouldknow.analysis.crowd.skills import fit_skills
from tests.memory import with_peak_bytes
from tests.records import at, judged, relation

ITEM = relation()


def combined(*judgments, **options):
    options = AnalysisOptions(**options)
    return aggregate(judgments, options=options, skills=fit_crowd_skills(Dataset((ITEM,), judgments), options))


@pytest.fixture(scope="module")
def xcrowd(public_data):
    return read_data(
        public_data / "conll04/conll04_dev.json", judgments=public_data / "xcrowd/raw_annotations_conll_dev.tsv"
    )


def test_majority_union_and_winners_only():
    panel = judged(ITEM, "a", "x", "set up"), judged(ITEM, "b", "x", "set"), judged(ITEM, "c", "y", "up today")
    assert combined(*panel).rationale == at(ITEM, "set up")
    assert combined(*panel, aggregation="union").rationale == at(ITEM, "set up today")
    assert combined(*panel, winners_only=True).rationale == at(ITEM, "set")


@pytest.mark.parametrize("aggregation", Aggregation)
def test_a_tie_shows_as_a_tie_in_any_order(aggregation):
    a, b = judged(ITEM, "a", "x", "set"), judged(ITEM, "b", "y", "up")
    assert combined(a, b, aggregation=aggregation) == combined(b, a, aggregation=aggregation)
    assert (combined(a, b, aggregation=aggregation).label, combined(b, a).top_labels) == (None, ("x", "y"))


def test_a_corrected_label_keeps_only_the_words_that_were_marked_for_it():
    votes = [Judgment("a", "kim", "x", frozenset({1})), Judgment("a", "lee", "y", frozenset({2}))]
    reworded = Verdict("a", Decision.RATIONALE_WRONG, highlights=frozenset({3}))

    def words(*verdicts):
        options = AnalysisOptions()
        return aggregate(votes, options=options, skills=CrowdSkills(), verdicts=verdicts).marked_by_anyone

    to_y, to_z = (Verdict("a", Decision.LABEL_WRONG, label=label) for label in "yz")
    assert (words(to_y), words(to_z), words(reworded, to_z), words(to_z, reworded, to_z)) == ({2}, set(), set(), {3})


def test_who_votes_and_who_marks():
    consensus = combined(
        judged(ITEM, "a", "x", "set"),
        judged(ITEM, "b", "x", "reportedly", origin=Origin.ACCEPTED),
        judged(ITEM, "c", "cant_tell"),
        judged(ITEM, "d", "y", "today", counts=False),
    )
    assert (consensus.votes, consensus.rationale) == ({"x": 2}, at(ITEM, "set"))


def test_skill_outvotes_two_guessers_whatever_the_row_order():
    chance = random.Random(0)
    items = [relation(id=str(n), label=chance.choice("xyz")) for n in range(120)]
    judgments = [judged(i, name, i.label, "set") for i in items[1:] for name in ("good", "also good")]
    judgments += [
        judged(i, name, chance.choice("xyz"), chance.choice(i.words)) for i in items[1:] for name in ("coin", "dice")
    ]
    panel = [judged(items[0], "good", "x", "set"), *(judged(items[0], name, "y", "up") for name in ("coin", "dice"))]
    options = AnalysisOptions(aggregation="skill")
    skills = fit_crowd_skills(Dataset(tuple(items), (*judgments, *panel)), options)
    assert skills == fit_crowd_skills(Dataset(tuple(items), (*panel, *reversed(judgments))), options)
    consensus = aggregate(panel, options=options, skills=skills)
    assert (consensus.label, consensus.rationale) == ("x", at(ITEM, "set"))


def test_kappa_and_the_comparisons_with_gold_and_an_expert():
    first, second = "xxyyxy", "xyyyxx"
    items = [relation(id=str(n), label="x") for n in range(6)]
    judgments = [judged(i, "crowd", label, "set up") for i, label in zip(items, first, strict=True)]
    judgments += [judged(i, "expert", label, "set") for i, label in zip(items, second, strict=True)]
    figures = measure_agreement(Dataset(tuple(items), tuple(judgments)), AnalysisOptions(expert="expert"))
    assert figures.label_kappa == pytest.approx(cohen_kappa_score(list(first), list(second)))
    assert figures.word_kappa == pytest.approx(cohen_kappa_score([0, 0, 1, 1, 0, 0], [0, 0, 1, 0, 0, 0]))
    assert (figures.ties, figures.gold.precision, figures.gold.recall) == (2, 2 / 4, 2 / 6)
    assert (figures.expert.labels.f1, figures.expert.words.precision, figures.expert.words.recall) == (4 / 6, 0.5, 1)


def test_agreement_of_one_annotator_is_undefined_not_perfect():
    figures = measure_agreement(Dataset((ITEM,), (judged(ITEM, "a", "x", "set"),)))
    assert (figures.label_alpha, figures.word_alpha, figures.word_kappa, figures.pairwise_f1) == (None,) * 4


def test_xcrowd_gives_the_papers_figures(xcrowd):
    figures = measure_agreement(xcrowd)
    assert (figures.items, figures.annotators, figures.judgments) == (342, 27, 1033)
    assert (figures.words, figures.words_any, figures.words_all) == (11009, 2486, 1655)
    assert (round(figures.word_alpha, 3), round(figures.label_alpha, 3)) == (0.832, 0.830)


@pytest.mark.parametrize("seed", range(3))
def test_scripted_annotators_are_named_for_the_right_reason_and_no_real_one_is(xcrowd, seed):
    chance, labels = random.Random(seed), sorted({instance.label for instance in xcrowd.instances})
    scripted = []
    for item in chance.sample(xcrowd.instances, 60):
        words = range(len(item.words))
        scripted += [
            Judgment(item.id, "scripted: random", chance.choice(labels), frozenset(chance.sample(words, 3))),
            Judgment(item.id, "scripted: everything", item.label, frozenset(words)),
            Judgment(item.id, "scripted: accepts", item.label, item.entity_words, origin=Origin.ACCEPTED),
        ]
    rows = annotator_figures(replace(xcrowd, judgments=(*xcrowd.judgments, *scripted)))
    assert {row.name: row.concerns for row in rows if row.concerns} == {
        "scripted: random": (Concern.DISAGREES,),
        "scripted: everything": (Concern.HIGHLIGHTS_EVERYTHING,),
        "scripted: accepts": (Concern.ACCEPTS_EVERYTHING,),
    }


def day(number):
    return datetime(2025, 1, number, tzinfo=UTC)


def test_a_pass_is_kept_when_training_grows():
    tries = [Attempt(name, right, day(at)) for name, at in (("early", 2), ("late", 4)) for right in (1, 1, 1, 0, 0)]
    standings = rate_annotators(QualificationAttempts([day(1)] * 5 + [day(3)] * 5, tries), QualityOptions())
    assert standings.exclusion_reason("early", QualityOptions()) is None
    assert standings.exclusion_reason("late", QualityOptions()) == "has not passed training (3 of 10 right)"
    assert standings.exclusion_reason("from a file", QualityOptions(), imported=True) is None


@pytest.mark.parametrize(("outcomes", "barred"), [("0000", False), ("11100", True), ("111001", False)])
def test_honeypot_accuracy_must_be_above_the_mark(outcomes, barred):
    record = QualificationAttempts(honeypots=[Attempt("a", outcome == "1", day(1)) for outcome in outcomes])
    assert bool(rate_annotators(record, QualityOptions()).exclusion_reason("a", QualityOptions())) == barred


@pytest.mark.parametrize(
    ("label", "words", "right"), [("x", "set", True), ("y", "set up", False), ("x", "", False), ("x", "today", False)]
)
def test_a_known_answer_needs_the_label_and_some_of_the_words(label, words, right):
    assert (
        KnownAnswer("x", at(ITEM, "set up")).accepts(judged(ITEM, "a", label, words), ITEM, QualityOptions()) == right
    )


def _crowd(answers):
    """A data set with a row of answers for each item, in which -1 is no judgment and the answer picks the word too."""
    items = tuple(relation(id=str(n)) for n in range(len(answers)))
    judgments = tuple(
        Judgment(str(n), f"a{who}", f"label{answers[n, who]}", frozenset({int(answers[n, who]) % 6}))
        for n, who in np.argwhere(answers >= 0)
    )
    return Dataset(items, judgments)


@pytest.mark.parametrize("seed", range(5))
def test_alpha_is_the_reference_librarys(seed):
    answers = np.random.default_rng(seed).integers(-2, 2 + seed, (30, 4))
    answers[:10] = answers[:10, :1]
    expected = krippendorff.alpha(np.where(answers < 0, np.nan, answers).T, level_of_measurement="nominal")
    assert measure_agreement(_crowd(answers)).label_alpha == pytest.approx(expected)


@pytest.mark.parametrize(("shape", "labels"), [((1000, 3), 1000), ((1, 1500), 4)], ids=["labels", "annotators"])
def test_very_many_labels_or_annotators_take_little_memory_and_give_chance(shape, labels):
    data = _crowd(np.random.default_rng(0).integers(labels, size=shape))
    figures, peak = with_peak_bytes(lambda: measure_agreement(data))
    assert peak < 30e6
    assert figures.label_alpha == pytest.approx(0, abs=0.02)
    assert figures.pairwise_f1 == pytest.approx(1 / min(labels, 6), abs=0.03)


@pytest.mark.parametrize("labels", [60, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_skill_on_very_many_labels_finds_each_accuracy_and_beats_the_majority(labels, seed):
    rng, truths = random.Random(seed), {str(n): str(n % labels) for n in range(3000)}
    accuracies = {"guesser": 0.0} | {str(n): rng.uniform(0.6, 0.95) for n in range(9)}
    answers = {
        item: [
            (name, truth if rng.random() < accuracies[name] else str(rng.randrange(labels)))
            for name in rng.sample(list(accuracies), 3)
        ]
        for item, truth in truths.items()
    }
    skills = fit_skills((item, *answer) for item, given in answers.items() for answer in given)
    assert skills.accuracies == pytest.approx(accuracies, abs=0.07) and not skills.confusions
    by_skill = by_majority = 0
    for item, given in answers.items():
        scores, said = skills.scores(given), [label for _, label in given]
        by_skill += max(scores, key=scores.get) == truths[item]
        by_majority += max(said, key=said.count) == truths[item]
    assert by_skill > by_majority + 60
