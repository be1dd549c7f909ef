"""The command that runs the whole analysis on files."""

from pathlib import Path
from typing import Annotated

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.garbage import collecting_seldom
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import check_negative, label_counts
from shouldknow.ls_backend.cli.analysis_options import (
    GATE_CODES,
    AggregationOption,
    By,
    CutOption,
    Expert,
    Gate,
    NegativeLabel,
    Probes,
    Sample,
    TargetOption,
    UnitOption,
    WinnersOnly,
    analysis_options,
    with_targets,
)
from shouldknow.ls_backend.cli.model_options import (
    EXPLAINER_HELP,
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    OptionalModelSource,
    Rename,
    model_spec,
    renames,
)
from shouldknow.ls_backend.cli.options import (
    Data,
    Home,
    Judgments,
    Negatives,
    OutFolder,
    Patch,
    ProjectFileOption,
    Queue,
    Seed,
)
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.distributed import workers_for
from shouldknow.ls_backend.explainers import get_explainer
from shouldknow.ls_backend.models import Markers, load_model, match_model

app = typer.Typer()

_PANEL = "Likely errors"
Unseen = Annotated[
    Path | None, typer.Option(metavar="DATA", help="Items to score for their risk of error.", rich_help_panel=_PANEL)
]
UnseenExplanations = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Their explanations, if not in --explanations.", rich_help_panel=_PANEL),
]
Training = Annotated[
    Path | None, typer.Option("--train", metavar="DATA", help="What the model was trained on.", rich_help_panel=_PANEL)
]
Embedder = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="An encoder to compare phrases with, or none. With a network and --unseen, all-MiniLM-L6-v2.",
        rich_help_panel=_PANEL,
    ),
]
Rules = Annotated[
    bool,
    typer.Option("--rules", help="Flag predictions that contradict the annotators' rules.", rich_help_panel=_PANEL),
]


@app.command()
@collecting_seldom()
@reads_data
def diagnose(
    data: Data,
    out: OutFolder,
    judgments: Judgments = None,
    model: OptionalModelSource = None,
    explanations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Any model's output, as `explain` writes it.")
    ] = None,
    explainer: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{EXPLAINER_HELP} Several, as a,b,c, are compared.")
    ] = None,
    negatives: Negatives = False,
    seed: Seed = 0,
    project_file: ProjectFileOption = None,
    negative_label: NegativeLabel = None,
    aggregation: AggregationOption = None,
    winners_only: WinnersOnly = False,
    unit: UnitOption = None,
    cut: CutOption = None,
    expert: Expert = None,
    by: By = None,
    sample: Sample = None,
    probes: Probes = None,
    precision: TargetOption = None,
    recall: TargetOption = None,
    gate: Gate = False,
    unseen: Unseen = None,
    unseen_explanations: UnseenExplanations = None,
    training: Training = None,
    embedder: Embedder = None,
    rules: Rules = False,
    patch: Patch = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    queue: Queue = False,
    home: Home = None,
    *,
    reader: DataReader,
) -> None:
    """Report what a model gets wrong and why, from labels alone or with highlights. Needs no server."""
    from shouldknow.analysis.crowd.reference import rationales_of, relabelled
    from shouldknow.analysis.diagnosis import run as diagnosis
    from shouldknow.analysis.report.folder import SUITE, TO_HIGHLIGHT, write_report
    from shouldknow.ls_backend.cli.printing import print_comparison, print_summary
    from shouldknow.ls_backend.diagnosis.checks import check_data, check_labels
    from shouldknow.ls_backend.diagnosis.embedding import embedder_for
    from shouldknow.ls_backend.diagnosis.inputs import from_files
    from shouldknow.ls_backend.diagnosis.run import diagnose_model

    if (model is None) == (explanations is None):
        raise InputError("Give either --model or --explanations.")
    if explanations is not None and explainer is not None:
        raise InputError("--explanations are already explained. Leave out --explainer, or give --model instead.")
    if explanations is not None and queue:
        raise InputError("--explanations are already explained. Leave out --queue, or give --model instead.")
    if unseen_explanations and not (unseen and explanations):
        raise InputError("--unseen-explanations goes with --unseen and --explanations. Add those, or leave it out.")
    names = () if explainer is None else dict.fromkeys(name.strip() for name in explainer.split(","))
    methods = [get_explainer(name, seed=seed) for name in names]
    options = analysis_options(
        project_file,
        negative_label=negative_label,
        aggregation=aggregation,
        winners_only=winners_only,
        unit=unit,
        cut=cut,
        expert=expert,
        by=tuple(by) if by else None,
        sample=sample,
        probes=probes,
    )
    options = with_targets(options, precision=precision, recall=recall)
    if gate and not options.targets.listed():
        raise InputError("--gate needs targets. Give --precision or --recall, or set them in the project file.")
    dataset = reader.read(data, judgments=judgments, negatives=negatives, patch=patch)
    check_negative(negative_label, dataset)
    check_data(dataset, options, path=data)
    pool, trained_on = (reader.read_other(p, negatives=negatives) if p else Dataset(()) for p in (unseen, training))
    if model is not None:
        spec = model_spec(model, markers, rename, allow_pickle, allow_remote_code)
        with workers_for(spec if queue else None, home) as workers:
            loaded = load_model(match_model(spec, label_counts(dataset), negative_label=options.negative_label))
            result = diagnose_model(
                dataset,
                loaded,
                options,
                explainers=methods,
                seed=seed,
                unseen=pool,
                training=trained_on,
                embed=embedder_for(embedder, loaded, pool),
                rules=rules,
                cache=out,
                workers=workers,
            )
    elif explanations is not None:
        inputs = from_files(explanations, dataset, pool, unseen_explanations, reader.options.encoding)
        inputs = inputs.matched(dataset, renames(rename), options)
        check_labels(dataset, options, {n for e in inputs.explanations.values() for n in (e.label, *e.probabilities)})
        result = diagnosis.diagnose(
            dataset,
            inputs.explanations,
            options,
            embed=embedder_for(embedder, None, pool),
            training=relabelled(trained_on, options),
            training_rationales=rationales_of(trained_on, options),
            unseen=inputs.unseen,
            rules=rules,
        )
    write_report(result, out, title=data.name)
    if result.comparison:
        print_comparison(result.comparison)
    print_summary(result.summary)
    print(f"Report: {out / 'report.html'}")
    if result.suite.tests:
        print(f"Suite: {out / SUITE} ({counted(len(result.suite.tests), 'test')}, for `test`)")
    if result.to_highlight:
        print(f"To highlight next: {out / TO_HIGHLIGHT} ({counted(len(result.to_highlight), 'item')}, for `import`)")
    if gate and result.summary.readiness:
        raise typer.Exit(GATE_CODES[result.summary.readiness.state])
