"""Alignment summed up over items, beside the chance baseline (`floor`) and pairwise agreement (`ceiling`)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.evaluation.held_out import HeldOutScores, held_out_rows
from shouldknow.analysis.metrics.alignment import Alignment
from shouldknow.analysis.metrics.overlap import mean, pairwise_f1
from shouldknow.analysis.metrics.units import units_marked
from shouldknow.analysis.stats.bootstrap import mean_estimate
from shouldknow.analysis.stats.intervals import Interval, numbered
from shouldknow.analysis.stats.sampling import groups_of

_BINS = 10
_OWN = ("precision", "recall", "f1", "floor_f1", "context_f1", "floor_context_f1")
_CEILINGS = ("ceiling_f1", "ceiling_context_f1")


@dataclass(frozen=True)
class Baseline:
    f1: float | None
    context_f1: float | None


@dataclass(frozen=True)
class Scores:
    """Means over instances."""

    items: int
    precision: float | None
    recall: float | None
    f1: float | None
    context_items: int
    context_f1: float | None
    floor: Baseline

    @classmethod
    def of(cls, alignments: Sequence[Alignment]) -> "Scores":
        return _scores(_columns(alignments))


@dataclass(frozen=True)
class GroupScores(Scores):
    ceiling: Baseline
    intervals: dict[str, Interval | None]
    """95%, by bootstrap over groups. `context_lead` is context F1 less its floor, item by item."""
    distribution: dict[str, list[int]]
    """For `f1` and `context_f1`, the items in each tenth from 0 to 1."""
    held_out: HeldOutScores
    """The headline figure, which is the same under every cut."""


@dataclass(frozen=True)
class ScoreTable:
    """Each item's figures, NaN where it has none, so that any part of the items is quickly summed up."""

    columns: dict[str, np.ndarray]
    groups: np.ndarray
    held_out: np.ndarray

    @classmethod
    def of(cls, items: Sequence[Assessment], options: AnalysisOptions, skills: CrowdSkills) -> "ScoreTable":
        ceilings = np.fromiter(map(_ceilings, items), (float, 2))
        groups = numbered(groups_of(item.instance for item in items))
        columns = _columns(item.alignment for item in items) | dict(zip(_CEILINGS, ceilings.T, strict=True))
        return cls(columns, groups, held_out_rows(items, options, skills))

    def under(self, alignments: Iterable[Alignment | None]) -> "ScoreTable":
        """Return the same items, or some of them, under another cut."""
        own = _columns(alignments)
        ceilings = {name: np.where(np.isnan(own["f1"]), nan, self.columns[name]) for name in _CEILINGS}
        return ScoreTable(own | ceilings, self.groups, self.held_out)

    def scores(self, rows: Sequence[int] | None = None) -> GroupScores:
        chosen = slice(None) if rows is None else np.array(rows, dtype=int)
        columns, groups = {name: column[chosen] for name, column in self.columns.items()}, self.groups[chosen]
        columns["context_lead"] = columns["context_f1"] - columns["floor_context_f1"]
        present = {name: ~np.isnan(column) for name, column in columns.items()}
        # The nudge keeps a score of exactly 0.6 from falling into the tenth below by rounding.
        tenths = {n: np.minimum(columns[n][present[n]] * _BINS + 1e-9, _BINS - 1) for n in ("f1", "context_f1")}
        return GroupScores(
            **vars(_scores(columns)),
            ceiling=Baseline(*(_mean(columns[name]) for name in _CEILINGS)),
            intervals={
                name: mean_estimate(columns[name][there], groups[there]).interval if there.any() else None
                for name, there in present.items()
                if name not in ("precision", "recall")
            },
            distribution={name: np.bincount(t.astype(int), minlength=_BINS).tolist() for name, t in tenths.items()},
            held_out=HeldOutScores.of(self.held_out[chosen], groups),
        )


def _columns(alignments: Iterable[Alignment | None]) -> dict[str, np.ndarray]:
    def row(alignment: Alignment | None) -> tuple[float, ...]:
        if alignment is None:
            return (nan,) * len(_OWN)
        words, context = alignment.words, alignment.context
        return (
            words.precision,
            words.recall,
            words.f1,
            words.floor,
            *((context.f1, context.floor) if context else (nan, nan)),
        )

    return dict(zip(_OWN, np.fromiter(map(row, alignments), (float, len(_OWN))).T, strict=True))


def _ceilings(item: Assessment) -> tuple[float, float]:
    if item.alignment is None:
        return nan, nan
    instance, rationales = item.instance, item.consensus.rationales

    def between_people(marks: Iterable[frozenset[int]]) -> float:
        f1 = pairwise_f1([units_marked(instance, own, item.unit) for own in marks])
        return nan if f1 is None else f1

    names = instance.entity_words
    return between_people(rationales), between_people(r - names for r in rationales) if item.alignment.context else nan


def _scores(columns: dict[str, np.ndarray]) -> Scores:
    return Scores(
        items=int((~np.isnan(columns["f1"])).sum()),
        precision=_mean(columns["precision"]),
        recall=_mean(columns["recall"]),
        f1=_mean(columns["f1"]),
        context_items=int((~np.isnan(columns["context_f1"])).sum()),
        context_f1=_mean(columns["context_f1"]),
        floor=Baseline(_mean(columns["floor_f1"]), _mean(columns["floor_context_f1"])),
    )


def _mean(column: np.ndarray) -> float | None:
    return mean(column[~np.isnan(column)].tolist())
