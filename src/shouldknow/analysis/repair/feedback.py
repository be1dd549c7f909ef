"""People's labels, rationales and verdicts, as examples."""

from collections.abc import Iterator
from dataclasses import replace

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import ENTITIES_WRONG, Dataset, Decision
from shouldknow.analysis.crowd.reference import references
from shouldknow.analysis.repair.examples import Example, ExampleOrigin

_CONFIRMED_ERROR = 2.0
"""The weight of an item that a manager says the model got wrong."""


def from_people(dataset: Dataset, options: AnalysisOptions, *, corrections: bool = True) -> Iterator[Example]:
    """Yield an example for each item with a reference label. Without `corrections`, reviews count for nothing."""
    if not corrections:
        votes = tuple(judgment for judgment in dataset.judgments if judgment.label != ENTITIES_WRONG)
        dataset = replace(dataset, judgments=votes, verdicts=())
    for id, reference in references(dataset, options).items():
        if reference.source:
            wrong = any(verdict.decision is Decision.MODEL_WRONG for verdict in dataset.verdicts_of(id)[-1:])
            instance = replace(dataset.by_id[id], label=reference.label)
            yield Example(
                instance, ExampleOrigin(reference.source), _CONFIRMED_ERROR if wrong else 1.0, reference.rationale
            )
