import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.classification import task_scores

LABELS = ("a", "b", "no_relation")


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_the_scores_are_scikit_learns_micro_averages_over_the_relations(pairs):
    gold, predicted = np.array(pairs).T
    scores = task_scores([Instance.from_words("", ["w"], label=LABELS[n]) for n in gold], LABELS, np.eye(3)[predicted])
    expected = precision_recall_fscore_support(gold, predicted, labels=[0, 1], average="micro", zero_division=0)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])
