"""Labels and evidence from one model, for a smaller one to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import LeakageFilter, is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.crowd.reference import Missing, references
from shouldknow.analysis.io.label_matching import label_counts
from shouldknow.analysis.repair.examples import Example, ExampleOrigin
from shouldknow.ls_backend.models import Model, ModelSpec, load_model, match_model
from shouldknow.ls_backend.models.base import SupportsQuotes, announce_predictions
from shouldknow.ls_backend.models.card import ModelLabelled
from shouldknow.ls_backend.training.from_files import Split, split_of


def with_quotes(teacher: Model, examples: Sequence[Example], negative_label: str) -> list[Example]:
    """Return examples that the teacher has labelled, each with an LLM's quotes as its rationale. It costs no call."""
    if not isinstance(teacher, SupportsQuotes):
        return list(examples)

    def quoted(instance: Instance) -> frozenset[int]:
        return teacher.answer(instance).evidence - instance.entity_words

    return [e if e.instance.label == negative_label else replace(e, rationale=quoted(e.instance)) for e in examples]


def model_labelled(teacher: Model | None, examples: Sequence[Example]) -> ModelLabelled | None:
    """Return the record of the examples that the teacher labelled, if there are any."""
    own = [example for example in examples if example.source is ExampleOrigin.REHEARSAL]
    return ModelLabelled(teacher.version, len(own), sum(bool(e.rationale) for e in own)) if teacher and own else None


def taught_split(dataset: Dataset, path: Path, teacher: ModelSpec | None, analysis: AnalysisOptions) -> Split:
    """Return `split_of` the data, in which any teacher has labelled the items that nobody has."""
    if teacher is None:
        return split_of(dataset, path, analysis)
    held_out, found = LeakageFilter(filter(is_evaluation, dataset.instances)), references(dataset, analysis)
    unlabelled = [i for i in dataset.instances if found[i.id].missing is Missing.UNLABELLED and not held_out.holds(i)]
    if not unlabelled:
        raise InputError("has no unlabelled item for --teacher to label. Add some, or leave that out.", path=path)
    model = load_model(match_model(teacher, label_counts(dataset), negative_label=analysis.negative_label))
    announce_predictions(model, unlabelled)
    answers = (replace(instance, label=said.label) for instance, said in unexplained(model, unlabelled))
    examples = with_quotes(model, [Example(i, ExampleOrigin.REHEARSAL) for i in answers], analysis.negative_label)
    taught = {example.instance.id: example.instance for example in examples}
    split = split_of(replace(dataset, instances=tuple(taught.get(i.id, i) for i in dataset.instances)), path, analysis)
    evidence = {example.instance.id: example.rationale for example in examples if example.rationale}
    return split._replace(rationales=split.rationales | evidence, model_labelled=model_labelled(model, examples))
