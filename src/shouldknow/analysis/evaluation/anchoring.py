"""Whether a pre-fill sways people: their agreement with the model, by how each judgment was made."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Origin
from shouldknow.analysis.crowd.aggregation import voting
from shouldknow.analysis.metrics.cuts import EvidenceRule, evidence
from shouldknow.analysis.metrics.overlap import f1_of, mean


@dataclass(frozen=True)
class OriginFigures:
    """How far single judgments agree with the model, on its label and on the words it would pre-fill."""

    judgments: int
    label_agreement: float | None
    context_f1: float | None


@dataclass(frozen=True)
class Anchoring:
    by_origin: dict[Origin, OriginFigures]
    prefilled: OriginFigures
    label_difference: float | None
    """Pre-filled less blind."""
    context_f1_difference: float | None


def measure_anchoring(items: Sequence[Assessment], rule: EvidenceRule) -> Anchoring:
    """Compare how far blind and pre-filled judgments agree with the model."""
    labels: dict[Origin, list[bool]] = defaultdict(list)
    words: dict[Origin, array[float]] = defaultdict(lambda: array("d"))
    for item in items:
        assert item.explanation is not None
        voters = voting(item.judgments)
        if not voters:
            continue
        # Imported work saw no pre-fill, and is only there for scale, so the default rule will do for it.
        ours = {judgment.origin for judgment in voters} != {Origin.IMPORTED}
        offered = evidence(item.instance, item.explanation, rule) if ours else item.evidence
        for judgment in voters:
            labels[judgment.origin].append(judgment.label == item.explanation.label)
            if marked := judgment.highlights - item.instance.entity_words:
                words[judgment.origin].append(f1_of(marked, offered))

    def figures(*origins: Origin) -> OriginFigures:
        agreeing = [same for origin in origins for same in labels.get(origin, ())]
        return OriginFigures(len(agreeing), mean(agreeing), mean(f1 for origin in origins for f1 in words[origin]))

    def difference(a: float | None, b: float | None) -> float | None:
        return None if a is None or b is None else a - b

    prefilled, blind = figures(Origin.EDITED, Origin.ACCEPTED), figures(Origin.BLIND)
    return Anchoring(
        by_origin={origin: figures(origin) for origin in Origin if origin in labels},
        prefilled=prefilled,
        label_difference=difference(prefilled.label_agreement, blind.label_agreement),
        context_f1_difference=difference(prefilled.context_f1, blind.context_f1),
    )
