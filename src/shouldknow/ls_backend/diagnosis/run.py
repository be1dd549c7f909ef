"""The whole of `diagnose --model`: predict, explain what needs it, and analyse."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from pydantic import TypeAdapter

from shouldknow.analysis.core.answers import NoPredictionError, is_metered, unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Dataset, Explanation, Flag, Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.crowd.reference import rationales_of, relabelled
from shouldknow.analysis.diagnosis.needs import worth_explaining
from shouldknow.analysis.diagnosis.run import Diagnosis, diagnose
from shouldknow.analysis.evaluation.explainers import Trial
from shouldknow.ls_backend.diagnosis.cache import AnswerCache, CachedModel
from shouldknow.ls_backend.diagnosis.checks import check_labels
from shouldknow.ls_backend.explainers import Explainer, check_explainer, default_explainer, get_explainer
from shouldknow.ls_backend.explainers.bulk import explain_despite
from shouldknow.ls_backend.explainers.comparison import rank_explainers, trials_of
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.progress import track_words

_NOTHING = Dataset(())
_EXPLANATION, _TRIALS = TypeAdapter(Explanation), TypeAdapter(list[Trial])
log = logging.getLogger(__name__)


class Elsewhere(Protocol):
    """Other processes, which do what the functions of these names do."""

    def explain_despite(
        self, failures: tuple[type[Exception], ...], model: Model, explainer: Explainer, instances: Iterable[Instance]
    ) -> Iterator[Explanation]: ...

    def try_all(
        self, model: Model, explainers: Sequence[Explainer], instances: Sequence[Instance]
    ) -> Iterator[list[Trial]]: ...


def diagnose_model(
    dataset: Dataset,
    model: Model,
    options: AnalysisOptions,
    *,
    explainers: Sequence[Explainer] = (),
    seed: int = 0,
    unseen: Dataset = _NOTHING,
    training: Dataset = _NOTHING,
    embed: Embed | None = None,
    rules: bool = False,
    evaluation: Collection[str] | None = None,
    extra_flags: Iterable[Flag] = (),
    cache: Path | None = None,
    workers: Elsewhere | None = None,
) -> Diagnosis:
    """Diagnose a model that has the data's labels, keeping its answers in the folder `cache`.

    Without highlights to compare with, only the items that the report needs are explained. Of several `explainers`
    the recommended one is used; with none, the model's default under `seed`. The rest is as in `diagnose`.
    """
    check_labels(dataset, options, model.labels)
    explainers = explainers or [get_explainer(default_explainer(model), seed=seed)]
    for explainer in explainers:
        check_explainer(explainer, model)
    if is_metered(model) and len(explainers) > 1:
        raise InputError("Comparing explainers would cost an endpoint hundreds of calls an item. Name one.")
    explainers[0].announce(model, (*dataset.instances, *unseen.instances), probing=True)
    # A metered model keeps its own answers.
    with closing(AnswerCache(None if is_metered(model) else cache, model.version)) as kept:
        cached = CachedModel(model, kept)
        cached.recheck((*dataset.instances, *unseen.instances))
        said = {instance.id: prediction for instance, prediction in unexplained(cached, dataset.instances)}
        if not said:
            raise InputError("The model gave no prediction for any item.")
        # Error prediction compares the weights of the unseen items with those of all the others.
        every = dataset.has_highlights or unseen.instances
        chosen = [dataset.by_id[id] for id in (said if every else worth_explaining(dataset, said, options))]
        comparison, explainer = None, explainers[0]
        if len(explainers) > 1 and chosen:
            job = " ".join(explainer.key for explainer in explainers)
            rows = kept.each(job, chosen, partial(_try, model, explainers, workers), _TRIALS)
            trials = [[replace(t, explanation=_of(said[id], t.explanation)) for t in row] for id, row in rows.items()]
            comparison, explained = rank_explainers(explainers, trials, dataset.only(chosen), options)
            explainer = next(explainer for explainer in explainers if explainer.name == comparison.recommended)
        else:
            explained = _explain(model, explainer, chosen, said, kept, "Explaining", workers)
        # Error prediction makes no use of the weights behind a negative prediction, which most pairs get.
        others = {instance.id: prediction for instance, prediction in unexplained(cached, unseen.instances)}
        positive = [unseen.by_id[id] for id, found in others.items() if found.label != options.negative_label]
        others |= _explain(model, explainer, positive, others, kept, "Explaining the unseen items", workers)
        found = diagnose(
            dataset,
            {id: replace(said[id], model=model.version) for id in said} | explained,
            options,
            model=cached,
            embed=embed,
            training=relabelled(training, options),
            training_rationales=rationales_of(training, options),
            evaluation=evaluation,
            unseen=[(unseen.by_id[id], explanation) for id, explanation in others.items()],
            extra_flags=extra_flags,
            rules=rules,
        )
    return replace(found, comparison=comparison)


def _explain(
    model: Model,
    explainer: Explainer,
    instances: Sequence[Instance],
    said: dict[str, Explanation],
    kept: AnswerCache,
    doing: str,
    workers: Elsewhere | None,
) -> dict[str, Explanation]:
    def work(new: Sequence[Instance]) -> Iterator[tuple[str, Explanation]]:
        explain = workers.explain_despite if workers else explain_despite
        made = explain((NoPredictionError, InputError), model, explainer, new)
        return ((e.instance_id, e) for e in track_words(made, doing, new, lambda e: e.instance_id))

    found = kept.each(explainer.key, instances, work, _EXPLANATION)
    if failed := len(instances) - len(found):
        log.warning("The model failed in the explanation of %s. The predictions still count.", counted(failed, "item"))
    return {id: _of(said[id], explanation) for id, explanation in found.items()}


def _try(
    model: Model, explainers: Sequence[Explainer], workers: Elsewhere | None, new: Sequence[Instance]
) -> Iterator[tuple[str, list[Trial]]]:
    rows = trials_of(model, explainers, new, workers.try_all if workers else None)
    return ((row[0].explanation.instance_id, row) for row in rows)


def _of(prediction: Explanation, explanation: Explanation) -> Explanation:
    """Return a kept explanation with what its key does not cover: the item's id, and the model's training record."""
    return replace(explanation, instance_id=prediction.instance_id, trained_on=prediction.trained_on)
