"""What `diagnose` checks before the slow work starts, so that a typing mistake costs no run."""

from collections.abc import Collection
from pathlib import Path

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.io.formats.spelling import labels_of


def check_data(dataset: Dataset, options: AnalysisOptions, *, path: Path | str) -> None:
    """Refuse data that has nothing to compare with, or lacks the metadata to split by."""
    if not dataset.judgments and not labels_of(dataset):
        remedy = "Give its items labels, name their column with --column label=NAME, or give --judgments."
        raise InputError(f"holds no labels and no judgments to compare with. {remedy}", path=path)
    keys = sorted({key for instance in dataset.instances for key in instance.meta}) if options.by else []
    for key in options.by:
        if not keys:
            raise InputError(f"has no metadata to split by. Give its items a field called {key!r}.", path=path)
        if key not in keys:
            raise unknown_name("metadata key", key, keys)


def check_labels(dataset: Dataset, options: AnalysisOptions, predicted: Collection[str]) -> None:
    """Refuse a target for a label that neither the data nor the model has."""
    known = sorted({*labels_of(dataset), *predicted})
    for label in options.targets.labels:
        if label not in known:
            raise unknown_name("label", label, known)
