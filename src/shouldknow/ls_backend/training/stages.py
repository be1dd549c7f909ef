"""What each stage of a pipeline learns from. They share no weights, and the classifier is taught people's evidence."""

from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import sentences_of
from shouldknow.ls_backend.models.card import STAGES, Architecture
from shouldknow.ls_backend.models.pipeline import EVIDENCE, OTHER, excerpt
from shouldknow.ls_backend.training.lessons import TrainingSet
from shouldknow.ls_backend.training.options import TrainingOptions


class Stage(NamedTuple):
    lessons: TrainingSet
    dev: Sequence[Instance]
    options: TrainingOptions


def share_of_sentences(instance: Instance, rationale: Set[int]) -> float:
    """Return the share of an instance's sentences that hold a marked word."""
    sentences = sentences_of(instance)
    return sum(not rationale.isdisjoint(range(*sentence)) for sentence in sentences) / len(sentences)


def stages(lessons: TrainingSet, dev: Sequence[Instance], options: TrainingOptions) -> tuple[Stage, Stage]:
    """Return the selector's stage and the classifier's. As in ERASER, the selector's two classes are balanced."""
    selector: list[Instance] = []
    classifier: list[Instance] = []
    rng = Random(options.seed)
    for instance in lessons.instances:
        rationale = frozenset(lessons.rationales.get(instance.id, ())) - instance.entity_words
        sentences = sentences_of(instance)
        marked = [sentence for sentence in sentences if not rationale.isdisjoint(range(*sentence))]
        others = [sentence for sentence in sentences if sentence not in marked]
        evidence = [excerpt(instance, sentence)[0] for sentence in marked]
        drawn = rng.sample(others, min(len(others), len(marked)))
        selector += [replace(part, label=EVIDENCE) for part in evidence]
        selector += [replace(excerpt(instance, sentence)[0], label=OTHER) for sentence in drawn]
        # A label such as no_relation has no evidence, and the classifier must still learn it.
        classifier += evidence or [instance]
    if not selector:
        raise InputError("A pipeline learns from highlights, and there are none. Give some, or use --architecture lei.")
    if all(part.label == EVIDENCE for part in selector):
        raise InputError("A pipeline selects sentences, and people marked every one. --architecture lei selects words.")
    plain = replace(options, architecture=Architecture.ENCODER, share=None)
    first, second = (options.start_from and Path(options.start_from) / stage for stage in STAGES)
    return (
        Stage(TrainingSet(selector, lessons.weights, {}), (), replace(plain, start_from=first, start_labels=())),
        Stage(TrainingSet(classifier, lessons.weights, {}), dev, replace(plain, start_from=second)),
    )
