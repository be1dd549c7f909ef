"""The command that scores results in ERASER's format."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.cli.model_options import Rename, renames
from shouldknow.ls_backend.cli.options import AsJson

app = typer.Typer()


@app.command()
def score(
    folder: Annotated[Path, typer.Argument(metavar="ERASER_DIR", help="The splits, beside docs/ or docs.jsonl.")],
    split: Annotated[str, typer.Option(metavar="NAME", help="Such as val or test.")],
    results: Annotated[Path, typer.Option(metavar="FILE", help="As `explain --to eraser` writes them.")],
    subset: Annotated[bool, typer.Option("--subset", help="Score only the items that have a result.")] = False,
    iou_threshold: Annotated[
        list[float] | None,
        typer.Option(metavar="SHARE", help="The overlap at which a span is a hit, by default 0.5. Repeatable."),
    ] = None,
    rename: Rename = None,
    as_json: AsJson = False,
) -> None:
    """Score rationales and predictions with ERASER's measures."""
    from rich.console import Console
    from rich.table import Table

    from shouldknow.analysis.metrics.eraser.scoring import score_results

    if not all(0 < threshold <= 1 for threshold in iou_threshold or ()):
        raise InputError("--iou-threshold must be above 0 and at most 1. Try 0.5.")
    scores = score_results(
        folder, split, results, subset=subset, iou_thresholds=iou_threshold or (0.5,), rename=renames(rename)
    )
    if as_json:
        print(json.dumps(scores, indent=2, allow_nan=False))
        return
    table, random = Table("Measure", "Score", "Random", box=None), dict(_rows(scores.get("random_baseline", {})))
    for name, value in _rows(scores):
        if value is not None:
            table.add_row(name, f"{value:.3f}", "" if random.get(name) is None else f"{random[name]:.3f}")
    Console().print(table)


def _rows(scores: Mapping[str, Any]) -> Iterator[tuple[str, float | None]]:
    for average in ("micro", "macro"):
        yield f"Token F1, {average}", scores.get("token_prf", {}).get(f"instance_{average}", {}).get("f1")
    for iou in scores.get("iou_scores", ()):
        for average in ("micro", "macro"):
            yield f"IOU F1 at {iou['threshold']:g}, {average}", iou[average]["f1"]
    for unit in ("token", "sentence"):
        soft = scores.get(f"{unit}_soft_metrics", {})
        yield f"AUPRC, {unit}s", soft.get("auprc")
        yield f"Average precision, {unit}s", soft.get("average_precision")
    classes = scores.get("classification_scores", {})
    yield "Accuracy", classes.get("accuracy")
    yield "Macro F1 of the labels", classes.get("prf", {}).get("macro avg", {}).get("f1-score")
    for measure, better in (("comprehensiveness", "higher"), ("sufficiency", "lower")):
        yield f"{measure.capitalize()} ({better} is better)", classes.get(measure)
        yield f"{measure.capitalize()}, AOPC", classes.get(f"{measure}_aopc")
