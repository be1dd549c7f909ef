"""ERASER's data: a split's annotations, beside the documents in `docs/` or `docs.jsonl`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, JsonValue

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Instance, Judgment
from shouldknow.analysis.core.text import check_span, instance_from_words, line_starts, runs
from shouldknow.analysis.io.files import TextFile, json_text, write_json_lines, writing
from shouldknow.analysis.io.formats.base import Format, Name, ReadOptions, SeenIds, has_keys
from shouldknow.analysis.io.inputs import forget_input

ANNOTATOR = "eraser"
_MOVIES_PROMPT = "What is the sentiment of this review?"

Document = list[list[str]]
"""The words of each sentence."""


class Evidence(BaseModel):
    docid: Name
    start_token: int
    end_token: int
    start_sentence: int = -1
    end_sentence: int = -1


class EraserAnnotation(BaseModel):
    annotation_id: Name = Field(min_length=1)
    written_id: JsonValue = Field(validation_alias="annotation_id")
    classification: Name | None = None
    query: str | None = None
    query_type: Name | None = None
    docids: list[Name] | None = None
    evidences: list[list[Evidence]]

    @property
    def all_evidence(self) -> list[Evidence]:
        return [evidence for group in self.evidences for evidence in group]


class Documents:
    """The documents of a data set, each read when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._split: dict[str, Document] = {}
        if not (folder / "docs").is_dir() and not (folder / "docs.jsonl").is_file():
            raise InputError("holds neither docs/ nor docs.jsonl. Keep ERASER's splits beside them.", path=folder)

    @cached_property
    def listed(self) -> dict[str, str]:
        if not (self.folder / "docs.jsonl").is_file():
            return {}
        return {line.docid: line.document for _, line in TextFile.read(self.folder / "docs.jsonl").records(_Listed)}

    @cached_property
    def _files(self) -> dict[str, Path]:
        # A listing, so that an id such as "../x" never reaches outside the folder.
        return {path.name: path for path in self.folder.glob("docs/*")}

    def __contains__(self, docid: str) -> bool:
        return docid in self._files or docid in self.listed

    def __getitem__(self, docid: str) -> Document:
        if docid not in self:
            raise InputError(f"there is no document {docid!r} in {self.folder}. Check that the data set is whole.")
        if docid not in self._split:
            text = TextFile.read(self._files[docid]).text if docid in self._files else self.listed[docid]
            lines = (line.strip() for line in text.replace("\r", "\n").split("\n"))
            self._split[docid] = [[word for word in line.split(" ") if word] for line in lines if line]
        return self._split[docid]

    def length(self, docid: str) -> int:
        return sum(map(len, self[docid]))


class _Listed(BaseModel):
    docid: Name
    document: str


def read_annotations(source: TextFile, documents: Documents) -> Iterator[tuple[str, EraserAnnotation]]:
    """Yield a split's annotations with their places, checked against the documents."""
    seen = SeenIds()
    for place, annotation in source.records(EraserAnnotation):
        with source.at(place):
            seen.add(annotation.annotation_id, place)
            for evidence in annotation.all_evidence:
                span, length = (evidence.start_token, evidence.end_token), documents.length(evidence.docid)
                if span[0] != span[1]:
                    check_span(span, length, what="evidence", unit="words")
        yield place, annotation


def _docids(annotation: EraserAnnotation, documents: Documents) -> list[str]:
    id = annotation.annotation_id
    # e-SNLI names its two documents only through the id, and Movie Reviews likewise where there is no evidence.
    pair = [docid for docid in (f"{id}_premise", f"{id}_hypothesis") if docid in documents]
    cited = [evidence.docid for evidence in annotation.all_evidence]
    return list(dict.fromkeys([*(annotation.docids or pair), *cited])) or [id]


