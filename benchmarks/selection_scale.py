"""The CPU time of error prediction, label issues and selection on large data, without a model's own."""

import gc
import resource
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.selection import PHRASES
from shouldknow.analysis.assessment import assess
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Explanation, Instance, Judgment
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.label_quality.issues import find_label_issues
from shouldknow.analysis.risk import LabelledPrediction, RiskInputs, predict_errors
from shouldknow.analysis.selection import Guidance, select

SENTENCES = 40_000
ITEMS = 100_000


def copies(instances: list[Instance], times: int) -> list[Instance]:
    """Each copy's texts differ from the others' in a number at the end."""
    texts = {i.text: (i.text, i.offsets) for i in instances}
    made = []
    for copy in range(times):
        longer = {t: (f"{t} {copy:02}", (*o, (len(t) + 1, len(t) + 3))) for t, o in texts.values()}
        for i in instances:
            text, offsets = longer[i.text]
            made.append(replace(i, id=f"{i.id}/{copy}", text=text, offsets=offsets, group=f"{i.group}/{copy}"))
    return made


def seconds(work: Callable[[], object]) -> str:
    start = time.process_time()
    work()
    return f"{time.process_time() - start:.1f}"


def time_selection(train: list[Instance]) -> list[tuple[str, str]]:
    pool = copies(train, -(-SENTENCES // len({instance.text for instance in train})))
    return [(f"select 1,500 of {len(pool):,} pairs", seconds(lambda: select(pool, 1500, Guidance(phrases=PHRASES))))]


def time_errors(train: list[Instance]) -> list[tuple[str, str]]:
    """Answers, votes and weights are made up, and a sixth of the answers are wrong."""
    random, labels, items = np.random.default_rng(0), sorted({instance.label for instance in train}), []
    options, skills = AnalysisOptions(), CrowdSkills()
    for i in copies(train, -(-ITEMS // len(train)))[:ITEMS]:
        said, *votes = (labels[int(6 * n)] if n < 1 else i.label for n in 5 * random.random(4))
        judgments = [Judgment(i.id, str(n), vote, i.entity_words | {1}) for n, vote in enumerate(votes)]
        weights = tuple(random.normal(size=len(i.words)).tolist())
        explanation = Explanation(i.id, said, weights, {said: random.uniform(0.5, 1)})
        items.append(replace(assess(i, judgments, None, options=options, skills=skills), explanation=explanation))
    return [
        (f"label issues in {ITEMS:,} items", seconds(lambda: find_label_issues(items))),
        (
            f"error prediction from {ITEMS:,} items",
            seconds(
                lambda: predict_errors([*map(LabelledPrediction.of, items)], (), RiskInputs(negative_label=NO_RELATION))
            ),
        ),
    ]


def main() -> None:
    parser, parts = conll04.parser(__doc__), {"selection": time_selection, "errors": time_errors}
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    # As `diagnose` does, since the records stay alive to the end.
    gc.set_threshold(1_000_000, 100, 100)
    print_table(("Work", "CPU seconds"), parts[arguments.part](conll04.split(arguments.data, "train", negatives=True)))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
