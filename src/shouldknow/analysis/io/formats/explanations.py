"""The file that `explain` writes and `diagnose --explanations` reads: one explanation a line."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, FiniteFloat

from shouldknow.analysis.core import limits
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.decoding import AUTO
from shouldknow.analysis.io.files import TextFile, write_json_lines, writing
from shouldknow.analysis.io.formats.base import Name, Record, SeenIds, uncollected
from shouldknow.analysis.io.formats.spelling import folded, labels_of, usual_spellings

VERSION = 1


class _Line(Record):
    shouldknow: int = Field(default=VERSION, le=VERSION)
    id: Name
    label: Name = Field(min_length=1)
    weights: tuple[FiniteFloat, ...]
    probabilities: dict[str, FiniteFloat] = Field(default_factory=dict)
    words: list[str] | None = None
    model: Name = ""
    explainer: str = ""
    settings: dict[str, Any] = Field(default_factory=dict)
    unread: frozenset[int] = frozenset()
    diagnostics: dict[str, float] = Field(default_factory=dict)
    trained_on: bool | None = None

    def explanation(self, instance: Instance, spellings: Mapping[str, str], settings: Mapping[str, Any]) -> Explanation:
        remedy = "Give one weight per word, in the order that `shouldknow explain` lists them."
        if len(self.weights) != instance.word_count:
            raise InputError(f"{self.id!r} has {instance.word_count} words but {len(self.weights)} weights. {remedy}")
        if max(map(abs, self.weights), default=0) > limits.WEIGHT:
            raise InputError(f"{self.id!r} has a weight beyond the limit of ±{limits.WEIGHT:g}. Scale them down.")
        if self.words is not None:
            words = list(instance.words)
            if self.words != words and [w.lower() for w in self.words] != [w.lower() for w in words]:
                raise InputError(f"the words of {self.id!r} differ from the data's. {remedy}")
        if not all(0 <= position < len(self.weights) for position in self.unread):
            raise InputError(f'"unread" names a word that {self.id!r} does not have. Positions count from 0.')
        probabilities = {spellings.get(folded(label), label): p for label, p in self.probabilities.items()}
        return Explanation(
            instance.id,
            spellings.get(folded(self.label), self.label),
            self.weights,
            probabilities,
            model=self.model,
            explainer=self.explainer,
            settings=settings,
            unread=self.unread,
            diagnostics=self.diagnostics,
            trained_on=self.trained_on,
        )


@uncollected()
def read_explanations(path: Path | str, dataset: Dataset, *, encoding: str | None = None) -> dict[str, Explanation]:
    """Return the explanations of `dataset`'s instances, by id, with labels spelt as the data spells them."""
    source, seen, spellings = TextFile.read(path, encoding or AUTO), SeenIds(), usual_spellings(labels_of(dataset))
    found, settings = {}, dict[str, Any]()
    for place, record in source.json_records():
        with source.at(place):
            line = _Line.model_validate(record)
            seen.add(line.id, place)
            if instance := dataset.by_id.get(line.id):
                settings = settings if line.settings == settings else line.settings
                found[instance.id] = line.explanation(instance, spellings, settings)
            else:
                source.account.leave_out("explanation", "whose id matches no instance", place=repr(line.id))
    if not found:
        cause = "no explanation has the id of an instance in the data. Check that the files belong together."
        raise InputError(cause, path=path)
    labels = {explanation.label for explanation in found.values()}
    source.log_read("explanations", f"{counted(len(found), 'item')}, {counted(len(labels), 'predicted label')}")
    return found


def write_explanations(path: Path | str, explained: Iterable[tuple[Instance, Explanation]]) -> None:
    """Write one line for each instance and its explanation."""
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
        **({} if explanation.trained_on is None else {"trained_on": explanation.trained_on}),
        "shouldknow": VERSION,
    }
