"""The default explainer beside converged LIME, `shap.Explainer` and integrated gradients, on CoNLL04 and SST."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.sentences import SENTENCES, relations, sentiments
from benchmarks.stock import StockPartition
from benchmarks.trials import trials
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.evaluation.explainers import Trial, choose_explainer
from shouldknow.analysis.metrics.faithfulness import faithfulness, units_of
from shouldknow.analysis.stats.bootstrap import Estimate, ratio_draws
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, get_explainer
from shouldknow.ls_backend.explainers.lime import Lime
from shouldknow.ls_backend.explainers.value_function import masker_for
from shouldknow.ls_backend.models import Model

_SEEDS = (0, 1, 2)


@dataclass(frozen=True, kw_only=True)
class ConvergedLime(Lime):
    """It never stops early."""

    name = "converged-lime"
    samples: int = 512
    accuracy: float = 1

    @property
    def least_bits(self) -> int:
        return 8


def rescored(model: Model, instance: Instance, made: Sequence[Trial]) -> list[Trial]:
    """Return the trials with their faithfulness at full precision, which favours no user of the 8-bit copy."""
    probabilities = model.predict([instance])[0]
    masker = masker_for(model, instance, probabilities, tuned=True, least_bits=32)
    one = cache(lambda row: masker.predict(np.array([row]))[0, probabilities.argmax()])

    def confidence(keep: np.ndarray) -> np.ndarray:
        return np.array([one(tuple(row)) for row in keep])

    return [replace(trial, faithfulness=faithfulness(instance, trial.explanation, confidence)) for trial in made]


def ratio(these: np.ndarray, those: np.ndarray, digits: int) -> str:
    """Return the ratio of two sums over the sentences, with its paired bootstrap interval."""
    found = Estimate.of(ratio_draws(np.column_stack([these, those]), range(len(these)))[0])
    bounds = f" ({found.interval.low:.{digits}f} to {found.interval.high:.{digits}f})" if found.interval else ""
    return f"{found.value:.{digits}f}{bounds}"


def report(model: Model, dataset: Dataset) -> None:
    ours = [get_explainer(DEFAULT_EXPLAINER, seed=seed) for seed in _SEEDS]
    others = [ConvergedLime(seed=len(_SEEDS)), StockPartition(), get_explainer("integrated-gradients")]
    explainers, instances = [*others, *ours], dataset.instances
    by_instance = zip(instances, zip(*trials(model, explainers, instances), strict=True), strict=True)
    columns = list(zip(*(rescored(model, instance, made) for instance, made in by_instance), strict=True))
    standings = choose_explainer(dataset, dict(zip("abcdef", columns, strict=True)), columns[0], AnalysisOptions())

    def measures(number: int) -> Iterator[list[float]]:
        alignment = standings.explainers[number].alignment
        for instance, trial, converged in zip(instances, columns[number], columns[0], strict=True):
            firsts = [unit[0] for unit in units_of(instance)]
            correlation = np.corrcoef(*(np.array(t.explanation.weights)[firsts] for t in (trial, converged)))[0, 1]
            faith, people = trial.faithfulness, [alignment.context_f1 or 0, alignment.floor.context_f1 or 0]
            yield [faith.comprehensiveness, faith.sufficiency, correlation, *people, trial.seconds]

    table = np.array([list(measures(number)) for number in range(len(explainers))])
    rows = {e.name: row for e, row in zip(others, table, strict=False)} | {DEFAULT_EXPLAINER: table[3:].mean(axis=0)}
    converged, partition, steps, default = (row[:, 0] for row in rows.values())
    print_table(
        ["Explainer", "Comprehensiveness", "Sufficiency", "Correlation", "Context F1", "Chance", "Core-seconds"],
        ([f"`{name}`", *np.nanmean(row, axis=0).tolist()] for name, row in rows.items()),
    )
    lengths = [len(units_of(instance)) for instance in instances]
    print(f"\n{len(instances)} sentences of {min(lengths)} to {max(lengths)} units, {np.mean(lengths):.0f} on average")
    print("Comprehensiveness by seed:", table[3:, :, 0].mean(axis=1).round(3))
    for name, other in zip(rows, (converged, partition, steps), strict=False):
        print(f"Comprehensiveness over that of {name}:", ratio(default, other, 2))
    print("Times faster than shap.Explainer:", ratio(table[1, :, -1], rows[DEFAULT_EXPLAINER][:, -1], 0))


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--sentences", type=int, default=SENTENCES)
    arguments.add_argument("--only", choices=["conll04", "sst"])
    arguments.add_argument("--tuning", action="store_true", help="use the sentences that are set aside for tuning")
    args = arguments.parse_args()
    for name, load in {"conll04": relations, "sst": sentiments}.items():
        if args.only in (None, name):
            report(*load(args.data, args.sentences, tuning=args.tuning))


if __name__ == "__main__":
    main()
