"""Training a model and writing its folder."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import writing_folder
from shouldknow.analysis.records import Instance
from shouldknow.ls_backend.models.card import CARD, Architecture, Card
from shouldknow.ls_backend.models.training.options import DEFAULT_ENCODER, TrainingOptions

__all__ = ["DEFAULT_ENCODER", "Architecture", "TrainingOptions", "labelled", "train"]
_DEFAULTS = TrainingOptions()


def labelled(instances: Sequence[Instance]) -> list[Instance]:
    return [instance for instance in instances if instance.label is not None]


def train(
    instances: Sequence[Instance],
    out: Path,
    *,
    dev: Sequence[Instance] = (),
    options: TrainingOptions = _DEFAULTS,
    weights: Mapping[str, float] | None = None,
) -> None:
    """Learn from the labelled `instances` and write a model to `out`. With `dev`, keep the best epoch.

    `weights` scale each instance's loss, by id. One that is not named weighs 1.
    """
    weights = weights or {}
    for id, weight in weights.items():
        if not 0 <= weight < math.inf:
            raise InputError(f"The weight of {id!r} is {weight}. Give a number from 0 up.")
    instances, dev = [i for i in labelled(instances) if weights.get(i.id, 1)], labelled(dev)
    labels = tuple(sorted({instance.label for instance in instances if instance.label is not None}))
    types = tuple(sorted({e.type for instance in instances for e in instance.entities} - {""}))
    if options.start_from and instances:
        earlier = Card.read(Path(options.start_from))
        labels, types = (*dict.fromkeys(earlier.labels + labels),), (*dict.fromkeys(earlier.entity_types + types),)
        options = replace(options, architecture=earlier.architecture)
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "none"
        raise InputError(f'Training needs two or more labels, and the data has {found}. Give items a "label".')
    if (Path(out) / "config.json").exists() and not (Path(out) / CARD).exists():
        raise InputError("holds a model that shouldknow did not train. Choose another folder.", path=out)
    if options.vectors and options.architecture is not Architecture.PA_LSTM:
        raise InputError("Only the LSTM reads word vectors. Add --architecture pa-lstm, or leave out --vectors.")
    card = Card(
        architecture=options.architecture,
        labels=labels,
        entity_types=types,
        training={"instances": len(instances), **asdict(options)},
    )
    with writing_folder(out) as draft:
        from shouldknow.ls_backend.models.training.fitting import fit

        fit(instances, dev, card, options, draft, weights=weights)
        card.write(draft)
