"""How well the model's reasons match people's, in a sentence or two."""

from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.diagnosis.summary import Summary
from shouldknow.analysis.evaluation.held_out import MARGIN, HeldOutScores, Parity
from shouldknow.analysis.stats.bootstrap import FEWEST_GROUPS

_AGAINST_CHANCE = {
    Parity.HIGHER: "better than chance",
    Parity.LEVEL: "hardly better than chance, if at all",
    Parity.LOWER: "less well than chance would",
    Parity.UNCLEAR: "not clearly better than chance",
}
_AGAINST_ANNOTATORS = {
    Parity.HIGHER: "it does better than an annotator does against the others",
    Parity.LEVEL: f"it does about as well as an annotator does against the others, to within {MARGIN}",
    Parity.LOWER: "it does less well than an annotator does against the others",
    Parity.UNCLEAR: "there are too few items to tell whether it does as well as an annotator",
}


def alignment_sentence(summary: Summary) -> str:
    """Return the headline figure beside chance and the annotators, or why there is none."""
    scores = summary.alignment["all"].held_out
    left_out = f" That leaves out {counted(scores.trained_on, 'item')} seen in training." if scores.trained_on else ""
    if scores.f1 is None or scores.chance is None:
        which = "explained item that is new to the model" if left_out else "explained item"
        return f"No {which} has a human rationale to compare with yet, so the model's reasons cannot be judged."
    if scores.f1.interval is None:
        have = f"rationales for {counted(scores.items, 'item')} in fewer than {FEWEST_GROUPS} texts or documents"
        return f"It is too early to judge its reasons, with {have}.{left_out}"
    whose = "Outside the entity names, its" if summary.has_entities else "Its"
    figures = f"F1 {scores.f1.value:.3f} on {counted(scores.items, 'item')}; chance baseline {scores.chance.value:.3f}"
    how = _AGAINST_CHANCE[scores.against_chance]
    return f"{whose} reasons match people's {how} ({figures}).{_beside_annotators(scores)}{left_out}"


def _beside_annotators(scores: HeldOutScores) -> str:
    if scores.inter_annotator is None or scores.shared_f1 is None:
        return ""
    how, figures = _AGAINST_ANNOTATORS[scores.against_annotators], f"{scores.inter_annotator.value:.3f}"
    if scores.against_annotators is Parity.LEVEL and scores.against_chance is not Parity.HIGHER:
        how = "the annotators hardly match each other any better"
    if scores.shared_items == scores.items:
        return f" {how.capitalize()} (inter-annotator agreement {figures})."
    where = f"On the {counted(scores.shared_items, 'item')} that several annotators marked"
    return f" {where}, {how} ({scores.shared_f1.value:.3f} beside an inter-annotator agreement of {figures})."
