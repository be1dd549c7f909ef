"""Explainers and rationale models on ERASER's Movie Reviews: plausibility and faithfulness."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.conll04 import CACHE, parser
from benchmarks.printing import print_table
from shouldknow.analysis.core.identity import digest, stable_fraction
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Instance
from shouldknow.analysis.io.files import writing
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.metrics.classification import micro_scores, most_probable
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
_SHARE = 0.2


@dataclass(frozen=True)
class Recipe:
    documents: int
    """How many it learns from, shortest first."""
    options: TrainingOptions
    rationales: bool = False


_LEI = TrainingOptions(negative_label=NO_RELATION, architecture=Architecture.LEI, epochs=2, batch_size=8, share=_SHARE)
_RECIPES = {
    "lei": Recipe(1000, _LEI),
    "lei-supervised": Recipe(1000, _LEI, rationales=True),
    "pipeline": Recipe(
        400,
        TrainingOptions(negative_label=NO_RELATION, architecture=Architecture.PIPELINE, max_steps=150, share=_SHARE),
        True,
    ),
}
_WHOLE = "encoder"
"""The pipeline's classifier on its own, reading whole documents."""
_POST_HOC = {"random": None, "attention": None, "gradient": None, "integrated-gradients": None, "lime": 64, "shap": 64}
"""With their samples."""
_read = cache(read_data)


def _sample(dataset: Dataset, count: int) -> list[Instance]:
    return sorted(dataset.instances, key=lambda instance: stable_fraction("movies", instance.id))[:count]


def _shortest(dataset: Dataset, count: int) -> list[Instance]:
    return sorted(dataset.instances, key=lambda instance: (len(instance.offsets), instance.id))[:count]


def _model(movies: Path, name: str) -> Model:
    if name == _WHOLE:
        _model(movies, "pipeline")
        return load_model(ModelSpec(source=str(_FOLDER / "pipeline" / "classifier")))
    folder, recipe = _FOLDER / name, _RECIPES[name]
    if not folder.exists():
        dataset, started = _read(movies / "train.jsonl"), time.process_time()
        marked = {judgment.instance_id: judgment.highlights for judgment in dataset.judgments if recipe.rationales}
        train(_shortest(dataset, recipe.documents), folder, options=recipe.options, rationales=marked)
        print(f"{name}: trained in {time.process_time() - started:.0f} CPU seconds", flush=True)
    return load_model(ModelSpec(source=str(folder)))


def _accuracy(model: Model, instances: Sequence[Instance]) -> float:
    file = _FOLDER / "results" / model.version / f"accuracy-{digest([i.id for i in instances])[:12]}"
    if not file.exists():
        said = most_probable(model.labels, model.predict(instances))
        with writing(file) as stream:
            stream.write(str(micro_scores([i.label for i in instances], said, negative_label=NO_RELATION).f1))
    return float(file.read_text())


def _result(model: Model, explainer: Explainer, instance: Instance, share: float) -> Result:
    file = _FOLDER / "results" / model.version / digest(explainer.key, instance.id, share)[:20]
    if not file.exists():
        explanation = explainer.explain(model, instance)
        result = result_of(model, instance, explanation, share=share, rationale=selected_words(explanation))
        with writing(file) as stream:
            stream.write(result.model_dump_json())
    return Result.model_validate_json(file.read_bytes())


def _figures(movies: Path, split: str, results: list[Result]) -> list[float]:
    write_results(_FOLDER / "results.jsonl", results)
    scores = score_results(movies, split, _FOLDER / "results.jsonl", subset=True)
    soft, erased = scores["token_soft_metrics"], scores["classification_scores"]
    return [
        scores["token_prf"]["instance_macro"]["f1"],
        scores["iou_scores"][0]["macro"]["f1"],
        soft["auprc"],
        soft["average_precision"],
        erased["comprehensiveness_aopc"],
        erased["sufficiency_aopc"],
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--models", nargs="+", choices=[_WHOLE, *_RECIPES], default=[_WHOLE, *_RECIPES])
    arguments.add_argument("--split", default="test")
    arguments.add_argument("--documents", type=int, default=12, help="how many are explained, shortest first")
    arguments.add_argument("--classified", type=int, default=50, help="how many the accuracy is taken on, at random")
    args = arguments.parse_args()
    movies = args.data / "eraser" / "movies"
    dataset = read_data(movies / f"{args.split}.jsonl")
    share, rows = evidence_share(dataset), []
    print(f"People marked {share:.3f} of a document.")
    for name in args.models:
        model = _model(movies, name)
        accuracy = _accuracy(model, _sample(dataset, args.classified))
        print(f"{name}: accuracy {accuracy:.3f}", flush=True)
        for method, samples in (_POST_HOC if name == _WHOLE else {"selection": None}).items():
            explainer, started = get_explainer(method, samples=samples), time.process_time()
            results = [_result(model, explainer, instance, share) for instance in _shortest(dataset, args.documents)]
            rows.append([name, method, accuracy, *_figures(movies, args.split, results)])
            print(rows[-1], f"{time.process_time() - started:.0f} CPU seconds", flush=True)
    header = ["Model", "Explainer", "Accuracy", "Token F1", "IOU F1", "AUPRC", "AP", "Comprehensiveness", "Sufficiency"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
