"""Which gold labels are probably wrong, and on which items people split."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.wording import share_of_annotators
from shouldknow.analysis.label_quality.from_probabilities import Doubt, doubts_from_probabilities
from shouldknow.analysis.label_quality.posterior import LabelModel

_DOUBTFUL = 0.5
_SPLIT = 0.6
"""People split when no label has more than this share of the votes. Two against one is not a split."""
_LISTED = 20


@dataclass(frozen=True, slots=True)
class LabelIssue:
    instance_id: str
    text: str
    gold: str | None
    suggested: str | None
    votes: Mapping[str, int]
    score: float
    """The chance that the gold label is wrong or, for a split, the share of votes against the leading label."""
    reason: str


@dataclass(frozen=True)
class LabelIssueSummary:
    checked: int
    """Items with a gold label that no manager has corrected, and a vote or the model's probabilities."""
    against_majority: int
    """Those whose gold label is not among the crowd's leaders: the simple rule that `doubtful` refines."""
    doubtful: int
    split: int
    most_doubtful: tuple[LabelIssue, ...]
    most_split: tuple[LabelIssue, ...]
    without_votes: int = 0
    """Those of `checked` that were held against the model alone."""


@dataclass(frozen=True)
class LabelIssues:
    doubts: Mapping[str, float]
    """By instance id, for every checked item: the chance that its gold label is wrong."""
    summary: LabelIssueSummary
    doubtful: Mapping[str, LabelIssue]
    """By instance id."""


def is_checkable(item: Assessment) -> bool:
    """Return whether an item has a gold label and a vote, and no manager has corrected it."""
    return item.instance.label is not None and bool(item.consensus.votes) and not item.consensus.corrected_label


def is_contested(item: Assessment) -> bool:
    """Return whether someone voted against the gold label. A model is no reason to doubt one that people confirm."""
    return is_checkable(item) and set(item.consensus.votes) != {item.instance.label}


def contested_doubts(items: Iterable[Assessment], model: LabelModel | None) -> dict[str, tuple[str, float]]:
    """Return, by id, `LabelModel.doubts` for the contested items that the model can weigh."""
    if model is None or not (known := [item for item in items if is_contested(item) and model.knows(item)]):
        return {}
    return {item.instance.id: doubt for item, doubt in zip(known, model.doubts(known), strict=True)}


def find_label_issues(
    items: Sequence[Assessment], model: LabelModel | None, *, without_votes: bool = True, cleared: Collection[str] = ()
) -> LabelIssues:
    """Weigh each gold label against the annotators and the model, by a label model fitted on these items.

    With `without_votes`, a label that nobody has voted on is held against the model's probabilities. The ids in
    `cleared` are the model's own errors: they keep their chance, but are no issue.
    """
    checked = list(filter(is_checkable, items))
    doubts = list(zip(checked, model.doubts(checked), strict=True)) if model and checked else []
    alone = doubts_from_probabilities(items) if without_votes else {}
    found = [doubtful_label(item, *doubt) for item, doubt in doubts]
    found += [
        _contradicted(item, alone[id]) for item in items if (id := item.instance.id) in alone and id not in cleared
    ]
    doubtful, split = (
        sorted(filter(None, issues), key=lambda issue: (-issue.score, issue.instance_id))
        for issues in (found, map(split_vote, items))
    )
    against = sum(item.instance.label not in item.consensus.top_labels for item in checked)
    listed = tuple(doubtful[:_LISTED]), tuple(split[:_LISTED])
    summary = LabelIssueSummary(len(checked) + len(alone), against, len(doubtful), len(split), *listed, len(alone))
    chances = {item.instance.id: chance for item, (_, chance) in doubts} | {id: d.chance for id, d in alone.items()}
    return LabelIssues(chances, summary, {issue.instance_id: issue for issue in doubtful})


def _contradicted(item: Assessment, doubt: Doubt) -> LabelIssue | None:
    instance, said = item.instance, item.explanation
    if said is None or item.correct or not (doubt.chance >= _DOUBTFUL or doubt.among_surest):
        return None
    sure = "over 99%" if (confidence := said.confidence or 0) > 0.99 else f"{confidence:.0%}"
    reason = f"The gold label is {instance.label}, but the model is {sure} sure of {said.label}"
    reason += ", one of its surest answers." if doubt.among_surest else "."
    return LabelIssue(instance.id, instance.text, instance.label, said.label, {}, doubt.chance, reason)


def doubtful_label(item: Assessment, suggested: str, chance: float) -> LabelIssue | None:
    """Return an issue if the gold label is more likely wrong than right, and someone chose the suggested one."""
    votes, instance = item.consensus.votes, item.instance
    if chance < _DOUBTFUL or suggested not in votes:
        return None
    return LabelIssue(
        instance.id, instance.text, instance.label, suggested, votes, chance, why_not_gold(item, suggested)
    )


def why_not_gold(item: Assessment, suggested: str) -> str:
    """Return the sentence that says who chose `suggested` against the gold label."""
    who = share_of_annotators(item.consensus.votes[suggested], sum(item.consensus.votes.values()))
    reason = f"The gold label is {item.instance.label}, but {who} chose {suggested}"
    if item.explanation and item.explanation.label == suggested:
        reason += ", as did the model, for the same reasons" if item.aligned else ", as did the model"
    return reason + "."


def split_vote(item: Assessment) -> LabelIssue | None:
    """Return an issue if no label has a clear lead, and no manager has chosen one."""
    votes = item.consensus.votes
    if not votes or item.consensus.corrected_label or (leading := max(votes.values()) / sum(votes.values())) > _SPLIT:
        return None
    tally = ", ".join(f"{count} for {label}" for label, count in sorted(votes.items(), key=lambda pair: -pair[1]))
    reason = f"The annotators are split: {tally}."
    return LabelIssue(item.instance.id, item.instance.text, item.instance.label, None, votes, 1 - leading, reason)
