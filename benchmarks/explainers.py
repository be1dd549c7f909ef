"""Which explainer to trust on CoNLL04 dev."""

from collections.abc import Sequence

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.trials import trials
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.evaluation.explainers import ExplainerRanking, choose_explainer
from shouldknow.ls_backend.explainers import EXPLAINERS, Explainer, get_explainer
from shouldknow.ls_backend.models import Model


def compare(model: Model, explainers: Sequence[Explainer], dataset: Dataset) -> ExplainerRanking:
    columns = trials(model, explainers, dataset.instances)
    (chance,) = trials(model, [get_explainer("random")], dataset.instances)
    by_name = {explainer.name: column for explainer, column in zip(explainers, columns, strict=True)}
    return choose_explainer(dataset, by_name, chance, AnalysisOptions())


def show(comparison: ExplainerRanking) -> None:
    rows = [
        [
            f"`{standing.name}`",
            standing.alignment.context_f1,
            standing.alignment.floor.context_f1,
            standing.faithfulness.comprehensiveness,
            standing.faithfulness.sufficiency,
            f"{standing.seconds:.2f}",
        ]
        for standing in comparison.explainers
    ]
    print_table(["Explainer", "Context F1", "Chance", "Comprehensiveness", "Sufficiency", "Core-seconds"], rows)
    scored = comparison.explainers[0].alignment.context_items
    print(
        f"\n{comparison.items} predicted relations, {scored} in context F1.", comparison.recommended, comparison.reason
    )


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--items", type=int, help="judged items; all by default")
    args = arguments.parse_args()
    model = conll04.model(args.data)
    able = [explainer for explainer in map(get_explainer, EXPLAINERS) if explainer.supports(model)]
    show(compare(model, able, conll04.judged(args.data, args.items)))


if __name__ == "__main__":
    main()
