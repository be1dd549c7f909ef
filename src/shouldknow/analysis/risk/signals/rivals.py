"""What the model says of the other pairs in the same text. Of two claims that compete, one is usually wrong."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from shouldknow.analysis.risk.encoding import between
from shouldknow.analysis.risk.records import Prediction
from shouldknow.analysis.risk.signals.base import Reading, quoted


class Rivals:
    name = "rival pairs"

    def __init__(self, others: Iterable[Prediction], negative_label: str) -> None:
        self._negative, self._others = negative_label, _by_text(others)

    def read(self, predictions: Sequence[Prediction]) -> Reading:
        fresh, values, remarks = _by_text(predictions), np.full((len(predictions), 4), np.nan), []
        for row, prediction in zip(values, predictions, strict=True):
            text = prediction.instance.text
            remark = ""
            if prediction.instance.types:
                row[:], remark = self._read(prediction, (self._others.get(text, {}) | fresh[text]).values())
            remarks.append(remark)
        return Reading(values, remarks)

    def _read(self, prediction: Prediction, siblings: Iterable[Prediction]) -> tuple[list[float], str]:
        instance, chances = prediction.instance, prediction.explanation.probabilities
        # For a negative prediction, the claim at stake is the relation that came second.
        label = max(
            (name for name in chances if name != self._negative), key=chances.__getitem__, default=prediction.label
        )
        inner, inside = between(instance), set()
        strengths, remark = [0.0, 0.0, 0.0], ""
        for other in siblings:
            inside |= {entity.start for entity in other.instance.entities if entity.start in inner}
            subject, object = other.instance.subject, other.instance.object
            ways = (subject == instance.subject, object == instance.object, (object, subject) == instance.entities)
            if sum(ways) != 1:
                continue
            strength = other.explanation.probabilities.get(label, float(other.label == label))
            if strength > max(strengths) and other.label == label:
                names = " and ".join(quoted(other.instance.name(entity)) for entity in other.instance.entities)
                remark = f"it {'also ' * (label == prediction.label)}says {label} of {names}"
            strengths[ways.index(True)] = max(strengths[ways.index(True)], strength)
        return [*strengths, float(np.log1p(len(inside)))], remark


def _by_text(predictions: Iterable[Prediction]) -> dict[str, dict[object, Prediction]]:
    found: dict[str, dict[object, Prediction]] = defaultdict(dict)
    for prediction in predictions:
        if prediction.instance.types:
            found[prediction.instance.text][prediction.instance.entities] = prediction
    return found
