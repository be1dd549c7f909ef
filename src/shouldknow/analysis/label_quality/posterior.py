"""The true label of each item, inferred from three witnesses: the gold label, the annotators and a model.

Expectation-maximisation learns how far to trust each. The gold label is right at one rate. An annotator either
attends, and then errs as the whole crowd does, or guesses. The model's probabilities are raised to a power, one
where its reasons match people's and another where they do not.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

_ROUNDS = 12
_IMAGINED = 10
"""Items behind each starting value, so that a small data set stays near them."""
_GOLD_ERRORS = 0.1
_ATTENTION = 0.9
_CROWD_ACCURACY = 0.8
_POWERS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3])
_ITEMS_FOR_POWER = 2000
_LEAST_BELIEF = 1e-3


@dataclass(frozen=True)
class LabelObservations:
    """Labels are numbered. Answers from the number of candidate labels upwards are never the truth."""

    gold: np.ndarray
    votes: np.ndarray
    """One row for each vote: item, annotator, answer."""
    beliefs: np.ndarray
    """The model's probabilities, items by candidate labels."""
    aligned: np.ndarray


def infer_labels(witnesses: LabelObservations) -> np.ndarray:
    """The chance of each candidate label, for each item."""
    (items, labels), (item, annotator, answer) = witnesses.beliefs.shape, witnesses.votes.T
    answers = max(labels, answer.max() + 1)
    # Votes by the same person for the same answer weigh the same, so they are worked out once.
    kinds, kind = np.unique(annotator * answers + answer, return_inverse=True)
    who, said = np.divmod(kinds, answers)
    cast = csr_array((np.ones(len(item)), (item, kind)), shape=(items, len(kinds)))
    guess = (np.bincount(answer, minlength=answers) + 1) / (len(answer) + answers)
    assumed = _CROWD_ACCURACY * np.eye(labels, answers) + (1 - _CROWD_ACCURACY) / answers
    is_gold = np.eye(labels, dtype=bool)[witnesses.gold]
    beliefs = np.log(witnesses.beliefs.clip(_LEAST_BELIEF, 1))
    confusion, gold_errors, attention = assumed, _GOLD_ERRORS, np.full(annotator.max() + 1, _ATTENTION)
    prior = np.full(labels, 1 / labels)
    for _ in range(_ROUNDS):
        attending = attention[who, None] * confusion[:, said].T
        likelihood = attending + ((1 - attention[who]) * guess[said])[:, None]
        people = cast @ np.log(likelihood)
        people += np.log(np.where(is_gold, 1 - gold_errors, gold_errors / max(labels - 1, 1)))
        posterior = softmax(people + _tempered(beliefs, np.log(prior), people, witnesses.aligned), axis=1)

        attended = (cast.T @ posterior) * attending / likelihood
        counts = np.stack([np.bincount(said, column, answers) for column in attended.T]) + _IMAGINED * assumed
        confusion = counts / counts.sum(axis=1, keepdims=True)
        attention = _rate(np.bincount(who, attended.sum(axis=1)), np.bincount(annotator), _ATTENTION)
        gold_errors = float(_rate(items - posterior[is_gold].sum(), items, _GOLD_ERRORS))
        prior = _rate(posterior.sum(axis=0), items, 1 / labels)
    return posterior


def _rate(hits: np.ndarray, trials: np.ndarray | int, assumed: float) -> np.ndarray:
    return (hits + _IMAGINED * assumed) / (trials + _IMAGINED)


def _tempered(beliefs: np.ndarray, prior: np.ndarray, people: np.ndarray, aligned: np.ndarray) -> np.ndarray:
    """The model's log-probabilities under the powers that best foretell what people said."""
    powers = np.zeros(len(beliefs))
    for stratum in (aligned, ~aligned):
        rows = np.flatnonzero(stratum)
        rows = rows[:: len(rows) // _ITEMS_FOR_POWER + 1]
        trials = _POWERS[:, None, None] * beliefs[rows] + prior
        fit = (logsumexp(trials + people[rows], axis=2) - logsumexp(trials, axis=2)).sum(axis=1)
        powers[stratum] = _POWERS[(fit - (_POWERS - 0.5) ** 2).argmax()]
    return powers[:, None] * beliefs + prior
