"""What error prediction reads and writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier, Embed
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Explanation, Flag, FlagKind, Instance
from shouldknow.analysis.crowd.aggregation import aggregate, fit_crowd_skills
from shouldknow.analysis.metrics.cuts import evidence

if TYPE_CHECKING:
    from shouldknow.analysis.assessment import Assessment

LIKELY = 0.5
"""From this risk on, a prediction is more likely wrong than right."""


@dataclass(frozen=True)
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

    @cached_property
    def evidence(self) -> frozenset[int]:
        return evidence(self.instance, self.explanation) if self.explained else frozenset()


@dataclass(frozen=True)
class LabelledPrediction:
    """A prediction whose right answer is known. The model must not have been trained on it."""

    prediction: Prediction
    reference_label: str
    rationale: frozenset[int] = frozenset()
    """The words for which people chose that label."""

    @classmethod
    def of(cls, item: "Assessment") -> "LabelledPrediction | None":
        """None for an item with no prediction or no known answer."""
        if item.explanation is None or item.reference.label is None:
            return None
        rationale = item.consensus.rationale if item.reference.label in item.consensus.top_labels else frozenset()
        return cls(Prediction(item.instance, item.explanation), item.reference.label, rationale)

    @property
    def instance(self) -> Instance:
        return self.prediction.instance

    @property
    def wrong(self) -> bool:
        return self.prediction.label != self.reference_label


@dataclass(frozen=True, kw_only=True)
class RiskInputs:
    """What else error prediction may use. Each one that is given adds features."""

    model: Classifier | None = None
    """To see whether a prediction survives changes to its text."""
    embed: Embed | None = None
    """Without it, phrases are compared by their spelling."""
    training: Sequence[Instance] = field(default=(), repr=False)
    """The labelled items that the model was trained on."""
    negative_label: str = NO_RELATION


@dataclass(frozen=True)
class Risk:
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
    """The model's predictions, unexplained."""
    rows = model.predict(instances) if instances else np.empty((0, len(model.labels)))
    return [
        Prediction(
            i, Explanation(i.id, model.labels[row.argmax()], (), dict(zip(model.labels, row.tolist(), strict=True)))
        )
        for i, row in zip(instances, rows, strict=True)
    ]


def check(
    model: Classifier, dataset: Dataset, instances: Sequence[Instance], options: AnalysisOptions
) -> list[LabelledPrediction]:
    """The model's outcomes on those of `instances` for which a manager, a gold label or the crowd has an answer."""
    skills, answers = fit_crowd_skills(dataset, options), {}
    for instance in instances:
        crowd = aggregate(dataset.judgments_of(instance.id), options=options, skills=skills).label
        if answer := dataset.known_label(instance.id) or crowd:
            answers[instance.id] = answer
    predictions = predict(model, [instance for instance in instances if instance.id in answers])
    return [LabelledPrediction(prediction, answers[prediction.instance.id]) for prediction in predictions]
