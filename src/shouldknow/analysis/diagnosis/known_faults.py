"""Errors that a confirmed shortcut explains, and that therefore say nothing against a label."""

from collections.abc import Collection, Sequence

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.answers import answered, is_metered
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.counterfactuals.edits import remove_words
from shouldknow.analysis.counterfactuals.runner import EditRunner
from shouldknow.analysis.findings import Finding, FindingKind, FindingStatus

_SHORTCUTS = (FindingKind.SPURIOUS, FindingKind.WORD_ALONE)


def due_to_shortcuts(
    items: Sequence[Assessment], suspects: Collection[str], findings: Sequence[Finding], model: Classifier | None
) -> set[str]:
    """Return those of `suspects` on which the model gives the gold label once its confirmed shortcuts are removed."""
    shortcuts = [f for f in findings if f.kind in _SHORTCUTS and f.status is FindingStatus.CONFIRMED]
    copies = []
    for item in items:
        if item.instance.id in suspects and item.explanation:
            words = {word for finding in shortcuts if finding.label == item.explanation.label for word in finding.words}
            positions = {position for position, word in enumerate(item.instance.words) if word.lower() in words}
            if positions and (edit := remove_words(item.instance, positions)):
                copies.append(edit.instance)
    # The search for findings has spent a metered model's calls, so there the word's presence has to do.
    if model is None or is_metered(model):
        return {copy.id for copy in copies}
    rows = zip(copies, EditRunner(model, ()).attempt(copies), strict=True)
    return {copy.id for copy, row in rows if answered(row) and model.labels[row.argmax()] == copy.label}
