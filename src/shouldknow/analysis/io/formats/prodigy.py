"""Prodigy's `db-out`: one record for each question that one person answered about a text."""

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, JsonValue, TypeAdapter

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.text import check_span, in_code_points
from shouldknow.analysis.io.account import Account
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.annotations.fields import as_name, choose_fields, plain
from shouldknow.analysis.io.formats.annotations.judgments import AnnotatedText, Annotation
from shouldknow.analysis.io.formats.annotations.markup import Link, Markup, Region, only_label
from shouldknow.analysis.io.formats.annotations.records import (
    all_keys,
    dataset_from,
    first_records,
    instance_in,
    records_in,
)
from shouldknow.analysis.io.formats.base import Format, Name, NotInFile, ReadOptions, Record
from shouldknow.analysis.io.formats.tables.columns import OBVIOUS
from shouldknow.analysis.io.formats.tables.grid import Table, find_table

_ANSWERS = ("accept", "reject", "ignore")
_MARKS = {"_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id"}
_WHO = ("_annotator_id", *OBVIOUS["annotator"], "_session_id", "session_id")
"""The keys that may name the annotator, the best first."""
_NESTED = ("accept", "options", "spans", "relations", "tokens", "meta")
_OWN = {
    *_MARKS,
    *_NESTED,
    "answer",
    "label",
    "user_input",
    "_timestamp",
    "_is_binary",
    "config",
    "versions",
    "sessions",
}
_Answer = Annotated[Literal["accept", "reject", "ignore", ""], BeforeValidator(lambda v: plain(v).strip().lower())]
_JSON = TypeAdapter[JsonValue](JsonValue)


class _Span(Record):
    start: int
    end: int
    label: Name = ""
    text: Any = None
    answer: _Answer = "accept"
    pattern: Any = None


class _Relation(Record):
    head_span: _Span
    child_span: _Span
    label: Name = ""
    answer: _Answer = "accept"


class _Option(Record):
    id: Any
    text: Any = None


class _Example(Record):
    answer: _Answer = ""
    label: Name = ""
    accept: list[Name] | None = None
    options: list[_Option] = Field(default_factory=list)
    spans: list[_Span] = Field(default_factory=list)
    relations: list[_Relation] | None = None
    user_input: Any = None
    view: Name = Field(default="", alias="_view_id")
    task_hash: Name = Field(default="", alias="_task_hash")
    timestamp: float = Field(default=0, alias="_timestamp")

    @property
    def binary(self) -> bool:
        """The question was whether `label` fits the text."""
        return (
            bool(self.label)
            and self.accept is None
            and not (self.options or self.relations)
            and "manual" not in self.view
        )

    @property
    def question(self) -> tuple[str, str]:
        """What was asked. A later answer to the same question replaces an earlier one."""
        if self.binary:
            return "label", self.label.casefold()
        if self.accept is not None or self.options:
            return "choice", ",".join(sorted(plain(option.id) for option in self.options))
        return (
            ("relations", "") if self.relations is not None else ("spans", self.task_hash * ("manual" not in self.view))
        )

    @property
    def chosen(self) -> list[str]:
        """The labels that accepting it gives. An option with a number for its id goes by its text."""
        texts = {as_name(o.id): as_name(o.text) for o in self.options if type(o.id) is int and plain(o.text).strip()}
        return [self.label] if self.binary else [texts.get(id, id) for id in self.accept or () if id]


class _Answered(NamedTuple):
    place: str
    annotator: str
    example: _Example


