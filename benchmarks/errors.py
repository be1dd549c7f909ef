"""Predicting the default CoNLL04 model's errors: learn on dev, and score test."""

from dataclasses import replace
from pathlib import Path

from benchmarks import conll04
from benchmarks.errors_inputs import Remembered, remembered
from benchmarks.printing import print_table
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Instance
from shouldknow.analysis.crowd.reference import Reference, references
from shouldknow.analysis.risk import LabelledPrediction, Prediction, RiskInputs, predict, predict_errors
from shouldknow.analysis.risk.summary import RiskPart
from shouldknow.analysis.stats.bootstrap import Estimate


def explained(model: Remembered, instances: list[Instance]) -> list[Prediction]:
    """Only relations are explained."""
    predictions = predict(model, instances)
    found = {e.instance_id: e for e in model.explain([p.instance for p in predictions if p.label != NO_RELATION])}
    return [replace(p, explanation=found.get(p.instance.id, p.explanation)) for p in predictions]


def dev_outcomes(model: Remembered, data: Path) -> list[LabelledPrediction]:
    judged = references(conll04.judged(data), AnalysisOptions())
    return [
        LabelledPrediction(p, p.instance.label, judged.get(p.instance.id, Reference()).rationale)
        for p in explained(model, conll04.split(data, "dev", negatives=True))
    ]


def shown(estimate: Estimate | None, sign: str = "") -> str | None:
    return (
        estimate
        and estimate.interval
        and f"{estimate.value:{sign}.3f} ({estimate.interval.low:{sign}.3f} to {estimate.interval.high:{sign}.3f})"
    )


def print_part(title: str, part: RiskPart) -> None:
    print(f"\n{title}: learned from {part.known} with {part.errors} errors. {part.statement}")
    if found := part.comparison:
        print(f"{found.protocol}: {found.items} with {found.errors} errors. Signals: {', '.join(part.signals)}.")
        print(f"Depth {found.depth}, t_expl {found.t_expl}, t_sim {found.t_sim}.")
        rows = [
            (m.method.heading, m.precision, m.recall, shown(m.f1), shown(m.average_precision), m.caught[10])
            for m in found.methods
        ]
        print_table(("Method", "Precision", "Recall", "F1", "Average precision", "Caught in the first fifth"), rows)
        print(f"\nOver confidence: {shown(found.gain_over_confidence, '+')}")
        print(f"From explanations: {shown(found.gain_from_explanations, '+')}")
        print(
            "Risk against errors:",
            [(b.items, round(b.mean_risk, 2), round(b.error_rate, 2)) for b in found.calibration],
        )


def main() -> None:
    parser = conll04.parser(__doc__, steps=True)
    parser.add_argument("--dev", action="store_true", help="cross-validate on dev, and leave test alone")
    arguments = parser.parse_args()
    with remembered(arguments.data, arguments.steps) as model:
        known = dev_outcomes(model, arguments.data)
        unseen = [] if arguments.dev else explained(model, conll04.split(arguments.data, "test", negatives=True))
        inputs = RiskInputs(
            negative_label=NO_RELATION,
            embed=model.embed,
            training=conll04.split(arguments.data, "train", negatives=True),
        )
        summary = predict_errors(known, unseen, inputs).summary
        print_part("Relations", summary.positive)
        print_part(NO_RELATION, summary.negative)
        rows = []
        for name, fewer in (
            ("no training data", replace(inputs, training=())),
            ("explanations alone", RiskInputs(negative_label=NO_RELATION)),
        ):
            found = predict_errors(known, unseen, fewer).summary.positive.comparison
            rows.append((name, found.of("combination").average_precision.value, shown(found.gain_over_confidence, "+")))
        print_table(("With", "Average precision", "Over confidence"), rows)


if __name__ == "__main__":
    main()
