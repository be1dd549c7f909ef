"""Explaining many instances."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeVar

from shouldknow.analysis.core.answers import NoPredictionError, is_metered
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.explainers.base import Explainer
from shouldknow.ls_backend.explainers.coefficients import Coefficients
from shouldknow.ls_backend.explainers.registry import check_explainer
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.models.base import SupportsAcceleration, SupportsQuotes
from shouldknow.ls_backend.models.cores import single_threaded_libraries, spread
from shouldknow.ls_backend.progress import track_words

R = TypeVar("R")
_AT_ONCE = 256


def explain_all(model: Model, explainer: Explainer, instances: Iterable[Instance]) -> Iterator[Explanation]:
    """Return each instance's explanation, in order, using every core. One that gets no prediction is left out."""
    return explain_despite((NoPredictionError,), model, explainer, instances)


def explain_despite(
    failures: tuple[type[Exception], ...], model: Model, explainer: Explainer, instances: Iterable[Instance]
) -> Iterator[Explanation]:
    """Return `explain_all`, leaving out each instance on which one of `failures` is raised."""
    check_explainer(explainer, model)
    if is_metered(model):
        explainer.announce(model, instances := list(instances))
    if isinstance(explainer, Coefficients):
        return _in_batches(failures, model, explainer, iter(instances))
    return filter(None, for_each(model, partial(_explain, failures, model, explainer), instances))


def _in_batches(
    failures: tuple[type[Exception], ...], model: Model, explainer: Coefficients, instances: Iterator[Instance]
) -> Iterator[Explanation]:
    while batch := list(islice(instances, _AT_ONCE)):
        try:
            yield from explainer.explain_together(model, batch)
        except failures:
            yield from filter(None, map(partial(_explain, failures, model, explainer), batch))


def _explain(
    failures: tuple[type[Exception], ...], model: Model, explainer: Explainer, instance: Instance
) -> Explanation | None:
    with suppress(*failures):
        return explainer.explain(model, instance)
    return None


def explain_by_id(
    model: Model,
    explainer: Explainer,
    instances: Sequence[Instance],
    doing: str,
    run: Callable[..., Iterator[Explanation]] = explain_all,
) -> dict[str, Explanation]:
    """Return the instances' explanations by id, under a progress bar that says `doing`."""
    found = track_words(run(model, explainer, instances), doing, instances, lambda e: e.instance_id)
    return {e.instance_id: e for e in found} if instances else {}


def for_each(model: Model, work: Callable[[Instance], R], instances: Iterable[Instance]) -> Iterator[R]:
    """Yield the result of `work` on each instance, on all cores if the model allows."""
    # A sentence is too small to share among cores, so each core takes sentences of its own.
    # A user's function may not be safe to call from several threads, and gets one.
    if isinstance(model, SupportsAcceleration) and model.shares_cores:
        with single_threaded_libraries():
            yield from spread(work, instances)
    elif isinstance(model, SupportsQuotes):
        yield from model.concurrently(work, instances)
    else:
        yield from map(work, instances)
