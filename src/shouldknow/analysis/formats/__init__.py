"""Files to records and back. A new format is one module and one entry in `FORMATS`."""

import logging
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.errors import InputError, unknown_name
from shouldknow.analysis.files import Source
from shouldknow.analysis.formats import eraser, jsonl, semeval2010, semeval2014, spert, xcrowd
from shouldknow.analysis.formats.base import ReadOptions
from shouldknow.analysis.records import Dataset, Judgment

# In the order of detection: ours accepts any JSON, so it comes last.
FORMATS = {
    format.name: format
    for format in (semeval2010.SEMEVAL2010, semeval2014.SEMEVAL2014, eraser.ERASER, spert.SPERT, jsonl.JSONL)
}
log = logging.getLogger(__name__)


def read_data(path: Path | str, *, judgments: Path | str | None = None, negatives: bool = False) -> Dataset:
    """Read a data file in any supported format, and join a separate file of judgments to it by id.

    With `negatives`, a format that lists all entities also gives its unrelated pairs, as `no_relation`.
    """
    source = Source.read(path)
    format = next((format for format in FORMATS.values() if format.recognises(source)), None)
    if format is None:
        if xcrowd.recognises(source):
            cause = "holds judgments but no entities. Give the data file first, and this one as --judgments."
        else:
            cause = f"is not in a format that shouldknow reads. Give one of: {', '.join(FORMATS)}."
        raise InputError(cause, path=path)
    dataset = format.read(source, ReadOptions(negatives=negatives))
    if not dataset.instances:
        raise InputError("holds no instances. Give a file with at least one item.", path=path)
    return dataset if judgments is None else _join(dataset, Source.read(judgments))


def write_data(dataset: Dataset, path: Path | str, *, format: str = "jsonl") -> None:
    write = FORMATS[format].write if format in FORMATS else None
    if write is None:
        raise unknown_name("output format", format, (name for name in FORMATS if FORMATS[name].write))
    write(dataset, Path(path))
    if not FORMATS[format].holds_judgments and dataset.judgments:
        log.warning("%s has no place for the %d judgments. Use jsonl to keep them.", format, len(dataset.judgments))


def _join(dataset: Dataset, source: Source) -> Dataset:
    if xcrowd.recognises(source):
        loose = xcrowd.read_judgments(source)
    elif jsonl.JSONL.recognises(source):
        loose = list(jsonl.read_judgments(source))
    else:
        cause = "is not a file of judgments. Give jsonl, or XCrowd's raw table with its header row."
        raise InputError(cause, path=source.path)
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
