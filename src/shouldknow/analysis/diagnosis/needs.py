"""Which predictions are worth explaining when there are no highlights to compare with."""

from collections.abc import Mapping

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation
from shouldknow.analysis.crowd.reference import references
from shouldknow.analysis.stats.sampling import sample_key

_ERRORS = 50
_LEAST_SAMPLE = 20


def worth_explaining(dataset: Dataset, predictions: Mapping[str, Explanation], options: AnalysisOptions) -> list[str]:
    """Return the ids of the surest errors, which the report shows first, and of a fair sample of predictions."""
    found = references(dataset, options)
    ids = sorted(predictions, key=lambda id: sample_key(dataset.by_id[id]))
    positive = [id for id in ids if predictions[id].label != options.negative_label]
    errors = [id for id in positive if found[id].label not in (None, predictions[id].label)]
    errors.sort(key=lambda id: -(predictions[id].confidence or 0))
    return list(dict.fromkeys([*errors[:_ERRORS], *positive[: max(options.sample, _LEAST_SAMPLE)]]))
