"""Training a model and writing its folder."""

from collections.abc import Sequence
from dataclasses import asdict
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
) -> None:
    """Learn from the labelled `instances` and write a model to `out`. With `dev`, keep the best epoch."""
    instances, dev = labelled(instances), labelled(dev)
    labels = tuple(sorted({instance.label for instance in instances if instance.label is not None}))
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
        entity_types=tuple(sorted({e.type for instance in instances for e in instance.entities} - {""})),
        training={"instances": len(instances), **asdict(options)},
    )
    with writing_folder(out) as draft:
        from shouldknow.ls_backend.models.training.fitting import fit

        fit(instances, dev, card, options, draft)
        card.write(draft)
