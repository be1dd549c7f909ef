"""The records of a tool that writes one flat object for each annotated text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.annotations.fields import instance_of, plain
from shouldknow.analysis.io.formats.annotations.judgments import AnnotatedText, Asked, annotated_dataset
from shouldknow.analysis.io.formats.annotations.markup import find_support
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.analysis.io.formats.inline_tags import TAG, untagged
from shouldknow.analysis.io.formats.tables.grid import Table

Records = Iterator[tuple[str, dict[str, Any]]]
"""Each with its place in the file."""
_ENOUGH = 100


def records_in(source: TextFile | Table) -> Records:
    """Yield the objects of a JSON file or the rows of a table, less their nulls and empty cells."""
    if isinstance(source, Table):
        for place, cells in source.rows():
            yield place, {name: cell for name, cell in zip(source.names, cells, strict=True) if name and cell.strip()}
        return
    for place, record in source.json_records():
        if not isinstance(record, dict):
            raise InputError("expected an object with named keys.", path=source.path, place=place)
        yield place, {key: value for key, value in record.items() if value is not None}


def first_records(source: TextFile | Table) -> list[dict[str, Any]]:
    """Return enough records to tell the tool by. A broken one is left for the file's reader to report."""
    found = []
    with suppress(InputError):
        for _, record in islice(records_in(source), _ENOUGH):
            found.append(record)
    return found


def instance_in(id: str, data: Mapping[str, Any], fields: Mapping[str, str], *, has_spans: bool) -> Instance:
    """Return the instance of a record. Tags such as <e1> give its entities, unless offsets count them as text."""
    text = plain(data.get(fields["text"]))
    if has_spans or not TAG.search(text):
        return instance_of(id, text, data, fields)
    text, subject, object = untagged(text)
    return instance_of(id, text, data, fields, subject=subject, object=object)


def dataset_from(source: TextFile, texts: Sequence[AnnotatedText], options: ReadOptions, *, chooses: bool) -> Dataset:
    """Return the data set of a file that has no config. `chooses` says that people were asked for a label."""
    markups = [annotation.markup for text in texts for annotation in text.annotations]
    kinds = {("spans", region.type) for markup in markups for region in markup.regions}
    drawn = "label" not in options.columns and any(markup.links for markup in markups)
    with source.at(None):
        support = find_support(kinds, options.columns.get("highlights"), drawn=drawn)
    asked = Asked.RELATIONS if drawn else Asked.SPANS if kinds and not chooses else Asked.LABEL
    return annotated_dataset(source, texts, asked, support, negatives=options.negatives)


def all_keys(records: Iterable[tuple[str, Mapping[str, Any]]]) -> list[str]:
    """Return the keys of any record, in order."""
    return list(dict.fromkeys(key for _, record in records for key in record))
