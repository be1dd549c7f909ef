"""What highlights add to two models, and to error prediction: the tables of docs/highlights.md."""

import json
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.conll04 import CACHE, parser
from benchmarks.printing import print_table
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.leakage import LeakageFilter
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.counterfactuals.edits import Names, swap_entities
from shouldknow.analysis.io.files import writing
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.learning.choice import choose_for_network, choose_recipe
from shouldknow.analysis.learning.curve.draws import Draw, paired_difference
from shouldknow.analysis.learning.curve.records import in_points
from shouldknow.analysis.learning.items import TrainingItem, training_items, with_random_marks, without_marks
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import HighlightRecipe, apply_recipe
from shouldknow.analysis.metrics.classification import f1_draws, most_probable
from shouldknow.analysis.risk import LabelledPrediction, RiskInputs, RiskModel, predict
from shouldknow.analysis.risk.benchmark.ranking import average_precision
from shouldknow.analysis.risk.features.highlight_opinion import HighlightOpinion
from shouldknow.analysis.stats.bootstrap import resample
from shouldknow.analysis.stats.sampling import fold_of, sample_groups
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.training.from_files import split_of
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

KNOWN = 500
"""Further labelled items, without their highlights, from which the risk model learns the first model's errors."""
HATEFUL = {"hatespeech": "hateful", "offensive": "non-hateful", "normal": "non-hateful"}
ENCODER: dict[str, tuple[tuple[int, ...], dict[str, Any]]] = {
    "IMDb": ((250, 120), {}),
    "ARTS": ((847, 1000), {}),
    "CoNLL04": ((800, 800), {"max_steps": 100, "learning_rate": 3e-4}),
    "Yelp-HAT": ((250,), {}),
}
"""For the encoder, which is slow: the most items of each test, and the settings that are not the default."""
_LINEAR = LinearLearner()
_MOST_PAIRS = 30
"""Six entities. The few sentences with more hold most of the pairs, nearly all unrelated."""

Tests = dict[str, list[Instance]]
Answers = dict[str, list[str]]
Answerer = Callable[[Sequence[TrainingItem], int, Tests], tuple[HighlightRecipe, Answers]]


@dataclass
class Study:
    name: str
    pool: list[TrainingItem]
    tests: Tests
    size: int | None
    """None takes the whole pool."""
    rivals: Sequence[int] = ()
    """Larger sets with labels alone."""

    def __post_init__(self) -> None:
        held_out = LeakageFilter(instance for test in self.tests.values() for instance in test)
        self.pool = [item for item in self.pool if not held_out.holds(item.instance)]

    def cut(self, *sizes: int) -> "Study":
        """Return the study with a sample of each test, and without the sentences that have most pairs."""
        sets = (bare(self.pool), *self.tests.values())
        crowded = {
            key for own in sets for key, n in Counter(i.group_key for i in own if i.types).items() if n > _MOST_PAIRS
        }
        tests = {
            name: sample_groups([i for i in test if i.group_key not in crowded], size, lambda instance: instance)
            for (name, test), size in zip(self.tests.items(), sizes, strict=False)
        }
        return replace(self, tests=tests, pool=[item for item in self.pool if item.instance.group_key not in crowded])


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


def linear_answers(items: Sequence[TrainingItem], seed: int, tests: Tests) -> tuple[HighlightRecipe, Answers]:
    recipe = choose_recipe(items, _LINEAR, negative_label=NO_RELATION, seed=seed).recipe
    model = _LINEAR(apply_recipe(items, recipe))
    return recipe, {name: most_probable(model.labels, model.predict(test)) for name, test in tests.items()}


def encoder_answers(
    items: Sequence[TrainingItem], seed: int, tests: Tests, **settings: Any
) -> tuple[HighlightRecipe, Answers]:
    """Train as `train --rationales` does. Answers are kept on disk, and runs that end in labels alone share theirs."""
    recipe = choose_for_network(items, negative_label=NO_RELATION, seed=seed).recipe
    marks = {item.instance.id: sorted(item.rationale) for item in items if recipe is not HighlightRecipe.LABELS}
    asked = {name: [instance.content_key for instance in test] for name, test in tests.items()}
    file = CACHE / "highlights" / digest([i.content_key for i in bare(items)], marks, seed, settings, asked)[:20]
    if not file.exists():
        options = TrainingOptions(negative_label=NO_RELATION, seed=seed, **settings)
        with TemporaryDirectory() as folder, writing(file) as stream:
            started = time.process_time()
            train(bare(items), Path(folder), options=options, rationales={id: set(own) for id, own in marks.items()})
            seconds, model = time.process_time() - started, load_model(ModelSpec(source=folder))
            said = {name: most_probable(model.labels, model.predict(test)) for name, test in tests.items()}
            json.dump(said, stream)
        scores = {n: f"{f1_draws(tests[n], said[n], negative_label=NO_RELATION)[0]:.3f}" for n in tests}
        print(f"{len(items)} items, seed {seed}, {recipe}: {seconds:.0f} CPU s, {scores}", file=sys.stderr)
    return recipe, json.loads(file.read_text())


