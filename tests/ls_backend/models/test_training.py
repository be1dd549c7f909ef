import json
from dataclasses import replace

import numpy as np
import pytest

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import TrainingTexts, as_evaluation
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.formats.explanations import read_explanations, write_explanations
from shouldknow.analysis.learning.items import training_items
from shouldknow.analysis.metrics.classification import micro_scores, most_probable
from shouldknow.ls_backend.explainers import explain_all, get_explainer
from shouldknow.ls_backend.models import ModelInfo, ModelSpec, describe_model, load_model
from shouldknow.ls_backend.models.card import CARD, WEIGHTS, Architecture, Card
from shouldknow.ls_backend.training import batches
from shouldknow.ls_backend.training.batches import Examples
from shouldknow.ls_backend.training.networks import starting_network
from shouldknow.ls_backend.training.passes import open_pass
from shouldknow.ls_backend.training.trainer import train
from shouldknow.ls_backend.training.word_vectors import read_glove
from tests.model_zoo import RELATIONS, REVIEWS, TRAINED, WORDS, encoder, model_of, quick_options, spec_of


def trained(instances, folder, *, dev=(), **changes):
    train(instances, folder, dev=dev, options=quick_options(**changes))
    return load_model(ModelSpec(source=str(folder)))


def f1(model, instances):
    said = most_probable(model.labels, model.predict(instances))
    return micro_scores([i.label for i in instances], said, negative_label=NO_RELATION).f1


@pytest.mark.parametrize("kind", TRAINED)
def test_each_architecture_learns_relations(kind):
    assert f1(model_of(kind), RELATIONS) == 1


@pytest.mark.parametrize("family", ["electra", "distilbert"])
def test_other_encoders_train_through_the_same_path(tmp_path, family):
    assert f1(trained(RELATIONS, tmp_path, encoder=str(encoder(family))), RELATIONS) == 1


def test_an_encoder_saved_without_a_pooler_as_spanbert_is_trains(tmp_path):
    import transformers

    transformers.BertModel.from_pretrained(encoder(), add_pooling_layer=False).save_pretrained(tmp_path / "span")
    transformers.AutoTokenizer.from_pretrained(encoder()).save_pretrained(tmp_path / "span")
    assert f1(trained(RELATIONS, tmp_path / "model", encoder=str(tmp_path / "span")), RELATIONS) == 1


@pytest.mark.parametrize("architecture", [Architecture.ENCODER, Architecture.PA_LSTM, Architecture.LEI])
@pytest.mark.parametrize("decides", ["text", "query"])
def test_whole_texts_and_queries_are_learnt(tmp_path, architecture, decides):
    instances = (
        REVIEWS if decides == "text" else [replace(REVIEWS[0], query=r.words[-1], label=r.label) for r in REVIEWS]
    )
    # Whether Lei's selector finds the right word has a test of its own.
    whole = {"share": 1} if architecture is Architecture.LEI else {}
    assert f1(trained(instances, tmp_path, architecture=architecture, batch_size=4, epochs=25, **whole), instances) == 1


def test_the_seed_decides_the_model(tmp_path):
    first, again, other = (trained(RELATIONS, tmp_path / str(n), epochs=1, seed=s) for n, s in enumerate((1, 1, 2)))
    assert first.version == again.version != other.version


def test_dev_chooses_the_epoch(tmp_path, caplog):
    caplog.set_level("INFO", logger="shouldknow")
    contrary = [replace(instance, label="works_for") for instance in RELATIONS]
    model = trained(RELATIONS, tmp_path, dev=contrary, epochs=8)
    assert f1(model, contrary) == max(record.args[1].f1 for record in caplog.records if "on dev" in record.msg)


def test_plentiful_negatives_take_turns():
    negatives = [Instance.from_words(str(n), [str(n)], label="no_relation") for n in range(2000)]
    examples = Examples(
        training_items(negatives + REVIEWS, {}), model_of("trained-bert").network, quick_options(word_dropout=0)
    )
    epochs = [{tuple(window.ids) for batch in examples.epoch() for _, window in batch} for _ in range(2)]
    assert examples.shares == {"no_relation": 0.5, "good": 1, "bad": 1}
    assert len(epochs[0] & epochs[1]) == len(REVIEWS)
    assert len(epochs[0] | epochs[1]) == len(negatives) + len(REVIEWS)


@pytest.mark.parametrize(
    ("instances", "changes", "complaint"),
    [
        (RELATIONS[:1], {}, "two or more labels"),
        (RELATIONS, {"learning_rate": 1e30}, "diverged"),
        (RELATIONS, {"encoder": "/no/such/folder"}, "Give --encoder"),
        (RELATIONS, {"vectors": "glove.txt"}, "--architecture pa-lstm"),
    ],
)
def test_a_failed_run_leaves_nothing(tmp_path, instances, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        train(instances, tmp_path / "model", options=quick_options(**changes))
    assert not list(tmp_path.iterdir())


def test_someone_elses_model_is_not_overwritten():
    with pytest.raises(InputError, match="did not train"):
        train(RELATIONS, encoder(), options=quick_options())


def test_the_lstm_takes_glove_vectors_and_replaces_an_earlier_model(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 12))
    glove, folder = tmp_path / "glove.txt", tmp_path / "model"
    glove.write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in zip(WORDS, vectors, strict=True)))
    earlier = trained(RELATIONS, folder, epochs=1).version
    model = trained(RELATIONS, folder, architecture=Architecture.PA_LSTM, vectors=glove, batch_size=8)
    assert f1(model, RELATIONS) == 1
    assert describe_model(ModelSpec(source=str(folder))).version == model.version != earlier


