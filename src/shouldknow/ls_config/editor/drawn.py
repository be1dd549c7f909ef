"""Relations drawn with Label Studio's own Labels and Relations tags, read as instances."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from shouldknow.analysis.records import Instance, Judgment, Origin, Span
from shouldknow.analysis.words import instance_from_text, words_in
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.editor.controls import Controls
from shouldknow.ls_config.editor.spans import read_span, shown_text, span_labels, strings
from shouldknow.ls_config.payloads import Annotation, Task

UNNAMED = "related"
"""The label of a relation that was drawn and not named."""


@dataclass(frozen=True)
class _Drawing:
    types: dict[Span, str]
    relations: dict[tuple[Span, Span], str]
    highlights: list[Span]


def read_drawn(
    task: Task, controls: Controls, *, name_of: Callable[[int | None], str], negative_label: str
) -> list[tuple[Instance, list[Submission]]]:
    """An instance for each pair that anyone linked. Those who did not link it vote for the negative label."""
    text = shown_text(task.data, controls)
    whole = instance_from_text(str(task.id), text)
    drawings = [(annotation, _drawing(annotation, whole, controls)) for annotation in task.answers]
    types: dict[Span, Counter[str]] = defaultdict(Counter)
    for _, drawing in drawings:
        for span, kind in drawing.types.items():
            types[span][kind] += 1
    found = []
    for pair in sorted({pair for _, drawing in drawings for pair in drawing.relations}):
        subject, object = ((*span, max(sorted(types[span]), key=types[span].__getitem__)) for span in pair)
        id = ":".join([str(task.id), *(f"{start}-{end}" for start, end in pair)])
        instance = instance_from_text(id, text, subject=subject, object=object, group=str(task.id))
        submissions = []
        for annotation, drawing in drawings:
            label = drawing.relations.get(pair, negative_label)
            words = words_in(instance, drawing.highlights) | instance.entity_words
            judgment = Judgment(
                id,
                name_of(annotation.completed_by),
                label,
                frozenset() if label == negative_label else words,
                why=" ".join(strings(annotation.result, controls.why, "text")),
                origin=Origin.EDITED if annotation.parent_prediction else Origin.BLIND,
                seconds=annotation.lead_time,
            )
            submissions.append(Submission(judgment, annotation.id, annotation.created_at))
        found.append((instance, submissions))
    return found


def _drawing(annotation: Annotation, whole: Instance, controls: Controls) -> _Drawing:
    drawing, entities = _Drawing({}, {}, []), {}
    for entry in annotation.result:
        span, labels = read_span(entry, whole.text), span_labels(entry)
        if span is None or not labels or entry.get("to_name") != controls.text:
            continue
        if entry.get("from_name") == controls.highlights and labels[0] in controls.highlight_labels:
            drawing.highlights.append(span)
        elif words := words_in(whole, [span]):
            # Snapped to words, so that two people's slightly different drags are one entity.
            entities[str(entry.get("id"))] = span = whole.characters(min(words), max(words) + 1)
            drawing.types[span] = labels[0]
    for entry in annotation.result:
        head, tail = entities.get(str(entry.get("from_id"))), entities.get(str(entry.get("to_id")))
        if entry.get("type") == "relation" and head and tail and head != tail:
            pair = (tail, head) if entry.get("direction") == "left" else (head, tail)
            drawing.relations[pair] = str((entry.get("labels") or [UNNAMED])[0])
    return drawing
