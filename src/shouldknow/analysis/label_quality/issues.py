"""Which gold labels are probably wrong, and on which items people split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import NO_RELATION, Flag, FlagKind
from shouldknow.analysis.crowd.aggregation import voting
from shouldknow.analysis.label_quality.posterior import LabelObservations, infer_labels

_DOUBTFUL = 0.5
_SPLIT = 0.6
"""People split when no label has more than this share of the votes. Two against one is not a split."""
_ALIGNED = 0.5
_UNSTATED_CONFIDENCE = 0.8
_LISTED = 20


@dataclass(frozen=True)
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
    """Items with a gold label and a vote, which no manager has corrected."""
    against_majority: int
    """Those whose gold label is not among the crowd's leaders: the simple rule that `doubtful` refines."""
    doubtful: int
    split: int
    most_doubtful: tuple[LabelIssue, ...]
    most_split: tuple[LabelIssue, ...]


@dataclass(frozen=True)
class LabelIssues:
    doubts: Mapping[str, float]
    """By instance id, for every checked item: the chance that its gold label is wrong."""
    flags: tuple[Flag, ...]
    summary: LabelIssueSummary


def find_label_issues(items: Sequence[Assessment], *, negative_label: str = NO_RELATION) -> LabelIssues:
    """Weigh each gold label against the annotators and the model, each by its own record."""
    voted = [item for item in items if item.consensus.votes and not item.consensus.corrected_label]
    checked = [item for item in voted if item.instance.label is not None]
    doubts, doubtful = {}, []
    if checked:
        labels, witnesses = _witnesses(checked, negative_label)
        posterior, rows = infer_labels(witnesses), np.arange(len(checked))
        posterior[rows, witnesses.gold] = 0
        for item, doubt, best in zip(checked, posterior.sum(axis=1).tolist(), posterior.argmax(axis=1), strict=True):
            doubts[item.instance.id] = doubt = min(doubt, 1.0)
            # A model alone is no reason to doubt a label that people confirm.
            if doubt >= _DOUBTFUL and labels[best] in item.consensus.votes:
                doubtful.append(_doubtful(item, labels[best], doubt))
    split = [issue for item in voted if (issue := _split(item))]
    for issues in (doubtful, split):
        issues.sort(key=lambda issue: (-issue.score, issue.instance_id))
    flags = [Flag(i.instance_id, FlagKind.LABEL_DOUBTFUL, round(100 * i.score), i.reason) for i in doubtful]
    flags += [Flag(i.instance_id, FlagKind.PEOPLE_DISAGREE, round(20 + 50 * i.score), i.reason) for i in split]
    against = sum(item.instance.label not in item.consensus.top_labels for item in checked)
    listed = tuple(doubtful[:_LISTED]), tuple(split[:_LISTED])
    return LabelIssues(
        doubts, tuple(flags), LabelIssueSummary(len(checked), against, len(doubtful), len(split), *listed)
    )


def _aligned(item: Assessment) -> bool:
    return (item.supported_share or 0) >= _ALIGNED


def _witnesses(items: Sequence[Assessment], negative_label: str) -> tuple[list[str], LabelObservations]:
    votes = [(n, j.annotator, j.label) for n, item in enumerate(items) for j in voting(item.judgments)]
    given = {label for _, _, label in votes}
    # An answer that neither the gold labels nor the model know, such as "no sentiment", is evidence but no candidate.
    possible = {str(item.instance.label) for item in items} | (given & {negative_label})
    possible |= {item.explanation.label for item in items if item.explanation}
    labels = sorted(possible if len(possible) > 1 else possible | given)
    columns = {label: n for n, label in enumerate(labels + sorted(given - set(labels)))}
    annotators: dict[str, int] = {}
    beliefs = np.ones((len(items), len(labels)))
    for row, explanation in zip(beliefs, (item.explanation for item in items), strict=True):
        if explanation:
            stated = explanation.probabilities or {explanation.label: _UNSTATED_CONFIDENCE}
            rest = (1 - sum(stated.values())) / max(len(labels) - len(stated), 1)
            row[:] = [stated.get(label, rest) for label in labels]
    return labels, LabelObservations(
        gold=np.array([columns[str(item.instance.label)] for item in items]),
        votes=np.array([(n, annotators.setdefault(name, len(annotators)), columns[label]) for n, name, label in votes]),
        beliefs=beliefs,
        aligned=np.array([_aligned(item) for item in items]),
    )


def _doubtful(item: Assessment, suggested: str, doubt: float) -> LabelIssue:
    votes, gold = item.consensus.votes, item.instance.label
    total = sum(votes.values())
    who = "the annotator" if total == 1 else f"{votes[suggested]} of {total} annotators"
    reason = f"The gold label is {gold}, but {who} chose {suggested}"
    if item.explanation and item.explanation.label == suggested:
        reason += ", as did the model, for the same reasons" if _aligned(item) else ", as did the model"
    return LabelIssue(item.instance.id, item.instance.text, gold, suggested, votes, doubt, reason + ".")


def _split(item: Assessment) -> LabelIssue | None:
    votes = item.consensus.votes
    leading = max(votes.values()) / sum(votes.values())
    if leading > _SPLIT:
        return None
    tally = ", ".join(f"{count} for {label}" for label, count in sorted(votes.items(), key=lambda pair: -pair[1]))
    reason = f"The annotators are split: {tally}."
    return LabelIssue(item.instance.id, item.instance.text, item.instance.label, None, votes, 1 - leading, reason)
