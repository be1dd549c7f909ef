"""Whose judgments count, going by training tasks and honeypots with known answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from shouldknow.analysis.core.records import Instance, Judgment
from shouldknow.analysis.metrics.overlap import Overlap


class QualityOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    pass_mark: float = Field(default=0.6, ge=0, le=1)
    """The share of the training tasks to get right at the first try."""
    honeypot_accuracy: float = Field(default=0.6, ge=0, lt=1)
    """The running accuracy on honeypots must stay above this."""
    honeypot_minimum: int = Field(default=5, ge=1)
    """Honeypots answered before that accuracy is held against anyone."""
    word_f1: float = Field(default=0.5, ge=0, le=1)
    """How closely highlights must match a known rationale. 0 checks the label alone."""
    exclude: tuple[str, ...] = ()
    """Annotators whose judgments do not count, whatever their scores."""


@dataclass(frozen=True)
class KnownAnswer:
    label: str
    highlights: frozenset[int] = frozenset()
    hint: str = ""

    def accepts(self, judgment: Judgment, instance: Instance, options: QualityOptions) -> bool:
        if judgment.label != self.label:
            return False
        expected = self.highlights - instance.entity_words
        if not expected or not options.word_f1:
            return True
        # The entities count as marked on both sides, which forgives a word more or less.
        overlap = Overlap.of(expected | instance.entity_words, judgment.highlights | instance.entity_words)
        return bool(expected & judgment.highlights) and overlap.f1 >= options.word_f1


@dataclass(frozen=True)
class Attempt:
    annotator: str
    correct: bool
    at: datetime


class Qualification(BaseModel):
    training_answered: int = 0
    training_correct: int = 0
    passed: bool = False
    honeypots_answered: int = 0
    honeypots_correct: int = 0


class Qualifications(BaseModel):
    training_tasks: int = 0
    annotators: dict[str, Qualification] = {}

    def exclusion_reason(self, annotator: str, options: QualityOptions, *, imported: bool = False) -> str | None:
        """Return why someone's judgments do not count, or None if they do."""
        standing = self.annotators.get(annotator, Qualification())
        right, answered = standing.honeypots_correct, standing.honeypots_answered
        if annotator in options.exclude:
            return "excluded in the project file"
        if answered >= options.honeypot_minimum and right / answered <= options.honeypot_accuracy:
            return f"only {right} of {answered} honeypots right"
        # Imported judgments were made elsewhere, by people who never saw this training.
        if self.training_tasks and options.pass_mark and not standing.passed and not imported:
            return f"has not passed training ({standing.training_correct} of {self.training_tasks} right)"
        return None


@dataclass
class QualificationAttempts:
    """What the known answers have shown so far."""

    training_added: list[datetime] = field(default_factory=list)
    training: list[Attempt] = field(default_factory=list)
    honeypots: list[Attempt] = field(default_factory=list)


def rate_annotators(
    record: QualificationAttempts, options: QualityOptions, *, exempt: Set[str] = frozenset()
) -> Qualifications:
    """Return each annotator's standing. Those in `exempt` were at work before there was a training task."""
    training, honeypots = _by_annotator(record.training), _by_annotator(record.honeypots)
    annotators = {
        name: Qualification(
            training_answered=len(training[name]),
            training_correct=sum(attempt.correct for attempt in training[name]),
            passed=name in exempt or _passed(training[name], record.training_added, options.pass_mark),
            honeypots_answered=len(honeypots[name]),
            honeypots_correct=sum(attempt.correct for attempt in honeypots[name]),
        )
        for name in sorted({*training, *honeypots, *exempt})
    }
    return Qualifications(training_tasks=len(record.training_added), annotators=annotators)


def _by_annotator(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    grouped = defaultdict(list)
    for attempt in attempts:
        grouped[attempt.annotator].append(attempt)
    return grouped


def _passed(attempts: Sequence[Attempt], added: Sequence[datetime], mark: float) -> bool:
    """Return whether the mark was reached at some moment. Tasks added later do not take a pass away."""
    times = sorted(attempt.at for attempt in attempts if attempt.correct)
    return any(right / max(1, sum(at <= now for at in added)) >= mark for right, now in enumerate(times, 1))
