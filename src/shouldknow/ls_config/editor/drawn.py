"""Relations drawn with Label Studio's own Labels and Relations tags, read as instances."""

import logging
from collections.abc import Callable, Collection, Iterator

from shouldknow.analysis.core.records import Instance, Judgment, Origin
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.formats.annotations.drawings import drawn_instances, linked_types, read_drawings
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.analysis.io.formats.label_studio.results import read_markup
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.payloads import StudioAnnotation, StudioPrediction, StudioTask

log = logging.getLogger(__name__)


class DrawnTask:
    """What people, and perhaps a model, drew on one task. Links that cannot be read give a warning."""

    def __init__(
        self, task: StudioTask, whole: Instance, controls: Controls, prediction: StudioPrediction | None = None
    ) -> None:
        self._answers, self._whole, self._predicted, account = task.answers, whole, prediction is not None, Account()
        results = [annotation.result for annotation in self._answers] + ([prediction.result] if prediction else [])
        self._markups = [read_markup(result, controls, whole.text) for result in results]
        self._drawings = read_drawings(whole, self._markups, controls.support, account.leave_out)
        if account.left_out:
            log.warning("Task %d: left out %s.", task.id, ", ".join(account.omissions()))

    def linked_types(self) -> set[tuple[str, str]]:
        """Return the subject's and the object's type of every linked pair."""
        return linked_types(self._drawings)

    def items(
        self, name_of: Callable[[StudioAnnotation], str], negative_label: str, unlinked: Collection[tuple[str, str]]
    ) -> Iterator[tuple[Instance, list[Submission], str | None]]:
        """Yield each linked pair, and every other with `unlinked` types, with its submissions and predicted label.

        Whoever did not link a pair gives it the negative label.
        """
        for pair, instance in drawn_instances(self._whole, self._drawings, unlinked=unlinked):
            answers, submissions = [drawing.answer(instance, pair, negative_label) for drawing in self._drawings], []
            for annotation, markup, answer in zip(self._answers, self._markups, answers, strict=False):
                if answer:
                    origin = Origin.EDITED if annotation.parent_prediction else Origin.BLIND
                    name, seconds = name_of(annotation), annotation.lead_time
                    judgment = Judgment(instance.id, name, *answer, markup.why, origin, seconds)
                    submissions.append(
                        Submission(judgment, annotation.id, annotation.created_at, starred=annotation.ground_truth)
                    )
            yield instance, submissions, answers[-1][0] if self._predicted and answers[-1] else None
