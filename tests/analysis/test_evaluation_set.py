import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shouldknow.analysis.core.leakage import HoldoutSplit, LeakageFilter, is_evaluation, share_to_reserve
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.core.renaming import RenamedModel, Renaming
from tests.toy_models import Formula

POOL = [Instance.from_words(f"{d}-{n}", ["word", f"{d}-{n}"], group=f"doc{d}") for d in range(100) for n in range(4)]


@settings(max_examples=20)
@given(st.text(max_size=3), st.integers(1, 400), st.integers(0, 50), st.randoms(use_true_random=False))
def test_a_draw_ignores_the_pools_order_and_only_grows(seed, size, more, random):
    reserve = HoldoutSplit(seed, share_to_reserve(size, len(POOL)))
    drawn = reserve.draw(POOL, size)
    assert len(drawn) == size and all(map(is_evaluation, drawn))
    assert reserve.draw(random.sample(POOL, len(POOL)), size + more)[:size] == drawn


def test_every_item_is_as_likely_to_be_drawn_and_most_documents_stay_free():
    drawn = [HoldoutSplit(str(seed), share_to_reserve(20, 400)).draw(POOL, 20) for seed in range(100)]
    first_half = np.mean([int(item.group[3:]) < 50 for items in drawn for item in items])
    assert 0.45 < first_half < 0.55
    reserve = HoldoutSplit("0", 0.1, LeakageFilter(drawn[0]))
    assert 0.8 < np.mean([not reserve.holds(item) for item in POOL]) < 0.95


def test_merged_labels_add_up_their_probabilities():
    merged = Renaming({"a": "c", "b": "c"}).explanation(Explanation("1", "a", (), {"a": 0.5, "b": 0.25, "d": 0.25}))
    assert (merged.label, merged.probabilities) == ("c", {"c": 0.75, "d": 0.25})
    model = RenamedModel(Formula(lambda keep: keep.sum(axis=1)), Renaming({"no": "yes"}))
    assert model.labels == ("yes",) and np.allclose(model.predict(POOL[:2]), 1)


def test_the_mark_survives_a_table_that_makes_it_text_or_a_float():
    marks = [True, "TRUE", " yes", 1, 1.0, "1.0", False, "false", 0.0, float("nan"), "", None]
    found = [is_evaluation(Instance.from_words("a", ["a"], meta={"evaluation": mark})) for mark in marks]
    assert found == [True] * 6 + [False] * 6
