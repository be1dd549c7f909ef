"""The chance of each true label, from three observers: the gold label, the annotators and a model.

Expectation-maximisation learns how far to trust each. The gold label is right at one rate. An annotator either
attends, and then errs as the whole crowd does, or guesses. The model's probabilities are raised to a power, one
where its reasons match people's and another where they do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import scipy
from pydantic import BaseModel

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Explanation
from shouldknow.analysis.crowd.aggregation import voting

_ROUNDS = 11
_IMAGINED = 10
"""Items behind each starting value, so that a small data set stays near them."""
_GOLD_ERRORS = 0.1
_ATTENTION = 0.9
_CROWD_ACCURACY = 0.8
_POWERS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3])
ITEMS_FOR_POWER = 2000
_LEAST_BELIEF = 1e-3
_UNSTATED_CONFIDENCE = 0.8


class LabelModel(BaseModel):
    """How far each observer can be trusted, in a form that can be stored."""

    answers: list[str]
    """The candidates for the true label, then the answers that are never true."""
    prior: list[float]
    """Of each candidate."""
    confusion: list[list[float]]
    """For each candidate, the chance of each answer from an annotator who attends."""
    guess: list[float]
    attention: dict[str, float] = {}
    gold_errors: float = _GOLD_ERRORS
    powers: tuple[float, float] = (0, 0)
    """For the model's probabilities: where its reasons do not match people's, and where they do."""

    @classmethod
    def fit(cls, items: Sequence[Assessment], negative_label: str) -> "LabelModel":
        """Learn from items that each have a gold label and a vote."""
        given = {label for item in items for label in item.consensus.votes}
        # An answer that neither gold nor the model knows, such as "no sentiment", is evidence but no candidate.
        possible = {str(item.instance.label) for item in items} | (given & {negative_label})
        possible |= {item.explanation.label for item in items if item.explanation}
        labels = sorted(possible if len(possible) > 1 else possible | given)
        answers = labels + sorted(given - set(labels))
        seen = LabelObservations.of(items, answers, len(labels))
        cast = seen.cast.sum(axis=0)
        assumed = _CROWD_ACCURACY * np.eye(len(labels), len(answers)) + (1 - _CROWD_ACCURACY) / len(answers)
        guess = (np.bincount(seen.said, cast, len(answers)) + 1) / (cast.sum() + len(answers))
        model = cls(
            answers=answers, prior=[1 / len(labels)] * len(labels), confusion=assumed.tolist(), guess=guess.tolist()
        )
        for _ in range(_ROUNDS):
            people, attending = model._people(seen)
            model.powers = _powers(seen, np.log(model.prior), people)
            posterior = model._posterior(seen, people)
            attended = (seen.cast.T @ posterior) * attending
            counts = _IMAGINED * assumed + [np.bincount(seen.said, column, len(answers)) for column in attended.T]
            attention = _rate(np.bincount(seen.who, attended.sum(axis=1)), np.bincount(seen.who, cast), _ATTENTION)
            model.confusion = (counts / counts.sum(axis=1, keepdims=True)).tolist()
            model.attention = dict(zip(seen.annotators, attention.tolist(), strict=True))
            model.gold_errors = float(_rate(posterior[~seen.is_gold].sum(), len(items), _GOLD_ERRORS))
            model.prior = _rate(posterior.sum(axis=0), len(items), 1 / len(labels)).tolist()
        return model

    def knows(self, item: Assessment) -> bool:
        """Return whether the item's gold label and answers all occurred in the fit."""
        return item.instance.label in self.answers[: len(self.prior)] and set(item.consensus.votes) <= set(self.answers)

    def doubts(self, items: Sequence[Assessment]) -> list[tuple[str, float]]:
        """Return for each item the likeliest label other than gold, and the chance that gold is wrong."""
        seen = LabelObservations.of(items, self.answers, len(self.prior))
        others = self._posterior(seen, self._people(seen)[0]) * ~seen.is_gold
        chances = others.sum(axis=1).clip(0, 1).tolist()
        return [(self.answers[best], chance) for best, chance in zip(others.argmax(axis=1), chances, strict=True)]

    def _people(self, seen: "LabelObservations") -> tuple[np.ndarray, np.ndarray]:
        """Return the log-likelihood of gold and votes by item and label, and each vote's chance of being attentive."""
        attention = np.array([self.attention.get(name, _ATTENTION) for name in seen.annotators])[seen.who]
        attending = attention[:, None] * np.array(self.confusion)[:, seen.said].T
        likelihood = attending + ((1 - attention) * np.array(self.guess)[seen.said])[:, None]
        gold = np.where(seen.is_gold, 1 - self.gold_errors, self.gold_errors / max(len(self.prior) - 1, 1))
        return seen.cast @ np.log(likelihood) + np.log(gold), attending / likelihood

    def _posterior(self, seen: "LabelObservations", people: np.ndarray) -> np.ndarray:
        powers = np.take(self.powers, seen.aligned)[:, None]
        return scipy.special.softmax(people + powers * seen.beliefs + np.log(self.prior), axis=1)


