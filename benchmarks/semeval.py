"""SemEval-2010 Task 8 from NExT's 203 explanations and the unlabelled training text.

The words that a rule matches serve as highlights. Each model's cut for answering "Other" is fitted on dev.
Results are cached.
"""

import argparse
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.conll04 import CACHE
from benchmarks.printing import print_table
from benchmarks.semeval_data import Splits, cached_embed, official_f1, official_f1_draws, relation_splits
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.learning.curve.draws import paired_difference
from shouldknow.analysis.learning.curve.records import in_points
from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.rules import label_instances
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture, Card
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

FOLDER = CACHE / "semeval"
_RATE = 3e-4
_REPEATS = 4
"""Among thousands of rule labels, the few true ones would be seen only once."""
_CUTS = np.arange(0, 0.96, 0.05)


@dataclass(frozen=True)
class Setting:
    architecture: Architecture
    threshold: float | None = None
    """None uses no rules, and 1 runs them strictly."""
    highlights: bool = False
    steps: int | None = None

    def __str__(self) -> str:
        return f"{self.architecture}-{self.threshold}-{self.highlights}-{self.steps}"


def arms(architecture: Architecture) -> dict[str, Setting]:
    """Return each arm's setting, the baseline first. The steps and the threshold were chosen on dev."""
    few, many = (None, None) if architecture is Architecture.LINEAR else (125, 250)
    return {
        "alone": Setting(architecture, steps=many),
        "alone-briefly": Setting(architecture, steps=few),
        "highlights": Setting(architecture, highlights=True, steps=many),
        "strict": Setting(architecture, 1.0, steps=many),
        "soft": Setting(architecture, 0.7, steps=many),
        "soft-and-highlights": Setting(architecture, 0.7, highlights=True, steps=many),
    }


class Experiment:
    def __init__(self, splits: Splits) -> None:
        self.splits = splits
        self.ruled = cache(self._ruled)

    def _ruled(self, threshold: float) -> list[TrainingItem]:
        """The items of the pool that a rule covers, with its label, its words and its confidence."""
        path = FOLDER / f"ruled-{threshold}.json"
        if not path.exists():
            hidden = [replace(instance, label=None) for instance in self.splits.pool]
            labels = label_instances(
                self.splits.rules, hidden, embed=_embed(threshold), threshold=threshold, negative_label=NO_RELATION
            )
            path.write_text(json.dumps({x.instance_id: (x.label, [*x.words], x.confidence) for x in labels if x.rule}))
        found = json.loads(path.read_text())
        return [
            TrainingItem(replace(instance, label=label), frozenset(words), confidence)
            for instance in self.splits.pool
            if instance.id in found
            for label, words, confidence in [found[instance.id]]
        ]

    def explained(self) -> list[TrainingItem]:
        """The explained sentences, each with the words that a rule for its label matches in it."""
        sentences = self.splits.explained
        labels = label_instances(self.splits.rules, sentences, negative_label=NO_RELATION)
        return [
            TrainingItem(instance, given.words if given.label == instance.label else frozenset())
            for instance, given in zip(sentences, labels, strict=True)
        ]

    def answers(self, setting: Setting, seed: int, split: str) -> list[str]:
        path, folder = FOLDER / f"{setting}-{seed}.json", FOLDER / f"{setting}-{seed}"
        kept = json.loads(path.read_text()) if path.exists() else {}
        if split not in kept:
            model = self._model(setting, seed, folder)
            if "dev" not in kept:
                tried = _answers(model, self.splits.dev, _CUTS)
                best = int(np.argmax([official_f1([i.label for i in self.splits.dev], said) for said in tried]))
                kept = {"dev": tried[best], "cut": float(_CUTS[best])}
                print(setting, seed, Card.read(folder).recipe, flush=True)
            if split == "test":
                (kept["test"],) = _answers(model, self.splits.test, [kept["cut"]])
                shutil.rmtree(folder)
            path.write_text(json.dumps(kept))
        return kept[split]

    def _model(self, setting: Setting, seed: int, folder: Path) -> Model:
        if not folder.exists():
            more = self.ruled(setting.threshold) if setting.threshold else []
            items = [*self.explained() * (_REPEATS if more else 1), *more]
            options = TrainingOptions(negative_label=NO_RELATION, architecture=setting.architecture, seed=seed)
            if setting.steps:
                options = replace(options, epochs=100, max_steps=setting.steps, learning_rate=_RATE)
            train(
                [item.instance for item in items],
                folder,
                options=options,
                weights={item.instance.id: item.weight for item in items},
                rationales={item.instance.id: item.rationale for item in items if setting.highlights},
            )
        return load_model(ModelSpec(source=str(folder)))


def _answers(model: Model, instances: Sequence[Instance], cuts: Sequence[float]) -> list[list[str]]:
    probabilities = model.predict(instances)
    best, sure = np.array(model.labels)[probabilities.argmax(axis=1)], probabilities.max(axis=1)
    return [np.where(sure >= cut, best, NO_RELATION).tolist() for cut in cuts]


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


def _gain(draws: np.ndarray) -> str:
    """With one seed, the interval is over the sentences alone."""
    return in_points(paired_difference(draws, same_test=True) if len(draws) > 1 else Estimate.of(draws[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds next/ and semeval2010/")
    parser.add_argument("--architecture", type=Architecture, default=Architecture.ENCODER)
    parser.add_argument("--arms", nargs="+", choices=list(arms(Architecture.LINEAR))[1:], help="beside the baseline")
    parser.add_argument("--seeds", type=int, default=3, help="0 trains nothing, and scores the rules alone")
    parser.add_argument("--dev", action="store_true", help="leave test alone")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    experiment = Experiment(relation_splits(arguments.data))
    if not arguments.seeds:
        _print_rules_alone(experiment.splits)
        return
    settings = arms(arguments.architecture)
    for split in ("dev",) if arguments.dev else ("dev", "test"):
        instances, seeds = getattr(experiment.splits, split), range(arguments.seeds)
        draws = {
            arm: np.array([official_f1_draws(instances, experiment.answers(settings[arm], s, split)) for s in seeds])
            for arm in ("alone", *(arguments.arms or list(settings)[1:]))
        }
        rows = ((arm, f"{100 * own[:, 0].mean():.1f}", _gain(own - draws["alone"])) for arm, own in draws.items())
        print_table(("Training data", f"Macro-F1 on {split}", "Gain"), rows)


if __name__ == "__main__":
    main()
