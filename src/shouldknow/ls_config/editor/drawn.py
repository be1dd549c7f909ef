"""Relations drawn with Label Studio's own Labels and Relations tags, read as instances."""

import logging
from collections.abc import Callable, Collection

from shouldknow.analysis.core.records import Instance, Judgment, Origin
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.formats.annotations.drawings import drawn_instances, read_drawings
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.analysis.io.formats.label_studio.results import read_markup
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.payloads import StudioAnnotation, StudioTask

log = logging.getLogger(__name__)


def read_drawn(
    task: StudioTask,
    controls: Controls,
    *,
    name_of: Callable[[StudioAnnotation], str],
    negative_label: str,
    unlinked: Collection[tuple[str, str]] = (),
) -> list[tuple[Instance, list[Submission]]]:
    """Return an instance for each pair that anyone linked, and for every other whose types are among `unlinked`.

    Those who did not link a pair vote for the negative label. Links that cannot be read give a warning.
    """
    whole, account = instance_from_text(str(task.id), controls.text_of(task.data)), Account()
    markups = [read_markup(annotation.result, controls, whole.text) for annotation in task.answers]
    drawings = read_drawings(whole, markups, controls.support, account.leave_out)
    if account.left_out:
        log.warning("Task %d: left out %s.", task.id, ", ".join(account.omissions()))
    found = []
    for pair, instance in drawn_instances(whole, drawings, unlinked=unlinked):
        submissions = []
        for annotation, markup, drawing in zip(task.answers, markups, drawings, strict=True):
            if answer := drawing.answer(instance, pair, negative_label):
                origin = Origin.EDITED if annotation.parent_prediction else Origin.BLIND
                judgment = Judgment(instance.id, name_of(annotation), *answer, markup.why, origin, annotation.lead_time)
                submissions.append(
                    Submission(judgment, annotation.id, annotation.created_at, starred=annotation.ground_truth)
                )
        found.append((instance, submissions))
    return found
