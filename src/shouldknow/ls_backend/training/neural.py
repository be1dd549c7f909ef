"""Training a network, with its choice of recipe."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file

from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.learning.choice import choose_for_network
from shouldknow.analysis.learning.items import training_items
from shouldknow.analysis.learning.recipes import HighlightRecipe
from shouldknow.ls_backend.models.card import WEIGHTS, Card
from shouldknow.ls_backend.training.fitting import fit, weights_of
from shouldknow.ls_backend.training.lessons import TrainingSet
from shouldknow.ls_backend.training.networks import starting_network
from shouldknow.ls_backend.training.options import TrainingOptions


def fit_network(
    lessons: TrainingSet,
    trusted: TrainingTexts,
    dev: Sequence[Instance],
    card: Card,
    options: TrainingOptions,
    folder: Path,
) -> Card:
    """Train a network, save it in `folder`, and return the card with its recipe. Only `trusted` texts choose that."""
    torch.manual_seed(options.seed)
    network = starting_network(lessons.instances, card, options)
    marked = {i.id for i in lessons.instances if i.label != options.negative_label} & lessons.rationales.keys()
    items = training_items(lessons.instances, {id: lessons.rationales[id] for id in marked}, lessons.weights)
    choice = None
    if not card.architecture.selects:
        validated = [item for item in items if trusted.has_seen(item.instance)]
        choice = choose_for_network(validated, negative_label=options.negative_label, seed=options.seed)
    fit(network, card.labels, items, choice.recipe if choice else HighlightRecipe.STRESS, options, dev=dev)
    network.save(folder)
    if not card.hugging_face:
        save_file(weights_of(network), folder / WEIGHTS)
    return card.model_copy(update={"recipe": choice})
