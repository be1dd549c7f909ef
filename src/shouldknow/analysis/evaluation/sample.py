"""Which items a model is scored on, and which are left out and why."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.crowd.reference import Missing, Reference
from shouldknow.analysis.stats.sampling import groups_of

TRAINED_ON, NOT_PREDICTED = "trained_on", "not_predicted"
_UNRESOLVED = (Missing.TIED, Missing.DISPUTED, Missing.CANT_TELL)
REASONS = {
    TRAINED_ON: "seen in training",
    NOT_PREDICTED: "with no prediction",
    Missing.TIED.value: "tied",
    Missing.DISPUTED.value: "disputed in review",
    Missing.CANT_TELL.value: "marked “can't tell”",
    Missing.ENTITIES_WRONG.value: "with wrong entities",
    Missing.UNLABELLED.value: "unlabelled",
}


def why_left_out(reference: Reference, *, predicted: bool, trained_on: bool | None) -> str | None:
    """Return the reason that an item is not scored, or None if it is."""
    if reference.label is not None or reference.missing in _UNRESOLVED:
        if trained_on:
            return TRAINED_ON
        if not predicted:
            return NOT_PREDICTED
    return reference.missing


def why_unscored(item: Assessment) -> str | None:
    """Return `why_left_out` for an assessed item."""
    said = item.explanation
    return why_left_out(item.reference, predicted=said is not None, trained_on=said.trained_on if said else None)


@dataclass(frozen=True)
class Coverage:
    """What a score rests on."""

    scored: int
    left_out: dict[str, int]
    """The number of items for each reason."""
    training_unknown: int
    """Scored items that the model may have been trained on."""

    @classmethod
    def of(cls, items: Sequence[tuple[str | None, bool | None]]) -> "Coverage":
        """Count the items, from the reason that each is left out and whether it was trained on."""
        reasons = Counter(reason for reason, _ in items)
        return cls(reasons[None], {reason: reasons[reason] for reason in REASONS}, items.count((None, None)))

    @property
    def reasons(self) -> str:
        """Such as "60 seen in training, 2 tied". Empty if nothing is left out."""
        return ", ".join(f"{count:,} {REASONS[reason]}" for reason, count in self.left_out.items() if count)

    @property
    def note(self) -> str:
        """The sentences that go with a score. Empty if there is nothing to say."""
        left_out = f"Left out: {self.reasons}. " if self.reasons else ""
        unknown = "It is unknown whether the scored items were seen in training." if self.training_unknown else ""
        return (left_out + unknown).strip()


@dataclass(frozen=True, slots=True)
class ScoredPrediction:
    reference: str
    predicted: str
    group: str


@dataclass(frozen=True)
class Sample:
    scored: list[ScoredPrediction]
    unresolved: list[tuple[Assessment, str]]
    """Items that would be scored if people had settled their label, each with its group."""
    correct: list[bool | None]
    """For each item in the order given. None if it is left out."""
    coverage: Coverage

    @classmethod
    def of(cls, items: Sequence[Assessment]) -> "Sample":
        """Sort items, with or without a prediction, into those that are scored and those left out."""
        scored, unresolved, correct, reasons = [], [], [], []
        for item, group in zip(items, groups_of(item.instance for item in items), strict=True):
            said, reason = item.explanation, why_unscored(item)
            reasons.append((reason, said.trained_on if said else None))
            correct.append(None if reason else item.correct)
            if said and not reason:
                scored.append(ScoredPrediction(str(item.reference.label), said.label, group))
            elif reason in _UNRESOLVED:
                unresolved.append((item, group))
        return cls(scored, unresolved, correct, Coverage.of(reasons))
