"""A manager's annotation of a card, read as verdicts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from pydantic import ValidationError

from shouldknow.analysis.core.records import Decision, FlagKind, Instance, Verdict
from shouldknow.analysis.core.text import words_in
from shouldknow.analysis.io.formats.label_studio.controls import from_option
from shouldknow.analysis.io.formats.label_studio.regions import read_spans, strings
from shouldknow.ls_config.payloads import StudioAnnotation, StudioTask
from shouldknow.ls_config.review.cards import MEMBERS, Member


@dataclass(frozen=True)
class Review:
    verdicts: list[Verdict]
    """The first is on the card's own item, and the rest on its near-duplicates."""
    at: datetime
    as_training: bool
    as_honeypot: bool


def members_of(task: StudioTask) -> list[Member]:
    """Return the items that a card's latest answer was given on, or none if the task is not a card.

    The editor submits the members that it showed, since the card may have been rewritten or replaced meanwhile.
    """
    shown = [text for answer in task.answers[-1:] for text in strings(answer.result, "shown", "text")]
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


def read_review(
    task: StudioTask, instances: Mapping[str, Instance], name_of: Callable[[StudioAnnotation], str]
) -> Review | None:
    """Return the latest verdict on a card, if it has one."""
    members = members_of(task)
    decided = [a for a in task.answers if set(strings(a.result, "verdict", "choices")) & set(Decision)]
    if not decided or not members or members[0].id not in instances:
        return None
    annotation, lead = decided[-1], instances[members[0].id]
    result = annotation.result
    decision = Decision(next(c for c in strings(result, "verdict", "choices") if c in set(Decision)))
    extras = strings(result, "extras", "choices")
    # The editor also submits what was entered under another verdict and then hidden.
    label = (
        next(map(from_option, strings(result, "right_label", "choices")), None)
        if decision is Decision.LABEL_WRONG
        else None
    )
    words = None
    if decision in (Decision.RATIONALE_WRONG, Decision.LABEL_WRONG):
        drawn = words_in(lead, read_spans((e for e in result if e.get("from_name") == "right_words"), lead.text))
        words = drawn | lead.entity_words if drawn or decision is Decision.RATIONALE_WRONG else None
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


def _confirmed(member: Member, decision: Decision) -> str | None:
    """Return the people's label if the manager sided with them against the model. It then overrides gold."""
    sided = decision is Decision.MODEL_WRONG and FlagKind.MODEL_DISAGREES in member.flags
    return member.people_label if sided else None
