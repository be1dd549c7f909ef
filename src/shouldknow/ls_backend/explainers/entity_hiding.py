"""Other ways to hide an entity than as one unit that keeps its type. Each wraps the function that runs masks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.faithfulness import units_of
from shouldknow.ls_backend.models.base import Masker


def hiding_whole_names(instance: Instance, masker: Masker) -> Masker:
    """Return a masker that hides all of an entity's words when any is hidden, as the XCrowd paper does."""
    names = [list(unit) for unit in units_of(instance) if len(unit) > 1]

    def predict(keep: np.ndarray) -> np.ndarray:
        keep = keep.copy()
        for name in names:
            keep[:, name] = keep[:, name].all(axis=1, keepdims=True)
        return masker.predict(keep)

    return replace(masker, predict=predict)


def hiding_types(instance: Instance, masker: Masker, masker_of: Callable[[Instance], Masker]) -> Masker:
    """Return a masker that also takes a hidden entity's type away. `masker_of` runs the instance without it."""
    typed = {role: entity for role in ("subject", "object") if (entity := getattr(instance, role)) and entity.type}

    @cache
    def without(*roles: str) -> Masker:
        return masker_of(replace(instance, **{r: replace(typed[r], type="") for r in roles})) if roles else masker

    def predict(keep: np.ndarray) -> np.ndarray:
        rows: dict[tuple[str, ...], list[int]] = {}
        for number, shown in enumerate(keep):
            rows.setdefault(tuple(r for r, e in typed.items() if not shown[e.start : e.end].all()), []).append(number)
        found = np.vstack([without(*roles).predict(keep[own]) for roles, own in rows.items()])
        return found[np.argsort(np.concatenate(list(rows.values())))]

    return replace(masker, predict=predict)
