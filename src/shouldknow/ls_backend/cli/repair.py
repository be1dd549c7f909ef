"""Commands that retrain a model from what people said, and compare two models."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import ValidationError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import check_negative, label_counts
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.ls_backend.cli.analysis_options import (
    AggregationOption,
    NegativeLabel,
    analysis_options,
)
from shouldknow.ls_backend.cli.model_options import (
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    OptionalModelSource,
    Rename,
    model_spec,
    renames,
)
from shouldknow.ls_backend.cli.options import AsJson, Data, Judgments, Negatives, ProjectFileOption, Seed
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.models import Markers, ModelSpec, describe_model, load_model, match_model
from shouldknow.ls_backend.models.card import Architecture

if TYPE_CHECKING:
    from shouldknow.analysis.diagnosis.comparison.records import ModelComparison

app = typer.Typer()
_IDS_SHOWN = 30
OneModelsMarkers = Annotated[Markers | None, typer.Option(help="--markers for this model.", rich_help_panel="Model")]
OneModelsRename = Annotated[
    list[str] | None, typer.Option(metavar="OLD=NEW", help="--rename for this model.", rich_help_panel="Model")
]


def _files(help: str) -> Any:
    return typer.Option(metavar="DATA", help=f"{help} Repeatable.")


def _part(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="What to learn from")


def _training(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Training")


@app.command()
@reads_data
def repair(
    data: Data,
    out: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="The folder to write, or for an LLM the YAML file.")
    ] = None,
    examples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write what there is to learn, for a trainer of your own.")
    ] = None,
    judgments: Judgments = None,
    model: OptionalModelSource = None,
    train: Annotated[list[Path] | None, _files("More labelled items, such as those the model learnt from.")] = None,
    pool: Annotated[list[Path] | None, _files("Unlabelled items, for rules and the model to label.")] = None,
    evaluation: Annotated[list[Path] | None, _files("Items or a suite, whose texts must stay out of training.")] = None,
    corrections: Annotated[bool, _part("Managers' verdicts, and reports of wrong entities.")] = True,
    rationales: Annotated[bool, _part("The words that people marked.")] = True,
    counter_examples: Annotated[bool, _part("Changed copies of items, aimed at confirmed findings.")] = True,
    rules: Annotated[bool, _part("The pool, labelled by rules from people's explanations.")] = True,
    rehearsal: Annotated[bool, _part("The rest of the pool, labelled by the earlier model.")] = True,
    from_scratch: Annotated[bool, _training("Start from the encoder, not from the model's weights.")] = False,
    architecture: Annotated[Architecture | None, _training("By default the model's own, or else encoder.")] = None,
    encoder: Annotated[str | None, _training("For a new model: a Hugging Face name or folder.")] = None,
    epochs: Annotated[int | None, _training("Passes over the examples.")] = None,
    max_steps: Annotated[int | None, _training("Stop after this many batches.")] = None,
    learning_rate: Annotated[float | None, _training("By default, suited to the network.")] = None,
    rationale_weight: Annotated[float, _training("The loss on marked words, beside 1 for the labels'.")] = 1.0,
    negatives: Negatives = True,
    seed: Seed = 0,
    project_file: ProjectFileOption = None,
    negative_label: NegativeLabel = None,
    aggregation: AggregationOption = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
    *,
    reader: DataReader,
) -> None:
    """Retrain a model from people's labels, rationales and verdicts. Without --model, train a first one.

    An LLM gets a new model file, with examples in its prompt.
    """
    from shouldknow.ls_backend.training import repair as retraining
    from shouldknow.ls_backend.training.prompt_repair import repair_or_retrain

    def read(paths: list[Path] | None) -> list[Instance]:
        return [instance for path in paths or () for instance in reader.read_other(path, negatives=negatives).instances]

    try:
        options = RepairOptions(
            corrections=corrections,
            rationales=rationales,
            counter_examples=counter_examples,
            rules=rules,
            rehearsal=rehearsal,
            from_scratch=from_scratch,
            architecture=architecture.value if architecture else None,
            encoder=encoder,
            epochs=epochs,
            max_steps=max_steps,
            learning_rate=learning_rate,
            rationale_weight=rationale_weight,
            seed=seed,
        )
    except ValidationError as error:
        flag = str(error.errors()[0]["loc"][0]).replace("_", "-")
        raise InputError(f"--{flag} must be a number above 0.") from None
    dataset = reader.read(data, judgments=judgments, negatives=negatives)
    analysis = analysis_options(project_file, negative_label=negative_label, aggregation=aggregation)
    more = [reader.read_other(path, negatives=negatives) for path in train or ()]
    dataset = retraining.with_training(dataset, more, analysis)
    check_negative(negative_label, dataset)
    spec = None if model is None else model_spec(model, markers, rename, allow_pickle, allow_remote_code)
    summary = repair_or_retrain(
        dataset,
        out,
        earlier=spec and match_model(spec, label_counts(dataset), negative_label=analysis.negative_label),
        evaluation=read(evaluation),
        pool=read(pool),
        options=options,
        analysis=analysis,
        examples_file=examples,
    )
    written = (f"Wrote {path}." for path in (examples, out) if path)
    print(summary.model_dump_json() if as_json else "\n".join([*summary.lines(), *written]))


@app.command()
@reads_data
def compare(
    data: Data,
    before: Annotated[str, typer.Option(metavar="MODEL", help="The earlier model, of any kind that --model takes.")],
    after: Annotated[str, typer.Option(metavar="MODEL", help="The model to hold against it.")],
    judgments: Judgments = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write a page and JSON here.")] = None,
    explainer: Annotated[str | None, typer.Option(metavar="NAME", help="By default, one that suits both.")] = None,
    sample: Annotated[int, typer.Option(min=0, help="The most items to explain.")] = 300,
    suite: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Also run this suite. Repeatable.")] = None,
    gate: Annotated[bool, typer.Option("--gate", help="Exit 1 on a clear regression.")] = False,
    negatives: Negatives = True,
    seed: Seed = 0,
    project_file: ProjectFileOption = None,
    negative_label: NegativeLabel = None,
    aggregation: AggregationOption = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    before_markers: OneModelsMarkers = None,
    before_rename: OneModelsRename = None,
    after_markers: OneModelsMarkers = None,
    after_rename: OneModelsRename = None,
    as_json: AsJson = False,
    *,
    reader: DataReader,
) -> None:
    """Put two models side by side on held-out items, with paired intervals."""
    from shouldknow.analysis.io.formats.suites import read_suite
    from shouldknow.analysis.report.comparison import write_comparison
    from shouldknow.ls_backend.training.comparison import compare_models

    method = None if explainer is None else get_explainer(explainer, seed=seed)
    analysis = analysis_options(project_file, negative_label=negative_label, aggregation=aggregation)
    dataset = reader.read(data, judgments=judgments, negatives=negatives)
    check_negative(negative_label, dataset)
    suites = [read_suite(path) for path in suite or ()]
    specs = _renamed(
        [model_spec(source, markers, rename, allow_pickle, allow_remote_code) for source in (before, after)]
    )
    match = partial(match_model, data=label_counts(dataset), negative_label=analysis.negative_label)
    sides = zip(specs, ("before", "after"), (before_markers, after_markers), (before_rename, after_rename), strict=True)
    specs = [
        match(
            spec.model_copy(update={"markers": marks or markers, "rename": spec.rename | renames(names)}),
            flag=f"--{side}-rename",
        )
        for spec, side, marks, names in sides
    ]
    first, second = map(load_model, specs)
    comparison = compare_models(
        first, second, dataset, analysis=analysis, explainer=method, seed=seed, sample=sample, suites=suites
    )
    if as_json:
        print(comparison.model_dump_json())
    else:
        print_comparison(comparison)
    if out:
        write_comparison(comparison, out, title=data.name)
        if not as_json:
            print(f"Page: {out / 'comparison.html'}")
    if gate and comparison.regressions:
        raise typer.Exit(1)


def _renamed(specs: list[ModelSpec]) -> list[ModelSpec]:
    """Return each spec with the renamings of its own labels. One that neither model has stays, and is refused."""
    if not specs[0].rename:
        return specs
    labels = [describe_model(spec.model_copy(update={"rename": {}})).labels for spec in specs]
    return [
        spec.model_copy(update={"rename": {k: v for k, v in spec.rename.items() if k in own or k not in other}})
        for spec, own, other in zip(specs, labels, labels[::-1], strict=True)
    ]


def print_comparison(comparison: "ModelComparison") -> None:
    from shouldknow.analysis.diagnosis.comparison.records import COLUMNS
    from shouldknow.ls_backend.cli.table import print_table

    print(f"Before: {comparison.before}. After: {comparison.after}.")
    print_table(COLUMNS, comparison.rows())
    print(comparison.note)
    print(f"Answers corrected: {comparison.corrected}. Broken: {comparison.broken}.")
    if ids := comparison.broken_ids:
        rest = f", and {len(ids) - _IDS_SHOWN} more; --json lists them all" * (len(ids) > _IDS_SHOWN)
        print(f"The items that broke: {', '.join(ids[:_IDS_SHOWN])}{rest}.")
    for regression in comparison.regressions:
        print(f"Regression: {regression.reason}")
    for name, findings in comparison.findings:
        for finding in findings:
            print(f"{name.capitalize()}: {finding.claim}")
    print(comparison.headline)
