"""Weighing the words behind a model's predictions."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from shouldknow.analysis.core.errors import ArgumentError
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.report.results import Explanations
from shouldknow.ls_backend import explainers
from shouldknow.ls_backend.distributed import workers_for
from shouldknow.ls_backend.explainers import Explainer
from shouldknow.ls_backend.library.arguments import Seed
from shouldknow.ls_backend.library.data import Data, dataset_of
from shouldknow.ls_backend.library.models import AnyModel, for_workers, loaded
from shouldknow.ls_backend.library.spelling import public


@public
def get_explainer(
    name: str,
    *,
    seed: Seed = 0,
    samples: Annotated[int, Field(ge=2)] | None = None,
    accuracy: float | None = None,
    tuned: bool = True,
    entity_words: bool = False,
    hide_types: bool = False,
) -> Explainer:
    """Return the named explainer. `samples` and `accuracy` buy precision. All are flags of `explain`."""
    return explainers.get_explainer(
        name,
        seed=seed,
        samples=samples,
        accuracy=accuracy,
        tuned=tuned,
        entity_words=entity_words,
        hide_types=hide_types,
    )


@public
def explain(
    data: Data,
    model: AnyModel,
    *,
    explainer: Any = None,
    seed: Seed = 0,
    queue: bool = False,
    home: Path | str | None = None,
) -> Explanations:
    """Predict each item and weigh each of its words, as the command does. Returns the explanations by id.

    `explainer` is a name, or comes from `get_explainer`. By default it is the one that suits the model.
    With `queue`, the workers explain. They are found as `connect` finds them, through the settings of `home`.
    """
    method = None if explainer is None else explainer_of(explainer, seed)
    dataset = dataset_of(data)
    model, spec = for_workers(model) if queue else (model, None)
    with workers_for(spec, home) as workers:
        model, run = loaded(model), workers.explain_all if workers else explainers.explain_all
        method = method or explainer_of(explainers.default_explainer(model), seed)
        return Explanations(explainers.explain_by_id(model, method, dataset.instances, "Explaining", run), dataset)


@public
def explain_all(model: AnyModel, explainer: Any, instances: Iterable[Instance] | Any) -> Iterator[Explanation]:
    """Yield each instance's explanation, in order and only when asked, for data too large to hold."""
    method = explainer_of(explainer, 0)
    instances = instances.instances if isinstance(instances, Dataset) else instances
    if not isinstance(instances, Iterable):
        raise _not_instances(instances)
    lazily = _only_instances(instances)
    return explainers.explain_all(loaded(model), method, lazily if isinstance(instances, Iterator) else list(lazily))


def explainer_of(explainer: Any, seed: int) -> Explainer:
    """Return an explainer that was given as itself or by name."""
    if isinstance(explainer, str):
        return explainers.get_explainer(explainer, seed=seed)
    if not isinstance(explainer, Explainer):
        names = ", ".join(explainers.EXPLAINERS)
        raise ArgumentError(f"A value of type {type(explainer).__name__} is not an explainer. Name one of: {names}.")
    return explainer


def _only_instances(instances: Iterable[Any]) -> Iterator[Instance]:
    for instance in instances:
        if not isinstance(instance, Instance):
            raise _not_instances(instance)
        yield instance


def _not_instances(value: object) -> ArgumentError:
    kind = type(value).__name__
    return ArgumentError(f"explain_all() takes a data set's instances, not {kind}. For other data, call explain().")
