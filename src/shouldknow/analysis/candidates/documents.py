"""Sentences from text files, folders and tables, each with the document that it came from."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.text import check_length, split_sentences
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import ReadOptions, SeenIds, check_names
from shouldknow.analysis.io.formats.tables.columns import Columns
from shouldknow.analysis.io.formats.tables.reading import data_table, meta_of

_TEXTS = {".txt", ".text", ".md"}
_TABLES = {".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl"}
log = logging.getLogger(__name__)


class Split(StrEnum):
    SENTENCES = "sentences"
    """A line break ends a sentence too, unless the next line starts in lower case."""
    WRAPPED = "wrapped"
    """Only a blank line does."""
    LINES = "lines"
    """Each line is one sentence and, in a text file, a document of its own."""


@dataclass(frozen=True)
class Sentence:
    text: str
    document: str
    meta: Mapping[str, Any]


def read_sentences(
    paths: Sequence[Path], split: Split, options: ReadOptions, *, out: Path | None = None
) -> Iterator[Sentence]:
    """Yield the sentences of the documents. `out` is a file that an earlier run may have left among them."""
    seen = SeenIds()
    for given in paths:
        texts: list[int] = []
        for name, path in _files(given, out):
            source, suffix = TextFile.read(path, options.encoding), path.suffix.lower()
            if is_table := suffix in _TABLES or source.container or (options.columns and suffix not in _TEXTS):
                sentences = list(_from_table(source, split, options))
            else:
                with source.at(None):
                    seen.add(name, str(path))
                sentences = list(_from_text(source, name, split))
            if is_table or path == given:
                source.log_read("" if is_table else "plain text", counted(len(sentences), "sentence"))
            else:
                texts.append(len(sentences))
            yield from sentences
        if texts:
            log.info(
                "%s: read %s as plain text: %s.", given, counted(len(texts), "file"), counted(sum(texts), "sentence")
            )


def _files(path: Path, out: Path | None) -> Iterator[tuple[str, Path]]:
    """Yield each file with a name that does not depend on where its folder lies."""
    if not path.is_dir():
        yield path.name, path
        return
    files = (file for file in sorted(path.rglob("*")) if file.is_file())
    inside = {file.relative_to(path): file for file in files if not _is_earlier_output(file, out)}
    visible = [name for name in inside if not any(part.startswith((".", "~$")) for part in name.parts)]
    usable = [name for name in visible if name.suffix.lower() in _TEXTS | _TABLES and not _is_blank(inside[name])]
    kinds = ", ".join(sorted(_TEXTS | _TABLES))
    if not usable:
        raise InputError(f"holds no text. shouldknow reads the files that end in {kinds}.", path=path)
    if others := set(visible) - set(usable):
        log.warning(
            "%s: left out %d files, such as %s, that are empty or not %s.", path, len(others), min(others), kinds
        )
    yield from ((name.as_posix(), inside[name]) for name in usable)


def _is_earlier_output(file: Path, out: Path | None) -> bool:
    """Return whether `file` is `out` and holds our own records. Any other file there is an input."""
    if out is None or file.resolve() != out.resolve():
        return False
    with file.open("rb") as stream:
        first = stream.readline()
    return b'"shouldknow": ' in first and b'"judgments": ' not in first


def _is_blank(file: Path) -> bool:
    return file.stat().st_size < 100 and not file.read_bytes().strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe")


def _from_text(source: TextFile, name: str, split: Split) -> Iterator[Sentence]:
    for number, text in _sentences(source.raw_lines(), split):
        with source.at(f"line {number}"):
            check_length(len(text))
        document = f"{name}#{digest(text)[:10]}" if split is Split.LINES else name
        yield Sentence(text, document, {"file": name, "line": number})


def _from_table(source: TextFile, split: Split, options: ReadOptions) -> Iterator[Sentence]:
    table = data_table(source, options)
    if table is None:
        raise InputError("has no header row with a column of text. Name one with --column text=NAME.", path=source.path)
    columns = Columns.of(table, options.columns, ("id", "text", "group", "meta"))
    for place, cells in table.rows():
        row, others = columns.split(cells)
        text = row.get("text", "")
        if not text.strip():
            source.account.leave_out("row", "with no text", place=place)
        document = row.get("group") or row.get("id") or digest(text)[:10]
        meta = {**others, **meta_of(row)} | ({"row_id": row["id"]} if row.keys() >= {"id", "group"} else {})
        for _, sentence in _sentences(text.splitlines(), split):
            with source.at(place):
                check_names([document])
                check_length(len(sentence))
            yield Sentence(sentence, document, meta)


def _sentences(lines: Iterable[str], split: Split) -> Iterator[tuple[int, str]]:
    for number, text in _paragraphs(lines, split):
        spans = [(0, len(text))] if split is Split.LINES else split_sentences(text)
        yield from ((number, text[start:end].strip()) for start, end in spans if text[start:end].strip())


def _paragraphs(lines: Iterable[str], split: Split) -> Iterator[tuple[int, str]]:
    """Wrapped lines joined, each time with the number of the first."""
    first, joined = 0, list[str]()
    for number, line in enumerate(map(str.strip, lines), 1):
        goes_on = line and (split is Split.WRAPPED or (split is Split.SENTENCES and line[0].islower()))
        if joined and not goes_on:
            yield first, " ".join(joined)
            joined = []
        if line:
            first = first if joined else number
            joined.append(line)
    if joined:
        yield first, " ".join(joined)
