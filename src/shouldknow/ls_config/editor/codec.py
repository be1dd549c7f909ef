"""Between a label with highlighted words and the results of an annotation or a prediction."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from shouldknow.analysis.core.records import ABSTENTIONS, Instance, Judgment, Origin
from shouldknow.analysis.core.text import words_in
from shouldknow.analysis.io.formats.annotations.markup import only_label
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.analysis.io.formats.label_studio.results import read_markup, why_of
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
    digest: str = ""
    lead_time: float | None = None
    """With `digest`, how the annotation stood when this was read."""
    overwrote: str = ""
    """The annotation's author, if that is someone else."""
    late: bool = False
    """A second answer that may have been copied. The person's first one stands."""


@dataclass(frozen=True)
class Codec:
    controls: Controls
    negative_label: str

    def encode(self, instance: Instance, answer: Answer, *, prefix: str = _PREFILL) -> Result:
        """Return the result that shows `answer` in the editor."""
        tag = self.controls.choices
        assert tag is not None
        target = self.controls.text.name if self.controls.text.name in tag.targets else tag.targets[0]
        choice = {"id": prefix, "from_name": tag.name, "to_name": target, "type": tag.kind}
        highlights = highlight_entries(instance, answer.words, self.controls, prefix=prefix)
        return [choice | {"value": {tag.kind: [tag.option(answer.label)]}}, *highlights]

    def decode(self, instance: Instance, result: Result) -> Answer | None:
        """Return the label and the words exactly as marked, or None if no label was chosen."""
        markup = read_markup(result, self.controls, instance.text)
        spans = (region.span for region in markup.regions if self.controls.support.covers(region))
        return Answer(label, words_in(instance, spans)) if (label := only_label(markup.labels)) else None

    def imported_annotation(self, instance: Instance, judgment: Judgment, user: int) -> dict[str, Any]:
        """Return a judgment as an annotation to import."""
        # Region ids are the one thing that the editor keeps and does not show, so they carry the origin.
        prefix = f"imported-{judgment.origin}" + ("" if judgment.counts else "-uncounted")
        result = self.encode(instance, Answer(judgment.label, judgment.highlights), prefix=prefix)
        if judgment.why and self.controls.why:
            box = {"from_name": self.controls.why, "to_name": self.controls.text.name, "type": "textarea"}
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
        by_hand: bool = False,
    ) -> Submission | None:
        """Return an annotation as a submission, or None if it has no label.

        `served` are the pre-fills that we gave out. A task that `warned` of a likely error is never blind.
        One that was saved `by_hand` is not an imported one, even if it began as that.
        """
        answer = self.decode(instance, annotation.result)
        if answer is None:
            return None
        marks = (_IMPORTED.fullmatch(str(entry.get("id"))) for entry in annotation.result)
        mark = None if by_hand else next(filter(None, marks), None)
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
            why=why_of(annotation.result),
            origin=origin,
            seconds=annotation.lead_time,
            counts=not (mark and mark[2]),
        )
        state = annotation.ground_truth, annotation.digest, annotation.lead_time
        return Submission(judgment, annotation.id, annotation.created_at, bool(mark), *state)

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
