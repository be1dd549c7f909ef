"""Commands on unannotated data: what to annotate next, and what the model extracts."""

import logging
import sys
from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

import shouldknow
from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import write_json_lines, writing
from shouldknow.analysis.io.formats import jsonl
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.ls_backend.cli.analysis_options import analysis_options
from shouldknow.ls_backend.cli.model_options import (
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    ModelSource,
    OptionalModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import (
    Data,
    Home,
    Negatives,
    ProjectFileOption,
    ProjectId,
    Seed,
    Token,
    Url,
)
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.models import Markers, load_model, match_model
from shouldknow.ls_backend.models.base import announce_predictions
from shouldknow.ls_backend.models.embedder import DEFAULT_EMBEDDER, load_embedder
from shouldknow.ls_backend.progress import track

if TYPE_CHECKING:
    from shouldknow.ls_backend.api import Project

app = typer.Typer()
log = logging.getLogger(__name__)

Out = Annotated[Path | None, typer.Option(metavar="FILE", help="The file to write; standard output without it.")]
Embedder = Annotated[
    str, typer.Option(metavar="NAME", help="A Hugging Face sentence encoder, or none to compare by spelling.")
]


@app.command()
@reads_data
def select(
    pool: Annotated[Path, typer.Argument(metavar="POOL", help="The items to choose from, in any format.")],
    budget: Annotated[int, typer.Option(metavar="N", min=1, help="How many to choose.")],
    out: Out = None,
    labelled: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="Items sent out already. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="Choose nothing from these items' documents. Repeatable.")
    ] = None,
    flags: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A report's flags.csv; finds more like the model's faults.")
    ] = None,
    phrase: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=TEXT", help="A seed phrase, beside the project file's.")
    ] = None,
    project_file: ProjectFileOption = None,
    model: OptionalModelSource = None,
    embedder: Embedder = DEFAULT_EMBEDDER,
    shortlist: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Items that the model reads: 10 a choice, at least 5,000.")
    ] = None,
    negatives: Negatives = False,
    seed: Seed = 0,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    send: Annotated[bool, typer.Option("--send", help="Choose for a live project, and import the items.")] = False,
    project: ProjectId = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
    *,
    reader: DataReader,
) -> None:
    """Choose the next items to annotate: by seed phrases and diversity, or with a model by risk."""
    from shouldknow.analysis import selection
    from shouldknow.analysis.selection.inputs import read_labelled, read_unknowns
    from shouldknow.ls_config.scheme import read_project_file

    dataset = reader.read(pool, negatives=negatives)
    if send or project:
        if labelled or exclude or flags or phrase or project_file or model or shortlist:
            raise InputError("A live project has its own items, phrases, model and flags. Leave out those options.")
        target = shouldknow.connect(url, token, home=home).project(project)
        named = None if embedder == "none" else embedder
        _deliver(target, target.select(dataset, budget, embedder=named, seed=seed), out, send)
        return
    scheme = read_project_file(project_file) if project_file else None
    phrases = {name: list(label.phrases) for name, label in scheme.labels.items()} if scheme else {}
    for label, text in map(_label_and_phrase, phrase or ()):
        if scheme and label not in scheme.label_names:
            raise unknown_name("label", label, scheme.label_names)
        phrases.setdefault(label, []).append(text)
    if flags and model is None:
        raise InputError("--flags names a model's faults. Give that model with --model, or leave out --flags.")
    spec = None if model is None else model_spec(model, markers, rename, allow_pickle, allow_remote_code)
    sent = read_labelled(dataset, labelled or (), partial(reader.read_other, negatives=negatives))
    options = scheme.analysis if scheme else AnalysisOptions()
    labels = dict.fromkeys(phrases, 0) | label_counts(sent)
    spec = spec and match_model(spec, labels, negative_label=options.negative_label)
    with _output(out) as stream:
        guidance = selection.Guidance(
            labelled=sent,
            excluded=[i for path in exclude or () for i in reader.read_other(path, negatives=negatives).instances],
            unknowns=read_unknowns(flags) if flags else (),
            phrases=phrases,
            offered=scheme.offered if scheme else None,
            options=options,
            embed=_embedder(embedder),
            model=load_model(spec) if spec else None,
        )
        announce_predictions(guidance.model, (*dataset.instances, *sent.instances))
        choices = selection.select(dataset.instances, budget, guidance, seed=seed, shortlist=shortlist)
        if not choices:
            raise InputError("every item is labelled, excluded or kept for evaluation. Give a larger pool.", path=pool)
        chosen = Dataset(tuple(choice.noted for choice in choices))
        write_json_lines(stream, (jsonl.record_of(chosen, instance) for instance in chosen.instances))
    grounds = Counter(choice.ground.wording for choice in choices)
    short = " That is all that the pool has left." if len(choices) < budget else ""
    log.info("Chose %d items: %s.%s", len(choices), ", ".join(f"{n} {why}" for why, n in grounds.items()), short)


