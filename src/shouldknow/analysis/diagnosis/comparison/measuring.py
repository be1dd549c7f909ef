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
from shouldknow.analysis.evaluation.alignment import ScoreTable
from shouldknow.analysis.metrics.classification import tally
from shouldknow.analysis.metrics.faithfulness import faithfulness


@dataclass(frozen=True)
class ModelRun:
    version: str
    model: Classifier
    explanations: Mapping[str, Explanation]
    """By id, of the items that `to_explain` chose."""


def f1_terms(answers: Mapping[str, str], references: Mapping[str, str], negative: str) -> Terms:
    """Return each answer's terms of micro-F1."""
    counts = tally([references[id] for id in answers], list(answers.values()), negative_label=negative)
    return {id: (2 * hit, int(said) + int(actual)) for id, hit, said, actual in zip(answers, *counts, strict=True)}


def alignment_terms(items: Sequence[Assessment], table: ScoreTable) -> dict[Measure, Terms]:
    """Return each item's terms of the headline figure, of context F1 and, with entities, of F1 on all words."""
    held_out = {item.instance.id: (f1, 1) for item, f1 in zip(items, table.held_out[:, 0], strict=True) if f1 >= 0}
    aligned = {item.instance.id: item.alignment for item in items if item.alignment}
    context = {id: (alignment.context.f1, 1) for id, alignment in aligned.items() if alignment.context}
    words = {id: (a.words.f1, 1) for id, a in aligned.items()} if any(i.instance.entities for i in items) else {}
    return {Measure.HELD_OUT_F1: held_out, Measure.CONTEXT_F1: context, Measure.ALIGNMENT_F1: words}


def faithfulness_terms(run: ModelRun, instances: Sequence[Instance]) -> dict[Measure, Terms]:
    """Return each item's terms of comprehensiveness and sufficiency."""

    def probability(instance: Instance, keep: np.ndarray) -> np.ndarray:
        column = run.model.labels.index(run.explanations[instance.id].label)
        return run.model.predict_masked(instance, keep)[:, column]

    scores = {i.id: faithfulness(i, run.explanations[i.id], partial(probability, i)) for i in instances}
    return {
        Measure.COMPREHENSIVENESS: {id: (score.comprehensiveness, 1) for id, score in scores.items()},
        Measure.SUFFICIENCY: {id: (score.sufficiency, 1) for id, score in scores.items()},
    }
