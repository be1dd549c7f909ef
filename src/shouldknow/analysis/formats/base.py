"""What a format is, and the checks that all readers share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, Annotated, Any

from pydantic import BeforeValidator

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import Source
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
    write: Callable[[Dataset, IO[str]], None] | None = None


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
