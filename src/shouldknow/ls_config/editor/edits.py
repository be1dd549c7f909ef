"""Whose answer an annotation is, once it has been changed. Label Studio lets anyone save over anyone's."""

from collections.abc import Sequence
from dataclasses import replace

from shouldknow.analysis.core.records import Origin
from shouldknow.ls_config.editor.codec import Submission
from shouldknow.ls_config.payloads import StudioAnnotation


def is_unchanged(annotation: StudioAnnotation, now: Submission, last: Submission) -> bool:
    """Return whether nobody has saved an answer since `last` was read. A star is not one."""
    if last.digest:
        return last.digest == annotation.digest
    ours, theirs = now.judgment, last.judgment
    return (ours.label, ours.highlights, ours.why) == (theirs.label, theirs.highlights, theirs.why)


def saved_by(annotation: StudioAnnotation, last: Submission | None, token_user: int) -> int | None:
    """Return the user who saved the annotation's answer, or None for a script with our token.

    Such a script makes annotations in other people's names, and so it speaks for them when it changes one too.
    """
    if annotation.updated_by in (None, token_user):
        # The editor adds to the time whenever it saves.
        timed = last is None or annotation.lead_time != (last.lead_time if last.digest else last.judgment.seconds)
        if not (timed and annotation.from_editor):
            return None
    if last is None and (annotation.ground_truth or not annotation.was_changed):
        return annotation.completed_by
    return annotation.updated_by


def with_answer(
    earlier: Sequence[Submission], new: Submission, *, author: str, closed: bool, saw_others: bool
) -> list[Submission]:
    """Return what an annotation stands for after a person saved `new` in it. `earlier` are the whole task's.

    Nobody's answer replaces another person's. It replaces their own unless the task is `closed`, or they have seen
    a colleague's in between: then it is kept beside the first, as late.
    """
    name = new.judgment.annotator
    here = [s for s in earlier if s.annotation_id == new.annotation_id]
    own = [s for s in earlier if s.judgment.annotator == name]
    aided = [s.judgment.origin is Origin.AFTER_OTHERS for s in own]
    knows = saw_others or any(aided) or name != author or any(s.judgment.annotator != name for s in here)
    late = any(not s.late for s in own) and (closed or (knows and not all(aided)))
    if knows:
        # The editor adds the time of everyone who has saved the annotation.
        seconds = new.judgment.seconds if name == author else None
        new = replace(new, judgment=replace(new.judgment, origin=Origin.AFTER_OTHERS, seconds=seconds))
    kept = [replace(s, starred=False) for s in here if s.judgment.annotator != name or (late and not s.late)]
    return [*kept, replace(new, late=late, overwrote=author if name != author else "")]
