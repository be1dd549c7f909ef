"""Every signal of the risk, read once in each setting and kept on disk."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import conll04
from benchmarks.errors_settings import SETTINGS, Setting
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.risk import RiskModel
from shouldknow.analysis.risk.combination import Values


@dataclass(frozen=True)
class Reading:
    """Every signal's values for some predictions."""

    instances: Sequence[Instance]
    values: Values
    wrong: np.ndarray


@dataclass(frozen=True)
class Case:
    """One kind of prediction in one setting."""

    negative: bool
    known: Reading
    folds: np.ndarray
    tests: dict[str, Reading]


def _cases(setting: Setting) -> Iterator[Case]:
    model = RiskModel.fit(setting.known, setting.inputs)
    for negative, scorer in enumerate((model.positive, model.negative)):
        learnt, tests = scorer.training_set, {}
        for name, predictions in setting.tests.items():
            own = [p for p in predictions if (p.label == NO_RELATION) == negative]
            values = {feature.name: feature.read(own).values for feature in learnt.features}
            tests[name] = Reading(
                [p.instance for p in own], values, np.array([p.label != p.instance.label for p in own])
            )
        if learnt.features:
            known = Reading([outcome.instance for outcome in learnt.known], learnt.values, learnt.wrong)
            yield Case(bool(negative), known, learnt.folds, tests)


def cases(data: Path, seeds: int) -> Iterator[tuple[str, Case]]:
    """Yield each case under its setting's name."""
    for seed, make in product(range(seeds), SETTINGS):
        file = conll04.CACHE / "readings" / f"{make.__name__}-{seed}.pickle"
        if not file.exists():
            found = list(_cases(make(data, seed)))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pickle.dumps(found))
        for case in pickle.loads(file.read_bytes()):
            yield make.__name__ + f", {NO_RELATION}" * case.negative, case
