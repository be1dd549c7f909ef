"""People's labels, rationales and verdicts, as examples."""

from collections.abc import Iterator
from dataclasses import replace

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import ABSTENTIONS, Dataset, Decision, Instance, Verdict
from shouldknow.analysis.crowd.aggregation import CrowdSkills, aggregate, fit_crowd_skills
from shouldknow.analysis.repair.examples import Example, ExampleOrigin

_CONFIRMED_ERROR = 2.0
"""The weight of an item that a manager says the model got wrong."""
_UNSETTLED = (Decision.LABEL_WRONG, Decision.GUIDELINE_GAP)


def from_people(dataset: Dataset, options: AnalysisOptions, *, corrections: bool = True) -> Iterator[Example]:
    """An example for each item whose label is settled: by a verdict, else by its gold label, else by the crowd."""
    skills = fit_crowd_skills(dataset, options)
    for instance in dataset.instances:
        judgments = dataset.judgments_of(instance.id)
        verdicts = dataset.verdicts_of(instance.id) if corrections else []
        consensus = aggregate(judgments, options=options, skills=skills, verdicts=verdicts)
        doubted = bool(verdicts) and verdicts[-1].decision in _UNSETTLED
        faulty = corrections and consensus.entities_wrong > sum(consensus.votes.values())
        if consensus.corrected_label:
            label, source = consensus.label, ExampleOrigin.VERDICT
        elif doubted or faulty:
            continue
        elif instance.label is not None:
            label, source = instance.label, ExampleOrigin.GOLD
        else:
            label, source = consensus.label, ExampleOrigin.CROWD
        if label is None or label in ABSTENTIONS:
            continue
        labelled = replace(instance, label=label)
        weight = _CONFIRMED_ERROR if verdicts and verdicts[-1].decision is Decision.MODEL_WRONG else 1.0
        yield Example(labelled, source, weight, _rationale(dataset, labelled, verdicts, options, skills))


def _rationale(
    dataset: Dataset, instance: Instance, verdicts: list[Verdict], options: AnalysisOptions, skills: CrowdSkills
) -> frozenset[int]:
    if instance.label == options.negative_label:
        return frozenset()
    # Words that were marked in support of another label say nothing about this one.
    agreeing = [judgment for judgment in dataset.judgments_of(instance.id) if judgment.label == instance.label]
    words = aggregate(agreeing, options=options, skills=skills).rationale
    for verdict in verdicts:
        if verdict.highlights is not None or verdict.decision is Decision.RATIONALE_WRONG:
            words = verdict.highlights or frozenset()
        elif verdict.decision is Decision.REASON_ACCEPTABLE and verdict.model_label == instance.label:
            words |= verdict.model_words
    return words - instance.entity_words