def recognises(source: TextFile, options: ReadOptions) -> bool:
    """Return whether one of the first records has Prodigy's answer, and something that it is the answer to."""
    rows = _rows(replace(source, account=Account()))
    records = first_records(rows) if rows else []
    answers = {plain(record.get("answer")).strip().lower() for record in records if _MARKS.isdisjoint(record)}
    # In other data, such as questions and their answers, "accept" or "ignore" may be one answer among many.
    return answers <= {*_ANSWERS, ""} and any(
        record.keys().isdisjoint({"shouldknow", "annotation_id"})
        and (
            (
                plain(record.get("answer")).strip().lower() in _ANSWERS
                and not record.keys().isdisjoint(_OWN - {"answer", "meta"})
            )
            or (isinstance(record.get("accept"), list) and not record.keys().isdisjoint({*_MARKS, "options"}))
            or (isinstance(links := record.get("relations"), list) and any(_is_relation(link) for link in links))
        )
        for record in records
    )


def _is_relation(value: object) -> bool:
    return isinstance(value, dict) and value.keys() >= {"head_span", "child_span"}


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Return an instance for each text or linked pair, with a judgment for each person who answered about it."""
    if (rows := _rows(source)) is None:
        raise InputError("is not a file from Prodigy's db-out, which writes JSON lines.", path=source.path)
    records, named = list(records_in(rows)), options.columns
    with source.at(None):
        if named.get("label") not in (None, "", "label", "accept"):
            cause = "is Prodigy's, whose labels are in label or accept. For another key, add --format jsonl."
            raise NotInFile(cause).of("label")
        keys = [key for key in all_keys(records) if key not in _OWN or key in named.values()]
        fields = choose_fields(
            keys, named, "text", "id", "query", "group", "gold", *named.keys() & {"annotator", "why"}
        )
        if "text" not in fields:
            raise InputError("has no key with a text. Name one with --column text=NAME.")
    who = [key for key in (fields.get("annotator"), *_WHO) if key and any(key in record for _, record in records)]
    source.account.roles |= fields | ({"annotator": who[0]} if who else {})
    fields.pop("annotator", None)
    why = fields.pop("why", "user_input")
    # Prodigy takes a record for accepted if it has no answer, but beside answered ones it is only a suggestion.
    default = "" if any("answer" in record for _, record in records) else "accept"
    by_text: dict[tuple[str, ...], tuple[dict[str, Any], list[_Answered]]] = {}
    for place, record in records:
        with source.at(place):
            if isinstance(rows, Table):
                record |= {key: _parsed(key, record[key]) for key in _NESTED if key in record}
            example = _Example.model_validate({"answer": default, **record, "user_input": record.get(why)})
            annotator = next(filter(None, (as_name(record.get(key, "")) for key in who)), "")
            same = tuple(
                plain(record.get(key)) for key in (*map(fields.get, ("text", "id", "query"), [""] * 3), "_input_hash")
            )
            by_text.setdefault(same, (record, []))[1].append(_Answered(place, annotator, example))
    # Splitting a text into sentences copies its id to each.
    if len({same[1] for same in by_text}) < len(by_text) and "id" in fields and "id" not in named:
        fields.setdefault("group", fields.pop("id"))
    examples = [answered.example for _, answers in by_text.values() for answered in answers]
    asked = {example.question for example in examples if example.binary}
    texts = []
    for number, ((text, *_), (record, answers)) in enumerate(by_text.items(), 1):
        annotations = _annotations(source, text, answers, one_label=len(asked) == 1, labels=named.get("label") != "")
        meta = record.get("meta")
        data = {key: value for key, value in record.items() if key not in (*_OWN, *who, why) or key in fields.values()}
        data = (meta if isinstance(meta, dict) else {}) | data
        with source.at(answers[0].place):
            whole = instance_in(
                str(number), data, fields, has_spans=any(a.example.spans or a.example.relations for a in answers)
            )
        texts.append(AnnotatedText(answers[0].place, whole, annotations))
    kinds = sorted({"label" if e.binary else "accept" for e in examples if e.question[0] in ("label", "choice")})
    source.account.roles |= {"label": ",".join(kinds)} if kinds else {}
    return dataset_from(source, texts, options, chooses=bool(kinds))


def _rows(source: TextFile) -> TextFile | Table | None:
    """Return the JSON, or the table that someone saved it as."""
    if source.is_json or source.container:
        return None if source.container == "xlsx" else source
    return find_table(source, lambda keys: "answer" in keys and not {"label", "task_hash"}.isdisjoint(keys))


def _parsed(key: str, cell: str) -> Any:
    """Return the list or object in a cell, which pandas writes as Python does."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return _JSON.validate_json(json.dumps(parse(cell.strip())))
    raise InputError(f"the {key} {cell[:40]!r} cannot be read. Give the JSON lines that db-out wrote.")


