"""A manager's annotation of a card, read as verdicts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import ValidationError

from shouldknow.analysis.core.records import Decision, FlagKind, Instance, Verdict
from shouldknow.analysis.core.text import words_in
from shouldknow.analysis.io.formats.label_studio.controls import from_option
from shouldknow.analysis.io.formats.label_studio.regions import read_spans, strings
from shouldknow.ls_config.editor.keys import BLANK
from shouldknow.ls_config.editor.screen import labels_in
from shouldknow.ls_config.payloads import StudioAnnotation, StudioTask
from shouldknow.ls_config.review.cards import DECISIONS, MEMBERS, Member, stamp_of


@dataclass(frozen=True)
class Review:
    verdicts: list[Verdict]
    """The first is on the card's own item, and the rest on its near-duplicates."""
    at: datetime
    as_training: bool
    as_honeypot: bool


def answers_on(task: StudioTask) -> list[StudioAnnotation]:
    """Return a card's answers, the latest changed last. A verdict that is saved in a skip stays marked as a skip."""
    answers = (a for a in task.annotations if not a.was_cancelled or (a.was_changed and _decision(a)))
    return sorted(answers, key=lambda annotation: (annotation.updated_at, annotation.id))


def members_of(task: StudioTask) -> list[Member]:
    """Return the items that a card's latest answer was given on, or none if the task is not a card.

    The editor submits the members that it showed, since the card may have been rewritten or replaced meanwhile.
    """
    shown = [text for answer in answers_on(task)[-1:] for text in strings(answer.result, "shown", "text")]
    try:
        return MEMBERS.validate_json(shown[0] if shown else str(task.data.get("members")))
    except ValidationError:
        return []


def still_there(task: StudioTask, by_id: Mapping[str, Instance]) -> dict[str, Instance]:
    """Return the instances that the card is about. An id can pass to another text."""
    members = members_of(task)

    def same(member: Member, instance: Instance) -> bool:
        if member.content_key is None:
            return member is not members[0] or instance.text == task.data.get("text")
        return instance.content_key == member.content_key

    return {m.id: by_id[m.id] for m in members if m.id in by_id and same(m, by_id[m.id])}


def misfit(task: StudioTask, instances: Mapping[str, Instance]) -> str:
    """Return why a card's latest verdict cannot count, in words for the manager, or "" if nothing is amiss."""
    members, decided = members_of(task), [a for a in answers_on(task) if _decision(a)]
    if not decided or not members or members[0].id not in instances:
        return ""
    *earlier, annotation = decided
    lead = instances[members[0].id]
    # A click on the list in mid-submit can also bring the settled card back blank.
    settled = any(a.completed_by == annotation.completed_by and not _fault(task, a, lead) for a in earlier)
    if settled and annotation.from_editor and not annotation.was_changed:
        return "The card already had this reviewer's verdict. To change that, press a key and update it."
    return _fault(task, annotation, lead)


def _fault(task: StudioTask, annotation: StudioAnnotation, lead: Instance) -> str:
    label = _right_label(annotation)
    stamps = {stamp for stamp in strings(annotation.result, "stamp", "choices") if stamp != BLANK}
    if stamps - {stamp_of(lead.id)} or (label and label not in labels_in(task.data.get("label_options"))):
        return "It was given with another card's choices. Press its key again."
    if _decision(annotation) is Decision.RATIONALE_WRONG and not _drawn(annotation, lead):
        return "“The rationale is wrong” needs the right words. Drag over them."
    return ""


def read_review(
    task: StudioTask, instances: Mapping[str, Instance], name_of: Callable[[StudioAnnotation], str]
) -> Review | None:
    """Return the latest verdict on a card, if it has one."""
    members = members_of(task)
    decided = [(annotation, decision) for annotation in answers_on(task) if (decision := _decision(annotation))]
    if not decided or not members or members[0].id not in instances:
        return None
    (annotation, decision), lead = decided[-1], instances[members[0].id]
    result, label = annotation.result, _right_label(annotation)
    extras = strings(result, "extras", "choices")
    # The editor also submits what was entered under another verdict and then hidden.
    drawn = _drawn(annotation, lead) if decision in (Decision.RATIONALE_WRONG, Decision.LABEL_WRONG) else None
    words = drawn | lead.entity_words if drawn else None
    # Words drawn on one sentence say nothing about another's, so those come back on a card of their own.
    covered = members[:1] if "only_first" in extras or decision is Decision.RATIONALE_WRONG else members
    verdicts = [
        Verdict(
            member.id,
            decision,
            reviewer=name_of(annotation),
            label=label or _confirmed(member, decision),
            highlights=words if member is members[0] else None,
            note=" ".join(strings(result, "comment", "text")),
            flags=member.flags,
            model_label=member.model_label,
            model_words=frozenset(member.model_words),
        )
        for member in covered
        if member.id in instances
    ]
    return Review(verdicts, annotation.updated_at, "training" in extras, "honeypot" in extras)


def outcome(verdict: Verdict | None, fault: str) -> str:
    """Return what the list says of a card: the verdict that stands, and why a later one does not."""
    if verdict is None:
        return f"Not counted. {fault}" if fault else ""
    said = DECISIONS[verdict.decision]
    if verdict.decision is Decision.LABEL_WRONG and verdict.label:
        said += f": it is {verdict.label}"
    return f"{said}. A later change is not counted. {fault}" if fault else said


def _decision(annotation: StudioAnnotation) -> Decision | None:
    return next((Decision(c) for c in strings(annotation.result, "verdict", "choices") if c in set(Decision)), None)


def _right_label(annotation: StudioAnnotation) -> str | None:
    chosen = strings(annotation.result, "right_label", "choices")
    labels = (from_option(value) for value in chosen if value != BLANK)
    return next(labels, None) if _decision(annotation) is Decision.LABEL_WRONG else None


def _drawn(annotation: StudioAnnotation, instance: Instance) -> frozenset[int]:
    regions = (entry for entry in annotation.result if entry.get("from_name") == "right_words")
    return words_in(instance, read_spans(regions, instance.text))


def _confirmed(member: Member, decision: Decision) -> str | None:
    """Return the people's label if the manager sided with them against the model. It then overrides gold."""
    sided = decision is Decision.MODEL_WRONG and FlagKind.MODEL_DISAGREES in member.flags
    return member.people_label if sided else None
