"""Subword pieces that remember their words, so that words can be hidden without tokenising again."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Row:
    """One input of a network."""

    ids: np.ndarray
    segments: np.ndarray
    anchors: np.ndarray
    """The two positions whose states the classifier reads."""


@dataclass(frozen=True)
class Pieces:
    """Each array has one entry for each piece."""

    ids: np.ndarray
    segments: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    """A piece belongs to the words from `first` up to `stop`: none for a marker, and rarely several."""
    anchor: np.ndarray
    """1 at the subject's marker, 2 at the object's, and 0 elsewhere."""

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: np.ndarray) -> "Pieces":
        return replace(self, **{field.name: getattr(self, field.name)[positions] for field in fields(self)})

    @property
    def of_words(self) -> np.ndarray:
        return self.stop > self.first

    @cached_property
    def span(self) -> slice:
        """From its first word to its last."""
        stop = int(self.stop.max(initial=0))
        return slice(int(self.first[self.of_words].min(initial=stop)), stop)

    def covers(self, words: int) -> np.ndarray:
        return self.to_words(np.ones(len(self)), words) > 0

    def row(self) -> Row:
        return Row(self.ids, self.segments, _anchors(self.anchor))

    def masked(self, keep: np.ndarray, unknown: int, *, remove: bool = False) -> Iterator[Row]:
        """Yield a row for each row of `keep`. A hidden word is one unknown token, however many pieces it had."""
        for gone, stays in self._hidden(keep, remove=remove):
            yield Row(np.where(gone, unknown, self.ids)[stays], self.segments[stays], _anchors(self.anchor[stays]))

    def hiding(self, keep: np.ndarray, unknown: int) -> "Pieces":
        """Return the pieces of what `masked` gives for one row of `keep`."""
        ((gone, stays),) = self._hidden(keep[None], remove=False)
        return replace(self, ids=np.where(gone, unknown, self.ids)).take(stays)

    def _hidden(self, keep: np.ndarray, *, remove: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        hidden_before = np.pad(np.cumsum(~keep, axis=1, dtype=np.int32), ((0, 0), (1, 0)))
        hidden = hidden_before[:, self.stop] > hidden_before[:, self.first]
        leads = np.diff(np.maximum.accumulate(self.stop), prepend=0) > 0
        for gone in hidden:
            stays = ~gone | (self.anchor > 0) | (leads & (not remove))
            stays[0] |= not stays.any()
            yield gone, stays

    def to_words(self, values: np.ndarray, words: int) -> np.ndarray:
        """Sum the values of each word's pieces. A piece of several words is shared among them."""
        widths = self.stop - self.first
        owners = np.repeat(self.first - np.cumsum(widths) + widths, widths) + np.arange(widths.sum())
        shares = np.repeat(values / np.maximum(widths, 1), widths)
        return np.bincount(owners, shares, minlength=words).astype(float)


def _anchors(anchor: np.ndarray) -> np.ndarray:
    """Return the two markers' positions. Without an entity that is 0, the token for the whole text."""
    return np.array([np.argmax(anchor == 1), np.argmax(anchor == 2)])
