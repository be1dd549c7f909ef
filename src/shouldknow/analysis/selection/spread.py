"""Choosing items that are unlike each other, or like given ones."""

import numpy as np

_ROWS_AT_ONCE = 1000
_APART = 1e-4
"""Keeps items that read exactly alike within reach, for when nothing else is left."""


class Spread:
    """The rows still open, and how far each lies from all that is covered already."""

    def __init__(self, rows: np.ndarray, covered: np.ndarray, random: np.random.Generator) -> None:
        self._rows, self._random = rows, random
        self._open, self._nearest = np.ones(len(rows), bool), np.zeros(len(rows), np.float32)
        for start in range(0, len(covered), _ROWS_AT_ONCE):
            self._nearest = np.maximum(self._nearest, (rows @ covered[start : start + _ROWS_AT_ONCE].T).max(axis=1))

    def draw(self, weights: np.ndarray, count: int) -> list[int]:
        """Draw rows as k-means++ does: by chance, in proportion to weight times squared distance."""
        drawn: list[int] = []
        while len(drawn) < count:
            chances = self._open * weights * np.maximum(1 - self._nearest.astype(float), _APART)
            if not chances.any():
                break
            drawn.append(self._take(int(self._random.choice(len(chances), p=chances / chances.sum()))))
        return drawn

    def nearest_to(self, row: np.ndarray, bonus: np.ndarray) -> int | None:
        """Take the open row with the highest likeness plus bonus."""
        scores = np.where(self._open, self._rows @ row + bonus, -np.inf)
        return self._take(int(scores.argmax())) if self._open.any() else None

    def _take(self, index: int) -> int:
        self._open[index] = False
        self._nearest = np.maximum(self._nearest, self._rows @ self._rows[index])
        return index
