"""Error prediction from end to end: learn, compare the methods, and score the unseen predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from shouldknow.analysis.core.records import Flag
from shouldknow.analysis.risk.benchmark.scores import RiskBenchmark, compare
from shouldknow.analysis.risk.model import FEWEST, MOST_KNOWN, RiskModel, RiskTrainingSet, Scorer
from shouldknow.analysis.risk.records import LIKELY, LabelledPrediction, Prediction, Risk, RiskInputs
from shouldknow.analysis.stats.sampling import sample_groups

_LISTED = 10


@dataclass(frozen=True)
class RiskyItem:
    instance_id: str
    text: str
    entities: tuple[str, ...]
    risk: float
    reason: str


@dataclass(frozen=True)
class RiskPart:
    """The figures for one kind of prediction."""

    known: int
    errors: int
    signals: tuple[str, ...]
    """The features that the risk is built from. Empty when it falls back to confidence."""
    comparison: RiskBenchmark | None
    statement: str
    scored: int
    likely_errors: int
    riskiest: tuple[RiskyItem, ...]


@dataclass(frozen=True)
class RiskSummary:
    positive: RiskPart
    negative: RiskPart | None
    """Predictions of `negative_label`. None if there are none."""
    negative_label: str
    trained_on: int
    """Labelled items that were left out because the model was trained on them."""
    sampled: bool
    """There were more known outcomes than are needed, and a random part of them was used."""
    embedder: bool
    """False if phrases were compared by spelling."""


@dataclass(frozen=True)
class ErrorPredictions:
    risks: Mapping[str, Risk]
    """By instance id, for every unseen prediction."""
    _summarise: Callable[[], RiskSummary]

    @cached_property
    def summary(self) -> RiskSummary:
        """The figures, made on first use since the benchmark is slow."""
        return self._summarise()

    @property
    def flags(self) -> list[Flag]:
        return [flag for risk in self.risks.values() if (flag := risk.flag)]


def predict_errors(
    known: Sequence[LabelledPrediction], unseen: Sequence[Prediction], inputs: RiskInputs
) -> ErrorPredictions:
    """Learn from `known` and score `unseen`. Gold labels in `unseen` serve only to compare the methods."""
    model = RiskModel.fit(known, inputs, others=unseen)
    risks = model.predict(unseen)

    def part(scorer: Scorer, *, negative: bool) -> RiskPart:
        own = [pair for pair in zip(unseen, risks, strict=True) if (pair[0].label == inputs.negative_label) == negative]
        labelled = [(p, p.instance.label) for p, _ in own if p.instance.label and not inputs.trained_on(p)]
        seen = {outcome.instance.text_key for outcome in known} if labelled else ()
        answered = [LabelledPrediction(p, label) for p, label in labelled if p.instance.text_key not in seen]
        return _part(scorer, own, sample_groups(answered, MOST_KNOWN, lambda outcome: outcome.instance))

    def summarise() -> RiskSummary:
        negative, trained_on = part(model.negative, negative=True), sum(inputs.trained_on(o.prediction) for o in known)
        return RiskSummary(
            positive=part(model.positive, negative=False),
            negative=negative if negative.known or negative.scored else None,
            negative_label=inputs.negative_label,
            trained_on=trained_on,
            sampled=len(known) - trained_on > MOST_KNOWN,
            embedder=inputs.embed is not None,
        )

    return ErrorPredictions({risk.instance_id: risk for risk in risks}, summarise)


def _part(
    scorer: Scorer, scored: Sequence[tuple[Prediction, Risk]], answered: Sequence[LabelledPrediction]
) -> RiskPart:
    training_set = scorer.training_set
    comparison = compare(training_set, answered) if training_set.features else None
    riskiest = nlargest(_LISTED, scored, key=lambda pair: pair[1].risk)
    return RiskPart(
        known=len(training_set.known),
        errors=int(training_set.wrong.sum()),
        signals=tuple(feature.name for feature in scorer.features),
        comparison=comparison,
        statement=_statement(comparison) if comparison else _fallback(training_set),
        scored=len(scored),
        likely_errors=sum(risk.risk >= LIKELY for _, risk in scored),
        riskiest=tuple(
            RiskyItem(
                p.instance.id, p.instance.text, tuple(map(p.instance.name, p.instance.entities)), r.risk, r.reason
            )
            for p, r in riskiest
        ),
    )


def _fallback(training_set: RiskTrainingSet) -> str:
    errors, items = int(training_set.wrong.sum()), len(training_set.known)
    return (
        f"Too little to learn from: {errors} wrong and {items - errors} right predictions are known, and it takes "
        f"{FEWEST} of each, from several texts. The risk falls back to the model's own confidence."
    )


def _statement(comparison: RiskBenchmark) -> str:
    gain, explained = comparison.gain_over_confidence, comparison.gain_from_explanations
    if gain is None:
        first = "The model gives no confidence to compare with."
    elif gain.above_zero:
        first = "The combination finds errors better than the model's confidence does."
    elif gain.below_zero:
        first = "The model's confidence alone finds errors better than the combination does."
    else:
        first = "The combination is not clearly better than the model's confidence alone."
    if explained is None:
        return first
    if explained.above_zero:
        return f"{first} The explanations help."
    rest = "the other signals" if gain is None else "confidence and the other signals"
    return f"{first} The explanations add nothing measurable to {rest}."
