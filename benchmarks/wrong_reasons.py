"""How many "wrong reasons" flags each explainer suggests on CoNLL04, and how many survive their test on the model."""

from benchmarks import conll04
from benchmarks.explained import explained
from benchmarks.printing import print_table
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.flags.ablation import ablated
from shouldknow.analysis.flags.pipeline import fit, suspicion
from shouldknow.analysis.flags.wrong_reasons import Outcome
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER

_REFERENCE = "lime"


def main() -> None:
    arguments = conll04.parser(__doc__).parse_args()
    dataset, model, options = conll04.judged(arguments.data), conll04.model(arguments.data), AnalysisOptions()
    rows, reference = [], None
    for name in dict.fromkeys((_REFERENCE, DEFAULT_EXPLAINER, "integrated-gradients", "random")):
        fitted = fit(dataset, explained(model, dataset.instances, name), options)
        suspects = {item.instance.id: item for item in fitted.items if suspicion(item, fitted.state, options)}
        outcomes = {id: suspicion(ablated(item, model), fitted.state, options) for id, item in suspects.items()}
        confirmed = {id for id, outcome in outcomes.items() if outcome is Outcome.CONFIRMED}
        reference = set(suspects) if reference is None else reference
        shared = len(reference & suspects.keys()), len(reference & confirmed)
        others = (list(outcomes.values()).count(outcome) for outcome in (Outcome.REFUTED, Outcome.UNMOVED))
        rows.append((f"`{name}`", len(suspects), shared[0], len(confirmed), shared[1], *others))
    print(f"{len(dataset.instances)} items, {sum(bool(item.correct) for item in fitted.items)} predicted correctly.")
    also = f"Of those, suspected by `{_REFERENCE}`"
    print_table(("Explainer", "Suspected", also, "Confirmed", also, "Refuted", "Unmoved"), rows)


if __name__ == "__main__":
    main()
