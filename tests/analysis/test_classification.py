import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from shouldknow.analysis.metrics.classification import confusion, micro_scores, tally

LABELS = ["a", "b", "none"]
PAIRS = st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from(LABELS)), min_size=1)


@given(PAIRS, st.sampled_from(["none", "a label that no item has"]))
def test_the_scores_are_scikit_learns_micro_averages_without_the_negative_label(pairs, negative):
    gold, said = zip(*pairs, strict=True)
    scores = micro_scores(gold, said, negative_label=negative)
    positive = [label for label in LABELS if label != negative]
    expected = precision_recall_fscore_support(gold, said, labels=positive, average="micro", zero_division=0)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])


@given(PAIRS)
def test_the_counts_of_each_class_are_those_of_scikit_learns_confusion_matrix(pairs):
    gold, said = zip(*pairs, strict=True)
    table, expected = confusion(gold, said), confusion_matrix(gold, said, labels=LABELS)
    assert [[table.get(a, {}).get(b, 0) for b in LABELS] for a in LABELS] == expected.tolist()
    for n, label in enumerate(LABELS):
        counts = [part.sum() for part in tally(gold, said, negative_label="none", label=label)]
        assert counts == [expected[n, n], expected[:, n].sum(), expected[n].sum()]


def test_no_answer_costs_recall_and_not_precision():
    scores = micro_scores(["a", "a"], ["a", None], negative_label="none")
    assert (scores.precision, scores.recall) == (1, 0.5)