def accuracy_rows(study: Study, seeds: int, answer: Answerer = linear_answers) -> Iterator[tuple[object, ...]]:
    size = study.size or len(study.pool)
    scores: dict[tuple[str, str], list[np.ndarray]] = {}
    chosen: dict[str, list[str]] = {}
    for seed in range(seeds):
        draw = Draw.of(study.pool, seed)
        items = draw.first(size)
        arms = {"labels": without_marks(items), "highlights": items, "random": with_random_marks(items, seed)}
        for arm, taught in (arms | {str(more): without_marks(draw.first(more)) for more in study.rivals}).items():
            recipe, said = answer(taught, seed, study.tests)
            chosen.setdefault(arm, []).append(recipe)
            for name, test in study.tests.items():
                scores.setdefault((name, arm), []).append(f1_draws(test, said[name], negative_label=NO_RELATION))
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


def encoder_cost_rows(studies: Iterable[Study]) -> Iterator[tuple[object, ...]]:
    """The memory is the peak of this whole process so far."""
    for study in studies:
        items, start = Draw.of(study.pool, 0).first(200), time.process_time()
        marks = {item.instance.id: item.rationale for item in items}
        with TemporaryDirectory() as folder:
            train(bare(items), Path(folder), options=TrainingOptions(negative_label=NO_RELATION), rationales=marks)
            recipe = Card.read(Path(folder)).recipe
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        yield study.name, recipe and recipe.recipe, f"{time.process_time() - start:.0f}", peak


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--dev", action="store_true", help="score the files for tuning, and leave test alone")
    arguments.add_argument("--table", choices=("accuracy", "risk", "cost", "encoder", "encoder-cost"), action="append")
    arguments.add_argument(
        "--rivals", type=int, nargs="+", default=(), metavar="REVIEWS", help="larger IMDb sets for the encoder to meet"
    )
    arguments.add_argument("--only", choices=("imdb", "arts", "yelp", "conll04", "hate"), action="append")
    given = arguments.parse_args()
    tables = given.table or ("accuracy", "risk", "cost")

    def studies(*runs: tuple[Any, ...]) -> Iterator[Study]:
        wanted = (run for run in runs if not given.only or run[0].__name__ in given.only)
        return (make(given.data, given.dev, *settings) for make, *settings in wanted)

    header = ("Data, items", "Test", "Labels", "Highlights", "Gain", "Gain of random highlights", "More labels")
    header += ("Chosen", "Chosen for random")
    if "accuracy" in tables:
        chosen = studies((imdb, 50, (200, 800)), (arts,), (yelp, 50), (yelp, 200), (conll04,))
        # Seeds that share all their items differ only in the copies and the random highlights.
        rows = (row for study in chosen for row in accuracy_rows(study, 10 if study.size else 3))
        print_table(header, rows)
    if "encoder" in tables:
        for study in studies((imdb, 50, given.rivals), (arts,), (conll04,), (yelp, 50)):
            sizes, settings = ENCODER[study.name]
            print_table(header, accuracy_rows(study.cut(*sizes), 3, partial(encoder_answers, **settings)))
    if "risk" in tables:
        header = ("Data, items", "Test", "Wrong", "Confidence", "Risk, labels", "Risk, highlights", "Over confidence")
        chosen = studies((imdb, 200), (arts,), (hate,))
        print_table((*header, "Over the control"), (row for study in chosen for row in risk_rows(study, 5)))
    if "cost" in tables:
        print_table(("200 items", "CPU seconds"), cost_rows(studies((imdb, 200), (arts,))))
    if "encoder-cost" in tables:
        print_table(("200 items", "Recipe", "CPU seconds", "Peak MB"), encoder_cost_rows(studies((arts,), (imdb, 200))))


if __name__ == "__main__":
    main()
