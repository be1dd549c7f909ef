"""The parts of a report that programs and spreadsheets read."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Flag
from shouldknow.analysis.diagnosis.run import Diagnosis
from shouldknow.analysis.evaluation.sample import why_unscored
from shouldknow.analysis.io.files import write_json_lines
from shouldknow.analysis.io.formats.tables.formulas import guarded
from shouldknow.analysis.risk import Prediction
from shouldknow.analysis.risk.extractions import extraction_record

FLAG_COLUMNS = (
    "id",
    "kind",
    "priority",
    "reason",
    "predicted",
    "people",
    "gold",
    "f1",
    "context_f1",
    "text",
    "finding",
    "cause",
)


def as_json(figures: object) -> str:
    """Return records as indented JSON."""
    return to_json(figures, indent=2, inf_nan_mode="null").decode()


def item_record(item: Assessment, flags: list[Flag]) -> dict[str, Any]:
    """Return an item's line of `items.jsonl`."""
    alignment, explanation, left_out = item.alignment, item.explanation, why_unscored(item)
    return {
        "id": item.instance.id,
        "predicted": explanation and explanation.label,
        "confidence": explanation and explanation.confidence,
        "people": item.consensus.label,
        "tie": list(item.consensus.top_labels) if len(item.consensus.top_labels) > 1 else None,
        "gold": item.instance.label,
        "reference": item.reference.label,
        "correct": None if left_out else item.correct,
        "left_out": left_out,
        "precision": alignment and alignment.words.precision,
        "recall": alignment and alignment.words.recall,
        "f1": alignment and alignment.words.f1,
        "context_f1": alignment and alignment.context and alignment.context.f1,
        "threshold": alignment and alignment.words.threshold,
        "band": alignment and alignment.band,
        "flags": [flag.kind for flag in flags],
        "finding": next((flag.finding for flag in flags if flag.finding), None),
        "verdict": item.verdicts[-1].decision if item.verdicts else None,
        "words": item.instance.words,
        "statuses": alignment and alignment.statuses,
    }


def flag_rows(flagged: Iterable[tuple[Assessment, list[Flag]]]) -> list[dict[str, Any]]:
    """Return one row per open flag, most urgent first."""
    return [dict(zip(FLAG_COLUMNS, values, strict=True)) for values in _flag_values(flagged)]


def _flag_values(flagged: Iterable[tuple[Assessment, list[Flag]]]) -> Iterator[tuple[Any, ...]]:
    pairs = ((item, flag) for item, flags in flagged for flag in flags)
    for item, flag in sorted(pairs, key=lambda pair: (-pair[1].priority, pair[0].instance.id)):
        alignment, predicted = item.alignment, item.explanation and item.explanation.label
        scores = (alignment and alignment.words.f1, alignment and alignment.context and alignment.context.f1)
        about = (predicted, item.consensus.label, item.instance.label, *scores, item.instance.text)
        yield item.instance.id, flag.kind.value, flag.priority, flag.reason, *about, flag.finding, flag.cause


def item_rows(diagnosis: Diagnosis) -> Iterator[dict[str, Any]]:
    """Yield the lines of `items.jsonl`: the explained items, then the unseen ones."""
    findings = diagnosis.summary.findings.ranks_by_instance()

    def record(item: Assessment, *, unseen: bool) -> dict[str, Any]:
        id, risk = item.instance.id, diagnosis.risks.get(item.instance.id)
        return item_record(item, diagnosis.flags.get(id, [])) | {
            "findings": findings.get(id, []),
            "label_doubt": diagnosis.label_doubts.get(id),
            "unseen": unseen,
            "risk": risk and risk.risk,
            "risk_reason": risk and risk.reason,
        }

    yield from (record(item, unseen=False) for item in diagnosis.items)
    yield from (record(item, unseen=True) for item in diagnosis.unseen)


def write_items(diagnosis: Diagnosis, path: Path) -> None:
    """Write `items.jsonl`."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_json_lines(stream, item_rows(diagnosis))


def write_risks(diagnosis: Diagnosis, path: Path) -> None:
    """Write the riskiest predictions first, in the form that `predict` writes."""
    scored = [
        (Prediction(item.instance, item.explanation), risk)
        for item in diagnosis.everything
        if item.explanation and (risk := diagnosis.risks.get(item.instance.id))
    ]
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_json_lines(stream, (extraction_record(*pair) for pair in sorted(scored, key=lambda pair: -pair[1].risk)))


def write_flags(diagnosis: Diagnosis, path: Path) -> None:
    """Write `flags.csv`."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(FLAG_COLUMNS)
        writer.writerows(map(_cell, values) for values in _flag_values(diagnosis.flagged))


def _cell(value: object) -> object:
    """Return a value that a spreadsheet shows as it is, and never runs as a formula."""
    if isinstance(value, float):
        return round(value, 3)
    return guarded(value) if isinstance(value, str) else value
