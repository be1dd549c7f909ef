"""XCrowd's tables: the raw one with a row for each word and worker, and the aggregated one with one for each pair."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Json

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Entity, Instance, Judgment
from shouldknow.analysis.core.text import instance_from_words
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import Format, LooseJudgments, Name, ReadOptions, SeenIds, check_entities
from shouldknow.analysis.io.formats.tables.grid import Table, find_table

_AGGREGATED = ("input_id", "input_sentence", "input_label", "input_golden_label", "input_agg_annotation_str")
_QUESTION = re.compile(r"between ''(.{1,300}?)'' and ''(.{1,300})''\?")
_COLUMNS = ("id", "task", "worker", "label", "class_label")
_MARKS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}


@dataclass
class _Rows:
    """One worker's rows for one task."""

    annotator: str
    label: str
    marks: dict[int, bool] = field(default_factory=dict)

    def join(self, instance: Instance) -> list[Judgment]:
        if self.marks.keys() != set(range(instance.word_count)):
            raise InputError(
                f"{self.annotator} judged {len(self.marks)} words of {instance.id!r}, which has "
                f"{instance.word_count}. Check that the file is whole and belongs to this data."
            )
        highlights = frozenset(position for position, marked in self.marks.items() if marked)
        return [Judgment(instance.id, self.annotator, self.label, highlights)]


def _table(source: TextFile, columns: Sequence[str], sheet: str | None = None) -> Table | None:
    return find_table(source, lambda keys: set(columns) <= set(keys), sheet=sheet)


def _rows(table: Table, columns: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    chosen = [table.keys.index(name) for name in columns]
    return ((place, [cells[column].strip() for column in chosen]) for place, cells in table.rows())


def judgments_table(source: TextFile) -> Table | None:
    """Return XCrowd's raw table, if the file holds it."""
    return _table(source, _COLUMNS)


def read_judgments(table: Table) -> list[LooseJudgments]:
    """Return one judgment for each worker and task in the raw table."""
    found: dict[tuple[str, str, str], _Rows] = {}
    loose = []
    for place, cells in _rows(table, _COLUMNS):
        id, task, worker, mark, label = cells
        task, _, index = task.rpartition("-")
        with table.source.at(place):
            if not all(cells):
                raise InputError(f"the {_COLUMNS[cells.index('')]!r} cell is empty. Fill it in.")
            if not index.isdecimal() or len(index) > 9:
                raise InputError("'task' should end in a dash and the word's number, as in 'abc-12'.")
            if mark.lower() not in _MARKS:
                raise InputError(f"'label' is {mark!r}. Write 1 for a highlighted word and 0 for any other.")
            if (id, task, worker) not in found:
                found[id, task, worker] = _Rows(worker, label)
                loose.append(LooseJudgments(id, place, found[id, task, worker].join))
            rows, marked = found[id, task, worker], _MARKS[mark.lower()]
            if rows.marks.setdefault(int(index), marked) != marked or rows.label.casefold() != label.casefold():
                raise InputError(f"this row contradicts an earlier one by {worker} for {id!r}. Correct one of them.")
    return loose


class _Votes(BaseModel):
    weight: int
    total: int


class _Aggregate(BaseModel):
    id: Name
    sentence: str
    label: Name
    gold: Name
    votes: Json[list[_Votes]]

    def instance(self) -> Instance:
        question, _, sentence = self.sentence.partition("\n")
        asked, parts = _QUESTION.search(question), [part.split() for part in sentence.split("**")]
        if not asked or len(parts) != 5:
            raise InputError("'INPUT:sentence' should ask about two entities, and then show them in **bold**.")
        first = Entity(len(parts[0]), len(parts[0]) + len(parts[1]))
        second = Entity(first.end + len(parts[2]), first.end + len(parts[2]) + len(parts[3]))
        subject, object = (first, second) if parts[1] == asked[1].split() else (second, first)
        words = [word for part in parts for word in part]
        if len(self.votes) != len(words):
            raise InputError(f"there are votes for {len(self.votes)} words, and the sentence has {len(words)}.")
        return instance_from_words(
            self.id,
            words,
            subject=subject,
            object=object,
            label=self.gold or None,
            group=self.id.rpartition(":")[0],
            meta={"highlight_votes": [word.weight for word in self.votes], "workers": self.votes[0].total},
        )


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Read the aggregated table. It names no workers, so each instance gets one judgment: their majority."""
    table = _table(source, _AGGREGATED, options.sheet)
    if table is None:
        raise InputError("is not XCrowd's aggregated table. Leave out --format.", path=source.path)
    instances, judgments, seen = [], [], SeenIds()
    for place, cells in _rows(table, _AGGREGATED):
        with source.at(place):
            row = _Aggregate.model_validate(dict(zip(_Aggregate.model_fields, cells, strict=True)))
            if not (row.id and row.label):
                raise InputError("the id or the label is empty. Fill it in.")
            seen.add(row.id, place)
            instances.append(check_entities(row.instance()))
        majority = frozenset(position for position, word in enumerate(row.votes) if 2 * word.weight > word.total)
        judgments.append(Judgment(row.id, "xcrowd", row.label, majority))
    return Dataset(tuple(instances), tuple(judgments))


XCROWD = Format(
    "xcrowd",
    lambda source, options: _table(source, _AGGREGATED, options.sheet) is not None,
    read,
    roles={"text": "INPUT:sentence", "label": "INPUT:label"},
)
