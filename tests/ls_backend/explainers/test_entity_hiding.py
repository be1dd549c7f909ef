"""The options that change how an entity is hidden."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Entity, Instance
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.explainers.comparison import try_all
from tests.model_zoo import model_of, spec_of
from tests.toy_models import Formula

PAIR = Instance.from_words(
    "a", ["Ada", "King", "founded", "Acme", "today"], subject=Entity(0, 2, "Person"), object=Entity(3, 4, "Firm")
)


class ByType(Formula):
    """It reads the verb and the subject's type, and no name."""

    def __init__(self):
        super().__init__(None)

    def predict(self, instances):
        return np.vstack([self.predict_masked(i, np.ones((1, len(i.words)), bool)) for i in instances])

    def predict_masked(self, instance, keep, *, remove=False):
        return Formula(lambda shown: shown[:, 2] + 3 * (instance.subject.type == "Person")).predict_masked(PAIR, keep)


@pytest.mark.parametrize("name", ["lime", "shap"])
def test_a_name_goes_whole_when_any_of_its_words_is_drawn(name):
    model = Formula(lambda shown: 2 * shown[:, 0] + shown[:, 2])
    weights = get_explainer(name, entity_words=True).explain(model, PAIR).weights
    assert all(mask[0] == mask[1] for mask in model.masks)
    # Either word hides the one that the model reads, so they share its weight where they would each get all of it.
    assert 0.9 < weights[1] < 1.8
    assert weights[0] == pytest.approx(weights[1], abs=0.15)
    if name == "shap":
        assert weights == pytest.approx((1, 1, 1, 0, 0))


@pytest.mark.parametrize("name", ["lime", "shap", "occlusion"])
@pytest.mark.parametrize(("hide_types", "expected"), [(False, 0), (True, 3)])
def test_an_entity_is_credited_with_its_type_only_if_that_is_hidden(name, hide_types, expected):
    explainer = get_explainer(name, hide_types=hide_types)
    explanation = explainer.explain(ByType(), PAIR)
    assert explanation.weights == pytest.approx((expected, expected, 1, 0, 0), abs=0.1)
    ((compared,),) = try_all(ByType(), [explainer], [PAIR])
    assert compared.explanation == explanation


def test_the_options_change_nothing_for_a_text_without_entities():
    text, model = Instance.from_words("b", ["the", "plot", "was", "good"]), model_of("linear")
    both = get_explainer("shap", entity_words=True, hide_types=True)
    assert both.explain(model, text).weights == get_explainer("shap").explain(model, text).weights


def test_stored_explanations_stay_fresh_until_an_option_is_used():
    assert get_explainer("lime").key == 'lime/2/{"accuracy":0.95,"samples":1024,"seed":0,"tuned":true}'
    assert len({get_explainer("lime", **{option: True}).key for option in ("tuned", "entity_words", "hide_types")}) == 3


def test_an_explainer_that_hides_nothing_refuses_them():
    with pytest.raises(InputError, match="Leave out --hide-types, or choose from: lime, shap, occlusion"):
        get_explainer("gradient", hide_types=True)


def test_the_command_records_them(tmp_path):
    write_data(Dataset((PAIR,)), tmp_path / "pair.jsonl")
    files = [str(tmp_path / "pair.jsonl"), "--model", spec_of("linear").source, "--out", str(tmp_path / "out.jsonl")]
    done = CliRunner().invoke(app, ["explain", *files, "--explainer", "shap", "--entity-words", "--hide-types"])
    assert done.exit_code == 0, done.output
    assert json.loads((tmp_path / "out.jsonl").read_text())["settings"].keys() >= {"entity_words", "hide_types"}
