"""Explainers and rationale models on ERASER's Movie Reviews: plausibility and faithfulness."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from benchmarks.conll04 import CACHE, parser
from benchmarks.printing import print_table
from shouldknow.analysis.core.identity import digest, stable_fraction
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Explanation, Instance
from shouldknow.analysis.io.files import writing
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.metrics.eraser.erasing import evidence_share, result_of
from shouldknow.analysis.metrics.eraser.results import Result, write_results
from shouldknow.analysis.metrics.eraser.scoring import score_results
from shouldknow.ls_backend.explainers import Explainer, get_explainer
from shouldknow.ls_backend.explainers.selection import selected_words
from shouldknow.ls_backend.models import Model, ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

_FOLDER = CACHE / "movies"
_EXPLANATION = TypeAdapter(Explanation)
_read = cache(read_data)


@dataclass(frozen=True)
class Entry:
    reviews: int
    """How many random training reviews it learns from."""
    options: TrainingOptions
    explainers: Sequence[str]
    highlights: bool = False


def _options(architecture: Architecture, **settings: Any) -> TrainingOptions:
    return TrainingOptions(negative_label=NO_RELATION, architecture=architecture, **settings)


_LINEAR = Entry(1600, _options(Architecture.LINEAR), ("random", "coefficients"))
_ENCODER = Entry(100, _options(Architecture.ENCODER, epochs=1), ("attention",))
_LEI = Entry(1000, _options(Architecture.LEI, epochs=2, batch_size=8, share=0.2), ("selection",))
_ENTRIES = {
    "linear": _LINEAR,
    "linear-highlights": replace(_LINEAR, explainers=("coefficients",), highlights=True),
    "encoder": _ENCODER,
    "encoder-highlights": replace(_ENCODER, highlights=True),
    "lei": _LEI,
    "lei-highlights": replace(_LEI, highlights=True),
    "pipeline": Entry(400, _options(Architecture.PIPELINE, max_steps=150, share=0.2), ("selection",), highlights=True),
}


def _shuffled(dataset: Dataset) -> list[Instance]:
    return sorted(dataset.instances, key=lambda instance: stable_fraction("movies", instance.id))


def _model(movies: Path, name: str) -> Model:
    folder, entry = _FOLDER / name, _ENTRIES[name]
    if not folder.exists():
        dataset, started = _read(movies / "train.jsonl"), time.process_time()
        marked = {judgment.instance_id: judgment.highlights for judgment in dataset.judgments if entry.highlights}
        train(_shuffled(dataset)[: entry.reviews], folder, options=entry.options, rationales=marked)
        print(f"{name}: trained in {time.process_time() - started:.0f} CPU seconds", flush=True)
    return load_model(ModelSpec(source=str(folder)))


def _explanation(model: Model, explainer: Explainer, instance: Instance) -> Explanation:
    file = _FOLDER / "explanations" / model.version / digest(explainer.key, instance.id)[:20]
    if not file.exists():
        with writing(file) as stream:
            stream.write(_EXPLANATION.dump_json(explainer.explain(model, instance)).decode())
    return _EXPLANATION.validate_json(file.read_bytes())


def _result(model: Model, explainer: Explainer, instance: Instance, share: float, *, erase: bool) -> Result:
    file = _FOLDER / "results" / model.version / digest(explainer.key, instance.id, share, erase)[:20]
    if not file.exists():
        found = _explanation(model, explainer, instance)
        result = result_of(model if erase else None, instance, found, share=share, rationale=selected_words(found))
        with writing(file) as stream:
            stream.write(result.model_dump_json())
    return Result.model_validate_json(file.read_bytes())


def _scores(movies: Path, split: str, results: list[Result]) -> dict[str, Any]:
    write_results(_FOLDER / "results.jsonl", results)
    return score_results(movies, split, _FOLDER / "results.jsonl", subset=True)


def _figures(movies: Path, split: str, model: Model, explainer: Explainer, erased: int | None) -> list[object]:
    dataset = _read(movies / f"{split}.jsonl")
    reviews, share = _shuffled(dataset), evidence_share(dataset)
    whole = _scores(movies, split, [_result(model, explainer, review, share, erase=False) for review in reviews])
    results = [_result(model, explainer, review, share, erase=True) for review in reviews[:erased]]
    falls = _scores(movies, split, results)["classification_scores"] if results else {}
    return [
        len(reviews),
        whole["classification_scores"]["accuracy"],
        whole["token_prf"]["instance_macro"]["f1"],
        whole["iou_scores"][0]["macro"]["f1"],
        whole["token_soft_metrics"]["auprc"],
        whole["token_soft_metrics"]["average_precision"],
        len(results),
        falls.get("comprehensiveness_aopc"),
        falls.get("sufficiency_aopc"),
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--models", nargs="+", choices=list(_ENTRIES), default=list(_ENTRIES))
    arguments.add_argument("--explainers", nargs="+", help="in place of each model's own")
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--erased", type=int, help="measure faithfulness on only so many random reviews")
    args = arguments.parse_args()
    movies = args.data / "eraser" / "movies"
    print(f"People marked {evidence_share(_read(movies / f'{args.split}.jsonl')):.3f} of a document.")
    rows = (
        [f"`{name}`", f"`{method}`", *_figures(movies, args.split, model, get_explainer(method), args.erased)]
        for name in args.models
        for model in [_model(movies, name)]
        for method in args.explainers or _ENTRIES[name].explainers
    )
    plausibility = ["Reviews", "Accuracy", "Token F1", "IOU F1", "AUPRC", "AP"]
    print_table(["Model", "Explainer", *plausibility, "Erased", "Comprehensiveness", "Sufficiency"], rows)


if __name__ == "__main__":
    main()
