"""Finding flipped labels from labels and probabilities alone: ours beside cleanlab's."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues as cleanlab_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score

from benchmarks import conll04
from benchmarks.first_day import bag_of_words, labelled
from benchmarks.printing import print_table
from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.label_quality.issues import find_label_issues
from shouldknow.analysis.stats.intervals import mean_bounds

FLIPPED = 0.06


def tasks(data: Path, *, dev: bool) -> Iterator[tuple[str, list[Instance], list[Instance]]]:
    for name, toxic in (("HateXplain, toxic or not", True), ("HateXplain, three classes", False)):
        parts = ("train", "val" if dev else "test")
        yield name, *(labelled(data / "hatexplain" / f"{part}.jsonl", toxic=toxic) for part in parts)
    parts = ("train_rationales", "dev_original" if dev else "test_original")
    yield "IMDb", *(labelled(data / "imdb" / f"{part}.jsonl") for part in parts)
    training = labelled(data / "semeval2010" / "TRAIN_FILE.TXT")
    test = training[::5] if dev else labelled(data / "semeval2010" / "TEST_FILE_FULL.TXT")
    yield "SemEval-2010", conll04.unseen_in(test, training), test


def trial(instances: list[Instance], labels: list[str], probabilities: np.ndarray, seed: int) -> dict[str, float]:
    random = np.random.default_rng(seed)
    flipped = random.permutation(len(instances)) < round(FLIPPED * len(instances))
    true = np.array([labels.index(str(instance.label)) for instance in instances])
    given = (true + flipped * random.integers(1, len(labels), len(instances))) % len(labels)
    dataset = Dataset(tuple(replace(i, label=labels[n]) for i, n in zip(instances, given, strict=True)))
    said = {
        i.id: Explanation(i.id, labels[row.argmax()], (), dict(zip(labels, row.tolist(), strict=True)))
        for i, row in zip(instances, probabilities, strict=True)
    }
    issues = find_label_issues(assess_all(dataset, said, options=AnalysisOptions(), skills=CrowdSkills()), None)
    scores = {"ours": average_precision_score(flipped, [issues.doubts[i.id] for i in instances])}
    for method in ("self_confidence", "normalized_margin"):
        quality = get_label_quality_scores(given, probabilities, method=method)
        scores[method] = average_precision_score(flipped, -quality)
    ours = np.array([instance.id in issues.doubtful for instance in instances])
    for name, flags in (("ours", ours), ("cleanlab", cleanlab_issues(given, probabilities, n_jobs=1))):
        hits = (flags & flipped).sum()
        scores |= {f"{name} precision": hits / max(flags.sum(), 1), f"{name} recall": hits / flipped.sum()}
    return scores


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--dev", action="store_true", help="use the dev items, not the test items")
    arguments, rows = parser.parse_args(), []
    for name, training, test in tasks(arguments.data, dev=arguments.dev):
        model = bag_of_words(training)
        labels, test = model.classes_.tolist(), [i for i in test if i.label in model.classes_]
        probabilities = model.predict_proba([instance.text for instance in test])
        table = pd.DataFrame([trial(test, labels, probabilities, seed) for seed in range(arguments.seeds)])
        gain = mean_bounds(list(table["ours"] - table["self_confidence"]), risk=0.025)
        accuracy = np.mean(model.classes_[probabilities.argmax(axis=1)] == [instance.label for instance in test])
        rows.append((name, len(test), accuracy, f"{gain.low:+.3f} to {gain.high:+.3f}", *table.mean()))
    print_table(("Data", "Items", "Accuracy", "Ours less self_confidence", *table), rows)


if __name__ == "__main__":
    main()
