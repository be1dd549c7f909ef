"""SemEval-2010 Task 8 from NExT's 203 explanations and the unlabelled training text.

Every arm trains the same encoder at the same rate. The baseline and the soft rules each try two settings on dev
with the first seed. Each model's cut for answering "Other" is fitted on dev too. Results are cached.
"""

import argparse
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.conll04 import CACHE
from benchmarks.printing import print_table
from benchmarks.semeval_data import Splits, cached_embed, official_f1, relation_splits
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.rules import label_instances
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

FOLDER = CACHE / "semeval"
_RATE = 3e-4
_REPEATS = 4
"""Among thousands of rule labels, the few true ones would be seen only once."""
_CUTS = np.arange(0, 0.96, 0.05)


@dataclass(frozen=True)
class Setting:
    threshold: float | None
    """None uses no rules, and 1 runs them strictly."""
    steps: int = 250

    def __str__(self) -> str:
        return f"{self.threshold}-{self.steps}"


_BASELINE, _STRICT = "The explained sentences alone", "With strict rule labels"
ARMS = {
    "With soft rule labels": (Setting(0.7), Setting(0.6)),
    _BASELINE: (Setting(None, 125), Setting(None)),
    _STRICT: (Setting(1.0),),
}


class Experiment:
    def __init__(self, splits: Splits) -> None:
        self.splits = splits
        self.ruled = cache(self._ruled)

    def _ruled(self, threshold: float) -> dict[str, tuple[str, float]]:
        """The label and confidence of each item of the pool that a rule covers."""
        path = FOLDER / f"labels-{threshold}.json"
        if not path.exists():
            hidden = [replace(instance, label=None) for instance in self.splits.pool]
            labels = label_instances(
                self.splits.rules, hidden, embed=_embed(threshold), threshold=threshold, negative_label=NO_RELATION
            )
            path.write_text(json.dumps({x.instance_id: (x.label, x.confidence) for x in labels if x.rule}))
        return json.loads(path.read_text())

    def score(self, setting: Setting, seed: int, split: str) -> float:
        path, folder = FOLDER / f"{setting}-{seed}.json", FOLDER / f"{setting}-{seed}"
        scores = json.loads(path.read_text()) if path.exists() else {}
        if split not in scores:
            model = self._model(setting, seed, folder)
            if "dev" not in scores:
                f1s = _f1_by_cut(model, self.splits.dev, _CUTS)
                scores = {"dev": max(f1s), "cut": float(_CUTS[np.argmax(f1s)])}
            if split == "test":
                scores["test"] = _f1_by_cut(model, self.splits.test, [scores["cut"]])[0]
                shutil.rmtree(folder)
            path.write_text(json.dumps(scores))
            print(setting, seed, scores, flush=True)
        return scores[split]

    def _model(self, setting: Setting, seed: int, folder: Path) -> Model:
        if not folder.exists():
            ruled = self.ruled(setting.threshold) if setting.threshold else {}
            more = [replace(i, label=ruled[i.id][0]) for i in self.splits.pool if i.id in ruled]
            options = TrainingOptions(
                negative_label=NO_RELATION, epochs=100, max_steps=setting.steps, learning_rate=_RATE, seed=seed
            )
            weights = {id: confidence for id, (_, confidence) in ruled.items()}
            train([*self.splits.explained * (_REPEATS if more else 1), *more], folder, options=options, weights=weights)
        return load_model(ModelSpec(source=str(folder)))


def _f1_by_cut(model: Model, instances: Sequence[Instance], cuts: Sequence[float]) -> list[float]:
    probabilities = model.predict(instances)
    best, sure = np.array(model.labels)[probabilities.argmax(axis=1)], probabilities.max(axis=1)
    gold = [instance.label for instance in instances]
    return [official_f1(gold, list(np.where(sure >= cut, best, NO_RELATION))) for cut in cuts]


def _print_rules_alone(splits: Splits) -> None:
    gold, rows = [instance.label for instance in splits.dev], []
    for threshold in (1.0, 0.7, 0.6):
        labels = label_instances(
            splits.rules, splits.dev, embed=_embed(threshold), threshold=threshold, negative_label=NO_RELATION
        )
        right = [label.label == truth for label, truth in zip(labels, gold, strict=True) if label.rule]
        rows.append((threshold, len(right), np.mean(right), official_f1(gold, [label.label for label in labels])))
    print_table(("Threshold", f"Covered of {len(gold)} in dev", "Precision", "Macro-F1 of the rules alone"), rows)


def _embed(threshold: float) -> Embed | None:
    return cached_embed if threshold < 1 else None


def _interval(values: np.ndarray) -> str:
    if len(values) < 2:
        return f"{values.mean():.1f}"
    return f"{values.mean():.1f} ± {stats.sem(values) * stats.t.ppf(0.975, len(values) - 1):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds next/ and semeval2010/")
    parser.add_argument("--seeds", type=int, default=3, help="0 trains nothing")
    parser.add_argument("--strict", action="store_true", help="also train on the strict rules' labels")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    experiment = Experiment(relation_splits(arguments.data))
    arms = {arm: settings for arm, settings in ARMS.items() if arguments.strict or arm != _STRICT}
    _print_rules_alone(experiment.splits)
    if not arguments.seeds:
        return
    chosen = {arm: max(arms[arm], key=lambda setting: experiment.score(setting, 0, "dev")) for arm in arms}
    by_seed = [[experiment.score(chosen[arm], seed, "test") for arm in arms] for seed in range(arguments.seeds)]
    scores = dict(zip(arms, np.array(by_seed).T, strict=True))
    baseline = scores[_BASELINE]
    print_table(
        ("Training data", "Threshold and steps", "Macro-F1", "Seeds", "Gain"),
        (
            (arm, chosen[arm], _interval(f1), f1.round(1).tolist(), _interval(f1 - baseline))
            for arm, f1 in scores.items()
        ),
    )


if __name__ == "__main__":
    main()
