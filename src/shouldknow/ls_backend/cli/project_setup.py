"""The `project` commands: write a project file, make a project from one, or attach and detach your own."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import shouldknow
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import NO_RELATION, Dataset
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.ls_backend.cli.model_options import (
    AllowPickle,
    AllowRemoteCode,
    MarkerScheme,
    OptionalModelSource,
    Rename,
    model_spec,
)
from shouldknow.ls_backend.cli.options import (
    AsJson,
    Home,
    Judgments,
    ProjectFileOption,
    ProjectId,
    Token,
    Url,
)
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.models import Markers

if TYPE_CHECKING:
    from shouldknow.ls_backend.project.workspace import Workspace
    from shouldknow.ls_backend.store.projects import ProjectRecord

app = typer.Typer(help="Set up a Label Studio project.", no_args_is_help=True)

LabelSource = Annotated[Path | None, typer.Argument(metavar="[DATA]", help="Data to take the labels from.")]
ProjectNumber = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**31 - 1, help="The project's number.")]
Title = Annotated[str | None, typer.Option(help="The project's title.")]
ReplacePageSettings = Annotated[
    bool, typer.Option("--replace-page-settings", help="Let the project file replace what the manager's page has set.")
]
ControlName = Annotated[str | None, typer.Option(metavar="NAME", help="The control to use, of several.")]


@app.command()
@reads_data
def init(
    data: LabelSource = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path("project.yaml"),
    judgments: Judgments = None,
    project_file: ProjectFileOption = None,
    title: Title = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A label that DATA lacks. Repeatable.")
    ] = None,
    zero_shot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a zero-shot model, to pre-fill before any training.")
    ] = None,
    *,
    reader: DataReader,
) -> None:
    """Write a commented project file, from the data or from a ready one."""
    from shouldknow.ls_backend.models.first_model import write_zero_shot
    from shouldknow.ls_backend.models.model_file import is_model_file
    from shouldknow.ls_config.scheme import infer_project_file, read_project_file, write_project_file

    for flag, path in (("--out", out), ("--zero-shot", zero_shot)):
        if path and path.exists():
            raise InputError(f"already exists. Remove it, or name another file with {flag}.", path=path)
    if zero_shot and (not is_model_file(zero_shot) or zero_shot.resolve() == out.resolve()):
        raise InputError("--zero-shot needs a file of its own that ends in .yaml, such as zero-shot.yaml.")
    if project_file and label:
        raise InputError("A --project-file has its own labels. Leave out --label, and add to the file that is written.")
    dataset = reader.read(data, judgments=judgments) if data and (zero_shot or not project_file) else Dataset(())
    if project_file:
        file = read_project_file(project_file)
    elif data or label:
        file = infer_project_file(dataset, title=data.stem if data else "New project", extra_labels=label or ())
    else:
        raise InputError("Give DATA to take the labels from, each label as --label, or a ready file as --project-file.")
    file, command = file.changed(title=title), f"shouldknow project create --project-file {out}"
    if zero_shot:
        write_zero_shot(file, zero_shot, targeted=any(instance.subject for instance in dataset.instances))
        print(f"Wrote {zero_shot}. Check that each hypothesis reads as a sentence.")
        command += f" --model {zero_shot}"
    write_project_file(file, out)
    print(f"Wrote {out}. Check its questions, then run: {command}")


@app.command()
@reads_data
def create(
    data: LabelSource = None,
    project_file: ProjectFileOption = None,
    judgments: Judgments = None,
    project: Annotated[int | None, typer.Option(metavar="ID", help="Update this project, whatever its title.")] = None,
    title: Title = None,
    overlap: Annotated[int | None, typer.Option(help="Judgments that complete a task (3).")] = None,
    overlap_share: Annotated[float | None, typer.Option(help="Tasks that get that many; the rest get one (1).")] = None,
    blind_share: Annotated[float | None, typer.Option(help="Tasks with no pre-fill, from 0 to 1 (0.2).")] = None,
    type_filter: Annotated[
        bool | None,
        typer.Option("--type-filter/--no-type-filter", help="Offer only relations that fit the types."),
    ] = None,
    explainer: Annotated[str | None, typer.Option(metavar="NAME", help="The explainer to align.")] = None,
    reset_config: Annotated[
        bool, typer.Option("--reset-config", help="Replace edits made to the labeling config.")
    ] = False,
    replace_page_settings: ReplacePageSettings = False,
    model: OptionalModelSource = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
    home: Home = None,
    url: Url = None,
    token: Token = None,
    *,
    reader: DataReader,
) -> None:
    """Make a project and its review project, or update the one that has this title."""
    from shouldknow.ls_backend.api import Connection
    from shouldknow.ls_backend.models import describe_model, match_model
    from shouldknow.ls_backend.project import lifecycle
    from shouldknow.ls_backend.project.workspace import Workspace
    from shouldknow.ls_backend.settings import Settings
    from shouldknow.ls_config.scheme import infer_project_file, read_project_file

    workspace = Workspace(Settings.load(home=home, url=url, token=token))
    spec = model_spec(model, markers, rename, allow_pickle, allow_remote_code) if model is not None else None
    existing = workspace.find(project) if project is not None else None
    if project_file is None and data and data.suffix.lower() in (".yaml", ".yml"):
        project_file = str(data)
    if project_file:
        file = read_project_file(project_file)
    elif data:
        dataset, negative = reader.read(data, judgments=judgments), existing.file.negative if existing else NO_RELATION
        matched = spec and match_model(spec, label_counts(dataset), negative_label=negative)
        labels = describe_model(matched).labels if matched else ()
        file = infer_project_file(dataset, title=data.stem, extra_labels=labels)
        existing = existing or lifecycle.find_by_title(workspace, title or file.title)
        file = existing.file.with_labels_of(file) if existing else file
    elif existing:
        file = existing.file
    else:
        raise InputError("Give DATA to take the labels from, a --project-file, or a --project to update.")
    file = file.changed(
        title=title,
        overlap=overlap,
        overlap_share=overlap_share,
        blind_share=blind_share,
        filter_by_type=type_filter,
        explainer=explainer,
    )
    id = existing.id if existing else None
    replacing = {"reset_config": reset_config, "replace_page_settings": replace_page_settings}
    record, new = Connection(workspace).save_project(file, spec, id=id, whole_file=bool(project_file), **replacing)
    _announce(workspace, record, "Created" if new else "Updated", as_json)


@app.command()
def attach(
    id: Annotated[int | None, typer.Argument(metavar="ID", help="The project's number in Label Studio.")] = None,
    project: ProjectId = None,
    prefill: Annotated[bool, typer.Option("--prefill", help="Connect the backend, to pre-fill tasks.")] = False,
    flags: Annotated[bool, typer.Option("--flags", help="Write flag columns and tabs into it.")] = False,
    text: ControlName = None,
    choices: ControlName = None,
    highlights: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="The controls or span labels that support the label, with commas."),
    ] = None,
    add_highlighter: Annotated[
        bool | None, typer.Option(help="Add a highlighter to a labeling config that has none.", show_default=False)
    ] = None,
    gold: Annotated[str | None, typer.Option(metavar="FIELD", help="The field with the gold label.")] = None,
    meta: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="A field to keep, and to split the figures by. Repeatable."),
    ] = None,
    negatives: Annotated[
        bool | None, typer.Option(help="Add unlinked pairs of entities as no_relation.", show_default=False)
    ] = None,
    predictions: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Use the project's stored predictions in place of a model.")
    ] = None,
    project_file: ProjectFileOption = None,
    replace_page_settings: ReplacePageSettings = False,
    model: OptionalModelSource = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Analyse a project that you made. Nothing in it changes without --prefill, --flags or --add-highlighter."""
    from shouldknow.analysis.io.formats.label_studio.controls import ControlNames
    from shouldknow.ls_backend.api import Connection
    from shouldknow.ls_backend.project.workspace import Workspace
    from shouldknow.ls_backend.settings import Settings
    from shouldknow.ls_backend.store.projects import NO_PRECISION, Attachment
    from shouldknow.ls_config.scheme import read_project_file

    number = id or project
    if number is None:
        raise InputError("Give the project's number, as in `shouldknow project attach 7`.")
    workspace = Workspace(Settings.load(home=home, url=url, token=token))
    names = ControlNames(text=text, choices=choices, highlights=highlights)
    reading = {"gold": gold, "negatives": negatives, "predictions": predictions}
    given: dict[str, Any] = {name: value for name, value in reading.items() if value is not None}
    record = Connection(workspace).attach_project(
        number,
        Attachment(controls=names, prefill=prefill, flags=flags, **given),
        read_project_file(project_file) if project_file else None,
        model_spec(model, markers, rename, allow_pickle, allow_remote_code) if model is not None else None,
        meta=meta or None,
        add_highlighter=lambda: _offer_highlighter() if add_highlighter is None else add_highlighter,
        replace_page_settings=replace_page_settings,
    )
    _announce(workspace, record, "Attached", as_json)
    if record.lacks_negatives:
        typer.echo(NO_PRECISION, err=True)
    if record.stored_predictions:
        typer.echo("Stored predictions have no explanations, so only their labels are judged.", err=True)
    elif record.model is None and (versions := workspace.studio.prediction_versions(number)):
        typer.echo(f"To judge its stored predictions, add --predictions with one of: {', '.join(versions)}.", err=True)


