"""Models whose errors are to be predicted, in distribution and under shift. No test file is scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from random import Random

from benchmarks import conll04
from benchmarks.errors import dev_outcomes
from benchmarks.errors_inputs import remembered
from benchmarks.highlights import bare, hate, read
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.counterfactuals.edits import Names, swap_entities
from shouldknow.analysis.learning.items import TrainingItem, without_marks
from shouldknow.analysis.learning.linear import LinearClassifier, LinearLearner
from shouldknow.analysis.risk import LabelledPrediction, Prediction, RiskInputs, predict
from shouldknow.analysis.stats.sampling import sample_groups
from shouldknow.ls_backend.models.card import Architecture

IN_DISTRIBUTION = "in distribution"
_KNOWN, _SCORED = 500, 400
_STEPS = 1000
_OTHER_TARGETS = {"Women", "Homosexual", "Refugee"}


@dataclass(frozen=True)
class Setting:
    known: Sequence[LabelledPrediction]
    inputs: RiskInputs
    tests: dict[str, list[Prediction]]


def _some(items: Sequence[TrainingItem], most: int = _SCORED) -> list[TrainingItem]:
    return sample_groups(items, most, lambda item: item.instance)


def _apart(items: Sequence[TrainingItem], most: int) -> tuple[list[TrainingItem], list[TrainingItem]]:
    """Return a sample of whole groups, and the other groups."""
    sample = _some(items, most)
    groups = {item.instance.group_key for item in sample}
    return sample, [item for item in items if item.instance.group_key not in groups]


def _explained(model: LinearClassifier, instances: Sequence[Instance]) -> list[Prediction]:
    def weighed(p: Prediction) -> Prediction:
        weights = model.contributions(p.instance, model.labels.index(p.label))
        return replace(p, explanation=replace(p.explanation, weights=tuple(weights.tolist())))

    return [p if p.label == NO_RELATION else weighed(p) for p in predict(model, instances)]


def _linear(pool: Sequence[TrainingItem], size: int, tests: dict[str, list[TrainingItem]], seed: int) -> Setting:
    """A linear model learns `size` labels of the pool. The rest are the known items."""
    groups = sorted({item.instance.group_key for item in pool})
    chosen = set(Random(seed).sample(groups, len(groups) * size // len(pool)))
    learnt, others = ([item for item in pool if (item.instance.group_key in chosen) is has] for has in (True, False))
    model = LinearLearner()(without_marks(learnt))
    known = [
        LabelledPrediction(p, str(item.instance.label), item.rationale)
        for p, item in zip(_explained(model, bare(others)), others, strict=True)
    ]
    inputs = RiskInputs(
        negative_label=NO_RELATION,
        training=bare(learnt),
        training_rationales={item.instance.id: item.rationale for item in learnt},
    )
    return Setting(known, inputs, {name: _explained(model, bare(test)) for name, test in tests.items()})


def films(data: Path, seed: int) -> Setting:
    tests = {
        IN_DISTRIBUTION: read(data / "imdb/dev_original.jsonl"),
        "revised": read(data / "imdb/dev_revised.jsonl"),
        "SST": read(data / "multi-annotator/sst.jsonl"),
    }
    return _linear(_some(read(data / "imdb/train_rationales.jsonl"), 200 + _KNOWN), 200, tests, seed)


def targets(data: Path, seed: int) -> Setting:
    pool, rest = _apart(read(data / "arts/rest_train.jsonl"), 200 + _KNOWN)
    labels = {(item.instance.group_key, item.instance.label) for item in rest}
    mixed = [i for i in rest if {(i.instance.group_key, "positive"), (i.instance.group_key, "negative")} <= labels]
    laptops = [i for i in read(data / "semeval2014/Laptops_Train.xml.seg") if i.instance.label != "neutral"]
    tests = {IN_DISTRIBUTION: _some(rest), "mixed opinions": mixed, "laptops": _some(laptops)}
    return _linear(pool, 200, tests, seed)


def posts(data: Path, seed: int) -> Setting:
    items = hate(data, dev=False).pool
    usual, others = (
        [item for item in items if _OTHER_TARGETS.isdisjoint(item.instance.meta["targets"]) is is_usual]
        for is_usual in (True, False)
    )
    held_out, pool = _apart(usual, _SCORED)
    hateful, rest = ([i for i in held_out if (i.instance.label == "hateful") is has] for has in (True, False))
    tests = {IN_DISTRIBUTION: held_out, "other targets": others, "more hate": hateful + rest[: len(hateful)]}
    return _linear(pool, len(pool) - _KNOWN, tests, seed)


def relations(data: Path, seed: int) -> Setting:
    pool = read(data / "conll04/conll04_dev.json", data / "xcrowd/raw_annotations_conll_dev.tsv")
    fresh = set(conll04.unseen_in(bare(pool), bare(read(data / "conll04/conll04_train.json"))))
    test = _some([item for item in read(data / "conll04/conll04_train.json") if item.instance in fresh], 2 * _SCORED)
    names = Names(bare(test))
    renamed = [TrainingItem(edit.instance) for item in test if (edit := swap_entities(item.instance, names))]
    return _linear(pool, len(pool) // 3, {IN_DISTRIBUTION: test, "other names": renamed}, seed)


def network(data: Path, seed: int) -> Setting:
    """A PA-LSTM that learnt CoNLL04's training set. A third of dev's sentences are scored."""
    with remembered(data, _STEPS, Architecture.PA_LSTM) as model:
        outcomes = dev_outcomes(model, data)
    scored = [stable_fraction("scored", o.instance.group_key) * 3 // 1 == seed % 3 for o in outcomes]
    known = [outcome for outcome, out in zip(outcomes, scored, strict=True) if not out]
    test = [outcome.prediction for outcome in compress(outcomes, scored)]
    return Setting(known, RiskInputs(negative_label=NO_RELATION), {IN_DISTRIBUTION: test})


SETTINGS = (posts, targets, films, relations, network)
