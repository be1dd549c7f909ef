"""An item's reference label and rationale: what scores, rules, risk and training all take to be right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.packing import POSITIONS, Slotted, packed
from shouldknow.analysis.core.records import ABSTENTIONS, Dataset, Decision, Instance, Judgment, Verdict
from shouldknow.analysis.crowd.aggregation import Consensus, CrowdSkills, aggregate, fit_crowd_skills, since_relabelled
from shouldknow.analysis.metrics.units import in_unit

_DISPUTING = (Decision.LABEL_WRONG, Decision.GUIDELINE_GAP)


class LabelSource(StrEnum):
    VERDICT = "verdict"
    GOLD = "gold"
    CROWD = "crowd"


class Missing(StrEnum):
    """Why an item has no reference label."""

    UNLABELLED = "unlabelled"
    TIED = "tied"
    CANT_TELL = "cant_tell"
    """Everyone who answered abstained."""
    DISPUTED = "disputed"
    """The latest verdict doubts the label and gives no other."""
    ENTITIES_WRONG = "entities_wrong"
    """More people said so than gave a label."""


@packed(rationale=POSITIONS)
@dataclass(frozen=True, slots=True)
class Reference(Slotted):
    """Either a label with its source, or the reason that there is none."""

    label: str | None = None
    source: LabelSource | None = None
    rationale: frozenset[int] = frozenset()
    """The words outside the entities that justify the label. The negative label has none."""
    missing: Missing | None = None


def references(dataset: Dataset, options: AnalysisOptions) -> dict[str, Reference]:
    """Return each item's reference, by id."""
    skills, found = fit_crowd_skills(dataset, options), {}
    for instance in dataset.instances:
        judgments = in_unit(instance, dataset.judgments_of(instance.id), options.unit)
        verdicts = dataset.verdicts_of(instance.id)
        consensus = aggregate(judgments, options=options, skills=skills, verdicts=verdicts)
        found[instance.id] = reference_of(instance, judgments, verdicts, consensus, options=options, skills=skills)
    return found


def relabelled(dataset: Dataset, options: AnalysisOptions) -> list[Instance]:
    """Return the items, each with its reference label or none, for a caller that reads only `label`."""
    return [replace(dataset.by_id[id], label=found.label) for id, found in references(dataset, options).items()]


def rationales_of(dataset: Dataset, options: AnalysisOptions) -> dict[str, frozenset[int]]:
    """Return the reference rationale of each item that has one, by id."""
    found = references(dataset, options) if dataset.judgments or dataset.verdicts else {}
    return {id: reference.rationale for id, reference in found.items() if reference.rationale}


def reference_of(
    instance: Instance,
    judgments: Sequence[Judgment],
    verdicts: Sequence[Verdict],
    consensus: Consensus,
    *,
    options: AnalysisOptions,
    skills: CrowdSkills,
) -> Reference:
    """Return one item's reference: a manager's correction, else the gold label, else the crowd's label."""
    if consensus.corrected_label:
        label, source = consensus.label, LabelSource.VERDICT
    elif verdicts and verdicts[-1].decision in _DISPUTING:
        return Reference(missing=Missing.DISPUTED)
    elif consensus.entities_wrong > sum(consensus.votes.values()):
        return Reference(missing=Missing.ENTITIES_WRONG)
    elif instance.label is not None:
        label, source = instance.label, LabelSource.GOLD
    else:
        label, source = consensus.label, LabelSource.CROWD
    if label in ABSTENTIONS:
        return Reference(missing=Missing(str(label)))
    if label is None:
        abstained = Missing.CANT_TELL if any(judgment.counts for judgment in judgments) else Missing.UNLABELLED
        return Reference(missing=Missing.TIED if consensus.votes else abstained)
    if label == options.negative_label:
        return Reference(label, source)
    if verdicts or consensus.votes.keys() - {label}:
        # Words that were marked in support of another label say nothing about this one.
        consensus = aggregate([j for j in judgments if j.label == label], options=options, skills=skills)
    words = overruled(consensus.rationale, verdicts, label)
    return Reference(label, source, words - instance.entity_words if instance.entity_words else words)


def overruled(words: frozenset[int], verdicts: Sequence[Verdict], label: str) -> frozenset[int]:
    """Return the words marked for `label` as the verdicts leave them: replaced, struck out or extended."""
    for verdict in since_relabelled(verdicts):
        if verdict.highlights is not None or verdict.decision is Decision.RATIONALE_WRONG:
            words = verdict.highlights or frozenset()
        elif verdict.decision is Decision.REASON_ACCEPTABLE and verdict.model_label == label:
            words |= verdict.model_words
    return words