def _item(annotation: EraserAnnotation, documents: Documents) -> tuple[Instance, frozenset[int]]:
    words: list[str] = []
    lines, starts = [], {}
    for docid in _docids(annotation, documents):
        starts[docid] = len(words)
        for sentence in documents[docid]:
            lines.append(len(words))
            words += sentence
    meta: dict[str, Any] = {"query_type": annotation.query_type, "docids": list(starts) if len(starts) > 1 else None}
    meta["numeric_id"] = type(annotation.written_id) is int
    instance = instance_from_words(
        annotation.annotation_id,
        words,
        lines=lines,
        query=annotation.query or None,
        label=annotation.classification or None,
        group=next(iter(starts)),
        meta={key: value for key, value in meta.items() if value},
    )
    spans = ((starts[e.docid] + e.start_token, starts[e.docid] + e.end_token) for e in annotation.all_evidence)
    return instance, frozenset(position for span in spans for position in range(*span))


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read a split, with its evidence as one annotator's highlights."""
    documents = Documents(source.path.parent)
    instances, judgments = [], []
    for place, annotation in read_annotations(source, documents):
        with source.at(place):
            instance, marked = _item(annotation, documents)
        if instance.query == _MOVIES_PROMPT:
            # The same for every review, and a model that was not trained with it would read it as a second text.
            instance = replace(instance, query=None, meta={**instance.meta, "prompt": _MOVIES_PROMPT})
        instances.append(instance)
        if marked and instance.label:
            judgments.append(Judgment(instance.id, ANNOTATOR, instance.label, marked))
        elif marked:
            source.account.leave_out("rationale", "with no label", place=place)
    # Only for Movie Reviews' test split did ERASER have all the evidence marked in every item.
    exhaustive = source.path.stem == "test" and all(i.meta.get("prompt") == _MOVIES_PROMPT for i in instances)
    return Dataset(tuple(instances), tuple(judgments), exhaustive=exhaustive)


def annotation_id(instance: Instance) -> str | int:
    """Return the id as the split wrote it, since the official scorer tells 7 from "7"."""
    return int(instance.id) if instance.meta.get("numeric_id") and instance.id.isdecimal() else instance.id


def _document(instance: Instance) -> str:
    if any(word != word.strip() or " " in word or "\n" in word or "\r" in word for word in instance.words):
        raise InputError(f"eraser separates words by spaces, and a word of {instance.id!r} holds one. Use jsonl.")
    breaks = set(line_starts(instance))
    return "".join(("\n" if n in breaks else " ") + word for n, word in enumerate(instance.words))[1:]


def _annotation(instance: Instance, docid: str, judgments: Sequence[Judgment]) -> dict[str, Any]:
    starts = [0, *line_starts(instance)]
    groups = [
        [
            {
                "docid": docid,
                "text": " ".join(instance.words[start:end]),
                "start_token": start,
                "end_token": end,
                "start_sentence": sum(first <= start for first in starts) - 1,
                "end_sentence": sum(first < end for first in starts),
            }
            for start, end in runs(judgment.highlights)
        ]
        for judgment in judgments
        if judgment.highlights and judgment.label == instance.label
    ]
    return {
        "annotation_id": annotation_id(instance),
        "classification": instance.label,
        "query": instance.query or instance.meta.get("prompt", ""),
        "query_type": instance.meta.get("query_type"),
        "docids": [docid],
        "evidences": groups,
    }


def write(dataset: Dataset, path: Path) -> None:
    """Write a split, and add its documents to the `docs.jsonl` that the splits in its folder share."""
    listing = path.with_name("docs.jsonl")
    if path == listing or path.with_name("docs").is_dir():
        raise InputError(
            "would clash with the documents. Name a split in a new folder, as in out/val.jsonl.", path=path
        )
    known = dict(Documents(path.parent).listed) if listing.is_file() else {}
    forget_input(listing)
    with writing(path) as split, writing(listing) as documents:
        for instance in dataset.instances:
            if instance.entities:
                raise InputError(f"eraser has no place for the entities of {instance.id!r}. Use jsonl.")
            text = _document(instance)
            names = (instance.group or instance.id, instance.id, f"{instance.id}-{instance.content_key[:12]}")
            docid = next(name for name in names if known.setdefault(name, text) == text)
            annotation = _annotation(instance, docid, dataset.judgments_of(instance.id))
            split.write(json_text(annotation) + "\n")
        write_json_lines(documents, ({"docid": docid, "document": text} for docid, text in known.items()))


ERASER = Format(
    "eraser",
    has_keys("annotation_id", "evidences"),
    read,
    write,
    holds_judgments=True,
    roles={"label": "classification", "highlights": "evidences"},
)
