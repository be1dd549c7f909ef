"""Writes a data set in our jsonl format."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from shouldknow.analysis.core.records import Dataset, Entity, Instance, Judgment, Origin, Span, Verdict
from shouldknow.analysis.core.text import line_starts, runs, spans_of
from shouldknow.analysis.io.files import write_json_lines, writing
from shouldknow.analysis.io.formats.jsonl.reading import VERSION


def spans_in_file(instance: Instance, positions: Iterable[int]) -> list[Span]:
    """Return word positions as this format writes them for `instance`."""
    return runs(positions) if instance.pretokenised else spans_of(instance, positions)


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "", {}, ())}


def _entity_record(instance: Instance, entity: Entity | None) -> dict[str, Any] | None:
    if entity is None:
        return None
    span = entity.start, entity.end
    start, end = span if instance.pretokenised else instance.characters(*span)
    return _present({"start": start, "end": end, "type": entity.type})


def _judgment_record(instance: Instance, judgment: Judgment) -> dict[str, Any]:
    return _present(
        {
            "annotator": judgment.annotator,
            "label": judgment.label,
            "highlights": spans_in_file(instance, judgment.highlights),
            "why": judgment.why,
            "origin": None if judgment.origin is Origin.IMPORTED else judgment.origin,
            "seconds": judgment.seconds if 0 <= (judgment.seconds or 0) < math.inf else None,
            "counts": None if judgment.counts else False,
            "changed_to": judgment.changed_to,
        }
    )


def _verdict_record(instance: Instance, verdict: Verdict) -> dict[str, Any]:
    return _present(
        {
            "decision": verdict.decision,
            "reviewer": verdict.reviewer,
            "label": verdict.label,
            "highlights": None if verdict.highlights is None else spans_in_file(instance, verdict.highlights),
            "note": verdict.note,
            "flags": verdict.flags,
            "model_label": verdict.model_label,
            "model_highlights": spans_in_file(instance, verdict.model_words) or None,
        }
    )


def record_of(dataset: Dataset, instance: Instance) -> dict[str, Any]:
    """Return an instance's line. A project's data keeps the layout of its export."""
    exported = None
    if dataset.unfinished is not None:
        exported = {"gold": instance.label, "finished": instance.id not in dataset.unfinished}
    # A script can store an empty choice in Label Studio, which is no answer.
    judgments = [judgment for judgment in dataset.judgments_of(instance.id) if judgment.label.strip()]
    return _present(
        {
            "id": instance.id,
            **({"words": instance.words} if instance.pretokenised else {"text": instance.text}),
            "lines": (instance.pretokenised and line_starts(instance)) or None,
            "subject": _entity_record(instance, instance.subject),
            "object": _entity_record(instance, instance.object),
            "query": instance.query,
            "label": dataset.known_label(instance.id) if exported else instance.label,
            "group": instance.group,
            "meta": dict(instance.meta),
            "judgments": [_judgment_record(instance, j) for j in judgments] or None,
            "verdicts": [_verdict_record(instance, v) for v in dataset.verdicts_of(instance.id)] or None,
            "exhaustive": None if dataset.exhaustive else False,
            "shouldknow": VERSION,
            "aggregate": exported,
        }
    ) | ({"query": ""} if instance.query == "" else {})


def write(dataset: Dataset, stream: IO[str]) -> None:
    """Write one line for each instance, with its judgments and verdicts."""
    write_json_lines(stream, (record_of(dataset, instance) for instance in dataset.instances))


def write_instances(path: Path, instances: Iterable[Instance]) -> None:
    """Write instances without judgments, one at a time."""
    with writing(path) as stream:
        write_json_lines(stream, (record_of(Dataset(()), instance) for instance in instances))