def _offer_highlighter() -> bool:
    typer.echo("The project has no highlighter, so the model's reasons cannot be compared with people's.", err=True)
    if sys.stdin.isatty() and sys.stderr.isatty():
        return typer.confirm("Add one to its labeling config? Every annotation is kept.", err=True)
    typer.echo("--add-highlighter adds one to its labeling config, and keeps every annotation.", err=True)
    return False


@app.command()
def detach(id: ProjectNumber, home: Home = None, url: Url = None, token: Token = None) -> None:
    """Take our backend, webhook, tabs, data keys and pre-fills out of a project that you made."""
    project = shouldknow.connect(url, token, home=home).project(id)
    project.detach()
    print(f"Detached project {project.id}. Its verdicts are kept for another attach, until `project forget`.")


@app.command()
def forget(
    id: ProjectNumber,
    home: Home = None,
    url: Url = None,
    token: Token = None,
) -> None:
    """Drop the gold labels, verdicts and reports of a project that was detached, or deleted in Label Studio."""
    shouldknow.connect(url, token, home=home).forget_project(id)
    print(f"Project {id} is forgotten. Its review and training projects are yours to delete in Label Studio.")


def _announce(workspace: "Workspace", record: "ProjectRecord", verb: str, as_json: bool) -> None:
    from shouldknow.analysis.report.tables import as_json as to_json

    assert record.review_id is not None
    link, review = workspace.studio.link(record.id), workspace.studio.link(record.review_id)
    if as_json:
        answer: dict[str, Any] = {"project": record.id, "url": link, "review_project": record.review_id}
        print(to_json(answer | {"review_url": review}))
    else:
        print(f"{verb} project {record.id}, {record.file.title}: {link}\nIts review project: {review}")
    if workspace.settings.backend_url is None:
        typer.echo(
            "No backend has run yet. `shouldknow up` starts one; `shouldknow sync --watch` does without.", err=True
        )
