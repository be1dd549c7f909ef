"""What highlights add to the linear model, and to foreseeing its errors: the tables of docs/highlights.md."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.conll04 import parser
from benchmarks.printing import print_table
from shouldknow.analysis.core.leakage import LeakageFilter
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.counterfactuals.edits import Names, swap_entities
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.learning.choice import choose_recipe
from shouldknow.analysis.learning.curve.draws import Draw, paired_difference
from shouldknow.analysis.learning.curve.records import in_points
from shouldknow.analysis.learning.items import TrainingItem, training_items, with_random_marks, without_marks
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import HighlightRecipe, apply_recipe
from shouldknow.analysis.metrics.classification import most_probable, tally
from shouldknow.analysis.risk import LabelledPrediction, RiskInputs, RiskModel, predict
from shouldknow.analysis.risk.benchmark.ranking import average_precision
from shouldknow.analysis.risk.features.highlight_opinion import HighlightOpinion
from shouldknow.analysis.stats.bootstrap import ratio_draws, resample
from shouldknow.analysis.stats.sampling import fold_of, sample_groups
from shouldknow.ls_backend.training.from_files import split_of

KNOWN = 500
"""Further labelled items, without their highlights, from which the risk model learns the first model's errors."""
HATEFUL = {"hatespeech": "hateful", "offensive": "non-hateful", "normal": "non-hateful"}


@dataclass
class Study:
    name: str
    pool: list[TrainingItem]
    tests: dict[str, list[Instance]]
    size: int | None
    """None takes the whole pool."""
    rivals: Sequence[int] = ()
    """Larger sets with labels alone."""

    def __post_init__(self) -> None:
        held_out = LeakageFilter(instance for test in self.tests.values() for instance in test)
        self.pool = [item for item in self.pool if not held_out.holds(item.instance)]


@cache
def read(path: Path, judgments: Path | None = None) -> list[TrainingItem]:
    split = split_of(read_data(path, judgments=judgments, negatives=True), path, AnalysisOptions())
    return training_items(split.instances, split.rationales)


def bare(items: Sequence[TrainingItem]) -> list[Instance]:
    return [item.instance for item in items]


def imdb(data: Path, dev: bool, size: int, rivals: Sequence[int] = ()) -> Study:
    part = "dev" if dev else "test"
    tests = {kind: bare(read(data / f"imdb/{part}_{kind}.jsonl")) for kind in ("original", "revised")}
    return Study("IMDb", read(data / "imdb/train_rationales.jsonl"), tests, size, rivals)


def arts(data: Path, dev: bool) -> Study:
    pool = read(data / "arts/rest_train.jsonl")
    if dev:
        held_out = [*read(data / "arts/rest_dev.jsonl"), *(item for item in pool if fold_of(item.instance) == 0)]
        return Study("ARTS", pool, {"dev": bare(held_out)}, 200)
    return Study("ARTS", pool, {n: bare(read(data / f"arts/{n}.jsonl")) for n in ("rest_test", "rest_arts")}, 200)


def conll04(data: Path, dev: bool) -> Study:
    pool = read(data / "conll04/conll04_dev.json", data / "xcrowd/raw_annotations_conll_dev.tsv")
    test = bare(read(data / f"conll04/conll04_{'train' if dev else 'test'}.json"))
    names = Names(test)
    renamed = [edit.instance if (edit := swap_entities(instance, names)) else instance for instance in test]
    return Study("CoNLL04", pool, {"as it is": test, "other names": renamed}, None)


def yelp(data: Path, dev: bool, size: int) -> Study:
    """It has no splits. Every other review is for testing, and the rest is halved again for tuning."""
    items = read(data / "multi-annotator/yelp_hat.jsonl")[:: 1 + dev]
    return Study("Yelp-HAT", items[::2], {"held out": bare(items[1::2])}, size)


def hate(data: Path, dev: bool) -> Study:
    """HateCheck asks only about hate, so HateXplain's offensive posts count as not hateful, without highlights."""

    def posts(name: str) -> list[TrainingItem]:
        return [
            TrainingItem(replace(i.instance, label=label), i.rationale if label == "hateful" else frozenset())
            for i in read(data / f"hatexplain/{name}.jsonl")
            for label in [HATEFUL[str(i.instance.label)]]
        ]

    if dev:
        return Study("HateXplain", posts("val")[300:], {"dev": bare(posts("val")[:300])}, 1000)
    tests = {"test": bare(posts("test")), "HateCheck": bare(read(data / "hatecheck/test.jsonl"))}
    return Study("HateXplain", posts("val"), tests, 1000)


