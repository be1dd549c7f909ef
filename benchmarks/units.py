"""Each explainer's highlights against people's, by word and by sentence, under each cut, on held-out items."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks import conll04
from benchmarks.explained import explained
from benchmarks.printing import print_table
from benchmarks.sentences import sentiment_model
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.evaluation.plausibility import plausibility_by_unit
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.stats.sampling import sample_key
from shouldknow.ls_backend.models import Model

CHEAP = ("random", "attention", "gradient", "gradient-x-input", "integrated-gradients")
COSTLY = ("occlusion", "lime", "shap")
HEADER = (
    "Data",
    "Unit",
    "Explainer",
    "Items",
    "default",
    "global",
    "top-k",
    "mass",
    "best",
    "F1",
    "κ",
    "F1",
    "κ",
    "Rule",
)


def rows(name: str, dataset: Dataset, model: Model, explainers: tuple[str, ...]) -> Iterator[tuple[object, ...]]:
    for explainer in explainers:
        explanations = explained(model, dataset.instances, explainer)
        for found in plausibility_by_unit(dataset, explanations, AnalysisOptions(), CrowdSkills()):
            engine, people = found.model_with_people, found.people_with_people
            figures = (*(cut.f1 for cut in found.cuts), engine.f1, engine.kappa, people.f1, people.kappa)
            yield name, found.unit.value, explainer, found.items, *figures, found.rule


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--sst", type=int, default=60, help="sentences")
    parser.add_argument("--yelp", type=int, default=60, help="reviews")
    parser.add_argument("--conll04", action="store_true", help="run on CoNLL04 dev instead")
    arguments = parser.parse_args()
    if arguments.conll04:
        dataset, model = conll04.judged(arguments.data), conll04.model(arguments.data)
        print_table(HEADER, rows("CoNLL04", dataset, model, ("integrated-gradients",)))
        return
    model = sentiment_model()
    for name, items, explainers in (("yelp_hat", arguments.yelp, CHEAP), ("sst", arguments.sst, CHEAP + COSTLY)):
        dataset = read_data(arguments.data / "multi-annotator" / f"{name}.jsonl")
        sample = sorted((i for i in dataset.instances if dataset.judgments_of(i.id)), key=sample_key)[:items]
        print_table(HEADER, rows(name, replace(dataset, instances=tuple(sample)), model, explainers))


if __name__ == "__main__":
    main()
