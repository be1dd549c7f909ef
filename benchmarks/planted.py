"""Data whose shortcut is known: a faint word planted in real texts, and made-up texts with a true rule."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from shouldknow.analysis.core.records import Dataset, Explanation, Instance, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.counterfactuals.edits import insert_word

SHARE, TIED = 0.03, 0.85


def plant(dataset: Dataset, word: str, label: str, *, tied: float | None, seed: int) -> Dataset:
    """Put the word at a random place in 3% of the items, `tied` of which have the label. Nobody marks it."""
    rng, count = Random(seed), round(SHARE * len(dataset.instances))
    if tied is None:
        chosen = rng.sample(dataset.instances, count)
    else:
        own, others = ([i for i in dataset.instances if (i.label == label) is side] for side in (True, False))
        chosen = rng.sample(own, round(tied * count)) + rng.sample(others, count - round(tied * count))
    edits = {i.id: insert_word(i, word, rng.randint(0, len(i.words))) for i in chosen}
    return Dataset(
        tuple(edits[i.id].instance if i.id in edits else i for i in dataset.instances),
        tuple(
            replace(j, highlights=edits[j.instance_id].carry(j.highlights)) if j.instance_id in edits else j
            for j in dataset.judgments
        ),
    )


class TrueRule:
    """The sum of a text's opinion words decides, and "not" reverses the next one."""

    labels = ("bad", "good")
    OPINIONS = dict.fromkeys(("fine", "lovely", "superb", "sound", "neat"), 1) | dict.fromkeys(
        ("poor", "awful", "dull", "shoddy", "grim"), -1
    )

    def scores(self, instance: Instance) -> list[int]:
        words = [word.lower() for word in instance.words]
        return [self.OPINIONS.get(word, 0) * (-1 if words[p - 1] == "not" else 1) for p, word in enumerate(words)]

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        good = 1 / (1 + np.exp([-2.0 * sum(self.scores(instance)) for instance in instances]))
        return np.column_stack([1 - good, good])

    def explain(self, instances: Sequence[Instance]) -> dict[str, Explanation]:
        found = {}
        for instance, row in zip(instances, self.predict(instances), strict=True):
            weights = tuple(float(score if row.argmax() else -score) for score in self.scores(instance))
            chances = dict(zip(self.labels, row.tolist(), strict=True))
            found[instance.id] = Explanation(instance.id, self.labels[row.argmax()], weights, chances)
        return found

    def data(self, items: int, *, noise: float, seed: int) -> Dataset:
        """Texts of one or three opinions, a fifth of them negated. People mark those that agree with the rule."""
        rng, instances, judgments = Random(seed), [], []
        syllables = ("ba", "de", "ki", "lo", "mu", "ra", "su")
        filler = [a + b + c for a in syllables for b in syllables for c in syllables]
        often = [1 / rank for rank in range(1, len(filler) + 1)]
        for n in range(items):
            clauses = (
                [*rng.choices(filler, often, k=rng.randint(2, 6)), "is", *["not"] * (rng.random() < 0.2), opinion]
                for opinion in rng.choices(list(self.OPINIONS), k=rng.choice((1, 1, 3)))
            )
            instance = instance_from_text(str(n), ", ".join(map(" ".join, clauses)).capitalize() + ".")
            scores = self.scores(instance)
            marks = {p for p, score in enumerate(scores) if score * sum(scores) > 0}
            marks |= {p - 1 for p in marks if instance.words[p - 1] == "not"}
            label = self.labels[(sum(scores) > 0) != (rng.random() < noise)]
            instances.append(replace(instance, label=label))
            judgments.append(Judgment(instance.id, "rule", label, frozenset(marks)))
        return Dataset(tuple(instances), tuple(judgments))
