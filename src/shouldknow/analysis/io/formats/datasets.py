"""Reads and writes a data set in any format."""

import logging
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.text import cuts_a_word
from shouldknow.analysis.core.wording import counted, shortened
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.decoding import AUTO
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats import tacred
from shouldknow.analysis.io.formats.base import NotInFile, ReadOptions, uncollected
from shouldknow.analysis.io.formats.detection import detect
from shouldknow.analysis.io.formats.joining import with_judgments
from shouldknow.analysis.io.formats.registry import FORMATS, WRITABLE
from shouldknow.analysis.io.formats.repeats import without_repeats
from shouldknow.analysis.io.formats.spelling import labels_of, with_one_spelling
from shouldknow.analysis.io.formats.tables.columns import OBVIOUS
from shouldknow.analysis.io.formats.tables.reading import JUDGMENT_ROLES
from shouldknow.analysis.io.in_memory import Source, in_memory

_LABELS_SHOWN = 5
log = logging.getLogger(__name__)


def read_data(
    path: Source,
    *,
    judgments: Source | None = None,
    negatives: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    patch: Path | str | None = None,
    encoding: str | None = None,
    format: str | None = None,
    labeling_config: Path | str | None = None,
) -> Dataset:
    """Read a file in any supported format, or data in memory, and join separate judgments to it by id.

    With `negatives`, a format that lists all entities also gives its unrelated pairs, as `no_relation`.
    `columns` maps a role, such as `text`, to a column of a table, and `sheet` chooses one of a workbook.
    `patch` is a file of corrected labels, such as TACREV's. `encoding` and `format` take the place of detection.
    `labeling_config` is the XML file of the Label Studio project that an export is of.
    """
    given = ReadOptions(columns=columns or {}, sheet=sheet, labeling_config=labeling_config, format=format)
    reader = DataReader(replace(given, encoding=encoding or AUTO))
    return reader.read(path, judgments=judgments, negatives=negatives, patch=patch)


@dataclass(frozen=True)
class DataReader:
    """Reads all the data files of one command, with the options that the user gave once."""

    options: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list, compare=False)
    """What it has logged about how each file was read."""

    @uncollected()
    def read(
        self,
        path: Source,
        *,
        judgments: Source | None = None,
        negatives: bool = False,
        patch: Path | str | None = None,
    ) -> Dataset:
        """Read the command's main file. It, or its file of judgments, must have every column that was named."""
        options = replace(self.options, negatives=negatives)
        dataset, used = _read(
            self._open(path), options, self.notes, optional=() if judgments is None else JUDGMENT_ROLES
        )
        if patch is not None:
            dataset = tacred.patched(dataset, self._open(patch))
        if judgments is not None:
            own = options.columns.keys() - used.columns.keys()
            source = self._open(judgments)
            dataset = with_one_spelling(with_judgments(dataset, source, options, own), source.path)
        return dataset

    @uncollected()
    def read_other(self, path: Path | str, *, negatives: bool = False) -> Dataset:
        """Read a further file, with the named columns and sheet if it has them, and the format if it needs it."""
        source, options = self._open(path), replace(self.options, negatives=negatives)
        try:
            return _read(source, replace(options, format=None), self.notes, optional=(None, *OBVIOUS))[0]
        except InputError as error:
            if not (options.format and "--format" in error.cause):
                raise
        return _read(source, options, self.notes, optional=(None, *OBVIOUS))[0]

    def _open(self, path: Source) -> TextFile:
        if not isinstance(path, str | os.PathLike):
            return in_memory(path)
        if files := sorted(file for kind in ("jsonl", "parquet") for file in Path(path).glob(f"*.{kind}")):
            raise InputError(f"is a folder. Name one file, such as {files[-1]}.", path=Path(path))
        return TextFile.read(Path(path), self.options.encoding)


def _read(
    source: TextFile, options: ReadOptions, notes: list[str], optional: Collection[str | None]
) -> tuple[Dataset, ReadOptions]:
    """Return the data, and the options less the `optional` roles (None is the sheet) that the file lacks."""
    source = replace(source, account=Account())
    try:
        format = detect(source, options)
        dataset = format.read(source, options)
    except NotInFile as error:
        columns = {role: name for role, name in options.columns.items() if role != error.role}
        fewer = replace(options, columns=columns, sheet=options.sheet if error.role else None)
        if error.role not in optional or fewer == options:
            raise
        return _read(source, fewer, notes, optional)
    if not dataset.instances:
        left_out = "".join(f" Left out {phrase}." for phrase in source.account.omissions())
        raise InputError(f"holds no instances.{left_out} Give a file with at least one item.", path=source.path)
    if cut := [instance.id for instance in dataset.instances if instance.subject and cuts_a_word(instance)]:
        advice = "If that is not meant, check that offsets count characters from 0, end exclusive."
        where = f"{counted(len(cut), 'item')}, such as {cut[0]!r}"
        notes.append(f"{source.path}: an entity starts or ends inside a word in {where}. {advice}")
        log.warning("%s", notes[-1])
    ours = not {"shouldknow", "shouldknow_huggingface"}.isdisjoint(source.first_record)
    dataset = replace(dataset, judgments=without_repeats(dataset.judgments, source.account, keep=ours))
    dataset = with_one_spelling(dataset, source.path)
    source.account.roles = source.account.roles or dict(format.roles)
    notes.append(source.log_read("" if format.is_table and source.account.table else format.name, _counts(dataset)))
    return dataset, options


def _counts(dataset: Dataset) -> str:
    labels = [shortened(" ".join(label.split()), 30) for label, _ in labels_of(dataset).most_common()]
    shown = ", ".join(labels[:_LABELS_SHOWN] + ["…"] * (len(labels) > _LABELS_SHOWN))
    gold = sum(instance.label is not None for instance in dataset.instances)
    return (
        f"{counted(len(dataset.instances), 'item')} ({gold:,} with a gold label), "
        f"{counted(len(dataset.judgments), 'judgment')}, {counted(len(labels), 'label')}{shown and f' ({shown})'}"
    )


def write_data(dataset: Dataset, path: Path | str, *, format: str = "jsonl") -> None:
    """Write a data set in one of the formats that `convert --to` takes."""
    write = FORMATS[format].write if format in FORMATS else None
    if write is None:
        raise unknown_name("output format", format, WRITABLE)
    if dataset.verdicts and format not in ("jsonl", "huggingface"):
        # With no place for the verdicts, the labels carry their corrections.
        corrected = (replace(instance, label=dataset.known_label(instance.id)) for instance in dataset.instances)
        dataset = replace(dataset, instances=tuple(corrected))
    write(dataset, Path(path))
    if not FORMATS[format].holds_judgments and dataset.judgments:
        log.warning("%s has no place for the %d judgments. Use jsonl to keep them.", format, len(dataset.judgments))
