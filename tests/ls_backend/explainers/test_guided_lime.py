"""The default for networks: signed weights in log-odds from a few calls, whether or not the gradient helps."""

import numpy as np
import pytest

from shouldknow.analysis.core.records import Entity
from shouldknow.ls_backend.explainers import default_explainer, get_explainer
from shouldknow.ls_backend.explainers.guided_fit import mean_effects
from shouldknow.ls_backend.explainers.lime import lime_weights
from shouldknow.ls_backend.explainers.sampling import local_masks
from tests.ls_backend.explainers.test_methods import tangled, words
from tests.model_zoo import RELATIONS, model_of
from tests.toy_models import Hinted

GUIDED = get_explainer("guided-lime")
EFFECTS = np.r_[3, -2, 1.5, np.cos(np.arange(21)) / 4]


def test_it_is_the_default_for_a_network():
    assert default_explainer(model_of("bert")) == default_explainer(model_of("pa-lstm")) == "guided-lime"


@pytest.mark.parametrize("hint", [EFFECTS, -40 * EFFECTS, 0 * EFFECTS, EFFECTS[::-1]])
def test_the_calls_set_signs_and_sizes_even_if_the_gradient_is_wrong(hint):
    weights = GUIDED.explain(Hinted(lambda keep: 4 + keep @ EFFECTS, hint), words(24)).weights
    assert np.array(weights) == pytest.approx(EFFECTS, abs=0.2)


def test_a_right_guess_stands_in_for_calls_and_a_random_one_does_not():
    random = np.random.default_rng(0)
    effects, shown = random.normal(size=200), np.vstack([np.ones(200, bool), local_masks(200, 20, random)])
    changes = (shown - 1) @ effects
    assert mean_effects(shown, changes, effects) == pytest.approx(effects, abs=0.3)
    assert np.corrcoef(mean_effects(shown, changes, random.normal(size=200)), effects)[0, 1] < 0.4


def test_it_comes_close_to_lime_where_words_act_together():
    shown = local_masks(20, 4000, np.random.default_rng(0))
    converged = lime_weights(shown, tangled(shown.astype(float)))
    weights = GUIDED.explain(Hinted(tangled, np.r_[np.ones(8), np.zeros(12)]), words(20)).weights
    # Occlusion gives this pair nothing but its small effects, which add up to -0.18.
    assert sum(weights[2:4]) == pytest.approx(sum(converged[2:4]), abs=0.35)
    assert np.corrcoef(weights, converged)[0, 1] > 0.95


def test_a_model_that_ignores_the_text_gets_no_weights_whatever_its_gradient():
    assert not any(GUIDED.explain(Hinted(lambda keep: np.ones(len(keep)), EFFECTS), words(24)).weights)


@pytest.mark.parametrize(("samples", "most"), [(2, 2), (10, 10), (None, 41)])
def test_calls_stay_within_the_samples_and_hide_an_entity_whole(samples, most):
    model = Hinted(tangled, EFFECTS)
    found = get_explainer("guided-lime", samples=samples).explain(model, words(24, subject=Entity(1, 5)))
    masks = np.array(model.masks)
    # One more is for the baseline.
    assert found.diagnostics["calls"] == len(masks) <= most + 1
    assert (masks[:, 1:5] == masks[:, 1:2]).all() and len(set(found.weights[1:5])) == 1


@pytest.mark.parametrize("kind", ["trained-bert", "pa-lstm"])
def test_it_agrees_with_lime_on_a_trained_network(kind):
    ours, lime = (e.explain(model_of(kind), RELATIONS[0]).weights for e in (GUIDED, get_explainer("lime")))
    assert np.corrcoef(ours, lime)[0, 1] > 0.95
    assert max(ours) == pytest.approx(max(lime), rel=0.2)
