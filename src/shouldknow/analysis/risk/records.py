"""What error prediction reads and writes."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.core.packing import POSITIONS, Slotted, packed
from shouldknow.analysis.core.protocols import Classifier, Embed
from shouldknow.analysis.core.records import Explanation, Flag, FlagKind, Instance
from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.metrics.cuts import evidence

LIKELY = 0.5
"""From this risk on, a prediction is more likely wrong than right."""


@dataclass(frozen=True, slots=True)
class Prediction:
    instance: Instance
    explanation: Explanation
    """Its `weights` are empty if the prediction was not explained."""

    @property
    def label(self) -> str:
        return self.explanation.label

    @property
    def confidence(self) -> float | None:
        return self.explanation.confidence

    @property
    def explained(self) -> bool:
        return bool(self.explanation.weights)

    @property
    def evidence(self) -> frozenset[int]:
        return evidence(self.instance, self.explanation) if self.explained else frozenset()


@packed(rationale=POSITIONS)
@dataclass(frozen=True, slots=True)
class LabelledPrediction(Slotted):
    """A prediction whose right answer is known."""

    prediction: Prediction
    reference_label: str
    rationale: frozenset[int] = frozenset()
    """The words for which people chose that label."""

    @classmethod
    def of(cls, item: Assessment) -> "LabelledPrediction | None":
        """Return the item's prediction with its reference, or None if it lacks either."""
        if item.explanation is None or item.reference.label is None:
            return None
        return cls(Prediction(item.instance, item.explanation), item.reference.label, item.reference.rationale)

    @property
    def instance(self) -> Instance:
        return self.prediction.instance

    @property
    def item(self) -> TrainingItem:
        instance = replace(self.instance, label=self.reference_label)
        return TrainingItem(instance, self.rationale - instance.entity_words)

    @property
    def wrong(self) -> bool:
        return self.prediction.label != self.reference_label


@dataclass(frozen=True, kw_only=True)
class RiskInputs:
    """What else error prediction uses. Each optional input adds features."""

    negative_label: str
    embed: Embed | None = None
    """Without it, phrases are compared by their spelling."""
    training: Sequence[Instance] = field(default=(), repr=False)
    """The labelled items that the model was trained on."""
    training_rationales: Mapping[str, Set[int]] = field(default_factory=dict, repr=False)
    """The words that people marked in those, by id."""

    def trained_on(self, prediction: Prediction) -> bool:
        """Return whether the model learnt this text. If so, being right says nothing of its errors elsewhere."""
        return bool(prediction.explanation.trained_on or self._learnt.has_seen(prediction.instance))

    @cached_property
    def _learnt(self) -> TrainingTexts:
        return TrainingTexts.of(self.training)


@packed()
@dataclass(frozen=True, slots=True)
class Risk(Slotted):
    instance_id: str
    label: str
    """The prediction."""
    risk: float
    """The chance that it is wrong."""
    reason: str

    @property
    def flag(self) -> Flag | None:
        # Below a confident disagreement with people, which is an error for certain.
        priority = round(10 + 50 * self.risk)
        return Flag(self.instance_id, FlagKind.LIKELY_ERROR, priority, self.reason) if self.risk >= LIKELY else None


def predict(model: Classifier, instances: Sequence[Instance]) -> list[Prediction]:
    """Return the model's predictions, unexplained. An instance that it does not answer is left out."""
    return [Prediction(*pair) for pair in unexplained(model, instances)]
