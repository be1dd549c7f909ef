"""The networks learn from highlights, if validation says so."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.io.formats.datasets import write_data
from shouldknow.analysis.learning.items import TrainingItem, with_random_marks, without_marks
from shouldknow.analysis.learning.recipes import HighlightRecipe
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import CARD, Architecture, Card
from shouldknow.ls_backend.training import fitting
from shouldknow.ls_backend.training.batches import Examples, in_parts
from shouldknow.ls_backend.training.losses import _marks
from shouldknow.ls_backend.training.trainer import train
from tests.highlighted import accuracy, as_dataset, instances, reviews
from tests.model_zoo import model_of, quick_options
from tests.tiny_models import tiny_encoder

ITEMS, SHIFTED = reviews(60, agreeing=1), reviews(100, seed=9, agreeing=0)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    words = {word for instance in instances(ITEMS + SHIFTED) for word in instance.words}
    return str(tiny_encoder(tmp_path_factory.mktemp("encoder"), words))


def trained(items, folder, **changes):
    rationales = {item.instance.id: item.rationale for item in items}
    train(instances(items), folder, options=quick_options(**{"epochs": 25} | changes), rationales=rationales)
    return load_model(ModelSpec(source=str(folder))), Card.read(folder).recipe


def padded(item, filler=("w1",) * 45):
    instance = Instance.from_words(
        item.instance.id, [*filler, *item.instance.words, *filler], label=item.instance.label
    )
    return TrainingItem(instance, frozenset(position + len(filler) for position in item.rationale))


def with_target(item):
    return replace(item, instance=replace(item.instance, subject=Entity(item.unmarked[0], item.unmarked[0] + 1)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "settings", "least"),
    [
        (replace, {"epochs": 40}, 0.85),
        (padded, {}, 0.85),
        (replace, {"architecture": Architecture.PA_LSTM, "batch_size": 4}, 0.6),
    ],
    ids=["sentences", "long texts", "pa-lstm"],
)
def test_highlights_are_chosen_and_hold_up_where_the_shortcut_fails(tmp_path, encoder, shape, settings, least):
    settings = settings | {"encoder": encoder}
    items, shifted = list(map(shape, ITEMS)), list(map(shape, SHIFTED))
    model, choice = trained(items, tmp_path / "marks", **settings)
    assert choice.recipe is HighlightRecipe.AUGMENT and "5-fold cross-validation" in choice.reason
    assert accuracy(model, shifted) > least
    assert accuracy(trained(without_marks(items), tmp_path / "labels", **settings)[0], shifted) < least - 0.3


@pytest.mark.parametrize(
    ("items", "reason"),
    [(with_random_marks(ITEMS, 0), "do not point to the labels"), (ITEMS[:19], "too few to validate")],
)
def test_random_or_few_highlights_give_the_model_of_labels_alone(tmp_path, encoder, items, reason):
    model, choice = trained(items, tmp_path / "marks", encoder=encoder, max_steps=2)
    assert choice.recipe is HighlightRecipe.LABELS and reason in choice.reason
    assert model.version == trained(without_marks(items), tmp_path / "labels", encoder=encoder, max_steps=2)[0].version


@pytest.mark.slow
def test_the_command_and_the_card_agree_and_one_seed_gives_one_model(tmp_path, encoder):
    write_data(as_dataset(list(map(with_target, ITEMS))), tmp_path / "data.jsonl")
    line = f"train {tmp_path}/data.jsonl --rationales --encoder {encoder} --learning-rate 0.003 --json --out"
    first, again = (json.loads(CliRunner().invoke(app, [*line.split(), str(tmp_path / n)]).stdout) for n in "ab")
    assert first["recipe"] == json.loads((tmp_path / "a" / CARD).read_text())["recipe"]
    assert first["recipe"]["scores"].keys() == {"labels", "augment"} and first["version"] == again["version"]


def test_an_interrupted_run_leaves_the_earlier_model_or_nothing(tmp_path, encoder, monkeypatch):
    def interrupt(*_):
        yield 1
        raise KeyboardInterrupt

    trained(ITEMS[:4], tmp_path / "model", encoder=encoder, max_steps=1)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    monkeypatch.setattr(fitting, "_steps", interrupt)
    for folder in ("model", "new"):
        with pytest.raises(KeyboardInterrupt):
            trained(ITEMS, tmp_path / folder, encoder=encoder)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_marks_stay_on_their_pieces_when_words_are_hidden():
    network = model_of("trained-bert").network
    item = TrainingItem(Instance.from_words("a", ["xyzzy", "plugh", "good", "qwerty"], label="good"), frozenset({2}))
    examples = Examples([item] * 16, network, quick_options(word_dropout=0.5))
    (batch,) = examples.epoch()
    ids = network.batch([window.row() for _, window in batch]).ids
    marked, unmarked = _marks(batch, ids)
    good = network.tokenizer.convert_tokens_to_ids("good")
    assert set(ids[marked].tolist()) == {good, network.unknown} and good not in ids[unmarked]
    assert (marked.sum(dim=1) == 1).all()


def test_scarce_highlights_are_repeated_and_the_loss_is_told():
    items = [*without_marks(reviews(96)[1::2] + reviews(24)[::2]), *reviews(4, seed=1)[::2]]
    examples = Examples(items, model_of("trained-bert").network, quick_options(), augment=True)
    assert examples.shares == {"good": (12 + 2 * 8) / 14, "bad": 1}


def test_a_chance_majority_is_not_learnt_and_copies_that_share_a_weight_make_none():
    def odds(items):
        shares = Examples(items, model_of("trained-bert").network, quick_options()).shares
        return shares["good"] / shares["bad"]

    good, bad = ITEMS[::2], ITEMS[1::2]
    assert odds(good + bad[:20]) == 1.5
    assert odds(good + [replace(item, weight=0.5) for item in bad[:20] * 2]) == 1.5


def test_a_batch_of_long_rows_is_run_in_bounded_parts_and_one_of_sentences_whole():
    batch = [(None, [0] * length) for length in [60] * 9 + [512] * 7]
    assert [[len(row) for _, row in part] for part in in_parts(batch)] == [[512] * 3] * 2 + [[512, 60, 60], [60] * 7]
    assert list(in_parts(batch[:9])) == [batch[:9]]


def test_a_long_text_is_mostly_learnt_in_excerpts_and_sometimes_whole():
    examples = Examples(list(map(padded, without_marks(ITEMS))), model_of("trained-bert").network, quick_options())
    lengths = np.array([len(item.instance.words) for batch in examples.epoch() for item, _ in batch])
    assert len(lengths) == 2 * len(ITEMS) and set(lengths) == {48, 100} and 5 < sum(lengths == 100) < 30
