"""The features that a risk can be built from. A new one is one class and one line in `FeatureSources`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shouldknow.analysis.core.answers import is_metered
from shouldknow.analysis.counterfactuals.runner import EditRunner
from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.risk.features.base import Feature
from shouldknow.analysis.risk.features.highlight_opinion import HighlightOpinion
from shouldknow.analysis.risk.features.interventions import OtherNames, WithoutEvidence
from shouldknow.analysis.risk.features.neighbours import Neighbours
from shouldknow.analysis.risk.features.plain import Confidence, Layout, TrackRecord
from shouldknow.analysis.risk.features.rationales import ShouldKnows
from shouldknow.analysis.risk.features.reasons import Rationales, Weights
from shouldknow.analysis.risk.features.rivals import Rivals
from shouldknow.analysis.risk.features.second_opinion import SecondOpinion
from shouldknow.analysis.risk.records import LabelledPrediction, Prediction, RiskInputs
from shouldknow.analysis.stats.sampling import sample_groups

FROM_EXPLANATIONS = frozenset({Rationales.name, Weights.name, WithoutEvidence.name})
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

        The explanation of a negative prediction means little, and such predictions are too many to intervene on.
        """
        named = not negative and any(outcome.instance.entities for outcome in own)
        explained = not negative and any(outcome.prediction.explained for outcome in own)
        model = None if is_metered(self.inputs.model) else self.inputs.model
        runner = model and EditRunner(model, (outcome.instance for outcome in self.known))
        features = (
            *self._shared,
            None if negative else TrackRecord(own),
            OtherNames(runner) if runner and named else None,
            WithoutEvidence(runner) if runner and explained else None,
            Weights() if explained else None,
            Rationales(self.should_knows) if explained and self.should_knows else None,
        )
        return [feature for feature in features if feature]

    @cached_property
    def _shared(self) -> list[Feature | None]:
        known, inputs = self.known, self.inputs
        items = sample_groups(self.learnt, _MOST_EXAMPLES, lambda item: item.instance) + [o.item for o in known]
        examples = [(item.instance, item.instance.label or "") for item in items]
        pairs = any(outcome.instance.types for outcome in known)
        return [
            Confidence(),
            Layout() if pairs else None,
            Rivals(self.others, inputs.negative_label) if pairs else None,
            SecondOpinion(examples, [prediction.instance for prediction in self.others], inputs.negative_label),
            HighlightOpinion.if_helpful(items, inputs.negative_label),
            Neighbours(examples, inputs.embed) if inputs.embed else None,
        ]
