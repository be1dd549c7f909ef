"""Each method against its own definition."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.ls_backend.explainers import get_explainer, integrated_gradients
from shouldknow.ls_backend.explainers.lime import lime_weights
from shouldknow.ls_backend.explainers.sampling import local_masks
from tests.model_zoo import RELATIONS, model_of
from tests.toy_models import Formula


def words(count, **fields):
    return Instance.from_words("a", [f"w{n}" for n in range(count)], **fields)


def tangled(keep):
    """Two words that matter only together, two that stand in for each other, and small effects."""
    small = keep @ np.cos(np.arange(keep.shape[1])) / 8
    return 1 + 4 * keep[:, 0] * keep[:, 1] * np.maximum(keep[:, 2], keep[:, 3]) + small


def test_between_marks_the_entities_and_what_lies_between():
    instance = words(7, subject=Entity(4, 6), object=Entity(1, 2))
    assert get_explainer("between").explain(Formula(tangled), instance).weights == (0, 1, 1, 1, 1, 1, 0)
    assert not any(get_explainer("between").explain(Formula(tangled), words(4)).weights)


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize("name", ["lime", "shap", "occlusion"])
def test_an_entity_is_hidden_whole_or_not_at_all(name, tuned):
    model = Formula(tangled)
    weights = (
        get_explainer(name, tuned=tuned).explain(model, words(14, subject=Entity(1, 4), object=Entity(6, 8))).weights
    )
    masks = np.array(model.masks)
    assert (masks[:, 1:4] == masks[:, 1:2]).all() and (masks[:, 6] == masks[:, 7]).all()
    assert weights[1] == weights[2] == weights[3] > 1


def test_lime_hides_at_most_half_of_the_words():
    model = Formula(tangled)
    get_explainer("lime").explain(model, words(21))
    # The last call is for the baseline's score, which is kept but not fitted.
    assert {int((~mask).sum()) for mask in model.masks[:-1]} == set(range(11))


@pytest.mark.parametrize("tuned", [True, False])
def test_shap_is_exact_on_a_short_text(tuned):
    exact = np.cos(np.arange(6)) / 8 + np.r_[5 / 3, 5 / 3, 1 / 3, 1 / 3, 0, 0]
    assert get_explainer("shap", tuned=tuned).explain(Formula(tangled), words(6)).weights == pytest.approx(
        exact, abs=1e-6
    )


def test_shap_converges_on_the_shapley_values():
    exact = np.cos(np.arange(30)) / 8 + np.r_[5 / 3, 5 / 3, 1 / 3, 1 / 3, np.zeros(26)]
    quick, careful = (get_explainer("shap", accuracy=a).explain(Formula(tangled), words(30)) for a in (None, 1))
    assert np.corrcoef(quick.weights, exact)[0, 1] > 0.95
    assert careful.weights == pytest.approx(exact, abs=0.05)


@pytest.mark.parametrize("name", ["lime", "shap"])
def test_sampling_stops_early_on_a_simple_model_and_at_the_limit_on_a_hopeless_one(name):
    simple, hopeless = Formula(lambda keep: keep[:, 3]), Formula(lambda keep: np.sin(keep @ np.arange(30) ** 3))
    explainer = get_explainer(name, samples=300)
    assert explainer.explain(simple, words(30)).diagnostics["calls"] < 70
    assert explainer.explain(hopeless, words(30)).diagnostics["calls"] in (300, 301)


def test_lime_comes_close_to_the_library_with_many_samples():
    shown = local_masks(30, 20_000, np.random.default_rng(0))
    weights = get_explainer("lime").explain(Formula(tangled), words(30)).weights
    assert np.corrcoef(weights, lime_weights(shown, tangled(shown.astype(float))))[0, 1] > 0.95


@settings(max_examples=20)
@given(st.lists(st.floats(-1, 1), min_size=1, max_size=25), st.integers(2, 200))
def test_shap_weights_add_up_to_the_score_less_the_baseline(effects, samples):
    model = Formula(lambda keep: 3 * np.tanh(keep @ effects))
    explanation = get_explainer("shap", samples=samples).explain(model, words(len(effects)))
    gap = explanation.diagnostics["score"] - explanation.diagnostics["baseline"]
    assert sum(explanation.weights) == pytest.approx(gap, abs=1e-4)


@pytest.mark.parametrize("name", ["lime", "shap", "occlusion"])
def test_a_model_that_ignores_the_text_gets_no_weights(name):
    assert not any(get_explainer(name).explain(Formula(lambda keep: np.ones(len(keep))), words(20)).weights)


@pytest.mark.parametrize("name", ["lime", "shap", "occlusion"])
def test_a_word_stands_out_when_the_baseline_is_already_sure(name):
    explanation = get_explainer(name).explain(Formula(lambda keep: 6 + 4 * keep[:, 7]), words(12))
    assert explanation.weights[7] == pytest.approx(4, abs=0.15)
    assert explanation.diagnostics["baseline"] == pytest.approx(6)


def test_integrated_gradients_keep_their_residual_and_warn_once_when_it_is_large(caplog):
    integrated_gradients._warn_once.cache_clear()
    fine = get_explainer("integrated-gradients", samples=200, tuned=False).explain(
        model_of("trained-bert"), RELATIONS[0]
    )
    assert abs(fine.diagnostics["residual"]) < 0.01
    assert not caplog.text
    rough = [get_explainer("integrated-gradients", samples=2).explain(model_of("trained-bert"), i) for i in RELATIONS]
    assert max(abs(explanation.diagnostics["residual"]) for explanation in rough) > 0.5
    assert caplog.text.count("large residual") == 1
