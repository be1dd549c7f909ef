"""One model's terms for each measure of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.protocols import Classifier
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.analysis.diagnosis.comparison.paired import Terms
from shouldknow.analysis.diagnosis.comparison.records import Measure
from shouldknow.analysis.metrics.faithfulness import faithfulness


@dataclass(frozen=True)
class ModelRun:
    version: str
    model: Classifier
    explanations: Mapping[str, Explanation]
    """By id, of the items that `to_explain` chose."""

    def answers(self, instances: Sequence[Instance]) -> dict[str, str]:
        columns = self.model.predict(instances).argmax(axis=1)
        return {instance.id: self.model.labels[column] for instance, column in zip(instances, columns, strict=True)}


def f1_terms(answers: Mapping[str, str], truths: Mapping[str, str], negative: str) -> Terms:
    """Of micro-F1 over every label but the negative one. Without that label it is the accuracy."""
    return {
        id: (2 * (answer == truths[id] != negative), (answer != negative) + (truths[id] != negative))
        for id, answer in answers.items()
    }


def alignment_terms(items: Sequence[Assessment]) -> dict[Measure, Terms]:
    aligned = {item.instance.id: item.alignment for item in items if item.alignment}
    context = {id: (alignment.context.f1, 1) for id, alignment in aligned.items() if alignment.context}
    if not any(item.instance.entities for item in items):
        return {Measure.CONTEXT_F1: context}
    return {Measure.CONTEXT_F1: context, Measure.ALIGNMENT_F1: {id: (a.words.f1, 1) for id, a in aligned.items()}}


def faithfulness_terms(contender: ModelRun, instances: Sequence[Instance]) -> dict[Measure, Terms]:
    def probability(instance: Instance, keep: np.ndarray) -> np.ndarray:
        column = contender.model.labels.index(contender.explanations[instance.id].label)
        return contender.model.predict_masked(instance, keep)[:, column]

    scores = {i.id: faithfulness(i, contender.explanations[i.id], partial(probability, i)) for i in instances}
    return {
        Measure.COMPREHENSIVENESS: {id: (score.comprehensiveness, 1) for id, score in scores.items()},
        Measure.SUFFICIENCY: {id: (score.sufficiency, 1) for id, score in scores.items()},
    }
