"""Reading and writing a data set in any format."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.core.text import cuts_a_word
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats import jsonl, tacred, xcrowd
from shouldknow.analysis.io.formats.base import Format, LooseJudgments, ReadOptions, uncollected
from shouldknow.analysis.io.formats.registry import FORMATS, WRITABLE
from shouldknow.analysis.io.formats.spelling import with_one_spelling
from shouldknow.analysis.io.formats.tables import reading as tables

log = logging.getLogger(__name__)


@uncollected()
def read_data(
    path: Path | str,
    *,
    judgments: Path | str | None = None,
    negatives: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    patch: Path | str | None = None,
) -> Dataset:
    """Read a data file in any supported format, and join a separate file of judgments to it by id.

    With `negatives`, a format that lists all entities also gives its unrelated pairs, as `no_relation`.
    `columns` maps a role, such as `text`, to a column of a table, and `sheet` chooses one of a workbook.
    `patch` is a file of corrected labels, such as TACREV's.
    """
    if splits := sorted(Path(path).glob("*.jsonl")):
        raise InputError(f"is a folder. Name one file, such as {splits[-1]}.", path=path)
    source, options = TextFile.read(path), ReadOptions(negatives, columns or {}, sheet)
    dataset = _detect(source, options).read(source, options)
    if not dataset.instances:
        raise InputError("holds no instances. Give a file with at least one item.", path=path)
    if cut := [instance.id for instance in dataset.instances if cuts_a_word(instance)]:
        advice = "If that is not meant, check that offsets count characters from 0, end exclusive."
        log.warning(
            "%s: an entity starts or ends inside a word in %d items, such as %r. %s", path, len(cut), cut[0], advice
        )
    if patch is not None:
        dataset = tacred.patched(dataset, TextFile.read(patch))
    if judgments is not None:
        dataset = _join(dataset, TextFile.read(judgments))
    return with_one_spelling(dataset, path)


def write_data(dataset: Dataset, path: Path | str, *, format: str = "jsonl") -> None:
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


def _detect(source: TextFile, options: ReadOptions) -> Format:
    if found := next((format for format in FORMATS.values() if format.recognises(source, options)), None):
        return found
    if {"annotation_id", "rationales"} <= source.first_record.keys():
        cause = "holds ERASER's results, not its data. Give it to `shouldknow score`."
    elif xcrowd.judgments_table(source):
        cause = "holds judgments but no entities. Give the data file first, and this one as --judgments."
    elif "text" in options.columns:
        cause = f"has no column called {options.columns['text']!r}. Check the name in its header row."
    elif source.is_json:
        # Its reader says best what the first record lacks.
        return jsonl.JSONL
    elif any(line.startswith(('{"', "[{", "[\n", "[\r", "{\n", "{\r")) for line in source.first_lines):
        cause = f"has {source.head[:20].splitlines()[0]!r} above its JSON. Remove all that is not JSON."
    else:
        cause = (
            f"is not in a format that shouldknow reads ({', '.join(FORMATS)}).\nA table needs a header row with a "
            "column called text, or --column text=NAME. For raw text, use `shouldknow candidates`."
        )
    raise InputError(cause, path=source.path)


def _loose_judgments(source: TextFile) -> list[LooseJudgments]:
    if source.is_json:
        return list(jsonl.read_judgments(source))
    if table := xcrowd.judgments_table(source):
        return xcrowd.read_judgments(table)
    if table := tables.judgments_table(source):
        return list(tables.read_judgments(table))
    cause = "is not a file of judgments. Give jsonl, a table with id, annotator and label, or XCrowd's raw table."
    raise InputError(cause, path=source.path)


def _join(dataset: Dataset, source: TextFile) -> Dataset:
    loose = _loose_judgments(source)
    if not loose:
        raise InputError("holds no judgments. Check that this is the right file.", path=source.path)
    strays = [entry for entry in loose if entry.instance_id not in dataset.by_id]
    if len(strays) == len(loose):
        raise InputError(
            f"no judgment matches an instance: this one is for {strays[0].instance_id!r}, and the data's ids "
            f"look like {dataset.instances[0].id!r}. Check that the two files belong together.",
            path=source.path,
            place=strays[0].place,
        )
    if strays:
        log.warning(
            "%s, %s: %r matches no instance. Left out %d such judgments; check that the data file is whole.",
            *(source.path, strays[0].place, strays[0].instance_id, len(strays)),
        )
    joined: list[Judgment] = []
    for entry in loose:
        if entry.instance_id in dataset.by_id:
            with source.at(entry.place):
                joined += entry.join(dataset.by_id[entry.instance_id])
    held = set(dataset.judgments)
    return replace(dataset, judgments=dataset.judgments + tuple(j for j in joined if j not in held))
