"""An export as instances: one for each task or, where relations were drawn, one for each linked pair."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance, Judgment, Origin
from shouldknow.analysis.core.text import instance_from_text, words_in
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.annotations.drawings import Drawing, drawn_instances
from shouldknow.analysis.io.formats.base import Name, ReadOptions, SeenIds, check_entities, check_names
from shouldknow.analysis.io.formats.jsonl import EntityRecord
from shouldknow.analysis.io.formats.label_studio.regions import (
    EVIDENCE,
    Entry,
    read_span,
    read_spans,
    span_labels,
    strings,
    text_of_html,
    value_of,
)
from shouldknow.analysis.io.formats.label_studio.tasks import ExportedAnnotation, ExportedTask, read_tasks
from shouldknow.analysis.io.formats.tables.columns import choose_columns

MARKED = "marked"
"""The label of a judgment in a project that has spans and no choices."""

Item = tuple[Instance, list[tuple[ExportedAnnotation, Judgment]]]
_NAME = TypeAdapter(Name)
log = logging.getLogger(__name__)


def read(source: TextFile, options: ReadOptions) -> Dataset:
    tasks = read_tasks(source, options)
    entries = [entry for _, task in tasks for answer in task.answers for entry in answer.result]
    drawn = any(entry.get("type") == "relation" for entry in entries) and not options.columns.get("label")
    with source.at(None):
        control = None if drawn else _choice_control(entries, options.columns.get("label"))
    items: list[Item] = []
    wholes, seen = [], SeenIds()
    for place, task in tasks:
        with source.at(place):
            wholes.append(_instance(task, options.columns))
    unlinked = _linked_types(tasks, wholes) if drawn and options.negatives else ()
    for (place, task), whole in zip(tasks, wholes, strict=True):
        with source.at(place):
            seen.add(whole.id, place)
            items += _pairs(task, whole, unlinked) if drawn else [_whole(task, whole, control)]
    if control and (lost := sum(len(task.answers) for _, task in tasks) - sum(len(judged) for _, judged in items)):
        log.warning("%s: left out %d annotations in which no label was chosen.", source.path, lost)
    if tasks and tasks[0][1].data.keys() >= {"item", "html", "options"}:
        log.warning(
            "%s is of a project that shouldknow made. `shouldknow export` also gives its entities.", source.path
        )
    alone = all(len(task.answers) <= 1 for _, task in tasks)
    instances = (_with_gold(*item, alone=alone) if drawn or control else item[0] for item in items)
    return Dataset(tuple(instances), tuple(judgment for _, judged in items for _, judgment in judged))


def _with_gold(instance: Instance, judged: Sequence[tuple[ExportedAnnotation, Judgment]], *, alone: bool) -> Instance:
    """An annotation starred as ground truth is gold. So is the only one, where no task was annotated twice."""
    starred = [judgment.label for annotation, judgment in judged if annotation.ground_truth]
    only = [judgment.label for _, judgment in judged if alone and not judgment.abstains]
    return replace(instance, label=next(filter(None, (*starred, instance.label, *only)), None))


def _choice_control(entries: Sequence[Entry], named: str | None) -> str | None:
    # Choices about one region carry its offsets.
    whole_text = (e for e in entries if e.get("type") == "choices" and "start" not in value_of(e))
    controls = sorted({str(entry.get("from_name")) for entry in whole_text})
    chosen = controls if named is None else [name for name in controls if name.lower() == named.lower()]
    if len(chosen) > 1 or (named and not chosen):
        raise InputError(f"its choices are: {', '.join(controls) or 'none'}. Name one with --column label=NAME.")
    return chosen[0] if chosen else None


def _instance(task: ExportedTask, named: Mapping[str, str]) -> Instance:
    data, entries = dict(task.data), [entry for answer in task.answers for entry in answer.result]
    html = any(entry.get("type") == "hypertextlabels" for entry in entries)
    names, given = list(data), {role: name for role, name in named.items() if role not in ("label", "why")}
    # A text control is usually named after the field that it shows.
    targets = [name for name in names if any(entry.get("to_name") == name for entry in entries)]
    if "text" not in given and len(targets) == 1:
        given["text"] = targets[0]
    columns = choose_columns(names, given, ("text", "query", "group", "gold"))
    found = {role: data.pop(names[column], None) for role, column in columns.items()}
    texts = [name for name, value in data.items() if isinstance(value, str)]
    if "text" not in found and not texts:
        raise InputError("the task has no text. Fill it in, or remove the task.")
    if "text" not in found and len(texts) != 1:
        raise InputError(f"the text could be in any of: {', '.join(data)}. Name one with --column text=NAME.")
    text = _plain(found["text"] if "text" in found else data.pop(texts[0]))
    if html:
        text = text_of_html(_plain(data.pop("html")) if "html" in data and "text" not in named else text)
    entities = {role: data.pop(role) for role in ("subject", "object") if isinstance(data.get(role), dict)}
    spans = {role: EntityRecord.model_validate(entity) for role, entity in entities.items()}
    fields: dict[str, Any] = {role: (entity.start, entity.end, entity.type) for role, entity in spans.items()}
    id, label, group = (
        _NAME.validate_python("" if v is None else v)
        for v in (data.pop("instance_id", task.id), found.get("gold"), found.get("group"))
    )
    query = _plain(found.get("query")) or None
    return check_entities(
        instance_from_text(id or task.id, text, label=label or None, group=group, query=query, meta=data, **fields)
    )


def _plain(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def _judgment(instance: Instance, annotation: ExportedAnnotation, label: str, words: frozenset[int]) -> Judgment:
    check_names([label])
    boxes = (entry for entry in annotation.result if entry.get("type") == "textarea")
    return Judgment(
        instance.id,
        annotation.completed_by or "unknown",
        label,
        words,
        why=" ".join(text for box in boxes for text in strings([box], box.get("from_name"), "text")),
        origin=_origin(annotation),
        seconds=None if annotation.lead_time is None else max(annotation.lead_time, 0),
    )


def _origin(annotation: ExportedAnnotation) -> Origin:
    origins = {str(entry.get("origin")) for entry in annotation.result if entry.get("type") != "relation"}
    if origins == {"prediction"}:
        return Origin.ACCEPTED
    prefilled = annotation.parent_prediction or any(origin.startswith("prediction") for origin in origins)
    return Origin.EDITED if prefilled else Origin.IMPORTED


def _is_evidence(entry: Entry) -> bool:
    return any(map(EVIDENCE.search, [str(entry.get("from_name")), *span_labels(entry)]))


def _whole(task: ExportedTask, instance: Instance, control: str | None) -> Item:
    judged, typed = [], []
    for annotation in task.answers:
        labels = [label.strip() for label in strings(annotation.result, control, "choices")] if control else [MARKED]
        if len(labels) > 1:
            raise InputError(f"an annotation has several labels ({', '.join(labels)}), and shouldknow needs one.")
        regions = [entry for entry in annotation.result if span_labels(entry) and entry.get("type") != "choices"]
        if lost := [entry for entry in regions if read_span(entry, instance.text) is None]:
            log.warning("Task %s: left out %d spans whose offsets are not in its text.", task.id, len(lost))
        if labels and labels[0]:
            spans = read_spans(list(filter(_is_evidence, regions)) or regions, instance.text)
            judged.append((annotation, _judgment(instance, annotation, labels[0], words_in(instance, spans))))
        found = ((read_span(entry, instance.text), span_labels(entry)[0]) for entry in regions)
        typed += [{"start": span[0], "end": span[1], "type": kind} for span, kind in found if span]
    return (replace(instance, meta={**instance.meta, "spans": typed}) if typed and not control else instance), judged


def _drawings(task: ExportedTask, whole: Instance) -> list[Drawing]:
    return [Drawing.read(answer.result, whole, _is_evidence) for answer in task.answers]


def _linked_types(tasks: Sequence[tuple[str, ExportedTask]], wholes: Sequence[Instance]) -> set[tuple[str, str]]:
    drawings = (d for (_, task), whole in zip(tasks, wholes, strict=True) for d in _drawings(task, whole))
    return {(drawing.types[head], drawing.types[tail]) for drawing in drawings for head, tail in drawing.relations}


def _pairs(task: ExportedTask, whole: Instance, unlinked: Collection[tuple[str, str]]) -> Iterator[Item]:
    drawings = _drawings(task, whole)
    for pair, instance in drawn_instances(whole, drawings, unlinked=unlinked):
        answers = zip(task.answers, (drawing.answer(instance, pair, NO_RELATION) for drawing in drawings), strict=True)
        yield instance, [(annotation, _judgment(instance, annotation, *answer)) for annotation, answer in answers]