def _deliver(target: "Project", chosen: Dataset, out: Path | None, send: bool) -> None:
    if not chosen.instances:
        raise InputError("Every item of the pool is in the project or kept for evaluation. Give a larger pool.")
    if out or not send:
        with _output(out) as stream:
            write_json_lines(stream, (jsonl.record_of(chosen, instance) for instance in chosen.instances))
    if send:
        print(f"Added {counted(target.import_data(chosen).tasks, 'task')}: {target.url}")


@app.command()
@reads_data
def predict(
    data: Data,
    model: ModelSource,
    out: Out = None,
    checked: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="Labelled items the model was not trained on, to learn risk from."),
    ] = None,
    training: Annotated[
        Path | None, typer.Option("--train", metavar="DATA", help="What the model was trained on; sharpens the risk.")
    ] = None,
    only_relations: Annotated[bool, typer.Option("--only-relations", help="Leave out no_relation.")] = False,
    interventions: Annotated[bool, typer.Option(hidden=True, help="Has no effect. Accepted for older scripts.")] = True,
    project_file: ProjectFileOption = None,
    negatives: Negatives = False,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    *,
    reader: DataReader,
) -> None:
    """Write each item's entities, relation, confidence and risk. Explains nothing, so it is quick."""
    from shouldknow.analysis.crowd.reference import rationales_of, references, relabelled
    from shouldknow.analysis.risk import LabelledPrediction, RiskInputs, RiskModel
    from shouldknow.analysis.risk import predict as predict_all
    from shouldknow.analysis.risk.extractions import extract, extraction_record

    if training and not checked:
        raise InputError("--train helps only to learn risk. Give held-out labelled items with --checked too.")
    spec, options = model_spec(model, markers, rename, allow_pickle, allow_remote_code), analysis_options(project_file)
    instances = reader.read(data, negatives=negatives).instances
    known = reader.read_other(checked, negatives=negatives) if checked else Dataset(())
    trained_on = reader.read_other(training, negatives=negatives) if training else Dataset(())
    with _output(out) as stream:
        loaded = load_model(match_model(spec, label_counts(known), negative_label=options.negative_label))
        announce_predictions(loaded, (*instances, *known.instances))
        inputs = RiskInputs(
            training=relabelled(trained_on, options),
            training_rationales=rationales_of(trained_on, options),
            negative_label=options.negative_label,
        )
        answers = {id: (r.label, r.rationale) for id, r in references(known, options).items() if r.label}
        labelled = predict_all(loaded, [known.by_id[id] for id in answers])
        outcomes = [LabelledPrediction(p, *answers[p.instance.id]) for p in labelled if not inputs.trained_on(p)]
        if checked and not outcomes:
            raise InputError("no item has an answer and is new to the model. Give held-out labels.", path=checked)
        if left_out := len(labelled) - len(outcomes):
            log.warning("Risk is not learnt from the %d checked items that the model was trained on.", left_out)
        risk = RiskModel.fit(outcomes, inputs)
        if not risk.positive.combination:
            log.warning("Too few known errors, so risk is 1 minus confidence. Give more items with --checked.")
        found = track(extract(loaded, risk, instances), "Predicting", total=len(instances))
        kept = (pair for pair in found if not only_relations or pair[0].label != options.negative_label)
        write_json_lines(stream, (extraction_record(*pair) for pair in kept))


def _output(out: Path | None) -> AbstractContextManager[IO[str]]:
    return writing(out) if out else nullcontext(sys.stdout)


def _embedder(name: str) -> Embed | None:
    return None if name == "none" else load_embedder(name)


def _label_and_phrase(entry: str) -> tuple[str, str]:
    label, _, text = entry.partition("=")
    if not (label and text.strip()):
        raise InputError(f'--phrase {entry!r} is not a pair. Write it as in "Work_For=spokesman for".')
    return label, text
