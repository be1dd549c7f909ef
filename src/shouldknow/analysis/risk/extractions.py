"""Predictions with their risks, as the lines that `predict` writes."""

from collections.abc import Iterator, Sequence
from typing import Any

from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.risk.model import RiskModel
from shouldknow.analysis.risk.records import Prediction, Risk, predict

VERSION = 1
_AT_ONCE = 512


def extract(model: Classifier, risk: RiskModel, instances: Sequence[Instance]) -> Iterator[tuple[Prediction, Risk]]:
    """Yield each item's prediction and risk, in order. One that the model does not answer is left out.

    The pairs of a text share a batch, wherever they stand.
    """
    rows: dict[str, list[int]] = {}
    for number, instance in enumerate(instances):
        rows.setdefault(instance.text, []).append(number)
    waiting: dict[int, tuple[Prediction, Risk] | None] = {}
    batch, written = list[int](), 0
    for count, numbers in enumerate(rows.values(), 1):
        batch += numbers
        if len(batch) >= _AT_ONCE or count == len(rows):
            predictions = predict(model, [instances[number] for number in batch])
            found = {id(p.instance): (p, r) for p, r in zip(predictions, risk.predict(predictions), strict=True)}
            waiting.update((number, found.get(id(instances[number]))) for number in batch)
            batch = []
        while written in waiting:
            if pair := waiting.pop(written):
                yield pair
            written += 1


def extraction_record(prediction: Prediction, risk: Risk) -> dict[str, Any]:
    """Return one line of `predict`'s output."""
    instance = prediction.instance
    record = {
        "id": instance.id,
        "text": instance.text,
        "query": instance.query,
        "subject": instance.subject and _entity(instance, instance.subject),
        "object": instance.object and _entity(instance, instance.object),
        "relation" if instance.types else "label": prediction.label,
        "confidence": prediction.confidence and round(prediction.confidence, 4),
        "risk": round(risk.risk, 4),
        "reason": risk.reason,
        "group": instance.group or None,
        "meta": dict(instance.meta) or None,
        "shouldknow": VERSION,
    }
    return {key: value for key, value in record.items() if value is not None}


def _entity(instance: Instance, entity: Entity) -> dict[str, Any]:
    start, end = instance.characters(entity.start, entity.end)
    return {"text": instance.name(entity), "type": entity.type, "start": start, "end": end}
