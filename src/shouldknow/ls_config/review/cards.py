"""The review project's config, and the data of a card for a group of flagged items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Decision, Flag, FlagKind
from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.report.sentence import render_sentence
from shouldknow.ls_config.editor.screen import ask, option, text_html
from shouldknow.ls_config.rendering import templates
from shouldknow.ls_config.scheme import ProjectFile
from shouldknow.ls_config.tabs import flag_values

DECISIONS = {
    Decision.MODEL_WRONG: "The model is wrong",
    Decision.LABEL_WRONG: "The label is wrong",
    Decision.RATIONALE_WRONG: "The rationale is wrong",
    Decision.REASON_ACCEPTABLE: "The model's reason is acceptable",
    Decision.GUIDELINE_GAP: "The guideline has a gap",
    Decision.DISMISS: "Dismiss",
}
CARD_KEYS = ("priority", "alignment", "note", "html", "card", "label_options", "members")
"""The keys of `card_data` from which the others follow."""
_LABEL_HOTKEYS = "qwetyuiop"


@dataclass(frozen=True)
class Member:
    """An item on a card, as it stood when shown. The card carries this, so its verdict stands alone."""

    id: str
    flags: tuple[FlagKind, ...]
    model_label: str | None
    model_words: tuple[int, ...]
    people_label: str | None
    content_key: str | None = None


MEMBERS = TypeAdapter(list[Member])


def review_config(*, reusable: bool) -> str:
    """Return the labeling config. With `reusable`, an item can become a training task or a honeypot."""
    return templates.get_template("review.xml").render(decisions=DECISIONS, reusable=reusable)


def review_instructions(manager_page: str | None) -> str:
    """Return the managers' instructions as HTML."""
    return templates.get_template("review_instructions.html").render(manager_page=manager_page)


def card_data(
    file: ProjectFile, group: Sequence[tuple[Assessment, list[Flag]]], *, report: str | None
) -> dict[str, Any]:
    """Return the task data of a card, which shows the first item of `group` in full."""
    (lead, flags), similar = group[0], [item for item, _ in group[1:]]
    instance = lead.instance
    members = [
        Member(
            item.instance.id,
            tuple(flag.kind for flag in raised),
            item.explanation.label if item.explanation else None,
            tuple(sorted(item.evidence)),
            item.consensus.label,
            item.instance.content_key,
        )
        for item, raised in group
    ]
    offered = {*file.offered(instance), *lead.consensus.votes, instance.label, members[0].model_label}
    labels = [name for name in file.label_names if name in offered]
    hotkeys = dict(zip(labels, _LABEL_HOTKEYS, strict=False))
    return {
        "text": instance.text,
        **flag_values(lead, flags),
        "similar": len(similar),
        "note": templates.get_template("flag_note.html").render(flags=flags, link=None),
        "html": text_html(instance, lead.shown_statuses),
        "card": templates.get_template("review_card.html").render(
            item=lead,
            similar=similar,
            one_cause=all(flag.finding for flag in flags),
            report=report,
            ask=lambda label: ask(file, label, instance),
            quote=lambda words: phrases(instance, words - instance.entity_words),
            sentence=render_sentence,
        ),
        "label_options": [option(name, ask(file, name, instance), hotkeys.get(name)) for name in labels],
        "members": MEMBERS.dump_json(members).decode(),
    }
