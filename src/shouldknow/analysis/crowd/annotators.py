"""How each annotator works, and which of them a manager should look at."""

from array import array
from collections import defaultdict
from collections.abc import MutableSequence
from dataclasses import dataclass, field
from enum import StrEnum
from math import fsum
from operator import attrgetter
from statistics import median

from shouldknow.analysis.core.records import Dataset, Judgment, Origin
from shouldknow.analysis.crowd.aggregation import voting
from shouldknow.analysis.metrics.overlap import f1_of, mean
from shouldknow.analysis.stats.intervals import wilson_bounds
from shouldknow.analysis.stats.sampling import panel

_ENOUGH = 10
"""Judgments before anything is held against someone."""
_LOW_AGREEMENT = 0.5
_MOST_OF_THE_TEXT = 0.7
_TIMES_THE_PEERS = 1.5
_NEARLY_ALL = 0.95


class Concern(StrEnum):
    DISAGREES = "disagrees_with_peers"
    HIGHLIGHTS_EVERYTHING = "highlights_everything"
    ACCEPTS_EVERYTHING = "accepts_every_prefill"

    @property
    def sentence(self) -> str:
        return {
            Concern.DISAGREES: "Mostly chooses other labels than their peers",
            Concern.HIGHLIGHTS_EVERYTHING: "Highlights nearly the whole text",
            Concern.ACCEPTS_EVERYTHING: "Accepts nearly every pre-fill untouched",
        }[self]


@dataclass(frozen=True)
class AnnotatorFigures:
    name: str
    judgments: int
    counted: int
    accuracy: float | None
    """Against the gold label, or a manager's correction of it."""
    label_agreement: float | None
    word_f1: float | None
    median_seconds: float | None
    highlighted_share: float | None
    accepted_share: float | None
    concerns: tuple[Concern, ...]


def _floats() -> MutableSequence[float]:
    return array("d")


@dataclass(slots=True)
class _Answer:
    """A judgment, with what every comparison reads in it."""

    judgment: Judgment
    marks: frozenset[int]
    share: float | None
    """Of the words outside the entities."""


@dataclass
class _Tally:
    """One annotator's results, an entry per judgment that has one."""

    judgments: list[Judgment] = field(default_factory=list)
    correct: list[bool] = field(default_factory=list)
    agreeing: MutableSequence[float] = field(default_factory=_floats)
    word_f1: MutableSequence[float] = field(default_factory=_floats)
    shares: MutableSequence[float] = field(default_factory=_floats)
    peer_shares: MutableSequence[float] = field(default_factory=_floats)

    def add(self, answer: _Answer, truth: str | None, peers: list[_Answer]) -> None:
        label, own = answer.judgment.label, answer.marks
        self.judgments.append(answer.judgment)
        if answer.judgment.abstains:
            return
        if truth is not None:
            self.correct.append(label == truth)
        if peers:
            self.agreeing.append([peer.judgment.label for peer in peers].count(label) / len(peers))
        if f1 := [f1_of(peer.marks, own) for peer in peers if peer.marks or own]:
            self.word_f1.append(fsum(f1) / len(f1))
        if answer.share is not None:
            self.shares.append(answer.share)
            self.peer_shares.extend([peer.share for peer in peers if peer.share is not None])

    def figures(self, name: str) -> AnnotatorFigures:
        prefilled = (Origin.ACCEPTED, Origin.EDITED)
        accepted = [j.origin is Origin.ACCEPTED for j in self.judgments if j.origin in prefilled]
        seconds = [j.seconds for j in self.judgments if j.seconds is not None]
        wide = max(_MOST_OF_THE_TEXT, min(_NEARLY_ALL, _TIMES_THE_PEERS * (mean(self.peer_shares) or 0)))
        # An upper bound, so that a short run of bad luck names nobody.
        at_most = wilson_bounds(round(sum(self.agreeing)), len(self.agreeing), risk=0.05).high
        raised = {
            Concern.DISAGREES: len(self.agreeing) >= _ENOUGH and at_most < _LOW_AGREEMENT,
            Concern.HIGHLIGHTS_EVERYTHING: len(self.shares) >= _ENOUGH and median(self.shares) >= wide,
            Concern.ACCEPTS_EVERYTHING: len(accepted) >= _ENOUGH and sum(accepted) >= _NEARLY_ALL * len(accepted),
        }
        return AnnotatorFigures(
            name=name,
            judgments=len(self.judgments),
            counted=sum(judgment.counts for judgment in self.judgments),
            accuracy=mean(self.correct),
            label_agreement=mean(self.agreeing),
            word_f1=mean(self.word_f1),
            median_seconds=median(seconds) if seconds else None,
            highlighted_share=mean(self.shares),
            accepted_share=mean(accepted),
            concerns=tuple(concern for concern, holds in raised.items() if holds),
        )


def annotator_figures(dataset: Dataset) -> list[AnnotatorFigures]:
    """Return a row for everyone who judged, whether or not their judgments count; those of concern first."""
    tallies: dict[str, _Tally] = defaultdict(_Tally)
    for instance in dataset.instances:
        if not (judgments := dataset.judgments_of(instance.id)):
            continue
        names, answers = instance.entity_words, {}
        context, truth = instance.word_count - len(names), dataset.known_label(instance.id)
        for judgment in judgments:
            marks = judgment.highlights
            answers[id(judgment)] = _Answer(
                judgment, marks, len(marks - names) / context if marks and context else None
            )
        voters = [answers[id(judgment)] for judgment in panel(voting(judgments), attrgetter("annotator"))]
        for judgment in judgments:
            peers = [peer for peer in voters if peer.judgment.annotator != judgment.annotator]
            tallies[judgment.annotator].add(answers[id(judgment)], truth, peers)
    rows = [tally.figures(name) for name, tally in tallies.items()]
    return sorted(rows, key=lambda row: (not row.concerns, -row.judgments, row.name))
