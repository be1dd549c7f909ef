"""The results of the Python API: our records, with a short `repr`, inline HTML and `to_pandas`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from shouldknow.analysis.core import records
from shouldknow.analysis.core.errors import unknown_name
from shouldknow.analysis.core.records import Explanation
from shouldknow.analysis.core.wording import counted, number, shortened
from shouldknow.analysis.crowd import agreement
from shouldknow.analysis.crowd.annotators import AnnotatorFigures
from shouldknow.analysis.diagnosis import run
from shouldknow.analysis.diagnosis.comparison import records as comparisons
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.findings import Finding
from shouldknow.analysis.io.formats import jsonl
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.analysis.learning.curve import records as curves
from shouldknow.analysis.report import inline
from shouldknow.analysis.report.tables import FLAG_COLUMNS, flag_rows, item_rows
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.analysis.suite import run as testing

if TYPE_CHECKING:
    from pandas import DataFrame

_LABELS_SHOWN = 5


def frame(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> "DataFrame":
    """Return the rows as a DataFrame of plain values."""
    from pandas import DataFrame

    return DataFrame(to_jsonable_python(list(rows)), columns=columns)


class Result:
    """What a record needs in a notebook. It comes first among the bases, so that its `repr` is the one used."""

    @classmethod
    def of(cls, record: Any) -> Self:
        """Return the record as this kind of result."""
        if isinstance(record, BaseModel):
            return cls.model_construct(**dict(record))  # type: ignore[attr-defined]
        return cls(**{field.name: getattr(record, field.name) for field in fields(record)})

    def _gist(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._gist()}>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return inline.render(self)


class Dataset(Result, records.Dataset):
    def __eq__(self, other: object) -> bool:
        same = (getattr(self, field.name) == getattr(other, field.name) for field in fields(self))
        return isinstance(other, records.Dataset) and all(same)

    __hash__ = records.Dataset.__hash__

    def _gist(self) -> str:
        labels = [shortened(label, 20) for label, _ in label_counts(self).most_common()]
        named = f" ({', '.join(labels[:_LABELS_SHOWN] + ['…'] * (len(labels) > _LABELS_SHOWN))})" if labels else ""
        counts = counted(len(self.instances), "item"), counted(len(self.judgments), "judgment")
        return f"{', '.join(counts)}, {counted(len(labels), 'label')}{named}"

    def to_pandas(self) -> "DataFrame":
        """Return a row for each item, with the keys of our jsonl. `read_data` reads it back, whole or in part."""
        return frame(jsonl.record_of(self, instance) for instance in self.instances)


class Explanations(Result, dict[str, Explanation]):
    """By instance id."""

    def __init__(self, explanations: Mapping[str, Explanation], dataset: records.Dataset) -> None:
        super().__init__(explanations)
        self._instances = dataset.by_id

    def _explained(self, most: int | None = None) -> list[run.Explained]:
        return list(islice(((self._instances[id], e) for id, e in self.items() if id in self._instances), most))

    def _gist(self) -> str:
        by = ", ".join(sorted({explanation.explainer for explanation in self.values()} - {""}))
        return counted(len(self), "item") + (by and f", by {by}")

    def to_pandas(self) -> "DataFrame":
        """Return a row for each item: its id, text, predicted label and confidence, and a weight for each word."""
        columns = ("id", "text", "label", "confidence", "probabilities", "words", "weights")
        rows = (
            (i.id, i.text, e.label, e.confidence, e.probabilities, i.words, e.weights) for i, e in self._explained()
        )
        return frame((dict(zip(columns, row, strict=True)) for row in rows), columns)


class Agreement(Result, agreement.Agreement):
    def _gist(self) -> str:
        counts = f"{counted(self.items, 'item')}, {counted(self.annotators, 'annotator')}"
        return f"{counts}, α {number(self.label_alpha)} on labels and {number(self.word_alpha)} on words"

    def to_pandas(self) -> "DataFrame":
        """Return a row for each annotator."""
        return frame(map(asdict, self.by_annotator), [field.name for field in fields(AnnotatorFigures)])


class Diagnosis(Result, run.Diagnosis):
    def _gist(self) -> str:
        counts = self.summary.counts
        findings = counted(len(self.summary.findings.ranked), "finding")
        scored, unanswered = counts.correct + counts.incorrect, counts.instances - len(self.items)
        right = f"right on {counts.correct:,} of {scored:,} scored" if scored else "none scored"
        right += f", {unanswered:,} more without a prediction" * (unanswered > 0)
        return f"{counted(len(self.everything), 'item')}, {right}, {findings}, {counts.flagged:,} flagged"

    def _repr_html_(self) -> str:
        return inline.render(self, conclude(self.summary))

    def to_pandas(self, table: Literal["items", "flags", "findings"] = "items") -> "DataFrame":
        """Return a row for each predicted item, as in `items.jsonl` and with its text; or for each flag, or finding."""
        if table == "items":
            texts = {item.instance.id: item.instance.text for item in self.everything}
            return frame({"id": row["id"], "text": texts[row["id"]]} | row for row in item_rows(self))
        if table == "flags":
            return frame(flag_rows(self.flagged), FLAG_COLUMNS)
        if table == "findings":
            own = [name for name, field in Finding.model_fields.items() if not field.exclude]
            return frame((f.model_dump() for f in self.summary.findings.ranked), [*Finding.model_computed_fields, *own])
        raise unknown_name("table", str(table), ("items", "flags", "findings"))


class Comparison(Result, comparisons.ModelComparison):
    def _gist(self) -> str:
        return f"{self.corrected:,} corrected, {self.broken:,} broken. {self.headline}"

    def to_pandas(self) -> "DataFrame":
        """Return a row for each measure, with the 95% interval of its difference."""
        return frame(
            {"measure": measure, "items": p.items, "before": p.before.value, "after": p.after.value}
            | _spread("difference", p.difference)
            | {"change": p.change}
            for measure, p in self.measures.items()
        )


class SuiteResult(Result, testing.SuiteResult):
    def __bool__(self) -> bool:
        return self.passed

    def _gist(self) -> str:
        return self.headline

    def to_pandas(self) -> "DataFrame":
        """Return a row for each test, with the number of its cases that failed and that may."""
        columns = ("name", "passed", "cases", "failed", "allowed", "about")
        return frame((test.model_dump() | {"failed": len(test.failures)} for test in self.tests), columns)


class Curve(Result, curves.LearningCurve):
    def _gist(self) -> str:
        return self.conclusion

    def to_pandas(self) -> "DataFrame":
        """Return a row for each size of training set. The largest may have a score for labels alone and no other."""
        rows = []
        for point in (*self.points, *self.more_labels):
            cells = (_spread(name, value) if isinstance(value, Estimate) else {name: value} for name, value in point)
            rows.append({name: value for cell in cells for name, value in cell.items()})
        return frame(rows)


def _spread(name: str, estimate: Estimate) -> dict[str, float | None]:
    low, high = (estimate.interval.low, estimate.interval.high) if estimate.interval else (None, None)
    return {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
