"""Items of a pool that are like those of a finding."""

from collections.abc import Sequence

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.findings.records import Finding
from shouldknow.analysis.risk.features.encoding import embed_spelling, place
from shouldknow.analysis.stats.sampling import sample_key

_MOST_COMPARED, _MOST_EXAMPLES = 5000, 100


def similar_to(finding: Finding, examples: Sequence[Instance], pool: Sequence[Instance], count: int) -> list[Instance]:
    """Return items with the finding's words or, if it is about none, those spelt most like its `examples`."""
    pool = sorted(pool, key=sample_key)
    if phrases := [f" {' '.join(form)} " for form in finding.forms]:
        return [i for i in pool if any(phrase in f" {' '.join(i.words).lower()} " for phrase in phrases)][:count]
    if not (pool and examples):
        return []
    rows, known = (place(items, embed_spelling) for items in (pool[:_MOST_COMPARED], examples[:_MOST_EXAMPLES]))
    return [pool[n] for n in (-(rows @ known.T).max(axis=1)).argsort(kind="stable")[:count]]
