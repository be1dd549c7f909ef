"""Explanations that a program already has, checked against the data and put under its labels."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from os import PathLike
from typing import Any

from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.errors import ArgumentError
from shouldknow.analysis.core.records import Dataset, Explanation, Flag, Instance
from shouldknow.analysis.core.renaming import RenamedModel, Renaming
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.diagnosis.run import Explained
from shouldknow.analysis.io.formats.explanations import read_explanations
from shouldknow.analysis.io.label_matching import label_counts, match_explanations, match_labels
from shouldknow.analysis.report.results import Explanations
from shouldknow.ls_backend.models import Model

_RECHECKED = 50
_APART = "Check that they were made from this data."
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Made:
    explanations: Mapping[str, Explanation]
    unseen: list[Explained]
    model: Model | None

    @property
    def labels(self) -> set[str]:
        said = {label for e in self.explanations.values() for label in (e.label, *e.probabilities)}
        return said.union(self.model.labels if self.model else ())

    def matched(self, dataset: Dataset, rename: Mapping[str, str], negative_label: str) -> "Made":
        """Return these under the data's labels. With a model, its labels are matched, once, and the rest follow."""
        every, model, names = [*self.explanations.values(), *(e for _, e in self.unseen)], self.model, None
        if model is not None:
            own = match_labels(model.labels, label_counts(dataset), rename, negative_label=negative_label)
            model = RenamedModel(model, Renaming(own)) if own else model
            # `read_explanations` may have respelt their labels already, but not the model's.
            names = (
                own
                if {own.get(n, n) for e in every for n in (e.label, *e.probabilities)} <= set(model.labels)
                else None
            )
        if names is None:
            names = match_explanations(every, dataset, rename, negative_label=negative_label)
        renamed = Renaming(names).explanation
        explanations = {id: renamed(explanation) for id, explanation in self.explanations.items()}
        if model is not None:
            _warn_of_another_model(model, explanations, dataset)
        return Made(explanations, [(instance, renamed(e)) for instance, e in self.unseen], model)


def by_id(explanations: Any, dataset: Dataset) -> Mapping[str, Explanation]:
    """Return the explanations of the data's items, from a mapping by id, a list, an iterator or a file."""
    if isinstance(explanations, str | PathLike):
        return read_explanations(explanations, dataset)  # type: ignore[arg-type]
    remedy = "explanations are those of explain(), explain_all() or read_explanations(). A model goes in model=."
    listed = _all(Explanation, explanations.values() if isinstance(explanations, Mapping) else explanations, remedy)
    if not listed and isinstance(explanations, Mapping):
        return {}
    if not listed:
        raise ArgumentError(
            "There are no explanations. What explain_all() yields can be read only once: use explain()."
        )
    found = dict(explanations) if isinstance(explanations, Mapping) else {e.instance_id: e for e in listed}
    if len(found) < len(listed):
        raise ArgumentError("Some items have several explanations. Give one for each.")
    if not (known := {id: explanation for id, explanation in found.items() if id in dataset.by_id}):
        ids = f"such as {next(iter(found))!r}, is among the data's, such as {next(iter(dataset.by_id), None)!r}"
        raise ArgumentError(f"No id of the explanations, {ids}. {_APART}")
    sources = explanations._instances if isinstance(explanations, Explanations) else {}
    for id, explanation in known.items():
        # Two tables without ids both number their items from 1.
        if sources.get(id, instance := dataset.by_id[id]).words != instance.words:
            raise ArgumentError(f"The explanation of {id!r} is of another text. {_APART}")
        _check(instance, explanation)
    return known


def pairs(unseen: Any) -> list[Explained]:
    """Return the unseen items with their explanations."""
    if isinstance(unseen, Explanations):
        return unseen._explained()
    remedy = "Beside explanations, unseen takes explanations too: explain(unseen, model)."
    listed = _all(tuple | list, () if unseen is None else unseen, remedy)
    for pair in listed:
        if len(pair) != 2 or not (isinstance(pair[0], Instance) and isinstance(pair[1], Explanation)):
            raise ArgumentError(remedy)
        _check(*pair)
    return listed


def flags(extra: Any) -> list[Flag]:
    """Return further flags as a list."""
    return _all(Flag, extra, "extra_flags are flags, such as those of another diagnosis.")


def _all(kind: Any, values: Any, remedy: str) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) else [values]
    if not all(isinstance(value, kind) for value in listed):
        raise ArgumentError(remedy)
    return listed


def _check(instance: Instance, explanation: Explanation) -> None:
    weights, words = explanation.weights, len(instance.offsets)
    if len(weights) not in (0, words):
        counts = f"{counted(words, 'word')}, and its explanation {counted(len(weights), 'weight')}"
        raise ArgumentError(f"The item {instance.id!r} has {counts}. {_APART}")
    if not all(map(isfinite, weights)):
        raise ArgumentError(f"The explanation of {instance.id!r} has a weight that is not a number.")


def _warn_of_another_model(model: Model, explanations: Mapping[str, Explanation], dataset: Dataset) -> None:
    """Findings would be proposed from one model's weights and tested on another."""
    version = getattr(model, "version", None)
    foreign = list(islice((dataset.by_id[id] for id, e in explanations.items() if e.model != version), _RECHECKED))
    if differing := sum(now.label != explanations[instance.id].label for instance, now in unexplained(model, foreign)):
        message = "The model predicts another label than its explanations on %d of %d items. Are they another model's?"
        log.warning(message, differing, len(foreign))
