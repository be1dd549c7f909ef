"""How well the model's reasons match people's, in a sentence."""

from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.diagnosis.summary import Summary

_ENOUGH_ITEMS = 10


def alignment_sentence(summary: Summary) -> str:
    scores = summary.global_cut
    lead, ceiling = scores.intervals["context_lead"], scores.ceiling.context_f1
    if scores.context_f1 is None:
        return "No explained item has a human rationale to compare with yet, so the model's reasons cannot be judged."
    if lead is None or scores.context_items < _ENOUGH_ITEMS:
        return f"It is too early to judge its reasons, with rationales for {counted(scores.context_items, 'item')}."
    own, between_people = scores.intervals["context_f1"], scores.intervals["ceiling_context_f1"]
    if lead.low <= 0:
        how = "no better than chance would"
    elif own and between_people:
        how = "about as well as people match each other"
        how = "better than chance, but less well than people match each other" if own.high < between_people.low else how
    else:
        how = "better than chance"
    figures = f"F1 {scores.context_f1:.2f}; chance {scores.floor.context_f1:.2f}"
    figures += "" if ceiling is None else f"; between annotators {ceiling:.2f}"
    whose = "Outside the entity names, its" if summary.has_entities else "Its"
    return f"{whose} reasons match people's {how} ({figures})."
