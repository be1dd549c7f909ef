"""Table 3 of the XCrowd paper for CoNLL04, with our two architectures and each way of hiding an entity."""

from collections.abc import Iterator, Sequence

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.trials import trials
from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.crowd.aggregation import fit_crowd_skills
from shouldknow.analysis.evaluation.alignment import ScoreTable
from shouldknow.analysis.stats.bootstrap import mean_estimate
from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.card import Architecture

_HIDING = {
    "default": {},
    "words": {"entity_words": True},
    "types": {"hide_types": True},
    "both": {"entity_words": True, "hide_types": True},
}


def rows(dataset: Dataset, model: Model, hidings: Sequence[str]) -> Iterator[list[object]]:
    options, defaults = AnalysisOptions(), {}
    skills = fit_crowd_skills(dataset, options)
    for hiding, names in (("default", ("between",)), *((h, ("lime", "shap")) for h in ("default", *hidings))):
        columns = trials(model, [get_explainer(name, **_HIDING[hiding]) for name in names], dataset.instances)
        for name, column in zip(names, columns, strict=True):
            explanations = {trial.explanation.instance_id: trial.explanation for trial in column}
            items = [i for i in assess_all(dataset, explanations, options=options, skills=skills) if i.alignment]
            table, right = ScoreTable.of(items, options, skills), [n for n, i in enumerate(items) if i.correct]
            correct, wrong = table.scores(right), table.scores([n for n, i in enumerate(items) if not i.correct])
            f1 = table.columns["f1"][right]
            gain = mean_estimate(f1 - defaults.setdefault(name, f1), table.groups[right].tolist())
            yield [
                *(f"`{name}`", hiding, correct.items, correct.precision, correct.recall, correct.f1, correct.floor.f1),
                gain.interval and f"{gain.value:+.2f} ({gain.interval.low:+.2f} to {gain.interval.high:+.2f})",
                *(correct.context_f1, wrong.items, wrong.f1),
            ]


def main() -> None:
    arguments = conll04.parser(__doc__, steps=True)
    arguments.add_argument("--architecture", type=Architecture, default=Architecture.PA_LSTM)
    arguments.add_argument("--items", type=int, help="judged items; all by default")
    arguments.add_argument("--hiding", nargs="*", choices=list(_HIDING)[1:], default=list(_HIDING)[1:])
    args = arguments.parse_args()
    header = ["Explainer", "Hiding", "Correct", "P", "R", "F1", "Chance", "Over the default", "Context F1"]
    model = conll04.model(args.data, args.architecture, args.steps)
    print_table([*header, "Incorrect", "F1"], rows(conll04.judged(args.data, args.items), model, args.hiding))


if __name__ == "__main__":
    main()
