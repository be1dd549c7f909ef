"""Whether the items that `diagnose` picks for highlighting teach a linear model more than as many random ones."""

from collections.abc import Sequence
from random import Random

import numpy as np
import pandas as pd

from benchmarks import conll04
from benchmarks.printing import print_table
from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.crowd.reference import rationales_of
from shouldknow.analysis.diagnosis.to_highlight import COUNT, choose_to_highlight
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.learning.items import training_items
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import HighlightRecipe, apply_recipe
from shouldknow.analysis.metrics.classification import most_probable
from shouldknow.analysis.stats.intervals import mean_bounds

LEARNT, POOL = 300, 500
TASKS = {
    "IMDb": ("imdb/train_rationales.jsonl", "imdb/test_original.jsonl", "imdb/dev_original.jsonl"),
    "Restaurants": ("arts/rest_train.jsonl", "arts/rest_test.jsonl", "arts/rest_dev.jsonl"),
}


def accuracy(model: Classifier, test: Sequence[Instance]) -> float:
    return float(np.mean(np.array(most_probable(model.labels, model.predict(test))) == [i.label for i in test]))


def trial(
    data: Dataset, marks: dict[str, frozenset[int]], test: Sequence[Instance], learn: LinearLearner, seed: int
) -> dict[str, float]:
    """Both ways train on all the labels of the pool, so only the choice of highlights differs."""
    drawn = Random(seed).sample([instance for instance in data.instances if instance.id in marks], LEARNT + POOL)
    first, pool = learn(training_items(drawn[:LEARNT], {})), drawn[LEARNT:]
    said = {instance.id: prediction for instance, prediction in unexplained(first, pool)}
    items = assess_all(Dataset(tuple(pool)), said, options=AnalysisOptions(), skills=CrowdSkills())
    chosen = choose_to_highlight(items, (), doubtful=(), negative_label=NO_RELATION)
    ways = {"Labels alone": [], "Random": pool[:COUNT], "Chosen": chosen}
    taught = {name: training_items(drawn, {i.id: marks[i.id] for i in part}) for name, part in ways.items()}
    recipe = HighlightRecipe.KEEP_AND_BLANK
    return {name: accuracy(learn(apply_recipe(own, recipe)), test) for name, own in taught.items()}


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--dev", action="store_true", help="use the dev items, not the test items")
    arguments, rows = parser.parse_args(), []
    for name, files in TASKS.items():
        data, test = (read_data(arguments.data / file) for file in (files[0], files[1 + arguments.dev]))
        marks, learn = rationales_of(data, AnalysisOptions()), LinearLearner()
        table = pd.DataFrame([trial(data, marks, test.instances, learn, seed) for seed in range(arguments.seeds)])
        gain = mean_bounds(list(table["Chosen"] - table["Random"]), risk=0.025)
        rows.append((name, *table.mean(), f"{gain.low:+.3f} to {gain.high:+.3f}"))
    print_table(("Data", *table, "Chosen less random"), rows)


if __name__ == "__main__":
    main()