def _annotations(
    source: TextFile, text: str, answers: Sequence[_Answered], *, one_label: bool, labels: bool
) -> list[Annotation]:
    """Return what each person said of a text, in all the questions that they were asked about it."""
    latest: dict[str, dict[tuple[str, str], _Answered]] = {}
    for answered in sorted(answers, key=lambda answered: answered.example.timestamp):
        leave_out, example = partial(source.account.leave_out, place=answered.place), answered.example
        if example.answer in ("ignore", ""):
            leave_out("example", "marked as ignored" if example.answer else "with no answer")
            continue
        own = latest.setdefault(answered.annotator, {})
        if earlier := own.get(example.question):
            source.account.leave_out("answer", "that the same annotator gave again", place=earlier.place)
        own[example.question] = answered
    accepted = {
        label.casefold()
        for own in latest.values()
        for _, _, example in own.values()
        if example.answer == "accept"
        for label in example.chosen
    }
    disputed = any(e.answer == "reject" and not e.binary for own in latest.values() for _, _, e in own.values())
    annotations = []
    for annotator, own in latest.items():
        kept = [answered for answered in own.values() if answered.example.answer == "accept"]
        markup = _markup(source, text, kept, labels=labels)
        # With several labels, rejecting one says little, unless someone else accepted it.
        rejected = [answered for answered in own.values() if answered.example.answer == "reject"]
        against = [a for a in rejected if a.example.binary and (one_label or a.example.label.casefold() in accepted)]
        if vote := against[0] if against and labels and not markup.labels else None:
            annotations.append(Annotation(markup._replace(labels=[f"not_{vote.example.label}"]), annotator, gold=False))
        elif kept:
            reviewed = any(answered.example.view == "review" for answered in kept)
            annotations.append(Annotation(markup, annotator, gold=reviewed or (False if disputed else None)))
        for answered in rejected:
            why = "as gold, though counted as a vote for not_LABEL" if answered is vote else "as a label"
            source.account.leave_out("rejected example", why, place=answered.place)
    return annotations


def _markup(source: TextFile, text: str, accepted: Sequence[_Answered], *, labels: bool) -> Markup:
    chosen, regions, links = [], [], []
    for place, _, example in accepted:
        with source.at(place):
            chosen += example.chosen * labels
            only_label(chosen)
            # These views only show the matches of a pattern, which nobody marked.
            shown = example.view in ("classification", "choice")
            spans = [s for s in example.spans if s.answer == "accept" and not (shown and s.pattern is not None)]
            relations = [relation for relation in example.relations or () if relation.answer == "accept"]
            for relation in relations:
                head, tail = _region(relation.head_span, text), _region(relation.child_span, text)
                links.append(Link(head, tail, [relation.label] * bool(relation.label)))
                regions += [head, tail]
            regions += [_region(span, text) for span in spans]
        leave_out = partial(source.account.leave_out, why="that nobody accepted", place=place)
        leave_out("span", count=len(example.spans) - len(spans))
        leave_out("relation", count=len(example.relations or ()) - len(relations))
    why = " ".join(filter(None, (plain(answered.example.user_input) for answered in accepted)))
    return Markup(chosen, list(dict.fromkeys(regions)), links, why)


def _region(span: _Span, text: str) -> Region:
    place = in_code_points((span.start, span.end), text, span.text)
    check_span(place, len(text), what="span", unit="characters")
    return Region(place, span.label, "spans")


PRODIGY = Format("prodigy", recognises, read)
