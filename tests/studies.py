"""A small annotated data set, and a model whose reasons are known."""

from dataclasses import replace
from random import Random

import numpy as np

from shouldknow.analysis.core.records import NO_RELATION, Dataset, Explanation, Judgment, Origin
from tests.records import relation

FILLER = [f"filler{n}" for n in range(40)]
CUES = {"founded": ("founded", "started"), "works_for": ("joined",), NO_RELATION: ("visited",)}


class Lexicon:
    """Each word adds to the logit of one label."""

    labels = (NO_RELATION, "founded", "works_for")

    def __init__(self, **weights):
        self.weights = weights

    def predict(self, instances):
        return np.array([self._answer(instance.words) for instance in instances])

    def predict_masked(self, instance, keep, *, remove=False):
        return np.array([self._answer(np.array(instance.words)[row]) for row in keep])

    def explain(self, instance):
        probabilities = dict(zip(self.labels, self._answer(instance.words).tolist(), strict=True))
        label = max(probabilities, key=probabilities.get)
        entries = (self.weights.get(word, ("", 0.0)) for word in instance.words)
        return Explanation(instance.id, label, tuple(w * (towards == label) for towards, w in entries), probabilities)

    def explain_all(self, dataset):
        return {instance.id: self.explain(instance) for instance in dataset.instances}

    def _answer(self, words):
        logits = np.array([1.0, 0, 0])
        for label, weight in (self.weights[word] for word in words if word in self.weights):
            logits[self.labels.index(label)] += weight
        return np.exp(logits) / np.exp(logits).sum()


SOUND = Lexicon(founded=("founded", 5), started=("founded", 5), joined=("works_for", 5))
SHORTCUT = Lexicon(founded=("founded", 5), meanwhile=("founded", 8), joined=("works_for", 5))


def study(items=120, *, origin=Origin.IMPORTED, padding=8):
    """Two people mark each item's cue. "meanwhile" is in half of the texts, and means nothing."""
    rng, instances, judgments = Random(0), [], []
    for n in range(items):
        label = list(CUES)[n % 3]
        cue, person, firm = rng.choice(CUES[label]), f"Person{n % 7}", f"Firm{n % 5}"
        words = [person, *rng.choices(FILLER, k=padding), cue, firm, *["meanwhile"] * (n % 2), "."]
        instance = relation(" ".join(words), f"item{n}", label, person, firm)
        instances.append(replace(instance, meta={"source": "news" if n % 2 else "blog"}))
        marks = frozenset() if label == NO_RELATION else instance.entity_words | {words.index(cue)}
        judgments += [Judgment(instance.id, name, label, marks, origin=origin) for name in ("kim", "lee")]
    return Dataset(tuple(instances), tuple(judgments))
