"""What explaining costs as a text grows, and how faithful the explainers are on whole film reviews."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks import conll04
from benchmarks.default_explainer import ratio
from benchmarks.printing import print_table
from benchmarks.sentences import sentiment_model
from benchmarks.trials import trials
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.stats.sampling import sample_key
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, get_explainer
from shouldknow.ls_backend.models import Model

_LENGTHS = (1000, 4000)
_EXPLAINERS = (DEFAULT_EXPLAINER, "integrated-gradients", "occlusion")


def costs(model: Model, words: Sequence[str]) -> Iterator[list[object]]:
    for explainer in map(get_explainer, _EXPLAINERS):
        seconds = []
        # The first pays for imports and compiled copies.
        for length in (8, *_LENGTHS):
            started = time.process_time()
            explainer.explain(model, Instance.from_words("joined", words[:length]))
            seconds.append(time.process_time() - started)
        yield [f"`{explainer.name}`", *(f"{figure:.1f}" for figure in (*seconds[1:], seconds[-1] / seconds[1]))]


def faithfulness(model: Model, reviews: Sequence[Instance]) -> Iterator[list[object]]:
    names = (DEFAULT_EXPLAINER, "integrated-gradients", "random")
    columns = trials(model, [get_explainer(name) for name in names], reviews)
    scores = np.array([[trial.faithfulness.comprehensiveness for trial in column] for column in columns])
    for name, column, row in zip(names, columns, scores, strict=True):
        yield [f"`{name}`", row.mean(), ratio(row, scores[0], 2), f"{np.mean([t.seconds for t in column]):.1f}"]


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--reviews", type=int, default=12)
    args = arguments.parse_args()
    reviews = sorted(read_data(args.data / "imdb" / "test_original.jsonl").instances, key=sample_key)
    words = [word for review in reviews for word in review.words]
    header = ["Core-seconds", *(f"{length:,} words" for length in _LENGTHS), "Ratio"]
    print_table(header, costs(conll04.model(args.data), words))
    chosen = reviews[: args.reviews]
    print("\nWords:", sorted(len(review.words) for review in chosen))
    header = ["Explainer", "Comprehensiveness", "Over the default's", "Core-seconds"]
    print_table(header, faithfulness(sentiment_model(), chosen))


if __name__ == "__main__":
    main()
