"""Made-up reviews in which the marked word decides the label, and a shortcut usually agrees with it."""

from random import Random

from shouldknow.analysis.core.records import Dataset, Instance, Judgment
from shouldknow.analysis.learning.items import TrainingItem

CUES = {"good": ["great", "lovely", "fine", "superb", "tasty"], "bad": ["awful", "dull", "poor", "stale", "rude"]}
SHORTCUTS = {"good": ["monday", "terrace"], "bad": ["friday", "cellar"]}
OTHER = {"good": "bad", "bad": "good"}


def reviews(count, seed=0, *, agreeing=0.9):
    rng, items = Random(seed), []
    for number in range(count):
        label = ("good", "bad")[number % 2]
        cue, shortcuts = rng.choice(CUES[label]), SHORTCUTS[label if rng.random() < agreeing else OTHER[label]]
        words = [cue, *shortcuts, *(f"w{rng.randrange(60)}" for _ in range(7))]
        rng.shuffle(words)
        instance = Instance.from_words(f"{seed}-{number}", words, label=label)
        items.append(TrainingItem(instance, frozenset({words.index(cue)})))
    return items


def instances(items):
    return [item.instance for item in items]


def as_dataset(items, seconds=None):
    judgments = (Judgment(i.instance.id, "ann", i.instance.label, i.rationale, seconds=seconds) for i in items)
    return Dataset(tuple(instances(items)), tuple(judgments))


def accuracy(model, items):
    said = model.predict(instances(items)).argmax(axis=1)
    return sum(model.labels[n] == item.instance.label for n, item in zip(said, items, strict=True)) / len(items)
