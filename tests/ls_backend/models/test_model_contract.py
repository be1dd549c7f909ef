"""What every kind of model promises."""

import numpy as np
import pytest

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_backend.models import ModelSpec, describe_model, load_model
from tests.model_zoo import KINDS, RELATIONS, REVIEWS, model_of, spec_of

pytestmark = pytest.mark.parametrize("kind", KINDS)
TEXTS = [
    RELATIONS[0],
    REVIEWS[0],
    instance_from_text("bytes", "naïve 🙂 unhappiness"),
    instance_from_text("spaces", '  the  soup\r\nwasn\'t "good"...  ', query="And the soup?"),
]


def test_masking_nothing_gives_the_models_own_probabilities(kind):
    model = model_of(kind)
    for instance, expected in zip(TEXTS, model.predict(TEXTS), strict=True):
        assert expected.sum() == pytest.approx(1)
        whole = np.ones((1, len(instance.words)), bool)
        assert model.predict_masked(instance, whole)[0] == pytest.approx(expected, abs=1e-5)


def test_removing_a_word_is_predicting_the_text_without_it(kind):
    model, instance = model_of(kind), instance_from_text("long", "the soup was dreadful today")
    removed = model.predict_masked(instance, np.array([[True, True, True, False, True]]), remove=True)
    assert removed == pytest.approx(model.predict([instance_from_text("short", "the soup was today")]), abs=1e-5)


@pytest.mark.parametrize("remove", [False, True])
def test_hiding_everything_has_a_defined_result(kind, remove):
    for instance in TEXTS:
        nothing = np.zeros((1, len(instance.words)), bool)
        assert model_of(kind).predict_masked(instance, nothing, remove=remove).sum() == pytest.approx(1)


def test_no_input_gives_no_rows(kind):
    model = model_of(kind)
    assert model.predict([]).shape == (0, len(model.labels))
    assert model.predict_masked(REVIEWS[0], np.ones((0, 4), bool)).shape == (0, len(model.labels))


def test_a_stored_spec_describes_the_model_that_it_loads(kind):
    info = describe_model(ModelSpec.model_validate_json(spec_of(kind).model_dump_json()))
    assert (info.version, info.labels) == (model_of(kind).version, model_of(kind).labels)


def test_renaming_a_label_changes_the_version_and_not_the_answers(kind):
    model = model_of(kind)
    renamed = load_model(spec_of(kind).model_copy(update={"rename": {model.labels[0]: "other"}}))
    assert renamed.labels == ("other", *model.labels[1:])
    assert renamed.version != model.version
    assert renamed.predict(TEXTS) == pytest.approx(model.predict(TEXTS))
    with pytest.raises(InputError, match="no label 'absent' to rename"):
        describe_model(spec_of(kind).model_copy(update={"rename": {"absent": "other"}}))
