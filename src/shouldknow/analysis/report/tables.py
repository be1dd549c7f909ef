"""The parts of a report that programs and spreadsheets read."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.diagnosis import Diagnosis
from shouldknow.analysis.files import write_json_lines
from shouldknow.analysis.records import Flag

FLAG_COLUMNS = ("id", "kind", "priority", "reason", "predicted", "people", "gold", "f1", "context_f1", "text")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_json(figures: object) -> str:
    return to_json(figures, indent=2).decode()


def item_record(item: Assessment, flags: list[Flag]) -> dict[str, Any]:
    alignment, explanation = item.alignment, item.explanation
    return {
        "id": item.instance.id,
        "predicted": explanation and explanation.label,
        "confidence": explanation and explanation.confidence,
        "people": item.consensus.label,
        "tie": list(item.consensus.leaders) if len(item.consensus.leaders) > 1 else None,
        "gold": item.instance.label,
        "correct": item.correct,
        "precision": alignment and alignment.words.precision,
        "recall": alignment and alignment.words.recall,
        "f1": alignment and alignment.words.f1,
        "context_f1": alignment and alignment.context and alignment.context.f1,
        "threshold": alignment and alignment.words.threshold,
        "band": alignment and alignment.band,
        "flags": [flag.kind for flag in flags],
        "verdict": item.verdicts[-1].decision if item.verdicts else None,
        "words": item.instance.words,
        "statuses": alignment and alignment.statuses,
    }


def flag_rows(flagged: Iterable[tuple[Assessment, list[Flag]]]) -> list[dict[str, Any]]:
    """One row per open flag, most urgent first."""
    rows = []
    for item, flags in flagged:
        for flag in flags:
            known = item_record(item, []) | vars(flag) | {"kind": flag.kind.value, "text": item.instance.text}
            rows.append({column: known[column] for column in FLAG_COLUMNS})
    return sorted(rows, key=lambda row: (-row["priority"], row["id"]))


def write_items(diagnosis: Diagnosis, path: Path) -> None:
    records = (item_record(item, diagnosis.flags.get(item.instance.id, [])) for item in diagnosis.items)
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_json_lines(stream, records)


def write_flags(diagnosis: Diagnosis, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(FLAG_COLUMNS)
        writer.writerows(map(_cell, row.values()) for row in flag_rows(diagnosis.flagged))


def _cell(value: object) -> object:
    """A value that a spreadsheet shows as it is, and never runs as a formula."""
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, str) and (value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)):
        return "'" + value
    return value