def test_glove_files_may_have_a_header_crlf_and_words_with_spaces(tmp_path):
    (tmp_path / "v").write_bytes(b"2 2\r\nthe 1 2 \r\n. . . 3 4\r\n\r\n")
    assert {word: v.tolist() for word, v in read_glove(tmp_path / "v", {"the"}).items()} == {
        "the": [1, 2],
        ". . .": [3, 4],
    }


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("the 1 2\nof 1\n", "line 2"),
        ("the one two\n", "line 1"),
        ("the\n", "line 1"),
        ("a 1 2\n", "no word"),
        ("", "is empty"),
    ],
)
def test_a_faulty_glove_file_is_named(tmp_path, text, complaint):
    (tmp_path / "v").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_glove(tmp_path / "v", {"the"})


@pytest.mark.parametrize("family", ["bert", "roberta", "electra", "distilbert"])
def test_the_quick_pass_gives_the_networks_own_logits(family):
    card = Card(architecture=Architecture.ENCODER, labels=("a", "b"), entity_types=())
    network = starting_network([], card, quick_options(encoder=str(encoder(family)))).eval()
    batch = network.batch([network.split(instance)[0].row() for instance in (REVIEWS[0], RELATIONS[0], REVIEWS[1])])
    assert open_pass(network)(batch)[0].detach() == pytest.approx(network(batch).detach(), abs=1e-4)


def test_weights_settle_a_contradiction(tmp_path):
    contrary = [replace(r, id=f"not-{r.id}", label="good" if r.label == "bad" else "bad") for r in REVIEWS]
    train(REVIEWS + contrary, tmp_path, options=quick_options(), weights={r.id: 0.1 for r in REVIEWS})
    assert f1(load_model(ModelSpec(source=str(tmp_path))), contrary) == 1


@pytest.mark.parametrize("kind", ["trained-bert", "pa-lstm"])
def test_going_on_from_a_model_keeps_what_it_knew_and_adds_labels_and_types(tmp_path, kind):
    new = replace(RELATIONS[0], subject=replace(RELATIONS[0].subject, type="Animal"), label="admires")
    model = trained([new], tmp_path, start_from=spec_of(kind).source, max_steps=2, learning_rate=1e-5)
    assert model.labels == (*model_of(kind).labels, "admires")
    assert f1(model, RELATIONS) == 1


def test_a_folder_records_which_texts_it_learnt_but_not_the_texts(tmp_path):
    model, spec = trained(REVIEWS[:4], tmp_path, max_steps=1), ModelSpec(source=str(tmp_path))
    assert model.training_texts == describe_model(spec).training_texts == TrainingTexts.of(REVIEWS[:4])
    assert REVIEWS[0].text not in (tmp_path / CARD).read_text()
    found = explain_all(model, get_explainer("between"), REVIEWS[3:5])
    write_explanations(tmp_path / "explained", zip(REVIEWS[3:5], found, strict=True))
    read = read_explanations(tmp_path / "explained", Dataset(tuple(REVIEWS)))
    assert [explanation.trained_on for explanation in read.values()] == [True, False]


def test_a_folder_without_that_record_keeps_its_version_and_stays_incomplete_when_continued(tmp_path):
    first = trained(REVIEWS[:4], tmp_path / "a", max_steps=1)
    onward = {"start_from": tmp_path / "a", "max_steps": 1}
    assert trained(REVIEWS[4:8], tmp_path / "b", **onward).training_texts == TrainingTexts.of(REVIEWS[:8])
    card = json.loads((tmp_path / "a" / CARD).read_text())
    (tmp_path / "a" / CARD).write_text(json.dumps({k: v for k, v in card.items() if not k.startswith("text_keys")}))
    assert describe_model(ModelSpec(source=str(tmp_path / "a"))) == ModelInfo(first.version, first.labels)
    texts = trained(REVIEWS[4:8], tmp_path / "c", **onward).training_texts
    assert (texts.has_seen(REVIEWS[0]), texts.has_seen(REVIEWS[4])) == (None, True)


def test_what_a_reused_classifier_had_learnt_is_unknown(tmp_path):
    model = trained(REVIEWS[:4], tmp_path, encoder=spec_of("bert").source, max_steps=1)
    assert model.training_texts.has_seen(REVIEWS[5]) is None


def test_evaluation_items_and_what_shares_their_text_or_group_are_left_out(tmp_path):
    marked = [as_evaluation(REVIEWS[4]), as_evaluation(replace(REVIEWS[5], label=None, group="g"))]
    kin = [replace(REVIEWS[4], id="copy", text=REVIEWS[4].text.upper()), replace(REVIEWS[6], group="g")]
    assert train([*REVIEWS[:4], *marked, *kin], tmp_path / "all", options=quick_options(max_steps=2)) == 3
    model = load_model(ModelSpec(source=str(tmp_path / "all")))
    assert model.version == trained(REVIEWS[:4], tmp_path / "rest", max_steps=2).version
    assert model.training_texts == TrainingTexts.of(REVIEWS[:4])


def test_the_name_of_the_negative_label_changes_nothing(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(batches, "_FEW_NEGATIVES", 1)
    caplog.set_level("INFO", logger="shouldknow")

    def outcome(name):
        items = [replace(i, label=name) if n > 5 or i.label == "no_relation" else i for n, i in enumerate(RELATIONS)]
        options, marks = quick_options(negative_label=name, epochs=2), {item.id: {1} for item in items}
        caplog.clear()
        train(items, tmp_path / name, dev=items, options=options, rationales=marks)
        assert Card.read(tmp_path / name).training["negative_label"] == name
        return (tmp_path / name / WEIGHTS).read_bytes(), caplog.messages

    assert outcome("none") == outcome("no_relation")
