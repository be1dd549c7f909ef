"""Converged SHAP and LIME weights to measure error against, by plain regression at full precision."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import conll04
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import units_of
from shouldknow.ls_backend.explainers.lime import lime_weights
from shouldknow.ls_backend.explainers.sampling import all_masks, local_masks
from shouldknow.ls_backend.explainers.shap import shapley_regression
from shouldknow.ls_backend.explainers.value_function import ValueFunction
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.neural.model import NeuralModel

SAMPLES = 10_000
SENTENCES = 5
_EXACT_UP_TO = 13


@dataclass(frozen=True)
class References:
    """A weight for each unit."""

    shap: np.ndarray
    lime: np.ndarray
    stock_lime: np.ndarray
    """The library hides up to all of the words, not half, and so converges on other weights."""


def sentences(data: Path, count: int) -> list[Instance]:
    """Test relations at evenly spaced quantiles of length."""
    ranked = sorted(conll04.split(data, "test"), key=lambda instance: (len(units_of(instance)), instance.id))
    return [ranked[int((number + 0.5) / count * len(ranked))] for number in range(count)]


def references(model: Model, instance: Instance) -> References:
    file = conll04.CACHE / "references" / f"{model.version}-{instance.content_key[:12]}.npz"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file.with_suffix(".part.npz"), **_evaluate(model, instance))
        file.with_suffix(".part.npz").rename(file)
    found = np.load(file)
    empty, full = found["ends_scores"]
    shapley = "exact" if "exact" in found else "paired"
    return References(
        shapley_regression(found[shapley], found[f"{shapley}_scores"] - empty, full - empty),
        lime_weights(found["local"], found["local_scores"]),
        lime_weights(found["paired"], found["paired_scores"]),
    )


def _evaluate(model: Model, instance: Instance) -> dict[str, np.ndarray]:
    assert isinstance(model, NeuralModel)
    probabilities, units = model.predict([instance])[0], units_of(instance)
    # The 32-bit copy gives the original's log-odds to about five decimals, in two thirds of the time.
    masker = model.masker(instance, probabilities, least_bits=32)
    game = ValueFunction(masker, int(probabilities.argmax()), units, len(instance.words))
    local = local_masks(game.size, SAMPLES, np.random.default_rng(2024))
    half = local[: SAMPLES // 2]
    masks = {"local": local, "paired": np.vstack([half, ~half]), "ends": np.arange(2)[:, None] > np.zeros(game.size)}
    if game.size <= _EXACT_UP_TO:
        masks["exact"] = all_masks(game.size)[1:-1]
    return masks | {f"{name}_scores": game(shown) for name, shown in masks.items()}


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--sentences", type=int, default=SENTENCES)
    args = arguments.parse_args()
    model = conll04.model(args.data)
    for instance in sentences(args.data, args.sentences):
        print(instance.id, len(references(model, instance).shap), "units", flush=True)


if __name__ == "__main__":
    main()
