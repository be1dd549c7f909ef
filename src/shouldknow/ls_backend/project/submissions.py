"""A task's annotations as submissions: who said what, in view of what the store read there before."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from shouldknow.analysis.core.records import Origin
from shouldknow.ls_backend.project.workspace import OpenProject
from shouldknow.ls_backend.store.tasks import Role, TaskRecord
from shouldknow.ls_config.editor.codec import Answer, Codec, Submission
from shouldknow.ls_config.editor.edits import is_unchanged, saved_by, with_answer
from shouldknow.ls_config.editor.screen import labels_in
from shouldknow.ls_config.payloads import StudioAnnotation, StudioTask


def namer(project: OpenProject, stored: Iterable[TaskRecord]) -> Callable[[StudioAnnotation], str]:
    """Return a function from an annotation to its author's name."""
    # With its time, since an annotation's number is used again too.
    earlier = {(s.annotation_id, s.at): s.overwrote or s.judgment.annotator for r in stored for s in r.submissions}
    return lambda annotation: project.workspace.people.name(
        annotation, earlier.get((annotation.id, annotation.created_at))
    )


@dataclass(frozen=True)
class TaskReader:
    project: OpenProject
    codec: Codec
    task: StudioTask
    record: TaskRecord
    served: Collection[Answer]
    """The pre-fills that were given out for it."""

    def read(self) -> TaskRecord:
        """Return the record with the task's submissions and skips as they are now."""
        record, name_of = self.record, namer(self.project, [self.record])
        if self.project.record.attachment:
            # In a team's own project, correcting a colleague's annotation may be the way that they review.
            read = (self._submission(annotation, name_of(annotation)) for annotation in self.task.answers)
            return record.model_copy(update={"submissions": list(filter(None, read))})
        skips = self._skips()
        answers = [a for a in self.task.annotations if skips.get(a.id) != a.digest]
        there = {(annotation.id, annotation.created_at) for annotation in answers}
        found = [s for s in record.submissions if (s.annotation_id, s.at) in there]
        for annotation in sorted(answers, key=lambda a: (a.updated_at, a.id)):
            versions = self._versions(annotation, name_of(annotation), found)
            found = [s for s in found if s.annotation_id != annotation.id] + versions
        return record.model_copy(update={"submissions": found, "skips": skips})

    def _skips(self) -> dict[int, str]:
        """Return what each skip held when it was skipped. An answer that is saved in it later stays a skip there."""
        return {a.id: self.record.skips.get(a.id, a.digest) for a in self.task.annotations if a.was_cancelled}

    def _versions(self, annotation: StudioAnnotation, author: str, earlier: list[Submission]) -> list[Submission]:
        record, people = self.record, self.project.workspace.people
        here = [s for s in earlier if s.annotation_id == annotation.id]
        last, now = here[-1] if here else None, self._submission(annotation, author)
        if last and record.role is Role.TRAINING:
            return here
        if last and now and is_unchanged(annotation, now, last):
            # What was concluded from the moment of saving cannot be read again.
            concluded = last.late or last.judgment.origin is Origin.AFTER_OTHERS or last.imported != now.imported
            return [*here[:-1], replace(last, starred=now.starred) if concluded else now]
        if (user := saved_by(annotation, last, people.token_user)) is None:
            return [now] if now else []
        name = people.name(annotation.model_copy(update={"completed_by": user}), None)
        new = self._submission(annotation, author if user == annotation.completed_by else name, by_hand=True)
        # When its list is clicked in mid-submit, the editor shows a saved answer with another task's choices.
        if new is None or (last and new.judgment.label not in labels_in(self.task.data.get("options"))):
            return here
        if record.role is Role.TRAINING and user != annotation.completed_by:
            return []
        # A complete task is served to nobody, so a new answer on it was begun beside the others.
        saw_others = bool(annotation.parent_annotation) or (not last and record.flagged and record.is_labeled)
        return with_answer(earlier, new, author=author, closed=record.flagged, saw_others=saw_others)

    def _submission(self, annotation: StudioAnnotation, name: str, *, by_hand: bool = False) -> Submission | None:
        instance, warned = self.record.instance, self.record.warned
        return self.codec.submission(instance, self.task, annotation, name, self.served, warned=warned, by_hand=by_hand)
