"""What every explainer promises, on every kind of model."""

import json
import subprocess
import sys

import numpy as np
import pytest

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_backend.explainers import EXPLAINERS, explain_all, get_explainer, prefill_explainer
from tests.conftest import ROOT
from tests.model_zoo import KINDS, RELATIONS, model_of, spec_of
from tests.toy_models import one_position_model

LOOK_INSIDE = {"guided-lime", "integrated-gradients", "gradient", "gradient-x-input", "attention"}
OPAQUE = {"scikit-learn", "function"}
POST_HOC = [name for name in EXPLAINERS if name not in ("selection", "coefficients", "quotes")]
PAIRS = [
    (kind, name) for kind in KINDS for name in POST_HOC if not (kind in (*OPAQUE, "linear") and name in LOOK_INSIDE)
]
PAIRS += [("linear", "coefficients"), ("scikit-learn", "coefficients")]
READ_THE_MODEL = [name for name in POST_HOC if name not in ("between", "random")]
A = instance_from_text(
    "a", "Once , Ada founded the good Acme Labs , not Zenith .", subject=(7, 10, "Person"), object=(28, 37, "Firm")
)
B = instance_from_text("b", "the plot was good but the acting was bad , bad today")
AWKWARD = [
    instance_from_text("one word", "good"),
    Instance.from_words("only entities", ["Ada", "Acme"], subject=Entity(0, 1, "Person"), object=Entity(1, 2)),
    Instance.from_words("only a subject", ["Ada"], subject=Entity(0, 1, "Stranger")),
    Instance.from_words("nested", ["Ada", "Labs", "won"], subject=Entity(0, 1), object=Entity(0, 2)),
    instance_from_text("chinese", "马云在杭州创立了阿里巴巴", subject=(0, 2, "Person"), object=(8, 12, "Firm")),
    instance_from_text("emoji", "👩🏽‍🔬 naïve 🙂 unhappiness"),
    instance_from_text("query", "the soup was bad", query="How was the soup?"),
    Instance.from_words("invisible", ["\u200b"]),
]


def quick(name, seed=0):
    return get_explainer(name, seed=seed, samples=70 if name in ("lime", "shap") else None)


@pytest.mark.parametrize(("kind", "name"), PAIRS)
def test_awkward_inputs_get_the_models_own_answer_and_a_weight_for_each_word(kind, name):
    model = model_of(kind)
    for instance, expected in zip(AWKWARD, model.predict(AWKWARD), strict=True):
        explanation = quick(name).explain(model, instance)
        assert len(explanation.weights) == len(instance.words), instance.id
        assert np.isfinite(explanation.weights).all(), instance.id
        assert list(explanation.probabilities.values()) == pytest.approx(expected, abs=1e-5)
        assert explanation.probabilities[explanation.label] == max(explanation.probabilities.values())
        assert (explanation.instance_id, explanation.model, explanation.explainer) == (instance.id, model.version, name)


@pytest.mark.parametrize(("kind", "name"), PAIRS)
def test_order_and_bulk_make_no_difference(kind, name):
    model, explainer = model_of(kind), quick(name)
    first, other, again = (explainer.explain(model, instance) for instance in (A, B, A))
    assert first == again
    in_bulk = list(explain_all(model, explainer, [B, A]))
    assert [e.instance_id for e in in_bulk] == ["b", "a"]
    assert in_bulk[0].weights + in_bulk[1].weights == pytest.approx(other.weights + first.weights, abs=1e-5)


def test_a_new_process_gives_the_same_weights():
    kinds = ("trained-bert", "pa-lstm", "roberta", "scikit-learn", "function")
    pairs = [(spec_of(kind).model_dump_json(), kind, name) for kind, name in PAIRS if kind in kinds]
    script = """
import functools, json, sys
from shouldknow.ls_backend.models import ModelSpec, load_model
from tests.ls_backend.explainers.test_contract import A, quick
load = functools.cache(lambda spec: load_model(ModelSpec.model_validate_json(spec)))
print(json.dumps([quick(name).explain(load(spec), A).weights for spec, _, name in json.load(sys.stdin)[::-1]]))
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input=json.dumps(pairs), capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)[::-1] == [list(quick(n).explain(model_of(k), A).weights) for _, k, n in pairs]


@pytest.mark.parametrize("name", ["lime", "shap", "guided-lime", "random"])
def test_the_seed_changes_the_key_and_the_weights(name):
    assert quick(name).key != quick(name, seed=1).key
    assert quick(name).explain(model_of("bert"), B).weights != quick(name, seed=1).explain(model_of("bert"), B).weights


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize("word", ["good", "bad"])
@pytest.mark.parametrize("name", READ_THE_MODEL)
def test_a_model_that_reads_one_position_gets_that_position_for_either_class(name, word, tuned):
    instance = instance_from_text("toy", f"{word} plot , not {word} acting")
    explanation = get_explainer(name, tuned=tuned).explain(one_position_model(4), instance)
    assert explanation.label == word
    assert explanation.weights[4] > 20 * np.abs(np.delete(explanation.weights, 4)).max()


@pytest.mark.parametrize("kind", ["trained-bert", "trained-roberta", "pa-lstm"])
@pytest.mark.parametrize("name", ["lime", "shap", "occlusion", "integrated-gradients", "guided-lime"])
def test_a_trained_model_is_explained_by_the_verb_that_decides(kind, name):
    for instance in (RELATIONS[0], RELATIONS[8]):
        explanation = get_explainer(name).explain(model_of(kind), instance)
        assert explanation.label == instance.label
        assert np.argmax(explanation.weights) == 1


@pytest.mark.parametrize("kind", sorted(OPAQUE))
@pytest.mark.parametrize("name", sorted(LOOK_INSIDE))
def test_an_explainer_that_cannot_work_names_those_that_can(kind, name):
    exact = ", coefficients" * (kind == "scikit-learn")
    with pytest.raises(InputError, match=rf"Choose from: between, lime, shap, occlusion, random{exact}\."):
        explain_all(model_of(kind), get_explainer(name), [A])


@pytest.mark.parametrize("kind", KINDS)
def test_every_model_has_a_prefill_explainer(kind):
    assert any(prefill_explainer(model_of(kind)).explain(model_of(kind), A).weights)


def test_importing_models_and_explainers_leaves_torch_out():
    script = "import sys, shouldknow.ls_backend.cli.models; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"
