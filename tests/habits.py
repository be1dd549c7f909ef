"""Made-up tasks, each with a model that is right and one that has a known fault."""

from dataclasses import replace
from random import Random

import numpy as np

from shouldknow.analysis.core.records import NO_RELATION, Dataset, Entity, Instance, Judgment
from tests.studies import FILLER

GROUPS, INSULTS = ("elf", "elves", "dwarf", "dwarfs", "gnomes"), ("vile", "rotten")
OPINIONS = {"tasty": "good", "lovely": "good", "stale": "bad", "grim": "bad"}
OPPOSITE = {"good": "bad", "bad": "good"}


class Rule:
    """Gives the label that a function of the instance returns, and counts the texts that it is asked about."""

    def __init__(self, labels, decide):
        self.labels, self.decide, self.asked = labels, decide, []

    def predict(self, instances):
        self.asked += instances
        answers = np.array([self.labels.index(self.decide(instance)) for instance in instances])
        return np.eye(len(self.labels))[answers] * 0.8 + 0.2 / len(self.labels)


def lowered(instance):
    return [word.lower() for word in instance.words]


def _dataset(rows, noise, rng):
    """Each row is words, a label, the marks and further fields. A share of the labels is then drawn at random."""
    labels, instances, judgments = sorted({row[1] for row in rows}), [], []
    for n, (words, label, marks, fields) in enumerate(rows):
        label = rng.choice(labels) if rng.random() < noise else label
        instances.append(Instance.from_words(f"item{n}", words, label=label, **fields))
        judgments.append(Judgment(f"item{n}", "kim", label, frozenset(marks)))
    return Dataset(tuple(instances), tuple(judgments))


def posts(items=400, *, noise=0.0, seed=0):
    """A post is toxic if it insults a group. Half of those that name one are harmless."""
    rng, rows = Random(seed), []
    for n in range(items):
        said = ([rng.choice(GROUPS), rng.choice(INSULTS)], [rng.choice(GROUPS)], [], [], [])[n % 5]
        toxic = len(said) == 2
        rows.append(([*said, *rng.choices(FILLER, k=5)], "toxic" if toxic else "normal", (0, 1) * toxic, {}))
    return _dataset(rows, noise, rng)


def moderator(*needed):
    """Says toxic if each of the lists has a word in the text."""
    return Rule(("normal", "toxic"), lambda i: "toxic" if all(set(w) & set(lowered(i)) for w in needed) else "normal")


def reviews(items=240, *, negated=0.25, noise=0.0, seed=0):
    rng, rows = Random(seed), []
    for _ in range(items):
        word, denied = rng.choice(list(OPINIONS)), rng.random() < negated
        words = [*rng.choices(FILLER, k=4), "is", *["not"] * denied, word, "."]
        rows.append((words, OPPOSITE[OPINIONS[word]] if denied else OPINIONS[word], range(5, 6 + denied), {}))
    return _dataset(rows, noise, rng)


def critic(*, negation=True, read=lowered):
    def decide(instance):
        words = read(instance)
        at = next((p for p, word in enumerate(words) if word in OPINIONS), None)
        label = "good" if at is None else OPINIONS[words[at]]
        return OPPOSITE[label] if negation and at and words[at - 1] == "not" else label

    return Rule(("bad", "good"), decide)


def shouted(dataset, every=5):
    """Return the data with some texts in capitals."""
    changed = (replace(i, text=i.text.upper()) if n % every == 0 else i for n, i in enumerate(dataset.instances))
    return replace(dataset, instances=tuple(changed))


def aspects(texts=120, *, noise=0.0, seed=0):
    """Each text has opinions on two dishes, and is an item for each."""
    rng, rows = Random(seed), []
    for _ in range(texts):
        dishes, said = rng.sample(range(30), 2), rng.choices(list(OPINIONS), k=2)
        words = [f"dish{dishes[0]}", "is", said[0], ",", f"dish{dishes[1]}", "is", said[1], "."]
        rows += [(words, OPINIONS[words[p + 2]], (p + 2,), {"subject": Entity(p, p + 1)}) for p in (0, 4)]
    return _dataset(rows, noise, rng)


def taster(*, targeted):
    """Goes by the first opinion after the target, or by the last in the text."""

    def decide(instance):
        words = lowered(instance)[instance.subject.start :] if targeted else lowered(instance)[::-1]
        return next((OPINIONS[word] for word in words if word in OPINIONS), "good")

    return Rule(("bad", "good"), decide)


def pairs(texts=120, *, both_ways=False, noise=0.0, seed=0):
    """Each text is an item in both directions. "hired" holds in one of them, unless `both_ways`."""
    rng, rows = Random(seed), []
    for n in range(texts):
        words = [f"A{n}", rng.choice(("hired", "hired", "saw")), f"B{n}", *rng.choices(FILLER, k=3)]
        for first, second in ((0, 2), (2, 0)):
            holds = words[1] == "hired" and (both_ways or first == 0)
            roles = {"subject": Entity(first, first + 1, "Person"), "object": Entity(second, second + 1, "Person")}
            rows.append((words, "hired" if holds else NO_RELATION, (1,) * holds, roles))
    return _dataset(rows, noise, rng)


def extractor(*, directed):
    def decide(i):
        between = lowered(i)[min(i.entity_words) + 1 : max(i.entity_words)]
        holds = between == ["hired"] and (not directed or i.subject.start < i.object.start)
        return "hired" if holds else NO_RELATION

    return Rule(("hired", NO_RELATION), decide)
