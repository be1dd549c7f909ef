"""Table 3 of the XCrowd paper for CoNLL04, with our two architectures."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.trials import trials
from shouldknow import diagnose
from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.models.card import Architecture

_EXPLAINERS = ("between", "lime", "shap")


def rows(data: Path, items: int | None) -> Iterator[list[object]]:
    dataset = conll04.judged(data, items)
    for architecture in (Architecture.PA_LSTM, Architecture.ENCODER):
        model = conll04.model(data, architecture)
        columns = trials(model, [get_explainer(name) for name in _EXPLAINERS], dataset.instances)
        for name, column in zip(_EXPLAINERS, columns, strict=True):
            summary = diagnose(dataset, {t.explanation.instance_id: t.explanation for t in column}).summary
            for group in ("correct", "incorrect"):
                found = summary.alignment[group]
                yield [
                    *(architecture, f"`{name}`", f"{group} ({found.items})", found.precision, found.recall),
                    *(found.f1, found.floor.f1, found.ceiling.f1),
                    *(found.context_f1, found.floor.context_f1, found.ceiling.context_f1),
                ]


def main() -> None:
    arguments = conll04.parser(__doc__)
    arguments.add_argument("--items", type=int, help="judged items; all by default")
    args = arguments.parse_args()
    baselines = ["Chance", "Pairwise agreement"]
    header = ["Model", "Explainer", "Predictions", "P", "R", "F1", *baselines, "Context F1", *baselines]
    print_table(header, rows(args.data, args.items))


if __name__ == "__main__":
    main()
