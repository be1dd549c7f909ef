"""The file that `explain` writes and `diagnose --explanations` reads: one explanation a line."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, FiniteFloat

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import Source, write_json_lines, writing
from shouldknow.analysis.formats.base import Name, SeenIds
from shouldknow.analysis.records import Dataset, Explanation, Instance

VERSION = 1
log = logging.getLogger(__name__)


class _Line(BaseModel):
    shouldknow: int = Field(default=VERSION, le=VERSION)
    id: Name
    label: Name
    weights: tuple[FiniteFloat, ...]
    probabilities: dict[str, FiniteFloat] | None = None
    words: tuple[str, ...] | None = None
    model: Name = ""
    explainer: str = ""
    settings: dict[str, Any] = {}
    unread: frozenset[int] = frozenset()
    diagnostics: dict[str, float] = {}

    def explanation(self, instance: Instance) -> Explanation:
        remedy = "Give one weight per word, in the order that `shouldknow explain` lists them."
        if len(self.weights) != len(instance.words):
            raise InputError(f"{self.id!r} has {len(instance.words)} words but {len(self.weights)} weights. {remedy}")
        if self.words is not None and [w.lower() for w in self.words] != [w.lower() for w in instance.words]:
            raise InputError(f"the words of {self.id!r} differ from the data's. {remedy}")
        if not self.unread <= set(range(len(self.weights))):
            raise InputError(f'"unread" names a word that {self.id!r} does not have. Positions count from 0.')
        kept = self.model_dump(exclude={"shouldknow", "id", "words", "probabilities"})
        return Explanation(self.id, probabilities=self.probabilities or {}, **kept)


def read_explanations(path: Path | str, dataset: Dataset) -> dict[str, Explanation]:
    """The explanations of `dataset`'s instances, by id."""
    source, seen = Source.read(path), SeenIds()
    found, strays = {}, []
    for place, record in source.json_records():
        with source.at(place):
            line = _Line.model_validate(record)
            seen.add(line.id, place)
            if line.id in dataset.by_id:
                found[line.id] = line.explanation(dataset.by_id[line.id])
            else:
                strays.append(line.id)
    if not found:
        cause = "no explanation has the id of an instance in the data. Check that the files belong together."
        raise InputError(cause, path=path)
    if strays:
        log.warning("%s: left out %d explanations that match no instance, such as %r.", path, len(strays), strays[0])
    return found


def write_explanations(path: Path | str, explained: Iterable[tuple[Instance, Explanation]]) -> None:
    with writing(path) as stream:
        write_json_lines(stream, (_record(*pair) for pair in explained))


def _record(instance: Instance, explanation: Explanation) -> dict[str, Any]:
    return {
        "id": instance.id,
        "label": explanation.label,
        "probabilities": dict(explanation.probabilities),
        "words": instance.words,
        "weights": explanation.weights,
        "unread": sorted(explanation.unread),
        "model": explanation.model,
        "explainer": explanation.explainer,
        "settings": dict(explanation.settings),
        "diagnostics": dict(explanation.diagnostics),
        "shouldknow": VERSION,
    }
