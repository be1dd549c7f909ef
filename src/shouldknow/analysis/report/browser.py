"""The items of a diagnosis, packed for the script that searches and draws them."""

import json
import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import FlagKind
from shouldknow.analysis.diagnosis.run import Diagnosis
from shouldknow.analysis.evaluation.sample import REASONS, why_unscored
from shouldknow.analysis.evaluation.slices import values_of
from shouldknow.analysis.metrics.alignment import WordStatus
from shouldknow.analysis.report.sentence import pieces_of

_MOST_ITEMS = 50_000
_MOST_CHARACTERS = 30_000_000


@dataclass(frozen=True)
class Browser:
    items: int
    left_out: int
    data: list[Markup]
    """The pieces of JSON that is safe inside a script element."""


class _Numbers(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        self[key] = len(self)
        return self[key]


def pack(diagnosis: Diagnosis, links: Mapping[str, str]) -> Browser:
    """Pack the most urgent items first, and as many as a browser holds with ease. `links` lead to their tasks."""
    findings = diagnosis.summary.findings.ranks_by_instance()
    places = {id: place for place, id in enumerate(diagnosis.flags)}
    everything = sorted(diagnosis.everything, key=lambda item: places.get(item.instance.id, len(places)))
    looks, rows, characters = _Numbers(), list[Markup](), 0
    prefix = os.path.commonprefix(list(links.values()))  # noqa: RUF071
    for item in everything[:_MOST_ITEMS]:
        characters += len(item.instance.text)
        if characters > _MOST_CHARACTERS:
            break
        id = item.instance.id
        link = links[id].removeprefix(prefix) if id in links else None
        rows.append(Markup("," * bool(rows) + _encode([*_row(item, diagnosis, findings.get(id, []), looks), link])))
    headings = {kind: kind.heading for kind in FlagKind}
    constants = _encode({"looks": list(looks), "headings": headings, "linkPrefix": prefix})
    return Browser(len(rows), len(everything) - len(rows), [Markup(f"[{constants},["), *rows, Markup("]]")])


def _row(item: Assessment, diagnosis: Diagnosis, findings: list[int], looks: _Numbers) -> list[Any]:
    """Return the fields that browser.js unpacks. The pieces alternate: plain text, a look's number, its text."""
    instance, explanation, alignment = item.instance, item.explanation, item.alignment
    assert explanation is not None
    pieces: list[str | int] = []
    unjudged = not item.consensus.rationales
    for number, piece in enumerate(pieces_of(instance, item.shown_statuses)):
        look = piece.role or ("evidence" if unjudged and piece.status is WordStatus.SPURIOUS else piece.status)
        pieces += (looks[look, piece.tag], piece.text) if number % 2 else (piece.text,)
    risk = diagnosis.risks.get(instance.id)
    f1 = alignment.context.f1 if alignment and alignment.context else None
    figures = (explanation.confidence, f1, risk.risk if risk else None)
    return [
        instance.id,
        pieces,
        instance.query,
        explanation.label,
        item.reference.label,
        (reason := why_unscored(item)) and REASONS[reason],
        *(None if figure is None else round(figure, 2) for figure in figures),
        [(flag.kind, flag.explained) for flag in diagnosis.flags.get(instance.id, ())],
        findings,
        [f"{key}={value}" for key in diagnosis.summary.options.by for value in values_of(instance, key)],
    ]


_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def _encode(value: object) -> str:
    # Only "<" can end a script element or open a comment in one.
    return _encoder.encode(value).replace("<", "\\u003c")
