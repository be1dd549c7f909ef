"""The faster copies of a model, and the check that they pass before use."""

import threading

import numpy as np
import pytest

from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.models import ModelSpec, cores, load_model
from shouldknow.ls_backend.models.neural.accelerated import compiled, runtimes
from tests.model_zoo import CLASSIFIERS, RELATIONS, REVIEWS, TRAINED, WORDS, model_of, spec_of
from tests.tiny_models import tiny_classifier

INSTANCE = RELATIONS[0]
KEEP = np.random.default_rng(0).random((20, len(INSTANCE.words))) > 0.3


@pytest.mark.parametrize(("bits", "error"), [(32, 1e-5), (8, 0.06)])
@pytest.mark.parametrize("kind", ["trained-bert", "trained-roberta", *CLASSIFIERS])
def test_a_compiled_copy_follows_the_original_whatever_rows_run_together(kind, bits, error):
    model = model_of(kind)
    masker = model.masker(INSTANCE, model.predict([INSTANCE])[0], least_bits=bits)
    assert masker.bits == bits
    assert masker.predict.args[0].func is runtimes._run_compiled
    together = masker.predict(KEEP)
    assert together == pytest.approx(model.predict_masked(INSTANCE, KEEP), abs=error)
    assert masker.predict(KEEP[:1]) == pytest.approx(together[:1], abs=1e-6)


def test_a_copy_that_disagrees_is_dropped_with_one_message(monkeypatch, caplog):
    monkeypatch.setattr(compiled, "_LARGEST_WEIGHT", 0.4)
    model = load_model(spec_of("trained-bert"))
    for instance in RELATIONS[:2]:
        tuned = get_explainer("occlusion").explain(model, instance)
        plain = get_explainer("occlusion", tuned=False).explain(model, instance)
        assert tuned.diagnostics["bits"] == 32
        assert tuned.weights == pytest.approx(plain.weights, abs=1e-4)
    assert caplog.text.count("8-bit copy of the model disagrees") == 1


def test_a_copy_that_cannot_be_built_leaves_the_original(monkeypatch, caplog):
    monkeypatch.setattr(compiled, "_FUSED", "no.such.domain")
    model = load_model(spec_of("bert"))
    expected = get_explainer("occlusion", tuned=False).explain(model, INSTANCE).weights
    assert get_explainer("occlusion").explain(model, INSTANCE).weights == expected
    assert "Going on without it" in caplog.text


@pytest.mark.parametrize("kind", [*TRAINED, *CLASSIFIERS])
def test_padding_as_on_a_gpu_and_in_training_changes_nothing(kind, monkeypatch):
    model, instances = model_of(kind), [REVIEWS[0], *RELATIONS[:3], REVIEWS[5]]
    expected = model.predict(instances)
    monkeypatch.setattr(runtimes, "_PADS", {"cpu"})
    assert model.network.ignores_padding
    assert model.predict(instances) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("family", ["xlnet", "fnet"])
def test_a_network_that_padding_would_change_is_not_padded_on_a_gpu(family, tmp_path, monkeypatch):
    model = load_model(ModelSpec(source=str(tiny_classifier(tmp_path, WORDS, family=family))))
    instances = [REVIEWS[0], *RELATIONS[:3]]
    expected = model.predict(instances)
    monkeypatch.setattr(runtimes, "_PADS", {"cpu"})
    assert model.predict(instances) == pytest.approx(expected, abs=1e-5)
    model.network.ignores_padding = True
    assert model.predict(instances) != pytest.approx(expected, abs=1e-3)


def test_work_spread_inside_spread_work_starts_no_more_threads(monkeypatch):
    monkeypatch.setattr(cores, "cores", lambda: 2)

    def outer(number):
        return number, set(cores.spread(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}

    assert list(cores.spread(outer, range(30))) == [(number, True) for number in range(30)]


def test_spread_reads_only_a_little_ahead(monkeypatch):
    monkeypatch.setattr(cores, "cores", lambda: 2)
    source = iter(range(1000))
    assert next(cores.spread(str, source)) == "0"
    assert next(source) < 20


@pytest.mark.parametrize("kind", ["trained-bert", "trained-roberta", *CLASSIFIERS])
def test_gradients_in_eight_bits_follow_the_originals(kind):
    tuned, plain = (
        get_explainer("integrated-gradients", tuned=tuned).explain(model_of(kind), INSTANCE) for tuned in (True, False)
    )
    assert (tuned.diagnostics["bits"], plain.diagnostics["bits"]) == (8, 32)
    assert tuned.probabilities == plain.probabilities
    assert tuned.weights != plain.weights
    assert np.corrcoef(tuned.weights, plain.weights)[0, 1] > 0.98
