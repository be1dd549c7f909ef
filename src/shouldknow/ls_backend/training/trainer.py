"""Training a model and writing its folder."""

import logging
import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import asdict, replace
from pathlib import Path

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import LeakageFilter, TrainingTexts, is_evaluation
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.io.files import writing_folder
from shouldknow.analysis.metrics.overlap import mean
from shouldknow.ls_backend.models import describe_model
from shouldknow.ls_backend.models.card import CARD, STAGES, Architecture, Card
from shouldknow.ls_backend.training.lessons import TrainingSet
from shouldknow.ls_backend.training.linear import fit_linear
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.stages import share_of_sentences, stages

_SHARE = 0.2
log = logging.getLogger(__name__)


def labelled(instances: Sequence[Instance]) -> list[Instance]:
    """Return the instances that have a label."""
    return [instance for instance in instances if instance.label is not None]


def train(
    instances: Sequence[Instance],
    out: Path,
    *,
    options: TrainingOptions,
    dev: Sequence[Instance] = (),
    weights: Mapping[str, float] | None = None,
    rationales: Mapping[str, Set[int]] | None = None,
    learnt: TrainingTexts | None = None,
) -> int:
    """Learn from the labelled `instances` and write a model to `out`. With `dev`, keep the best epoch.

    Evaluation items, and items that share a text or a group with one, are left out. Returns how many were.
    `weights` scale each instance's loss, by id. One that is not named weighs 1.
    `rationales` are the positions of the words that should decide an instance, by id.
    `learnt` is recorded in place of the instances' own texts, where some are copies or were labelled by a machine.
    """
    weights = weights or {}
    for id, weight in weights.items():
        if not 0 <= weight < math.inf:
            raise InputError(f"The weight of {id!r} is {weight}. Give a number from 0 up.")
    evaluation = LeakageFilter(filter(is_evaluation, (*instances, *dev)))
    offered, dev = [i for i in labelled(instances) if weights.get(i.id, 1)], labelled(dev)
    instances = [instance for instance in offered if not evaluation.holds(instance)]
    if kept_out := len(offered) - len(instances):
        log.warning("Left out %s: the evaluation set, and what shares its texts or groups.", counted(kept_out, "item"))
    if any(map(is_evaluation, dev)):
        log.warning("Evaluation items choose the epoch, which flatters the model's score on them. Give them as --test.")
    learnt = learnt or TrainingTexts.of(instances)
    labels = tuple(sorted({instance.label for instance in instances if instance.label is not None}))
    types = tuple(sorted({e.type for instance in instances for e in instance.entities} - {""}))
    if options.start_from and instances:
        earlier = Card.read(Path(options.start_from))
        labels, types = (
            (*dict.fromkeys((options.start_labels or earlier.labels) + labels),),
            (*dict.fromkeys(earlier.entity_types + types),),
        )
        options = replace(options, architecture=earlier.architecture, share=options.share or earlier.share)
        options = replace(options, model_labelled=options.model_labelled or earlier.model_labelled)
        learnt |= earlier.training_texts
    if options.classifier and instances:
        info = describe_model(options.classifier)
        labels, learnt = (*dict.fromkeys(info.labels + labels),), learnt | info.training_texts
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "none"
        found += " outside the evaluation set" if kept_out else ""
        raise InputError(f'Training needs two or more labels, and the data has {found}. Give items a "label".')
    if (Path(out) / "config.json").exists() and not (Path(out) / CARD).exists():
        raise InputError("holds a model that shouldknow did not train. Choose another folder.", path=out)
    if options.vectors and not options.architecture.reads_vectors:
        raise InputError("Only the LSTMs read word vectors. Add --architecture pa-lstm or lei, or leave out --vectors.")
    lessons = TrainingSet(instances, weights, rationales or {})
    card = Card(
        architecture=options.architecture,
        labels=labels,
        entity_types=types,
        share=_share(lessons, options),
        training={"instances": len(instances), **asdict(options)},
        model_labelled=options.model_labelled,
        hugging_face=options.classifier is not None,
        text_keys=tuple(sorted(learnt.keys)),
    )
    with writing_folder(out) as draft:
        if options.architecture is Architecture.PIPELINE:
            for name, (taught, held_out, settings) in zip(STAGES, stages(lessons, dev, options), strict=True):
                train(taught.instances, draft / name, dev=held_out, options=settings, weights=taught.weights)
        elif options.architecture is Architecture.LINEAR:
            card = fit_linear(lessons, learnt, card, options, draft)
        else:
            from shouldknow.ls_backend.training.neural import fit_network

            card = fit_network(lessons, learnt, dev, card, options, draft)
        # An encoder that was once a classifier may have learnt any text's label.
        reused = any(b"ForSequenceClassification" in file.read_bytes() for file in draft.rglob("config.json"))
        card.model_copy(update={"text_keys_complete": learnt.complete and not reused}).write(draft)
    return kept_out


def _share(lessons: TrainingSet, options: TrainingOptions) -> float | None:
    if not options.architecture.selects:
        if options.share is not None:
            raise InputError(
                "Only a rationale model selects. Add --architecture lei or pipeline, or leave out --share."
            )
        return None
    if options.share is not None and not 0 < options.share <= 1:
        raise InputError("--share is a part of the text, above 0 and up to 1. Try 0.2.")
    measure = share_of_sentences if options.architecture is Architecture.PIPELINE else _share_of_words
    marked = mean(measure(i, lessons.rationales[i.id]) for i in lessons.instances if lessons.rationales.get(i.id))
    return options.share or marked or _SHARE


def _share_of_words(instance: Instance, rationale: Set[int]) -> float:
    return len(rationale - instance.entity_words) / max(len(instance.words) - len(instance.entity_words), 1)
