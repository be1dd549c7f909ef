import json
from dataclasses import replace
from random import Random

import pytest

from shouldknow import AnalysisOptions, diagnose, write_report
from shouldknow.analysis.core.records import Dataset, Explanation, Instance, Judgment, Verdict
from shouldknow.analysis.diagnosis.alignment_sentence import alignment_sentence
from shouldknow.ls_backend.cli.printing import print_summary

WORDS = 20


def diagnosed(count, marks, weights, *, verdicts=(), training=0, **options):
    """`marks` gives each annotator's words for an item's number, and `weights` the model's weights by position."""
    items = [Instance.from_words(str(n), [f"w{n}-{k}" for k in range(WORDS)]) for n in range(count)]
    judgments = tuple(
        Judgment(str(n), f"p{k}", "good", frozenset(words)) for n in range(count) for k, words in enumerate(marks(n))
    )
    given = [weights(n) for n in range(count)]
    explanations = {
        str(n): Explanation(str(n), "good", tuple(given[n].get(k, 0.0) for k in range(WORDS))) for n in range(count)
    }
    learnt = [replace(item, label="good") for item in items[:training]]
    dataset = Dataset(tuple(items), judgments, verdicts)
    return diagnose(dataset, explanations, AnalysisOptions(**options), training=learnt)


def headline(diagnosis):
    return diagnosis.summary.alignment["all"].held_out


def test_a_person_and_the_model_face_the_same_aggregate_of_the_others():
    scores = headline(diagnosed(10, lambda n: [{0, 1}, {0, 1, 2}, {0, 2}], lambda n: {0: 1, 1: 1}))
    # The others' majorities are {0, 2}, {0} and {0, 1}.
    assert scores.inter_annotator.value == pytest.approx((1 / 2 + 1 / 2 + 1 / 2) / 3)
    assert scores.f1.value == pytest.approx((1 / 2 + 2 / 3 + 1) / 3)
    assert scores.difference.value == pytest.approx(scores.f1.value - scores.inter_annotator.value)


@pytest.mark.parametrize(
    ("count", "found", "said"),
    [
        (12, 2, "less well than an annotator"),
        (12, 7, "too few items to tell"),
        (12, 9, "too few items to tell"),
        (12, 12, "better than an annotator"),
        (1200, 900, "about as well as an annotator"),
    ],
)
def test_about_as_well_needs_the_whole_paired_difference_within_the_margin(count, found, said):
    # A person scores 0 on a third of the items when there are few, and on a quarter when there are many.
    every = 3 if count == 12 else 4

    def marks(n):
        return [{0}, {0}, {0} if n % every else {1}]

    diagnosis = diagnosed(count, marks, lambda n: {0 if n < found else 9: 1})
    assert said in alignment_sentence(diagnosis.summary)


@pytest.mark.parametrize("annotators", [1, 2, 3])
def test_random_marks_give_chance(annotators):
    rng = Random(annotators)
    diagnosis = diagnosed(
        400,
        lambda n: [rng.sample(range(WORDS), 4) for _ in range(annotators)],
        lambda n: {k: rng.random() for k in range(WORDS)},
    )
    scores, said = headline(diagnosis), alignment_sentence(diagnosis.summary)
    assert scores.f1.value == pytest.approx(scores.chance.value, abs=0.02)
    assert "hardly better than chance" in said
    assert "about as well" not in said
    if annotators == 2:
        assert scores.inter_annotator.value == pytest.approx(4 / WORDS, abs=0.02)


def test_items_that_the_model_was_trained_on_stay_out():
    def memorised(training):
        return diagnosed(30, lambda n: [{0}], lambda n: {0 if n < 20 else 9: 1}, training=training)

    scores = headline(diagnosis := memorised(20))
    assert (scores.items, scores.trained_on, scores.f1.value) == (10, 20, 0)
    assert "leaves out 20 items seen in training" in alignment_sentence(diagnosis.summary)
    assert "cannot be judged" in alignment_sentence(memorised(30).summary)


def test_only_items_with_several_rationales_are_held_against_a_person():
    marks = [[{0}], [{0}, {0}, set()], [{0}, {0}], [{1}, {2}]]
    corrected = (Verdict("3", "rationale_wrong", highlights=frozenset({0})),)
    scores = headline(diagnosed(4, marks.__getitem__, lambda n: {0: 1}, verdicts=corrected))
    assert (scores.items, scores.f1.value, scores.shared_items, scores.inter_annotator.value) == (4, 1, 1, 1)


@pytest.mark.parametrize("cut", ["best", "global"])
def test_the_sentence_the_table_and_the_terminal_give_one_figure(tmp_path, capsys, cut):
    diagnosis = diagnosed(30, lambda n: [{0, 1}, {0, n % 3}], lambda n: {0: 1, 5: 0.5 + n % 2, 1: 0.2}, cut=cut)
    write_report(diagnosis, tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    figure = f"{summary['alignment']['all']['held_out']['f1']['value']:.3f}"
    assert f"F1 {figure} " in " ".join(summary["conclusions"]["verdict"])
    table = (tmp_path / "report.html").read_text().partition('id="held-out"')[2]
    assert table.partition("<b>")[2].startswith(figure)
    print_summary(diagnosis.summary)
    assert any("all" in line.split() and figure in line for line in capsys.readouterr().out.splitlines())
