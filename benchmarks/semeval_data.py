"""SemEval's splits, NExT's rules for them, and the official score."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.conll04 import CACHE, unseen_in
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.rules import Rule, collect_rules, measure_rules
from shouldknow.analysis.rules.rule import sentence_key, sentence_keys
from shouldknow.analysis.stats.bootstrap import resample
from shouldknow.ls_backend.models.embedder import load_embedder

_DEV_ITEMS = 600


@dataclass(frozen=True)
class Splits:
    explained: list[Instance]
    """The sentences that the explanations were written for, with their entities' words where train has them."""
    rules: list[Rule]
    """Measured on those sentences only."""
    dev: list[Instance]
    pool: list[Instance]
    """The rest of train. Its labels are only ever used to report on the rules."""
    test: list[Instance]


def relation_splits(data: Path) -> Splits:
    written = read_data(data / "next" / "semeval.json")
    train = read_data(data / "semeval2010" / "TRAIN_FILE.TXT").instances
    test = read_data(data / "semeval2010" / "TEST_FILE_FULL.TXT").instances
    keys = {instance.id: sentence_keys(instance)[1] for instance in train}
    originals = {keys[instance.id]: instance for instance in train}
    explained = [
        replace(originals.get(sentence_key(masked), masked), id=f"explained {masked.id}", label=masked.label)
        for masked in written.instances
    ]
    own = {sentence_key(masked) for masked in written.instances}
    rest = sorted((i for i in train if keys[i.id] not in own), key=lambda i: stable_fraction("semeval", i.id))
    dev = rest[:_DEV_ITEMS]
    rules = measure_rules(collect_rules(written, AnalysisOptions()).rules, written, options=AnalysisOptions())
    unseen = [i for i in unseen_in(train, test) if sentence_keys(i)[1] not in own]
    return Splits(explained, rules, dev, unseen_in(dev, rest[_DEV_ITEMS:]), unseen)


def official_f1(gold: Sequence[str | None], predicted: Sequence[str | None]) -> float:
    """The task's own measure: the mean F1 of the nine relations, in percent. A wrong direction is an error."""
    return 100 * float(_macro_f1(gold, predicted, np.ones((1, len(gold))))[0])


def official_f1_draws(instances: Sequence[Instance], predicted: Sequence[str | None]) -> np.ndarray:
    """The same from 0 to 1, on the sentences and then on each resample of them."""
    return _macro_f1([i.label for i in instances], predicted, resample([i.group_key for i in instances]))


def _macro_f1(gold: Sequence[str | None], predicted: Sequence[str | None], weights: np.ndarray) -> np.ndarray:
    def undirected(labels: Sequence[str | None]) -> np.ndarray:
        return np.array([(label or NO_RELATION).partition("(")[0] for label in labels])[:, None]

    relations = sorted(set(undirected(gold)[:, 0]) - {NO_RELATION})
    present, claimed = (undirected(labels) == relations for labels in (gold, predicted))
    hits = present & (np.array(gold) == np.array(predicted))[:, None]
    return (2 * (weights @ hits) / (weights @ present + weights @ claimed)).mean(axis=1)


def cached_embed(words: Sequence[str]) -> np.ndarray:
    """The default embedder, with its vectors kept between runs."""
    path = CACHE / "rule-word-vectors.npz"
    kept = dict(zip(*np.load(path).values(), strict=True)) if path.exists() else {}
    if new := [word for word in words if word not in kept]:
        kept.update(zip(new, load_embedder()(new), strict=True))
        CACHE.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(draft, np.array(list(kept)), np.array(list(kept.values())))
        draft.replace(path)
    return np.array([kept[word] for word in words])
