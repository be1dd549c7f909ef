"""Reads our jsonl format into a data set."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Self

from pydantic import ConfigDict, Field, JsonValue, field_validator

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import (
    Dataset,
    Decision,
    Entity,
    FlagKind,
    Instance,
    Judgment,
    Origin,
    Span,
    Verdict,
)
from shouldknow.analysis.core.text import check_span, instance_from_text, instance_from_words, words_in
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import (
    OUR_OWN,
    LooseJudgments,
    Name,
    Record,
    SeenIds,
    check_entities,
)
from shouldknow.analysis.io.json_stream import too_deep

VERSION = 1


class EntityRecord(Record):
    start: int
    end: int
    type: Name = ""


class _Judgment(Record):
    annotator: Name = Field(min_length=1)
    label: Name = Field(min_length=1)
    highlights: list[Span] = Field(default_factory=list)
    why: str = ""
    origin: Origin = Origin.IMPORTED
    seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    counts: bool = True
    changed_to: Name | None = None


class _Verdict(Record):
    decision: Decision
    reviewer: Name = ""
    label: Name | None = None
    highlights: list[Span] | None = None
    note: str = ""
    flags: tuple[FlagKind, ...] = ()
    model_label: Name | None = None
    model_highlights: list[Span] = Field(default_factory=list)


class _Line(Record):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    shouldknow: int = VERSION
    id: Name = ""
    text: str | None = None
    words: list[str] | None = None
    lines: list[int] = Field(default_factory=list)
    subject: EntityRecord | None = None
    object: EntityRecord | None = None
    query: str | None = None
    label: Name = ""
    group: Name = ""
    meta: dict[str, JsonValue] = Field(default_factory=dict)
    judgments: list[_Judgment] = Field(default_factory=list)
    verdicts: list[_Verdict] = Field(default_factory=list)
    exhaustive: bool = True
    aggregate: JsonValue = None
    """What `export` adds. Only `gold` and `finished` do not follow from the rest."""

    @classmethod
    def of(cls, record: Any) -> Self:
        return cls.model_validate(
            record, context=OUR_OWN if isinstance(record, dict) and "shouldknow" in record else None
        )

    @property
    def exported(self) -> dict[str, JsonValue]:
        return self.aggregate if isinstance(self.aggregate, dict) and "gold" in self.aggregate else {}

    @property
    def gold(self) -> str | None:
        """The gold label. An export's `label` is a manager's correction where there is one."""
        if self.exported and self.label == next((v.label for v in reversed(self.verdicts) if v.label), None):
            return str(self.exported["gold"] or "") or None
        return self.label or None

    @field_validator("shouldknow")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(f"format version {version} is newer than this release reads. Upgrade shouldknow")
        return version


def _instance(line: _Line, default_id: str) -> Instance:
    fields: dict[str, Any] = {
        "query": line.query,
        "label": line.gold,
        "group": line.group,
        "meta": {**(line.model_extra or {}), **line.meta},
    }
    if line.model_extra and too_deep(fields):
        raise InputError("an unknown key is nested too deeply to be kept in `meta`. Remove it.")
    entities = {role: e for role, e in (("subject", line.subject), ("object", line.object)) if e}
    if line.text is not None and line.words is not None:
        raise InputError('"text" and "words" are both given, so the unit of the spans is unclear. Keep one.')
    if line.text is not None:
        fields |= {role: (e.start, e.end, e.type) for role, e in entities.items()}
        return instance_from_text(line.id or default_id, line.text, **fields)
    if line.words is None:
        raise InputError('there is no "text" or "words". Add one of them.')
    fields |= {role: Entity(e.start, e.end, e.type) for role, e in entities.items()}
    return instance_from_words(line.id or default_id, line.words, lines=line.lines, **fields)


def positions_of(instance: Instance, spans: Sequence[Span]) -> frozenset[int]:
    """Return the positions of the words that a file's spans cover."""
    length, unit = (instance.word_count, "words") if instance.pretokenised else (len(instance.text), "characters")
    for start, end in spans:
        if not 0 <= start <= end <= length:
            check_span((start, end), length, what="highlight", unit=unit)
    if instance.pretokenised:
        return frozenset(position for span in spans for position in range(*span))
    return words_in(instance, spans)


def _judgments(records: list[_Judgment], instance: Instance) -> list[Judgment]:
    return [
        Judgment(
            instance.id,
            r.annotator,
            r.label,
            positions_of(instance, r.highlights),
            r.why,
            r.origin,
            r.seconds,
            r.counts,
            r.changed_to,
        )
        for r in records
    ]


def _verdict(record: _Verdict, instance: Instance) -> Verdict:
    fields = dict(record)
    fields["model_words"] = positions_of(instance, fields.pop("model_highlights"))
    if record.highlights is not None:
        fields["highlights"] = positions_of(instance, record.highlights)
    return Verdict(instance.id, **fields)


def dataset_of(source: TextFile, records: Iterable[tuple[str, Any]]) -> Dataset:
    """Return the data set that `records` hold, each given with its place in `source`."""
    instances: list[Instance] = []
    judgments, verdicts, seen, exhaustive, finished = [], [], SeenIds(), True, {}
    for place, record in records:
        with source.at(place):
            line = _Line.of(record)
            instance = check_entities(_instance(line, default_id=str(len(instances) + 1)))
            seen.add(instance.id, place)
            judgments += _judgments(line.judgments, instance)
            verdicts += [_verdict(verdict, instance) for verdict in line.verdicts]
        instances.append(instance)
        exhaustive &= line.exhaustive
        if line.exported:
            finished[instance.id] = line.exported.get("finished", True)
    unfinished = frozenset(id for id, done in finished.items() if not done) if finished else None
    return Dataset(tuple(instances), tuple(judgments), tuple(verdicts), exhaustive, unfinished)


def read_judgments(source: TextFile) -> Iterator[LooseJudgments]:
    """Yield the judgments of lines that have an `id`, and `judgments` or the keys of one judgment."""
    for place, record in source.json_records():
        with source.at(place):
            line = _Line.of(record)
            if not line.id:
                raise InputError('there is no "id". Add the id of the instance that was judged.')
            records = [_Judgment.model_validate(record)] if "annotator" in record else line.judgments
        if records:
            yield LooseJudgments(line.id, place, partial(_join, line, records), len(records))


def _join(line: _Line, records: list[_Judgment], instance: Instance) -> list[Judgment]:
    if line.text is None and line.words is None:
        return _judgments(records, instance)
    own = _instance(line, instance.id)
    if own.words != instance.words:
        raise InputError(f"the text of {line.id!r} differs from the data's. Check that the files belong together.")
    return _judgments(records, own)
