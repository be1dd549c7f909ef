"""What the model says of the other pairs in the same text. Of two claims that compete, one is usually wrong."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from shouldknow.analysis.core.records import Span
from shouldknow.analysis.risk.features.base import FeatureValues, quoted
from shouldknow.analysis.risk.features.encoding import between
from shouldknow.analysis.risk.records import Prediction


class Rivals:
    name = "rival pairs"

    def __init__(self, others: Iterable[Prediction], negative_label: str) -> None:
        self._negative, self._others = negative_label, _by_text(others)

    def read(self, predictions: Sequence[Prediction]) -> FeatureValues:
        texts = {text: _Pairs([*self._others.get(text, ()), *own]) for text, own in _by_text(predictions).items()}
        values, remarks = np.full((len(predictions), 4), np.nan), [""] * len(predictions)
        for n, prediction in enumerate(predictions):
            if prediction.instance.types:
                values[n], remarks[n] = self._read(prediction, texts[prediction.instance.text])
        return FeatureValues(values, remarks)

    def _read(self, prediction: Prediction, pairs: "_Pairs") -> tuple[list[float], str]:
        # For a negative prediction, the claim at stake is the relation that came second.
        chances = prediction.explanation.probabilities
        relations = (name for name in chances if name != self._negative)
        label = max(relations, key=chances.__getitem__, default=prediction.label)

        def strength(other: Prediction | None) -> float:
            return other.explanation.probabilities.get(label, float(other.label == label)) if other else 0.0

        rivals = [max(group, key=strength, default=None) for group in pairs.rivals_of(prediction)]
        strongest, remark = max(rivals, key=strength), ""
        if strongest and strongest.label == label:
            names = " and ".join(quoted(strongest.instance.name(entity)) for entity in strongest.instance.entities)
            remark = f"it {'also ' * (label == prediction.label)}says {label} of {names}"
        bystanders = len(pairs.starts.intersection(between(prediction.instance)))
        return [*map(strength, rivals), float(np.log1p(bystanders))], remark


class _Pairs:
    """The predictions for one text, by subject and by object."""

    def __init__(self, predictions: Iterable[Prediction]) -> None:
        self._by_subject: dict[Span, dict[Span, Prediction]] = defaultdict(dict)
        self._by_object: dict[Span, dict[Span, Prediction]] = defaultdict(dict)
        for prediction in predictions:
            subject, object = _ends(prediction)
            self._by_subject[subject][object] = self._by_object[object][subject] = prediction
        self.starts = {start for start, _ in (*self._by_subject, *self._by_object)}

    def rivals_of(self, prediction: Prediction) -> list[list[Prediction]]:
        """Return the pairs with the same subject, those with the same object, and the reverse pair."""
        subject, object = _ends(prediction)
        return [
            [other for end, other in self._by_subject[subject].items() if end != object],
            [other for end, other in self._by_object[object].items() if end != subject],
            [reverse] if (reverse := self._by_subject[object].get(subject)) else [],
        ]


def _ends(prediction: Prediction) -> list[Span]:
    return [(entity.start, entity.end) for entity in prediction.instance.entities]


def _by_text(predictions: Iterable[Prediction]) -> dict[str, list[Prediction]]:
    found = defaultdict(list)
    for prediction in predictions:
        if prediction.instance.types:
            found[prediction.instance.text].append(prediction)
    return found
