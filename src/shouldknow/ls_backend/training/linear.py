"""Training the linear model, with its choice of recipe."""

import logging
from pathlib import Path

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.learning.choice import choose_recipe
from shouldknow.analysis.learning.items import training_items
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import apply_recipe
from shouldknow.ls_backend.models.card import Card
from shouldknow.ls_backend.models.linear import save_linear
from shouldknow.ls_backend.training.lessons import TrainingSet
from shouldknow.ls_backend.training.options import TrainingOptions

log = logging.getLogger(__name__)


def fit_linear(
    lessons: TrainingSet, trusted: TrainingTexts, card: Card, options: TrainingOptions, folder: Path
) -> Card:
    """Train a linear model, save it in `folder`, and return the card with its recipe.

    Only `trusted` texts choose the recipe: labels from an earlier model would favour one with the same habits.
    """
    if options.start_from:
        raise InputError("holds a linear model, which is trained afresh and never further.", path=options.start_from)
    if options.epochs or options.max_steps or options.learning_rate:
        log.warning("A linear model has no epochs, steps or learning rate, so those settings were not used.")
    items, learn = training_items(lessons.instances, lessons.rationales, lessons.weights), LinearLearner()
    validated = [item for item in items if trusted.has_seen(item.instance)]
    choice = choose_recipe(validated, learn, negative_label=options.negative_label, seed=options.seed)
    save_linear(learn(apply_recipe(items, choice.recipe)), folder)
    settings = {"instances": len(items), "negative_label": options.negative_label, "seed": options.seed}
    return card.model_copy(update={"training": settings, "recipe": choice})
