import json
from dataclasses import replace

import numpy as np
import pytest
from rich.progress import Progress
from typer.testing import CliRunner

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.explainers import EXPLAINERS, get_explainer
from shouldknow.ls_backend.progress import track_words
from tests.memory import with_peak_bytes
from tests.model_zoo import model_of, spec_of
from tests.toy_models import Formula


def text(words, **fields):
    return Instance.from_words("long", (["the", "soup", "was", "good", "today", "."] * words)[:words], **fields)


@pytest.mark.parametrize("name", ["lime", "shap", "occlusion"])
def test_two_words_among_five_thousand_are_found_in_bounded_memory(name):
    model = Formula(lambda keep: 3 * keep[:, 4321] - keep[:, 17])
    get_explainer(name).explain(Formula(lambda keep: keep[:, 0]), text(9))
    explanation, peak = with_peak_bytes(lambda: get_explainer(name).explain(model, text(5000)))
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


@pytest.mark.parametrize("name", ["lime", "shap", "occlusion"])
def test_a_model_that_reads_the_whole_text_on_each_call_is_not_called_for_each_sentence(name):
    def calls(words):
        return get_explainer(name).explain(Formula(lambda keep: keep[:, 9]), text(words)).diagnostics["calls"]

    assert calls(6000) < 2 * calls(600)


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize("name", ["guided-lime", "occlusion"])
def test_a_network_runs_windows_in_proportion_to_the_length(name, tuned, monkeypatch):
    model, rows = model_of("trained-bert"), []
    batch = model.network.batch
    monkeypatch.setattr(model.network, "batch", lambda some: rows.extend(some) or batch(some))

    def for_each_word(words):
        rows.clear()
        get_explainer(name, tuned=tuned, samples=8 if name == "guided-lime" else None).explain(model, text(words))
        return sum(len(row.ids) for row in rows) / words

    assert for_each_word(900) < 1.2 * for_each_word(300)


def test_windows_that_a_mask_leaves_alone_count_as_they_would_beside_a_change():
    model, instance, keep = model_of("trained-bert"), text(300), np.ones((2, 300), bool)
    keep[0, 3] = keep[1] = False
    assert model.predict_masked(instance, keep[:1]) == pytest.approx(model.predict_masked(instance, keep)[:1], abs=1e-6)


@pytest.fixture
def shown(monkeypatch):
    """The shares that a progress bar has shown."""
    shares, update, advance = [], Progress.update, Progress.advance

    def watching(method):
        def watched(bar, task, *arguments, **fields):
            method(bar, task, *arguments, **fields)
            shares.append(bar.tasks[task].completed / bar.tasks[task].total)

        return watched

    monkeypatch.setattr(Progress, "update", watching(update))
    monkeypatch.setattr(Progress, "advance", watching(advance))
    return shares


@pytest.mark.parametrize(
    "command",
    [
        "explain",
        "explain --explainer occlusion",
        "explain --explainer integrated-gradients",
        "diagnose",
        "diagnose --explainer gradient,occlusion",
    ],
)
def test_the_bar_moves_within_one_long_text(command, shown, tmp_path):
    model = spec_of("bert").source
    judged = {"annotator": "a", "label": model_of("bert").labels[0], "highlights": [[3, 4]]}
    (data := tmp_path / "data.jsonl").write_text(
        json.dumps({"id": "a", "words": text(400).words, "judgments": [judged]})
    )
    done = CliRunner().invoke(app, [*command.split(), str(data), "--model", model, "--out", str(tmp_path / "out")])
    assert done.exit_code == 0, done.output
    assert shown == sorted(shown) and shown[-1] == 1
    assert len({share for share in shown if 0 < share < 1}) >= 3


def test_the_bar_follows_words_and_passes_over_an_item_without_a_result(shown):
    instances = [replace(text(words), id=id) for id, words in zip("abcd", (10, 20, 60, 10), strict=True)]
    assert list(track_words(iter("ac"), "Explaining", instances, str)) == ["a", "c"]
    assert shown == [0.1, 0.3, 0.9, 1]


def test_integrated_gradients_add_up_across_windows():
    explanation = get_explainer("integrated-gradients", samples=64, tuned=False).explain(
        model_of("trained-bert"), text(300)
    )
    gap = explanation.diagnostics["score"] - explanation.diagnostics["baseline"]
    assert sum(explanation.weights) == pytest.approx(gap, rel=0.02)
