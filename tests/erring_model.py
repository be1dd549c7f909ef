"""A made-up world in which a model's errors have a known cause: it takes "visited" for "joined", and is sure."""

from random import Random

import numpy as np

from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.records import NO_RELATION, Entity, Explanation, Instance
from shouldknow.analysis.risk import LabelledPrediction, Prediction

TRUTHS = {"joined": "works_for", "leads": "works_for", "visited": NO_RELATION, "left": NO_RELATION}


def pairs(count, *, prefix="k", verbs=tuple(TRUTHS), labelled=True):
    rng = Random(prefix)
    found = []
    for number in range(count):
        verb = rng.choice(verbs)
        words = [f"P{rng.randrange(30)}", verb, f"O{rng.randrange(30)}", "in", f"{prefix}{number}"]
        ends = {"subject": Entity(0, 1, "Person"), "object": Entity(2, 3, "Organization")}
        label = TRUTHS[verb] if labelled else None
        found.append(Instance.from_words(f"{prefix}{number}", words, label=label, **ends))
    return found


class Erring:
    labels = (NO_RELATION, "works_for")

    def __init__(self):
        self.read = 0

    def predict(self, instances):
        self.read += len(instances)
        sure = np.array([0.7 + 0.29 * stable_fraction(instance.id) for instance in instances])
        chances = np.where(["left" in instance.words for instance in instances], 1 - sure, sure)
        return np.c_[1 - chances, chances]


def explained(instances):
    """The model leans on the verb."""
    rows = Erring().predict(instances)
    weights = (0.1, 0.6, 0.1, 0.05, 0.0)
    return [
        Prediction(i, Explanation(i.id, Erring.labels[r.argmax()], weights, dict(zip(Erring.labels, r, strict=True))))
        for i, r in zip(instances, rows, strict=True)
    ]


def outcomes(predictions):
    """People mark the verb of every true relation."""
    return [
        LabelledPrediction(
            p, p.instance.label, frozenset() if p.instance.label == NO_RELATION else frozenset({0, 1, 2})
        )
        for p in predictions
    ]
