"""What a format is, and the checks that all readers share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import BeforeValidator

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import Source, writing
from shouldknow.analysis.records import Dataset, Instance, Judgment


@dataclass(frozen=True)
class ReadOptions:
    negatives: bool = False
    """Add a `no_relation` instance for each unrelated pair, where the format lists all entities."""


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source, ReadOptions], Dataset]
    write: Callable[[Dataset, Path], None] | None = None
    holds_judgments: bool = False


def has_keys(*keys: str) -> Callable[[Source], bool]:
    """Recognises JSON whose first record has all of `keys`."""
    return lambda source: set(keys) <= source.first_record.keys()


def text_writer(write: Callable[[Dataset, IO[str]], None]) -> Callable[[Dataset, Path], None]:
    def to_path(dataset: Dataset, path: Path) -> None:
        with writing(path) as stream:
            write(dataset, stream)

    return to_path


@dataclass(frozen=True)
class LooseJudgments:
    """The judgments that a separate file holds for one id, before they meet their instance."""

    instance_id: str
    place: str
    join: Callable[[Instance], Iterable[Judgment]]


def _as_name(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip() if isinstance(value, int | float | str) else value


Name = Annotated[str, BeforeValidator(_as_name)]
"""An id or a label. People also write them as numbers and booleans: 0 and "0" are one name."""


class SeenIds:
    def __init__(self) -> None:
        self._places: dict[str, str] = {}

    def add(self, id: str, place: str) -> None:
        if id in self._places:
            raise InputError(f"the id {id!r} is repeated from {self._places[id]}. Give each item its own id.")
        self._places[id] = place


def check_entities(instance: Instance) -> Instance:
    if instance.object and not instance.subject:
        raise InputError("there is an object but no subject. Add the subject.")
    if instance.subject and instance.object and instance.subject.positions == instance.object.positions:
        raise InputError("the subject and the object are the same words. Correct one of them.")
    return instance


def check_pair(instance: Instance) -> Instance:
    if instance.types is None:
        raise InputError(f"this format holds only pairs of entities, and {instance.id!r} is not one. Use jsonl.")
    return check_entities(instance)
