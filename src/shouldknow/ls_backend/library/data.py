"""Reading and writing data, and what the annotators' judgments alone can say."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

from shouldknow.analysis.core import records
from shouldknow.analysis.core.errors import ArgumentError
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.suite import Suite
from shouldknow.analysis.crowd import agreement
from shouldknow.analysis.diagnosis.run import Diagnosis
from shouldknow.analysis.io.formats import datasets, explanations
from shouldknow.analysis.io.formats.base import SeenIds
from shouldknow.analysis.io.formats.suites import read_suite
from shouldknow.analysis.io.in_memory import Source
from shouldknow.analysis.io.label_matching import check_negative
from shouldknow.analysis.report.results import Agreement, Dataset, Explanations
from shouldknow.ls_backend.library.arguments import Names
from shouldknow.ls_backend.library.spelling import public

Data: TypeAlias = records.Dataset | Source
"""A data set, some of its instances, or what `read_data` takes."""
AnySuite: TypeAlias = Diagnosis | Suite | str | Path | Any
"""A suite's file, or a diagnosis for its suite."""


@public
def read_data(
    path: Source,
    *,
    judgments: Source | None = None,
    negatives: bool = False,
    columns: Names | None = None,
    sheet: str | None = None,
    patch: Path | str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    labeling_config: Path | str | None = None,
) -> Dataset:
    """Read a file in any supported format, a DataFrame, a list of dictionaries or a Hugging Face data set.

    `judgments`, of any of these kinds, are joined to it by id. `columns` maps a role, such as `text`, to a column.
    With `negatives`, a format that lists all entities also gives its unrelated pairs, as `no_relation`.
    `sheet` chooses one of a workbook, and `patch` is a file of corrected labels, such as TACREV's.
    `encoding` and `format` take the place of detection. `labeling_config` is the XML behind a Label Studio export.
    """
    found = datasets.read_data(
        path,
        judgments=judgments,
        negatives=negatives,
        columns=columns,
        sheet=sheet,
        patch=patch,
        encoding=encoding,
        format=format,
        labeling_config=labeling_config,
    )
    return Dataset.of(found)


@public
def write_data(dataset: Data, path: Path | str, *, format: str = "jsonl") -> None:
    """Write a data set in one of the formats that `convert --to` takes."""
    datasets.write_data(dataset_of(dataset), path, format=format)


@public
def read_explanations(path: Path | str, dataset: Data, *, encoding: str | None = None) -> Explanations:
    """Return the explanations of `dataset`'s instances, by id, from a file in the form that `explain` writes."""
    dataset = dataset_of(dataset)
    return Explanations(explanations.read_explanations(path, dataset, encoding=encoding), dataset)


@public
def measure_agreement(dataset: Data, options: AnalysisOptions | None = None) -> Agreement:
    """Measure the agreement of the judgments as people made them, before any verdict."""
    return Agreement.of(agreement.measure_agreement(dataset_of(dataset), options))


def dataset_of(data: Data, *, negatives: bool = False) -> records.Dataset:
    """Return any kind of `Data` as a data set. `negatives` is the default of the command that would read it."""
    if isinstance(data, records.Dataset):
        return data
    data = list(data) if isinstance(data, Iterator) and not hasattr(data, "read") else data
    if are_instances(data) and data:
        seen = SeenIds()
        for number, instance in enumerate(data, 1):
            seen.add(instance.id, f"item {number}")
        return records.Dataset(tuple(data))
    return datasets.read_data(data, negatives=negatives)


def optional(data: Data | None, *, negatives: bool = False) -> records.Dataset:
    """Return further data as a data set, which may be empty. Instances of several sources may share ids."""
    if data is None:
        return records.Dataset(())
    if not are_instances(data):
        return dataset_of(data, negatives=negatives)
    if len({instance.id for instance in data}) < len(data):
        data = [replace(instance, id=f"{number}:{instance.id}") for number, instance in enumerate(data, 1)]
    return records.Dataset(tuple(data))


def are_instances(data: object) -> TypeGuard[Sequence[records.Instance]]:
    """Return whether `data` is a list of our own records, which needs no reading."""
    return isinstance(data, list | tuple) and all(isinstance(item, records.Instance) for item in data)


def suite_of(suite: AnySuite) -> Suite:
    """Return the suite in a file, or that of a diagnosis."""
    if isinstance(suite, str | PathLike):
        return read_suite(Path(suite))
    if not isinstance(suite := suite.suite if isinstance(suite, Diagnosis) else suite, Suite):
        raise ArgumentError(f"A value of type {type(suite).__name__} is not a suite. Give its path, or a diagnosis.")
    return suite


def options_for(dataset: records.Dataset, options: AnalysisOptions | None) -> AnalysisOptions:
    """Return the options or the default ones, and refuse a negative label of the user's that the data lacks."""
    options = options or AnalysisOptions()
    check_negative(None if options.negative_label == records.NO_RELATION else options.negative_label, dataset)
    return options


def name_of(data: Any, otherwise: str = "") -> Path:
    """Return what messages and titles call the data: its path, or else the argument's name."""
    return Path(data if isinstance(data, str | Path) else otherwise)
