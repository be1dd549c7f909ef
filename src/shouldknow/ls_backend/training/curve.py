"""Training the many models of a learning curve."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.learning.choice import choose_recipe
from shouldknow.analysis.learning.curve.records import LearningCurve
from shouldknow.analysis.learning.curve.run import Trainer, learning_curve
from shouldknow.analysis.learning.items import TrainingItem, training_items
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import apply_recipe
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.progress import track
from shouldknow.ls_backend.training.from_files import Split, split_of
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import labelled, train


def curve_of(
    dataset: Dataset,
    path: Path,
    test: Split | None,
    options: TrainingOptions,
    analysis: AnalysisOptions,
    *,
    sizes: Sequence[int],
    seeds: int | None,
    seed: int,
) -> LearningCurve:
    """Return the learning curve of a data set, which messages call `path`."""
    split, linear = split_of(dataset, path, analysis), options.architecture is Architecture.LINEAR
    if not split.rationales:
        raise InputError("holds no highlights to learn from. Give a file of them with --judgments.", path=path)
    labels = sorted({instance.label for instance in split.instances if instance.label})
    if test and not any(instance.label in labels for instance in test.instances):
        raise InputError(f"has none of the data's labels ({', '.join(labels)}). Give it the same ones.", path=test.path)
    return learning_curve(
        training_items(split.instances, split.rationales),
        trainer_for(options),
        architecture=options.architecture,
        negative_label=analysis.negative_label,
        seed=seed,
        seeds=seeds or (None if linear else 3),
        test=labelled(test.instances) if test else (),
        evaluation=[*filter(is_evaluation, dataset.instances), *(test.instances if test else ())],
        sizes=sizes,
        judgments=dataset.judgments,
        # A network's training has bars of its own.
        track=partial(track, description="Training") if linear else iter,
    )


def trainer_for(options: TrainingOptions) -> Trainer:
    """Return a function that trains as `train --rationales` does, and leaves no folder behind."""
    learn = LinearLearner()

    def linear(items: Sequence[TrainingItem], seed: int) -> Classifier:
        choice = choose_recipe(items, learn, negative_label=options.negative_label, seed=seed)
        return learn(apply_recipe(items, choice.recipe))

    def network(items: Sequence[TrainingItem], seed: int) -> Classifier:
        rationales = {item.instance.id: item.rationale for item in items if item.rationale}
        settings = replace(options, seed=seed)
        if options.architecture is Architecture.PIPELINE and not rationales:
            # A pipeline cannot do without highlights, and its stages are encoders.
            settings = replace(settings, architecture=Architecture.ENCODER)
        with TemporaryDirectory(prefix="shouldknow-curve-") as folder:
            train([item.instance for item in items], Path(folder), options=settings, rationales=rationales)
            return load_model(ModelSpec(source=folder, allow_remote_code=options.allow_remote_code))

    return linear if options.architecture is Architecture.LINEAR else network
