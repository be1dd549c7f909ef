"""Between a label with highlighted words and the results of an annotation or a prediction."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from shouldknow.analysis.core.records import ABSTENTIONS, Instance, Judgment, Origin
from shouldknow.analysis.core.text import words_in
from shouldknow.analysis.io.formats.label_studio.controls import Controls, as_option, from_option
from shouldknow.analysis.io.formats.label_studio.regions import read_spans, strings
from shouldknow.ls_config.editor.spans import highlight_entries
from shouldknow.ls_config.payloads import Result, StudioAnnotation, StudioTask

_PREFILL = "prefill"
_IMPORTED = re.compile(rf"imported-({'|'.join(Origin)})(-uncounted)?")


@dataclass(frozen=True)
class Answer:
    label: str
    words: frozenset[int]


@dataclass(frozen=True)
class Submission:
    """A judgment, with where and when Label Studio has it."""

    judgment: Judgment
    annotation_id: int
    at: datetime
    imported: bool = False
    starred: bool = False
    """It is marked as ground truth, which makes its label the gold label."""


@dataclass(frozen=True)
class Codec:
    controls: Controls
    negative_label: str

    def encode(self, instance: Instance, answer: Answer, *, prefix: str = _PREFILL) -> Result:
        """Return the result that shows `answer` in the editor."""
        choice = {
            "id": prefix,
            "from_name": self.controls.choices,
            "to_name": self.controls.text,
            "type": "choices",
            "value": {"choices": [answer.label if self.controls.labels else as_option(answer.label)]},
        }
        return [choice, *highlight_entries(instance, answer.words, self.controls, prefix=prefix)]

    def decode(self, instance: Instance, result: Result) -> Answer | None:
        """Return the label and the words exactly as marked, or None if no label was chosen."""
        labels = [label for label in strings(result, self.controls.choices, "choices") if label.strip()]
        regions = (entry for entry in result if entry.get("from_name") == self.controls.highlights)
        return (
            Answer(from_option(labels[0]), words_in(instance, read_spans(regions, instance.text))) if labels else None
        )

    def imported_annotation(self, instance: Instance, judgment: Judgment, user: int) -> dict[str, Any]:
        """Return a judgment as an annotation to import."""
        # Region ids are the one thing that the editor keeps and does not show, so they carry the origin.
        prefix = f"imported-{judgment.origin}" + ("" if judgment.counts else "-uncounted")
        result = self.encode(instance, Answer(judgment.label, judgment.highlights), prefix=prefix)
        if judgment.why and self.controls.why:
            box = {"from_name": self.controls.why, "to_name": self.controls.text, "type": "textarea"}
            result.append(box | {"id": "why", "value": {"text": [judgment.why]}})
        return {"result": result, "completed_by": user, "lead_time": judgment.seconds, "ground_truth": False}

    def submission(
        self,
        instance: Instance,
        task: StudioTask,
        annotation: StudioAnnotation,
        annotator: str,
        served: Collection[Answer],
        *,
        warned: bool = False,
    ) -> Submission | None:
        """Return an annotation as a submission, or None if it has no label.

        `served` are the pre-fills that we gave out. A task that `warned` of a likely error is never blind.
        """
        answer = self.decode(instance, annotation.result)
        if answer is None:
            return None
        marks = (_IMPORTED.fullmatch(str(entry.get("id"))) for entry in annotation.result)
        mark = next(filter(None, marks), None)
        if mark:
            origin = Origin(mark[1])
        else:
            answer = self._as_seen(instance, answer)
            origin = self._origin(instance, task, annotation, answer, served)
            origin = Origin.EDITED if warned and origin is Origin.BLIND else origin
        judgment = Judgment(
            instance.id,
            annotator,
            answer.label,
            answer.words,
            why=" ".join(strings(annotation.result, self.controls.why, "text")),
            origin=origin,
            seconds=annotation.lead_time,
            counts=not (mark and mark[2]),
        )
        return Submission(judgment, annotation.id, annotation.created_at, bool(mark), annotation.ground_truth)

    def _as_seen(self, instance: Instance, answer: Answer) -> Answer:
        """Return the answer as the editor showed it: with the entities marked, and without hidden highlights."""
        if answer.label == self.negative_label or answer.label in ABSTENTIONS:
            return Answer(answer.label, frozenset())
        return Answer(answer.label, answer.words | instance.entity_words)

    def _origin(
        self,
        instance: Instance,
        task: StudioTask,
        annotation: StudioAnnotation,
        answer: Answer,
        served: Collection[Answer],
    ) -> Origin:
        parent = next((p for p in task.predictions if p.id == annotation.parent_prediction), None)
        traces = (f"{entry.get('origin')} {entry.get('id')}" for entry in annotation.result)
        if parent is None and not any("prediction" in trace or _PREFILL in trace for trace in traces):
            return Origin.BLIND
        # A deleted span leaves no trace, so only a comparison tells an edit from an acceptance.
        offered = [self.decode(instance, parent.result)] if parent else served
        untouched = any(self._as_seen(instance, prefill) == answer for prefill in offered if prefill)
        return Origin.ACCEPTED if untouched else Origin.EDITED
