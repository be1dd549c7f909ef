"""Instances and judgments as Label Studio's JSON export has them."""

from typing import IO, Any

from shouldknow.analysis.core.records import Dataset, Instance, Judgment
from shouldknow.analysis.core.text import spans_of
from shouldknow.analysis.io.files import json_text
from shouldknow.analysis.io.formats.tables.columns import KNOWN
from shouldknow.analysis.io.formats.tables.grid import key_of


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write a task for each instance, with an annotation for each judgment."""
    stream.write("[")
    for number, instance in enumerate(dataset.instances, 1):
        annotations = [_annotation(instance, judgment) for judgment in dataset.judgments_of(instance.id)]
        task = {"id": number, "data": _data(instance), "annotations": annotations}
        stream.write(",\n" * (number > 1) + json_text(task))
    stream.write("]\n")


def _data(instance: Instance) -> dict[str, Any]:
    data: dict[str, Any] = {"text": instance.text, "instance_id": instance.id, "query": instance.query}
    data |= {"gold": instance.label, "group": instance.group}
    for role, entity in (("subject", instance.subject), ("object", instance.object)):
        if entity:
            start, end = instance.characters(entity.start, entity.end)
            data[role] = {"start": start, "end": end, "type": entity.type, "text": instance.name(entity)}
    meta = {name: value for name, value in instance.meta.items() if key_of(name) not in KNOWN}
    return {name: value for name, value in data.items() if value} | meta


def _annotation(instance: Instance, judgment: Judgment) -> dict[str, Any]:
    values: list[tuple[str, str, dict[str, Any]]] = [("label", "choices", {"choices": [judgment.label]})]
    for start, end in spans_of(instance, judgment.highlights):
        span = {"start": start, "end": end, "text": instance.text[start:end]}
        values.append(("rationale", "labels", span | {"labels": ["Rationale"]}))
    if judgment.why:
        values.append(("why", "textarea", {"text": [judgment.why]}))
    result = [
        {"id": f"r{number}", "from_name": name, "to_name": "text", "type": kind, "value": value}
        for number, (name, kind, value) in enumerate(values)
    ]
    return {"completed_by": {"email": judgment.annotator}, "result": result, "lead_time": judgment.seconds}
