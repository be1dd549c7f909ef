"""Relations drawn with Label Studio's own Labels and Relations tags, read as instances."""

from collections.abc import Callable

from shouldknow.analysis.core.records import Instance, Judgment, Origin
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.formats.annotations.drawings import Drawing, drawn_instances
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.analysis.io.formats.label_studio.regions import Entry, span_labels, strings
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.editor.spans import shown_text
from shouldknow.ls_config.payloads import StudioAnnotation, StudioTask


def read_drawn(
    task: StudioTask, controls: Controls, *, name_of: Callable[[int | None], str], negative_label: str
) -> list[tuple[Instance, list[Submission]]]:
    """An instance for each pair that anyone linked. Those who did not link it vote for the negative label."""
    whole = instance_from_text(str(task.id), shown_text(task.data, controls))
    drawings = [_drawing(annotation, whole, controls) for annotation in task.answers]
    found = []
    for pair, instance in drawn_instances(whole, drawings):
        submissions = []
        for annotation, drawing in zip(task.answers, drawings, strict=True):
            judgment = Judgment(
                instance.id,
                name_of(annotation.completed_by),
                *drawing.answer(instance, pair, negative_label),
                why=" ".join(strings(annotation.result, controls.why, "text")),
                origin=Origin.EDITED if annotation.parent_prediction else Origin.BLIND,
                seconds=annotation.lead_time,
            )
            submissions.append(Submission(judgment, annotation.id, annotation.created_at))
        found.append((instance, submissions))
    return found


def _drawing(annotation: StudioAnnotation, whole: Instance, controls: Controls) -> Drawing:
    def is_highlight(entry: Entry) -> bool:
        return entry.get("from_name") == controls.highlights and span_labels(entry)[0] in controls.highlight_labels

    on_text = [e for e in annotation.result if e.get("type") == "relation" or e.get("to_name") == controls.text]
    return Drawing.read(on_text, whole, is_highlight)
