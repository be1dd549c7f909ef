"""Any Hugging Face classifier answers as transformers does, and is explained or says why not."""

import json
import string
from dataclasses import replace

import pytest
import transformers

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.classification import most_probable
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer, prefill_explainer
from shouldknow.ls_backend.models import load_model
from tests.ls_backend.models.test_sources import as_transformers_would, spec
from tests.model_zoo import REVIEWS, WORDS, model_of, spec_of
from tests.tiny_models import tiny_classifier

ITEM = REVIEWS[0]
INSIDE = ("integrated-gradients", "gradient", "attention")
_SEPARATOR = 3


def edited(folder, **changes):
    config = json.loads((folder / "config.json").read_text()) | changes
    (folder / "config.json").write_text(json.dumps({key: v for key, v in config.items() if v is not None}))
    return spec(folder)


def check_explained(folder, inside):
    model = load_model(spec(folder))
    assert model.predict([ITEM, REVIEWS[5]])[:1] == pytest.approx(as_transformers_would(folder, ITEM.text), abs=1e-5)
    for explainer in (get_explainer(default_explainer(model)), prefill_explainer(model), *map(get_explainer, inside)):
        assert all(next(explain_all(model, explainer, [ITEM])).weights)
    for name in set(INSIDE) - set(inside):
        with pytest.raises(InputError, match="Choose from: between, lime, shap"):
            explain_all(model, get_explainer(name), [ITEM])
    return model


@pytest.mark.parametrize(
    ("family", "settings", "inside"),
    [
        ("gpt2", {"pad_token_id": None}, INSIDE),
        ("llama", {"pad_token_id": None, "num_key_value_heads": 2}, INSIDE),
        ("gpt2", {"pad_token_id": _SEPARATOR}, ()),
        ("longformer", {"attention_window": 4}, ()),
        ("fnet", {}, INSIDE[:2]),
    ],
)
def test_only_the_explainers_that_are_sound_for_an_architecture_are_offered(tmp_path, family, settings, inside):
    check_explained(tiny_classifier(tmp_path, WORDS, family=family, **settings), inside)


def test_a_slow_tokenizer_is_explained_by_hiding_words(tmp_path):
    folder = tiny_classifier(tmp_path / "model", WORDS, family="roberta", window=32)
    for file in folder.glob("tokenizer*"):
        file.unlink()
    (tmp_path / "pieces").write_text("".join(f"{c}{end} 1\n" for c in string.ascii_lowercase for end in ("", "@@")))
    (tmp_path / "merges").write_text("x y 1\n")
    transformers.BertweetTokenizer(str(tmp_path / "pieces"), str(tmp_path / "merges")).save_pretrained(folder)
    model = check_explained(folder, ())
    asked = model.predict([replace(ITEM, query="soup")])
    assert asked == pytest.approx(as_transformers_would(folder, "soup", ITEM.text), abs=1e-5)
    assert model.unread(Instance.from_words("long", ["ab"] * 20)) == set(range(15, 20))


def test_a_number_of_labels_without_names_gives_the_names_of_transformers(tmp_path):
    folder = tiny_classifier(tmp_path, WORDS, labels="abc")
    model = load_model(edited(folder, id2label=None, label2id=None, num_labels=3))
    assert (model.labels, model.predict([ITEM]).shape) == (("LABEL_0", "LABEL_1", "LABEL_2"), (1, 3))


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"id2label": {"1": "a", "2": "b", "3": "c"}}, "counting from 0"),
        ({"id2label": {"a": 0, "b": 1, "c": 2}}, "counting from 0"),
        ({"id2label": ["a", "b", "c"]}, "counting from 0"),
        ({"id2label": {"0": "a", "1": "b"}}, "names each output once"),
        ({"id2label": None}, "names each output once"),
        ({"id2label": {"0": "a", "1": "a", "2": "b"}}, "that all differ"),
    ],
)
def test_odd_label_settings_are_named(tmp_path, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        load_model(edited(tiny_classifier(tmp_path, WORDS, labels="abc"), **changes))


@pytest.mark.parametrize("call", ["pipe", "lambda texts: pipe(texts)", "lambda texts: pipe(texts, top_k=None)"])
def test_a_function_may_return_a_pipelines_output(tmp_path, call):
    made = f"transformers.pipeline('text-classification', {spec_of('bert').source!r})"
    (tmp_path / "piped.py").write_text(f"import transformers\npipe = {made}\nclassify = {call}\n")
    model = load_model(spec(f"{tmp_path / 'piped.py'}:classify"))
    assert model.labels == model_of("bert").labels
    assert model.predict(REVIEWS) == pytest.approx(model_of("bert").predict(REVIEWS), abs=1e-4)


@pytest.mark.parametrize(
    "row", ["{'label': 'c', 'score': 1 / 3}", "{'sequence': '', 'labels': ['c', 'a', 'b'], 'scores': [0.5, 0.3, 0.2]}"]
)
def test_a_pipelines_top_label_stays_on_top(tmp_path, row):
    (tmp_path / "top.py").write_text(f"def f(texts): return [{row}] * len(texts)\nf.labels = ['a', 'b', 'c']")
    model = load_model(spec(f"{tmp_path / 'top.py'}:f"))
    assert most_probable(model.labels, model.predict([ITEM])) == ["c"]