@dataclass(frozen=True)
class LabelObservations:
    """Votes by the same person for the same answer weigh the same, so each such kind of vote is worked out once."""

    is_gold: np.ndarray
    """Items by candidate labels."""
    beliefs: np.ndarray
    """The model's log-probabilities, items by candidate labels."""
    aligned: np.ndarray
    cast: "scipy.sparse.csr_array"
    """Items by kinds of vote."""
    who: np.ndarray
    said: np.ndarray
    annotators: list[str]

    @classmethod
    def of(cls, items: Sequence[Assessment], answers: Sequence[str], candidates: int) -> "LabelObservations":
        columns, names = {label: n for n, label in enumerate(answers)}, dict[str, int]()
        votes = (
            (row, names.setdefault(j.annotator, len(names)) * len(answers) + columns[j.label])
            for row, item in enumerate(items)
            for j in voting(item.judgments)
        )
        rows, codes = np.fromiter(chain.from_iterable(votes), int).reshape(-1, 2).T
        kinds, kind = np.unique(codes, return_inverse=True)
        stated = chain.from_iterable(_beliefs(item.explanation, answers[:candidates]) for item in items)
        beliefs = np.fromiter(stated, float).reshape(-1, candidates)
        return cls(
            is_gold=np.equal.outer([columns[str(item.instance.label)] for item in items], range(candidates)),
            beliefs=np.log(beliefs.clip(_LEAST_BELIEF, 1)),
            aligned=np.array([item.aligned for item in items], int),
            cast=scipy.sparse.csr_array((np.ones(len(rows)), (rows, kind)), shape=(len(items), len(kinds))),
            who=kinds // len(answers),
            said=kinds % len(answers),
            annotators=list(names),
        )


def _beliefs(explanation: Explanation | None, labels: Sequence[str]) -> list[float]:
    # A model that learnt an item's label only repeats it.
    if explanation is None or explanation.trained_on:
        return [1.0] * len(labels)
    stated = explanation.probabilities or {explanation.label: _UNSTATED_CONFIDENCE}
    rest = (1 - sum(stated.values())) / max(len(labels) - len(stated), 1)
    return [stated.get(label, rest) for label in labels]


def _rate(hits: np.ndarray, trials: np.ndarray | int, assumed: float) -> np.ndarray:
    return (hits + _IMAGINED * assumed) / (trials + _IMAGINED)


def _powers(seen: LabelObservations, prior: np.ndarray, people: np.ndarray) -> tuple[float, float]:
    """Return the inverse temperatures, for unaligned and aligned items, under which people's labels are likeliest."""

    def best(rows: np.ndarray) -> float:
        rows = rows[:: len(rows) // ITEMS_FOR_POWER + 1]
        trials = _POWERS[:, None, None] * seen.beliefs[rows] + prior
        fit = (scipy.special.logsumexp(trials + people[rows], axis=2) - scipy.special.logsumexp(trials, axis=2)).sum(
            axis=1
        )
        return float(_POWERS[(fit - (_POWERS - 0.5) ** 2).argmax()])

    return best(np.flatnonzero(seen.aligned == 0)), best(np.flatnonzero(seen.aligned))
