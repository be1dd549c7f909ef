"""The features that a risk can be built from. A new one is one class and one line in `FeatureSources`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.risk.features.base import Feature
from shouldknow.analysis.risk.features.highlight_opinion import HighlightOpinion
from shouldknow.analysis.risk.features.neighbours import Neighbours
from shouldknow.analysis.risk.features.plain import Confidence, TrackRecord
from shouldknow.analysis.risk.features.rationales import ShouldKnows
from shouldknow.analysis.risk.features.reasons import Rationales
from shouldknow.analysis.risk.features.second_opinion import SecondOpinion
from shouldknow.analysis.risk.records import LabelledPrediction, Prediction, RiskInputs
from shouldknow.analysis.stats.sampling import sample_groups

FROM_EXPLANATIONS = frozenset({Rationales.name})
TRANSFERABLE = frozenset({Confidence.name, HighlightOpinion.FROM_HIGHLIGHTS, HighlightOpinion.ON_THE_TARGET})
"""The features that still count on texts unlike the checked ones."""
_MOST_EXAMPLES = 10_000


@dataclass(frozen=True)
class FeatureSources:
    """What the features are made from. Those that both kinds of prediction use are made once."""

    known: Sequence[LabelledPrediction]
    learnt: Sequence[TrainingItem]
    others: Sequence[Prediction]
    inputs: RiskInputs

    @cached_property
    def should_knows(self) -> ShouldKnows:
        return ShouldKnows(self.known, self.inputs.embed)

    def features(self, own: Sequence[LabelledPrediction], *, negative: bool) -> list[Feature]:
        """Return the features that the data and the inputs allow for one kind of prediction.

        The explanation of a negative prediction means little.
        """
        explained = not negative and any(outcome.prediction.explained for outcome in own)
        features = (
            *self._shared,
            None if negative else TrackRecord(own),
            Rationales(self.should_knows) if explained and self.should_knows else None,
        )
        return [feature for feature in features if feature]

    @cached_property
    def _shared(self) -> list[Feature | None]:
        known, inputs = self.known, self.inputs
        items = sample_groups(self.learnt, _MOST_EXAMPLES, lambda item: item.instance) + [o.item for o in known]
        examples = [(item.instance, item.instance.label or "") for item in items]
        return [
            Confidence(),
            SecondOpinion(examples, [prediction.instance for prediction in self.others], inputs.negative_label),
            HighlightOpinion.if_helpful(items, inputs.negative_label),
            Neighbours(examples, inputs.embed) if inputs.embed else None,
        ]
