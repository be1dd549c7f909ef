"""Training the many models of a learning curve."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.learning.choice import choose_recipe
from shouldknow.analysis.learning.curve.run import Trainer
from shouldknow.analysis.learning.items import TrainingItem
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import apply_recipe
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train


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
