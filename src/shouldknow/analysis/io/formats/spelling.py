"""One spelling for labels that differ only in case."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from shouldknow.analysis.core.records import ABSTENTIONS, NO_RELATION, Dataset

log = logging.getLogger(__name__)


@lru_cache(4096)
def folded(label: str) -> str:
    """Return what is the same for spellings that differ only in case, or in how an accent is encoded."""
    return normalize("NFC", label).casefold()


def labels_of(dataset: Dataset) -> Counter[str]:
    """Count each label, in gold labels and judgments together."""
    labels = Counter(instance.label for instance in dataset.instances if instance.label)
    labels.update(judgment.label for judgment in dataset.judgments)
    return labels


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each folded label to its first spelling. Our own names keep ours."""
    return {folded(label): label for label in reversed([NO_RELATION, *ABSTENTIONS, *labels])}


def with_one_spelling(dataset: Dataset, path: Path | str) -> Dataset:
    """Return the data set with each label in its commonest spelling, and warn of changes."""
    labels = [label for label, _ in labels_of(dataset).most_common()]
    usual = usual_spellings(labels)
    changes = {label: usual[folded(label)] for label in labels if usual[folded(label)] != label}
    if not changes:
        return dataset
    log.warning("%s: read the label %s.", path, ", ".join(f"{old!r} as {new!r}" for old, new in changes.items()))
    return replace(
        dataset,
        instances=tuple(replace(i, label=changes[i.label]) if i.label in changes else i for i in dataset.instances),
        judgments=tuple(replace(j, label=changes[j.label]) if j.label in changes else j for j in dataset.judgments),
    )
