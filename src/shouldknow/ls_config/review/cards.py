"""The review project's config, and the data of a card for a group of flagged items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup
from pydantic import TypeAdapter

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Decision, Flag, FlagKind
from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.report.sentence import render_sentence
from shouldknow.ls_config.editor.keys import BLANK, highlighter_keys, steady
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
CARD_KEYS = ("priority", "alignment", "note", "html", "card", "label_options", "members", "stamp")
"""The keys of `card_data` from which the others follow."""
_VERDICT_HOTKEYS = "123456"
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
    return templates.get_template("review.xml").render(
        decisions=DECISIONS,
        reusable=reusable,
        blank=BLANK,
        verdict_keys=_VERDICT_HOTKEYS,
        highlighter_keys=highlighter_keys(_VERDICT_HOTKEYS + _LABEL_HOTKEYS),
    )


def review_instructions(manager_page: str | None) -> str:
    """Return the managers' instructions as HTML."""
    return templates.get_template("review_instructions.html").render(manager_page=manager_page)


def card_data(
    file: ProjectFile, group: Sequence[tuple[Assessment, list[Flag]]], *, report: str | None, returned: str = ""
) -> dict[str, Any]:
    """Return the task data of a card, which shows the first item of `group` in full.

    `returned` says why the verdict on its last card did not count.
    """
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
    stamp = stamp_of(instance.id)
    return {
        "text": instance.text,
        "verdict": "",
        **flag_values(lead, flags),
        "similar": len(similar),
        "note": templates.get_template("flag_note.html").render(flags=flags, link=None, returned=returned),
        "html": text_html(instance, lead.shown_statuses),
        "card": templates.get_template("review_card.html").render(
            item=lead,
            similar=similar,
            one_cause=all(flag.finding for flag in flags),
            report=report,
            stamp=stamp,
            ask=lambda label: ask(file, label, instance),
            quote=lambda words: phrases(instance, words - instance.entity_words),
            sentence=render_sentence,
        ),
        "label_options": steady([option(name, ask(file, name, instance), hotkeys.get(name)) for name in labels]),
        "members": MEMBERS.dump_json(members).decode(),
        "stamp": steady(
            [option(stamp, Markup('<i class="sk-{}"></i>').format(stamp), ",".join(_VERDICT_HOTKEYS + _LABEL_HOTKEYS))]
        ),
    }


def stamp_of(instance_id: str) -> str:
    """Return the hidden choice that any key of a verdict ticks. It tells whose choices the editor had loaded."""
    return digest("stamp", instance_id)[:8]


def place_in_queue(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return the empty prediction that has a card served before the less urgent ones."""
    return {"result": [], "model_version": "", "score": (100 - data["priority"]) / 100}
