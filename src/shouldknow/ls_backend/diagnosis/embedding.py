"""Which embedder a diagnosis compares phrases with."""

import logging

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import Dataset
from shouldknow.ls_backend.models.base import Model, SupportsAcceleration
from shouldknow.ls_backend.models.embedder import load_embedder

log = logging.getLogger(__name__)


def embedder_for(name: str | None, model: Model | None, unseen: Dataset) -> Embed | None:
    """Load the named embedder or, for a network's unseen items, the default, which an offline machine does without.

    Other models have no default, since it would bring in torch.
    """
    by_default = bool(unseen.instances) and isinstance(model, SupportsAcceleration)
    if name == "none" or (name is None and not by_default):
        return None
    embed = load_embedder(name) if name else load_embedder()
    try:
        embed(["a"])
    except InputError as error:
        if name:
            raise
        log.warning("Phrases are compared by their spelling, since the embedder did not load: %s", error)
        return None
    return embed
