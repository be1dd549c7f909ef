"""Running two models on an evaluation set."""

from collections.abc import Sequence

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.suite import Suite
from shouldknow.analysis.diagnosis.comparison.measuring import ModelRun
from shouldknow.analysis.diagnosis.comparison.records import ModelComparison
from shouldknow.analysis.diagnosis.comparison.run import compare, to_explain
from shouldknow.ls_backend.explainers import Explainer, check_explainer, default_explainer, explain_by_id, get_explainer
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
    suites: Sequence[Suite] = (),
) -> ModelComparison:
    """Return the comparison: task F1 on every scored item, and the other measures on at most `sample` of them."""
    models = before, after
    explainer = explainer or shared_explainer(before, after)
    for model in models:
        check_explainer(explainer, model)
    chosen = to_explain(dataset, models, analysis, sample)
    first, second = (
        ModelRun(m.version, m, explain_by_id(m, explainer, chosen, f"Explaining {m.version}")) for m in models
    )
    return compare(first, second, dataset, analysis, suites)


def shared_explainer(*models: Model) -> Explainer:
    """Return the first of the models' defaults that suits them all, so that figures can be compared."""
    candidates = map(get_explainer, (*map(default_explainer, models), "shap"))
    return next(explainer for explainer in candidates if all(map(explainer.supports, models)))
