import tracemalloc

import numpy as np
import pytest

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.ls_backend.explainers import EXPLAINERS, get_explainer
from tests.model_zoo import model_of
from tests.toy_models import Formula


def text(words, **fields):
    return Instance.from_words("long", (["the", "soup", "was", "good", "today", "."] * words)[:words], **fields)


@pytest.mark.parametrize("name", ["lime", "shap", "occlusion"])
def test_two_words_among_five_thousand_are_found_in_bounded_memory(name):
    model = Formula(lambda keep: 3 * keep[:, 4321] - keep[:, 17])
    get_explainer(name).explain(Formula(lambda keep: keep[:, 0]), text(9))
    tracemalloc.start()
    explanation = get_explainer(name).explain(model, text(5000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (np.argmax(explanation.weights), np.argmin(explanation.weights)) == (4321, 17)
    assert explanation.diagnostics["calls"] < 1500
    assert peak < 150e6


@pytest.mark.parametrize("kind", ["bert", "roberta", "trained-bert", "pa-lstm"])
def test_windows_cover_a_whole_text_and_its_last_word_counts(kind):
    model, instance = model_of(kind), text(1200, query="soup " * 300)
    keep = np.ones((2, 1200), bool)
    keep[1, -2] = False
    whole, without = model.predict_masked(instance, keep)
    assert not model.unread(instance)
    assert whole == pytest.approx(model.predict([instance])[0], abs=1e-6)
    assert (whole != without).any()


@pytest.mark.parametrize("name", [name for name in EXPLAINERS if name not in ("selection", "coefficients", "quotes")])
def test_far_apart_entities_are_both_read_and_the_middle_is_unread(name):
    instance = text(2000, subject=Entity(3, 5, "Person"), object=Entity(1990, 1992, "Firm"))
    explanation = get_explainer(name).explain(model_of("trained-bert"), instance)
    assert 1000 in explanation.unread
    assert not explanation.unread & {*range(20), *range(1980, 2000)}
    assert not any(explanation.weights[position] for position in explanation.unread)
    assert all(explanation.weights[position] for position in instance.entity_words)


def test_integrated_gradients_add_up_across_windows():
    explanation = get_explainer("integrated-gradients", samples=64, tuned=False).explain(
        model_of("trained-bert"), text(300)
    )
    gap = explanation.diagnostics["score"] - explanation.diagnostics["baseline"]
    assert sum(explanation.weights) == pytest.approx(gap, rel=0.02)
