"""Labels and evidence from one model, for a smaller one to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from shouldknow.analysis.core.answers import is_metered, unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import LeakageFilter, is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.crowd.reference import Missing, references
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.ls_backend.explainers import explain_by_id
from shouldknow.ls_backend.explainers.quotes import Quotes
from shouldknow.ls_backend.models import Model, ModelSpec, load_model, match_model
from shouldknow.ls_backend.models.card import ModelLabelled
from shouldknow.ls_backend.training.from_files import Split, split_of


@dataclass(frozen=True)
class Taught:
    label: str
    evidence: frozenset[int] = frozenset()
    """The words outside the entities that an LLM quoted."""


def answers_of(teacher: Model, instances: Sequence[Instance], negative_label: str) -> dict[str, Taught]:
    """Return the teacher's label for each item that it answers, by id, with an LLM's evidence."""
    if not is_metered(teacher):
        return {instance.id: Taught(said.label) for instance, said in unexplained(teacher, instances)}
    found, taught = explain_by_id(teacher, Quotes(tested=False), instances, "Labelling"), {}
    for instance in instances:
        if said := found.get(instance.id):
            quoted = frozenset(p for p, weight in enumerate(said.weights) if weight and said.label != negative_label)
            taught[instance.id] = Taught(said.label, quoted - instance.entity_words)
    return taught


def taught_split(dataset: Dataset, path: Path, teacher: ModelSpec | None, analysis: AnalysisOptions) -> Split:
    """Return `split_of` the data, in which any teacher has labelled the items that nobody has."""
    if teacher is None:
        return split_of(dataset, path, analysis)
    held_out, found = LeakageFilter(filter(is_evaluation, dataset.instances)), references(dataset, analysis)
    unlabelled = [i for i in dataset.instances if found[i.id].missing is Missing.UNLABELLED and not held_out.holds(i)]
    if not unlabelled:
        raise InputError("has no unlabelled item for --teacher to label. Add some, or leave that out.", path=path)
    model = load_model(match_model(teacher, label_counts(dataset), negative_label=analysis.negative_label))
    taught = answers_of(model, unlabelled, analysis.negative_label)
    labelled = (replace(i, label=taught[i.id].label) if i.id in taught else i for i in dataset.instances)
    split = split_of(replace(dataset, instances=tuple(labelled)), path, analysis)
    evidence = {id: answer.evidence for id, answer in taught.items() if answer.evidence}
    origin = ModelLabelled(teacher=model.version, items=len(taught), with_evidence=len(evidence))
    return split._replace(rationales=split.rationales | evidence, model_labelled=origin)
