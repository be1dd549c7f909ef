"""The `rules` commands: written explanations as rules, and rules as labels."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import shouldknow
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import write_json_lines, writing
from shouldknow.analysis.io.formats.datasets import DataReader
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.ls_backend.cli.analysis_options import analysis_options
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
    Negatives,
    ProjectFileOption,
    ProjectId,
    Token,
    Url,
)
from shouldknow.ls_backend.cli.reading import reads_data
from shouldknow.ls_backend.cli.table import print_table
from shouldknow.ls_backend.models import Markers, load_model, match_model
from shouldknow.ls_backend.models.embedder import DEFAULT_EMBEDDER, load_embedder

if TYPE_CHECKING:
    from shouldknow.analysis.rules import Written
    from shouldknow.analysis.rules.applying import Application
    from shouldknow.analysis.rules.rule import Tally

app = typer.Typer(
    help="Turn what annotators wrote and highlighted into rules, and label with them.", no_args_is_help=True
)

Judged = Annotated[Path, typer.Argument(metavar="FILE", help="Data with judgments, or NExT's explanations.")]


@app.command()
@reads_data
def parse(file: Judged, judgments: Judgments = None, as_json: AsJson = False, *, reader: DataReader) -> None:
    """Show each written explanation as a rule in plain words, or the part that could not be read."""
    from shouldknow.analysis.rules import collect_rules
    from shouldknow.analysis.rules.listings import parsing_record

    collected = collect_rules(reader.read(file, judgments=judgments), AnalysisOptions(), highlights=False)
    record = parsing_record(collected.written)
    if as_json:
        print(json.dumps(record))
        return
    print(f"{record['total']} written explanations: {record['parsed']} parsed, {record['firing']} fire on their item.")
    if not collected.written:
        print('No judgment has a "why". `shouldknow rules apply` makes rules from highlights too.')
    if firing := [entry for entry in record["explanations"] if entry["fires"]]:
        rows = ((e["id"], e["label"], e["why"], e["rule"], "; ".join(e["ignored"])) for e in firing)
        print_table(("Item", "Label", "Written", "Understood as", "Passed over"), rows)
    _print_failures(collected.failed)


@app.command()
@reads_data
def apply(
    file: Judged,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="The items to label. Without it, FILE's unjudged ones.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the labelled items here, as jsonl.")] = None,
    judgments: Judgments = None,
    labelled: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="More labelled items to measure precision on. Repeatable.")
    ] = None,
    highlights: Annotated[bool, typer.Option(help="Make rules from highlighted rationales too.")] = True,
    strict: Annotated[bool, typer.Option("--strict", help="Match only as written; needs no embedder.")] = False,
    threshold: Annotated[
        float | None, typer.Option(help="The soft score below which the rules abstain: 0.7 by default.")
    ] = None,
    min_precision: Annotated[
        float | None, typer.Option(help="The expected precision below which a rule labels nothing: 0.5 by default.")
    ] = None,
    embedder: Annotated[str, typer.Option(metavar="NAME", help="A Hugging Face sentence encoder.")] = DEFAULT_EMBEDDER,
    project_file: ProjectFileOption = None,
    negatives: Negatives = False,
    model: OptionalModelSource = None,
    markers: MarkerScheme = Markers.NONE,
    rename: Rename = None,
    allow_pickle: AllowPickle = False,
    allow_remote_code: AllowRemoteCode = False,
    as_json: AsJson = False,
    send: Annotated[
        bool, typer.Option("--send", help="Store the labels as predictions in a live project, by id.")
    ] = False,
    project: ProjectId = None,
    home: Home = None,
    url: Url = None,
    token: Token = None,
    *,
    reader: DataReader,
) -> None:
    """Measure each rule, and label items. With --model, list where confident rules contradict it."""
    from shouldknow.analysis.rules import labelling, listings
    from shouldknow.analysis.rules.applying import apply_rules

    if threshold is not None and not 0 < threshold <= 1:
        raise InputError("--threshold must be above 0 and at most 1. Try 0.7.")
    if min_precision is not None and not 0 <= min_precision <= 1:
        raise InputError("--min-precision must be from 0 to 1. Try 0.5.")
    spec = None if model is None else model_spec(model, markers, rename, allow_pickle, allow_remote_code)
    judged = reader.read(file, judgments=judgments, negatives=negatives)
    options = analysis_options(project_file)
    spec = spec and match_model(spec, label_counts(judged), negative_label=options.negative_label)
    target = shouldknow.connect(url, token, home=home).project(project) if send else None
    with writing(out) if out else nullcontext() as stream:
        application = apply_rules(
            judged,
            reader.read_other(data, negatives=negatives) if data else None,
            labelled=[reader.read_other(path, negatives=negatives) for path in labelled or ()],
            highlights=highlights,
            embed=None if strict else load_embedder(embedder),
            threshold=threshold or labelling.THRESHOLD,
            min_precision=labelling.MIN_PRECISION if min_precision is None else min_precision,
            options=options,
            model=load_model(spec) if spec else None,
        )
        if stream:
            if not application.labels:
                raise InputError("every item has been judged. Name the items to label after it.", path=file)
            write_json_lines(stream, listings.label_records(application))
    if target:
        sent = counted(target.send_rule_labels(application.labels), "prediction")
        typer.echo(f"Sent {sent} to {target.url}.", err=True)
    if as_json:
        print(json.dumps(listings.application_record(application)))
    else:
        _print_application(application, out)


def _print_application(application: "Application", out: Path | None) -> None:
    rules, labels, flags = application.collected.rules, application.labels, application.contradictions
    print_table(
        ("Label", "Rule", "From", "Covers", "Right", "Paraphrases", "Right", "Conflicts"),
        (
            (
                *(rule.label, rule.text, "writing" if rule.written else "highlights"),
                *(rule.exact.covered, _right(rule.exact), rule.soft.covered, _right(rule.soft)),
                rule.exact.conflicts + rule.soft.conflicts,
            )
            for rule in rules
        ),
    )
    _print_failures(application.collected.failed)
    if flags is not None:
        print(f"A confident rule contradicts the model on {counted(len(flags), 'item')}.")
    if flags:
        print_table(("Item", "Priority", "Reason"), ((f.instance_id, f.priority, f.reason) for f in flags))
    covered = [label for label in labels if label.rule]
    print(
        f"{len(rules)} rules label {len(covered)} of {counted(len(labels), 'item')}, "
        f"{sum(label.score == 1 for label in covered)} of them by an exact match."
    )
    if labels:
        print(f"Wrote {out}." if out else "Add --out FILE to keep the labels.")


def _print_failures(failed: Sequence["Written"]) -> None:
    if failed:
        print(f"{len(failed)} written explanations gave no rule:")
        rows = ((e.judgment.instance_id, e.judgment.annotator, e.judgment.why[:200], e.reading.problem) for e in failed)
        print_table(("Item", "Annotator", "Written", "Problem"), rows)


def _right(tally: "Tally") -> str:
    return f"{tally.right} of {tally.labelled}" if tally.labelled else "–"
