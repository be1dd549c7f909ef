"""Flags for items that have a gold label and nothing else, where only the model can contradict it."""

from collections.abc import Iterator, Sequence

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Flag, FlagKind
from shouldknow.analysis.flags.detectors import disagreement
from shouldknow.analysis.label_quality.from_probabilities import has_only_gold
from shouldknow.analysis.label_quality.issues import LabelIssues


def gold_only_flags(items: Sequence[Assessment], issues: LabelIssues, negative_label: str) -> Iterator[Flag]:
    """Yield a flag for each doubtful label and, as long as nobody has judged anything, for each other error."""
    unjudged = not any(item.judgments for item in items)
    for item in filter(has_only_gold, items):
        id, said = item.instance.id, item.explanation
        if issue := issues.doubtful.get(id):
            yield Flag(id, FlagKind.LABEL_DOUBTFUL, round(80 + 20 * issue.score), issue.reason)
        elif unjudged and said and item.correct is False and not said.trained_on:
            yield disagreement(item, f"the gold label is {item.instance.label}", negative_label)
