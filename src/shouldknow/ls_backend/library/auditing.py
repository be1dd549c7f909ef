"""Finding what a model does not know, and holding it against another model or a suite."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from shouldknow.analysis.core.errors import ArgumentError
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Explanation, Flag
from shouldknow.analysis.crowd.reference import rationales_of, relabelled
from shouldknow.analysis.diagnosis import run
from shouldknow.analysis.evaluation.explainers import ExplainerRanking
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.analysis.report import folder as report
from shouldknow.analysis.report.comparison import write_comparison
from shouldknow.analysis.report.results import Comparison, Diagnosis, SuiteResult
from shouldknow.analysis.suite import run as testing
from shouldknow.ls_backend.diagnosis.checks import check_data, check_labels
from shouldknow.ls_backend.diagnosis.embedding import embedder_for
from shouldknow.ls_backend.diagnosis.run import diagnose_model
from shouldknow.ls_backend.distributed import workers_for
from shouldknow.ls_backend.library import given
from shouldknow.ls_backend.library.arguments import Ids, Names, Seed
from shouldknow.ls_backend.library.data import AnySuite, Data, dataset_of, name_of, optional, options_for, suite_of
from shouldknow.ls_backend.library.explaining import explainer_of
from shouldknow.ls_backend.library.models import AnyModel, for_workers, loaded, matched
from shouldknow.ls_backend.library.spelling import public
from shouldknow.ls_backend.training.comparison import SAMPLE, compare_models


@public
def diagnose(
    dataset: Data,
    explanations: Mapping[str, Explanation] | Iterable[Explanation] | Any = None,
    options: AnalysisOptions | None = None,
    *,
    model: AnyModel = None,
    explainer: Any = None,
    seed: Seed = 0,
    out: Path | str | None = None,
    rename: Names | None = None,
    training: Data = (),
    unseen: Data = (),
    evaluation: Ids | None = None,
    embed: Embed | None = None,
    extra_flags: Iterable[Flag] | Any = (),
    rules: bool = False,
    queue: bool = False,
    home: Path | str | None = None,
) -> Diagnosis:
    """Find where a model is wrong, what it relies on, and how its reasons compare with people's.

    Give a `model`, which is explained by `explainer`: a name, one from `get_explainer`, or a list of them to compare.
    Or give `explanations`, and with them the model if findings are to be tested on it.
    `out` is a folder for the report, in which a rerun finds the model's answers.
    `rename` maps the model's labels to the data's. No score rests on a text in `training`. `unseen` items get a risk
    of error. Readiness rests on the ids in `evaluation`, by default on the items that the data marks as such.
    `queue` and `home` are as in `explain`.
    """
    if explanations is None and model is None:
        raise ArgumentError("diagnose() needs a model, as in diagnose(data, model=model), or explanations.")
    if explanations is not None and explainer is not None:
        raise ArgumentError("The explanations are already made. Leave out explainer, or leave them out.")
    if explanations is not None and queue:
        raise ArgumentError("The explanations are already made. Leave out queue, or leave them out.")
    name, title = name_of(dataset, "dataset"), name_of(dataset).name
    dataset, taught = dataset_of(dataset), optional(training)
    shared: dict[str, Any] = {"evaluation": evaluation, "extra_flags": given.flags(extra_flags), "rules": rules}
    if explanations is None:
        options, pool = options_for(dataset, options), optional(unseen)
        listed = explainer if isinstance(explainer, list | tuple) else [explainer] * (explainer is not None)
        methods = [explainer_of(one, seed) for one in listed]
        check_data(dataset, options, path=name)
        model, spec = for_workers(model) if queue else (model, None)
        with workers_for(spec, home) as workers:
            model = matched(model, label_counts(dataset), options.negative_label, rename)
            found = diagnose_model(
                dataset,
                model,
                options,
                explainers=methods,
                seed=seed,
                unseen=pool,
                training=taught,
                embed=embed or embedder_for(None, model, pool),
                cache=None if out is None else Path(out),
                workers=workers,
                **shared,
            )
    else:
        options = options or AnalysisOptions()
        made = given.Made(
            given.by_id(explanations, dataset), given.pairs(unseen), None if model is None else loaded(model)
        )
        made = made.matched(dataset, rename or {}, options.negative_label)
        check_labels(dataset, options, made.labels)
        found = run.diagnose(
            dataset,
            made.explanations,
            options,
            model=made.model,
            embed=embed,
            training=relabelled(taught, options),
            training_rationales=rationales_of(taught, options),
            unseen=made.unseen,
            **shared,
        )
    if out is not None:
        report.write_report(found, out, title=title)
    return Diagnosis.of(found)


@public
def write_report(diagnosis: run.Diagnosis, folder: Path | str, *, title: str = "", comparison: Any = None) -> None:
    """Write `report.html` and the files beside it, as the command `diagnose` does."""
    if not isinstance(comparison, ExplainerRanking | None):
        raise ArgumentError("comparison is a ranking of explainers. For two models, call compare(…, out=folder).")
    report.write_report(diagnosis, folder, title=title, comparison=comparison)


@public
def compare(
    data: Data,
    before: AnyModel,
    after: AnyModel,
    *,
    options: AnalysisOptions | None = None,
    suite: AnySuite = None,
    explainer: Any = None,
    sample: Annotated[int, Field(ge=0)] = SAMPLE,
    seed: Seed = 0,
    out: Path | str | None = None,
) -> Comparison:
    """Put two models side by side on held-out items, with paired intervals.

    `regressions` in the result lists where the later one is clearly worse: overall, in a class, or in the `suite`.
    At most `sample` items are explained, by default with an explainer that suits both. `out` is a folder for a page.
    """
    method = None if explainer is None else explainer_of(explainer, seed)
    dataset, suites = dataset_of(data, negatives=True), [] if suite is None else [suite_of(suite)]
    options = options_for(dataset, options)
    first, second = (matched(model, label_counts(dataset), options.negative_label) for model in (before, after))
    found = compare_models(
        first, second, dataset, analysis=options, explainer=method, sample=sample, seed=seed, suites=suites
    )
    if out is not None:
        write_comparison(found, Path(out), title=name_of(data).name)
    return Comparison.of(found)


@public
def run_suite(suite: AnySuite, model: AnyModel) -> SuiteResult:
    """Run a `suite.jsonl`, or a diagnosis's suite, on a model, as `test` does. The result is true if it holds."""
    tests = suite_of(suite)
    return SuiteResult.of(testing.run_suite(tests, matched(model, tests.label_counts, None)))
