"""The signals that a risk can be built from. A new one is one class and one line in `available`."""

from collections.abc import Sequence

from shouldknow.analysis.risk.rationales import ShouldKnows
from shouldknow.analysis.risk.records import Aids, Outcome, Prediction
from shouldknow.analysis.risk.signals.base import Reading, Signal
from shouldknow.analysis.risk.signals.plain import Confidence, Layout, TrackRecord
from shouldknow.analysis.risk.signals.precedent import Neighbours, SecondOpinion
from shouldknow.analysis.risk.signals.probes import Interventions
from shouldknow.analysis.risk.signals.reasons import Rationales, Weights
from shouldknow.analysis.risk.signals.rivals import Rivals

__all__ = ["FROM_EXPLANATIONS", "Confidence", "Reading", "Signal", "available"]
FROM_EXPLANATIONS = frozenset({Rationales.name, Weights.name})


def available(
    known: Sequence[Outcome],
    others: Sequence[Prediction],
    should_knows: ShouldKnows,
    aids: Aids,
    *,
    negative: bool,
) -> list[Signal]:
    """Those that the data and `aids` allow, for the predictions of the negative label or for the rest.

    The explanation of a negative prediction means little, and such predictions are too many to intervene on.
    """
    own = [o for o in known if (o.prediction.label == aids.negative_label) == negative]
    pairs = any(outcome.instance.types for outcome in own)
    explained = not negative and any(outcome.prediction.explained for outcome in own)
    examples = {i.content_key: (i, i.label) for i in aids.training if i.label is not None}
    examples |= {outcome.instance.content_key: (outcome.instance, outcome.truth) for outcome in known}
    labelled = list(examples.values())
    signals = (
        Confidence(),
        None if negative else TrackRecord(own),
        Layout() if pairs else None,
        Rivals(others, aids.negative_label) if pairs else None,
        SecondOpinion(labelled),
        Neighbours(labelled, aids.embed) if aids.embed else None,
        Interventions(aids.model, [o.instance for o in known]) if aids.model and pairs and not negative else None,
        Weights() if explained else None,
        Rationales(should_knows) if explained and should_knows else None,
    )
    return [signal for signal in signals if signal]
