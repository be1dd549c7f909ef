"""Running two models on an evaluation set."""

from collections.abc import Sequence
from dataclasses import replace

from shouldknow.analysis.core.answers import is_metered
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.suite import Suite
from shouldknow.analysis.diagnosis.comparison.measuring import ModelRun
from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.analysis.diagnosis.comparison.run import compare, to_explain
from shouldknow.ls_backend.explainers import Explainer, check_explainer, default_explainer, explain_by_id, get_explainer
from shouldknow.ls_backend.explainers.quotes import Quotes
from shouldknow.ls_backend.models import Model

SAMPLE = 300


def compare_models(
    before: Model,
    after: Model,
    dataset: Dataset,
    *,
    analysis: AnalysisOptions,
    explainer: Explainer | None = None,
    sample: int = SAMPLE,
    seed: int = 0,
    suites: Sequence[Suite] = (),
) -> ModelComparison:
    """Return the comparison: task F1 on every scored item, and the other measures on at most `sample` of them."""
    models = before, after
    methods = [explainer] * 2 if explainer else [replace(one, seed=seed) for one in _explainers(before, after)]
    for model, method in zip(models, methods, strict=True):
        check_explainer(method, model)
    chosen = to_explain(dataset, models, analysis, sample)
    # An item with entities is asked about again under other names.
    again = sum(bool(i.entities) for i in dataset.instances) + sum(len(list(suite.cases)) for suite in suites)
    for model, method in zip(models, methods, strict=True):
        method.announce(model, dataset.instances, more=again, probing=True)
    first, second = (
        ModelRun(m.version, m, explain_by_id(m, method, chosen, f"Explaining {m.version}"))
        for m, method in zip(models, methods, strict=True)
    )
    return compare(first, second, dataset, analysis, suites)


def _explainers(*models: Model) -> list[Explainer]:
    """Return an explainer for each model: the same one, unless that would cost an endpoint a call for every word."""
    if not any(map(is_metered, models)):
        return [shared_explainer(*models)] * len(models)
    return [Quotes(tested=False) if is_metered(model) else shared_explainer(model) for model in models]


def shared_explainer(*models: Model) -> Explainer:
    """Return the first of the models' defaults that suits them all, so that figures can be compared."""
    candidates = map(get_explainer, (*map(default_explainer, models), "shap"))
    return next(explainer for explainer in candidates if all(map(explainer.supports, models)))
