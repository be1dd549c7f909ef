"""Our explainers beside the stock libraries: time, and error against converged references, in one run."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.references import SENTENCES, references, sentences
from benchmarks.stock import StockKernel, StockLime
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import units_of
from shouldknow.ls_backend.explainers import Explainer
from shouldknow.ls_backend.explainers.lime import Lime
from shouldknow.ls_backend.explainers.shap import Shap
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.cores import cores

_WARM_UP = Instance.from_words("warm-up", ["one", "two", "three"])
"""Pays for imports and compiled copies before the clock starts."""


@dataclass(frozen=True)
class Entrant:
    title: str
    explainer: Explainer
    reference: str
    """The field of `References` that it estimates."""
    cut_down: bool = False
    """Gets, on each sentence, as many samples as our default made model calls."""


def races() -> list[list[Entrant]]:
    """Each race is the stock library with its defaults, then ours, and last the library cut down."""
    kernel = Entrant("`KernelExplainer`", StockKernel(), "shap")
    lime = Entrant("`LimeTextExplainer`", StockLime(), "stock_lime")
    return [
        [kernel, *_ours(Shap), replace(kernel, title=f"{kernel.title}, cut to our calls", cut_down=True)],
        [lime, *_ours(Lime), replace(lime, title=f"{lime.title}, cut to our calls", cut_down=True)],
    ]


def _ours(kind: type[Shap] | type[Lime]) -> list[Entrant]:
    return [
        Entrant(f"`{kind.name}`", kind(), kind.name),
        Entrant(f"`{kind.name} --accuracy 0.99 --samples 2048`", kind(accuracy=0.99, samples=2048), kind.name),
    ]


def run(model: Model, race: Sequence[Entrant], instances: Sequence[Instance]) -> Iterator[list[object]]:
    seconds, calls, correlations = np.zeros((3, len(race), len(instances)))
    for entrant in race:
        entrant.explainer.explain(model, _WARM_UP)
    # The entrants take turns on each sentence, so a slow minute on the machine is shared among them.
    for column, instance in enumerate(instances):
        converged = references(model, instance)
        for row, entrant in enumerate(race):
            settings: dict[str, Any] = {"samples": int(calls[1, column])} if entrant.cut_down else {}
            started = time.process_time()
            explanation = replace(entrant.explainer, **settings).explain(model, instance)
            seconds[row, column] = time.process_time() - started
            calls[row, column] = explanation.diagnostics.get("calls", 0)
            weights = [explanation.weights[unit[0]] for unit in units_of(instance)]
            correlations[row, column] = np.corrcoef(weights, getattr(converged, entrant.reference))[0, 1]
    for entrant, took, made, found in zip(race, seconds, calls, correlations, strict=True):
        speed = f"{seconds[0].sum() / took.sum():.1f}"
        yield [entrant.title, round(made.mean()), f"{took.mean():.2f}", speed, found.mean(), found.min()]


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--sentences", type=int, default=SENTENCES)
    args = arguments.parse_args()
    model, instances = conll04.model(args.data), sentences(args.data, args.sentences)
    print(f"{cores()} cores; sentences of {[len(units_of(instance)) for instance in instances]} units")
    header = ["Explainer", "Model calls", "Core-seconds", "Times faster", "Correlation", "Lowest"]
    print_table(header, (row for race in races() for row in run(model, race, instances)))


if __name__ == "__main__":
    main()
