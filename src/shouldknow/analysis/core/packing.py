"""Records that keep their bulky fields as bytes, and hand out the usual tuples, sets and dictionaries.

As Python objects, the offsets, weights and marks of one sentence take ten times the memory of the sentence.
"""

from array import array
from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache
from itertools import chain
from struct import error as StructError
from struct import pack, unpack
from typing import Any, NamedTuple, TypeVar

RECENT = 128
"""The texts whose unpacked values are kept, so that looking up one word after another costs no more than in a tuple."""

Record = TypeVar("Record", bound=type)


class Packing(NamedTuple):
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]


def packed(**packings: Packing) -> Callable[[Record], Record]:
    """Pack some fields of a dataclass with slots. What is stored for `name` can be read as `_name`.

    `vars` and `pickle` see the fields, as they do for a dataclass without slots.
    """

    def decorate(cls: Any) -> Any:
        names = [field.name for field in fields(cls)]

        def restore(self: Any, state: dict[str, Any]) -> None:
            for name in names:
                object.__setattr__(self, name, state[name])

        for name, packing in packings.items():
            setattr(cls, f"_{name}", slot := getattr(cls, name))
            setattr(cls, name, _field(slot, *packing))
        cls.__getstate__, cls.__setstate__ = lambda self: {name: getattr(self, name) for name in names}, restore
        return cls

    return decorate


def _field(slot: Any, pack: Callable[[Any], Any], unpack: Callable[[Any], Any]) -> property:
    read, write = slot.__get__, slot.__set__
    return property(lambda self: unpack(read(self)), lambda self, value: write(self, pack(value)))


class Slotted:
    """The base of a packed record."""

    __slots__ = ()

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return self.__getstate__()  # type: ignore[return-value]


@lru_cache(2**15)
def _shared(value: Any) -> Any:
    """Return one copy of a value that recurs, as the few marked positions of short texts do."""
    return value


def _pack_positions(positions: Any) -> Any:
    try:
        return _shared(bytes(positions)) if type(positions) is frozenset else frozenset(positions)
    except (ValueError, TypeError):
        return positions


def _pack_floats(values: Any) -> Any:
    try:
        return pack(f"{len(values)}d", *values)
    except StructError:
        return tuple(values)


@lru_cache(RECENT)
def _unpack_floats(stored: Any) -> tuple[float, ...]:
    return unpack(f"{len(stored) // 8}d", stored) if type(stored) is bytes else stored


def _pack_spans(spans: Any) -> bytes:
    """Return the ends as unsigned numbers of two bytes if they fit, followed by the code of their type."""
    ends = list(chain.from_iterable(spans))
    try:
        return pack(f"{2 * len(spans)}Hc", *ends, b"H")
    except StructError:
        return pack(f"{2 * len(spans)}ic", *ends, b"i")


def ends_of(stored: bytes) -> "array[int]":
    """Return the first packed span's start and end, then the second's, and so on."""
    return array(chr(stored[-1]), stored[:-1])


def count_spans(stored: bytes) -> int:
    """Return how many spans were packed."""
    return len(stored) // (4 if stored[-1] == ord("H") else 8)


@lru_cache(RECENT)
def _unpack_spans(stored: bytes) -> tuple[tuple[int, int], ...]:
    ends = iter(ends_of(stored))
    return tuple(zip(ends, ends, strict=True))


def _pack_figures(figures: Any) -> Any:
    if type(figures) is not dict:
        return figures
    if not figures:
        return ()
    if set(map(type, figures.values())) != {float}:
        return figures
    return _shared(tuple(figures)), pack(f"{len(figures)}d", *figures.values())


def _unpack_figures(stored: Any) -> Any:
    if type(stored) is not tuple:
        return stored
    return dict(zip(stored[0], unpack(f"{len(stored[0])}d", stored[1]), strict=True)) if stored else {}


POSITIONS = Packing(_pack_positions, frozenset)
"""A set of positions. One that reaches past 255 stays a set, which is small beside so long a text."""
SEVERAL_POSITIONS = Packing(lambda sets: tuple(map(_pack_positions, sets)), lambda sets: tuple(map(frozenset, sets)))
FLOATS = Packing(_pack_floats, _unpack_floats)
SPANS = Packing(_pack_spans, _unpack_spans)
FIGURES = Packing(_pack_figures, _unpack_figures)
"""A dictionary of floats. Each reading gives a new one, so read it once before a loop."""