def accuracy_rows(study: Study, seeds: int) -> Iterator[tuple[object, ...]]:
    learn, size = LinearLearner(), study.size or len(study.pool)
    scores: dict[tuple[str, str], list[np.ndarray]] = {}
    chosen: dict[str, list[str]] = {}
    for seed in range(seeds):
        draw = Draw.of(study.pool, seed)
        items = draw.first(size)
        arms = {"labels": without_marks(items), "highlights": items, "random": with_random_marks(items, seed)}
        for arm, taught in (arms | {str(more): without_marks(draw.first(more)) for more in study.rivals}).items():
            recipe = choose_recipe(taught, learn, negative_label=NO_RELATION, seed=seed).recipe
            chosen.setdefault(arm, []).append(recipe)
            model = learn(apply_recipe(taught, recipe))
            for name, test in study.tests.items():
                said = most_probable(model.labels, model.predict(test))
                hits, predicted, actual = tally([i.label for i in test], said, negative_label=NO_RELATION)
                terms = np.column_stack([2 * hits, 1 * predicted + actual])
                scores.setdefault((name, arm), []).append(ratio_draws(terms, [i.group_key for i in test])[0])
    for name in study.tests:
        of = {arm: np.array(draws) for (test, arm), draws in scores.items() if test == name}
        yield (
            f"{study.name}, {size:,}",
            name,
            *(f"{100 * of[arm][:, 0].mean():.1f}" for arm in ("labels", "highlights")),
            *(in_points(paired_difference(of[arm] - of["labels"], same_test=True)) for arm in ("highlights", "random")),
            "; ".join(
                f"{more}: {100 * theirs[:, 0].mean():.1f}, "
                + in_points(paired_difference(of["highlights"] - theirs, same_test=True))
                for more in study.rivals
                for theirs in [of[str(more)]]
            ),
            *(", ".join(f"{chosen[a].count(r)} {r}" for r in sorted(set(chosen[a]))) for a in ("highlights", "random")),
        )


def labels_opinion(items: Sequence[TrainingItem], negative_label: str) -> HighlightOpinion:
    return HighlightOpinion(items, HighlightRecipe.LABELS, LinearLearner())


def risk_rows(study: Study, seeds: int) -> Iterator[tuple[object, ...]]:
    scores: dict[tuple[str, str], list[np.ndarray]] = {}
    weights = {name: resample([instance.group_key for instance in test]) for name, test in study.tests.items()}
    for seed in range(seeds):
        items = Draw.of(study.pool, seed).first(study.size or 0)
        model, learnt = LinearLearner()(without_marks(items)), LeakageFilter(bare(items))
        others = sample_groups([i for i in bare(study.pool) if not learnt.holds(i)], KNOWN, lambda instance: instance)
        known = [LabelledPrediction(p, str(p.instance.label)) for p in predict(model, others)]
        inputs = RiskInputs(negative_label=NO_RELATION, training=bare(items))
        marks = {item.instance.id: item.rationale for item in items}
        risks = {"labels": inputs, "highlights": replace(inputs, training_rationales=marks)}
        fitted = {arm: RiskModel.fit(known, given) for arm, given in risks.items()}
        # The control: the opinion that would learn from highlights, given the labels alone.
        with patch.object(HighlightOpinion, "if_helpful", labels_opinion):
            fitted["control"] = RiskModel.fit(known, inputs)
        for name, test in study.tests.items():
            predictions = predict(model, test)
            wrong = np.array([p.label != p.instance.label for p in predictions])
            ranked = {arm: [risk.risk for risk in found.predict(predictions)] for arm, found in fitted.items()}
            for arm, values in (ranked | {"confidence": [-(p.confidence or 0) for p in predictions]}).items():
                scores.setdefault((name, arm), []).append(average_precision(np.array(values), wrong, weights[name]))
            scores.setdefault((name, "wrong"), []).append(wrong.mean(keepdims=True))
    for name in study.tests:
        of = {arm: np.array(draws) for (test, arm), draws in scores.items() if test == name}
        yield (
            f"{study.name}, {study.size:,}",
            name,
            *(f"{100 * of[arm][:, 0].mean():.1f}" for arm in ("wrong", "confidence", "labels", "highlights")),
            *(
                in_points(paired_difference(of["highlights"] - of[a], same_test=True))
                for a in ("confidence", "control")
            ),
        )


def cost_rows(studies: Iterable[Study]) -> Iterator[tuple[object, ...]]:
    for study in studies:
        items, learn, start = Draw.of(study.pool, 0).first(200), LinearLearner(), time.process_time()
        learn(apply_recipe(items, choose_recipe(items, learn, negative_label=NO_RELATION, seed=0).recipe))
        yield study.name, f"{time.process_time() - start:.1f}"


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--dev", action="store_true", help="score the files for tuning, and leave test alone")
    arguments.add_argument("--table", choices=("accuracy", "risk", "cost"), action="append")
    arguments.add_argument("--only", choices=("imdb", "arts", "yelp", "conll04", "hate"), action="append")
    given = arguments.parse_args()
    tables = given.table or ("accuracy", "risk", "cost")

    def studies(*runs: tuple[Any, ...]) -> Iterator[Study]:
        wanted = (run for run in runs if not given.only or run[0].__name__ in given.only)
        return (make(given.data, given.dev, *settings) for make, *settings in wanted)

    if "accuracy" in tables:
        header = ("Data, items", "Test", "Labels", "Highlights", "Gain", "Gain of random highlights", "More labels")
        chosen = studies((imdb, 50, (200, 800)), (arts,), (yelp, 50), (yelp, 200), (conll04,))
        # Seeds that share all their items differ only in the copies and the random highlights.
        rows = (row for study in chosen for row in accuracy_rows(study, 10 if study.size else 3))
        print_table((*header, "Chosen", "Chosen for random"), rows)
    if "risk" in tables:
        header = ("Data, items", "Test", "Wrong", "Confidence", "Risk, labels", "Risk, highlights", "Over confidence")
        chosen = studies((imdb, 200), (arts,), (hate,))
        print_table((*header, "Over the control"), (row for study in chosen for row in risk_rows(study, 5)))
    if "cost" in tables:
        print_table(("200 items", "CPU seconds"), cost_rows(studies((imdb, 200), (arts,))))


if __name__ == "__main__":
    main()
