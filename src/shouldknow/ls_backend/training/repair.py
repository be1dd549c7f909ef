"""From people's feedback to a new model's folder."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.leakage import LeakageFilter, TrainingTexts, is_evaluation, training_texts_of
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation, Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.crowd.aggregation import fit_crowd_skills
from shouldknow.analysis.crowd.reference import references, relabelled
from shouldknow.analysis.findings import Finding, FindingStatus
from shouldknow.analysis.findings.search import find
from shouldknow.analysis.io.files import writing
from shouldknow.analysis.learning.recipes import HighlightRecipe
from shouldknow.analysis.repair.counter_examples import with_counter_examples
from shouldknow.analysis.repair.examples import Example, ExampleOrigin
from shouldknow.analysis.repair.feedback import from_people
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.analysis.repair.pool import from_model, from_rules
from shouldknow.analysis.repair.summary import RepairSummary
from shouldknow.ls_backend.explainers import default_explainer, explain_by_id, get_explainer
from shouldknow.ls_backend.models import Markers, Model, ModelSpec, describe_model, load_model
from shouldknow.ls_backend.models.base import announce_predictions
from shouldknow.ls_backend.models.card import Architecture, Card
from shouldknow.ls_backend.models.embedder import load_embedder
from shouldknow.ls_backend.models.sources import trained
from shouldknow.ls_backend.models.sources.registry import is_hugging_face
from shouldknow.ls_backend.training.example_file import write_examples
from shouldknow.ls_backend.training.options import DEFAULT_ENCODER, TrainingOptions
from shouldknow.ls_backend.training.teaching import model_labelled, with_quotes
from shouldknow.ls_backend.training.trainer import train

SUMMARY = "repair.json"
_MOST_EXPLAINED = 1000
_MOST_PREDICTED = 5000
_OPTIONS = RepairOptions()
log = logging.getLogger(__name__)


def repair(
    dataset: Dataset,
    out: Path | None,
    *,
    earlier: ModelSpec | None = None,
    evaluation: Sequence[Instance] = (),
    pool: Sequence[Instance] = (),
    options: RepairOptions = _OPTIONS,
    analysis: AnalysisOptions,
    explanations: Mapping[str, Explanation] | None = None,
    examples_file: Path | None = None,
    upheld: Sequence[Finding] = (),
    dismissed: Callable[[Finding], bool] = lambda finding: False,
) -> RepairSummary:
    """Train a model on what people said about `dataset`, and write it to `out`, or its examples to a file, or both.

    Nothing in `evaluation` or marked for evaluation is used in any way, nor is anything that shares its text or
    group. The items of `dataset` that nobody has labelled join the `pool`, whose own labels are ignored.
    `explanations` by the earlier model, by id, save making them again. Counter-examples answer the `upheld` findings
    and those that are found afresh, unless they are `dismissed`.
    """
    if not (out or examples_file):
        raise InputError("Give --out for a new model, --examples for a file to train your own on, or both.")
    if out and earlier and Path(earlier.resolved().source) == Path(out).resolve():
        raise InputError("holds the earlier model, which you may want back. Choose another folder.", path=out)
    if out and examples_file and Path(out).resolve() == Path(examples_file).resolve():
        raise InputError("cannot hold both the examples and the model. Name a file and a folder.", path=out)
    everything = (*dataset.instances, *pool)
    held_out = LeakageFilter([*evaluation, *filter(is_evaluation, everything)])
    dataset = held_out.without(dataset)
    examples = list(from_people(dataset, analysis, corrections=options.corrections))
    if not examples:
        raise InputError("No item outside the evaluation set has a label to learn from. Give judgments or gold labels.")
    answered = [
        i for i in dataset.instances if i.label is not None or dataset.judgments_of(i.id) or dataset.verdicts_of(i.id)
    ]
    unsettled, taught = len(answered) - len(examples), sum(bool(example.rationale) for example in examples)
    model = load_model(earlier) if earlier else None
    training = _training_options(earlier, model, options, analysis)
    linear = training.architecture is Architecture.LINEAR
    known = {instance.content_key for instance in answered}
    unlabelled = {i.content_key: i for i in (*dataset.instances, *pool) if i.content_key not in known}
    free = [instance for instance in unlabelled.values() if not held_out.holds(instance)]
    examples += _from_pool(dataset, free, model, options, analysis, embedding=not linear)
    origin = model_labelled(model, examples)
    findings = _confirmed(dataset, model, analysis, explanations) if model and options.counter_examples else []
    findings = [*upheld, *(f for f in findings if not dismissed(f) and f.claim not in {u.claim for u in upheld})]
    learnt = TrainingTexts.of(example.instance for example in examples if _from_a_person(example, model))
    examples = with_counter_examples(examples, findings, negative_label=analysis.negative_label, seed=options.seed)
    examples = [example for example in examples if not held_out.holds(example.instance)]
    if examples_file:
        write_examples(examples, examples_file, earlier.markers if earlier else Markers.NONE)
    if out and linear and (lacking := len(training_texts_of(model).keys - learnt.keys)):
        message = "A linear model is trained afresh, here without %s that the earlier one learnt. --train adds them."
        log.warning(message, counted(lacking, "text"))
    recipe = None
    if out:
        _learn(examples, out, replace(training, model_labelled=origin), learnt, rationales=options.rationales)
        recipe = Card.read(Path(out)).recipe
    counts = Counter(example.source for example in examples)
    if recipe and recipe.recipe is HighlightRecipe.LABELS:
        taught = 0
    summary = RepairSummary(
        model=str(out) if out else None,
        version=describe_model(repaired_spec(out, earlier)).version if out else None,
        earlier=model.version if model else None,
        continued=bool(out and (training.start_from or training.classifier)),
        examples={source: counts[source] for source in ExampleOrigin if counts[source]},
        rationales=taught if options.rationales else 0,
        findings=tuple(finding.claim for finding in findings),
        kept_out=len({instance.content_key for instance in everything if held_out.holds(instance)}),
        unsettled=unsettled,
        options=options,
        recipe=recipe,
        hugging_face=bool(out and training.classifier),
    )
    if out:
        with writing(Path(out) / SUMMARY) as stream:
            stream.write(summary.model_dump_json(indent=2) + "\n")
    return summary


def repaired_spec(out: Path, earlier: ModelSpec | None) -> ModelSpec:
    """Return how to load a repaired model. A Hugging Face one needs the markers and renaming of the `earlier`."""
    if earlier and Card.read(Path(out)).hugging_face:
        return earlier.model_copy(update={"source": str(out), "revision": None})
    return ModelSpec(source=str(out))


def with_training(dataset: Dataset, more: Sequence[Dataset], analysis: AnalysisOptions) -> Dataset:
    """Return the data set with further labelled items. Where both hold an item, only what `dataset` says counts."""
    given = {instance.content_key for instance in dataset.instances}
    labelled = enumerate(instance for other in more for instance in relabelled(other, analysis))
    added = (replace(i, id=f"train:{n}") for n, i in labelled if i.content_key not in given)
    return replace(dataset, instances=(*dataset.instances, *added))


def _from_a_person(example: Example, earlier: Model | None) -> bool:
    """Return whether the label is a person's, or is the earlier model's on a text that it had learnt."""
    if example.source is ExampleOrigin.REHEARSAL:
        return bool(training_texts_of(earlier).has_seen(example.instance))
    return example.source is not ExampleOrigin.RULE


def _from_pool(
    dataset: Dataset,
    pool: list[Instance],
    model: Model | None,
    options: RepairOptions,
    analysis: AnalysisOptions,
    *,
    embedding: bool,
) -> list[Example]:
    examples = []
    if options.rules:
        examples += from_rules(dataset, pool, embed=load_embedder() if embedding else None, options=analysis)
    if options.rehearsal and model:
        covered = {example.instance.content_key for example in examples}
        rest = [instance for instance in pool if instance.content_key not in covered]
        announce_predictions(model, rest)
        examples += with_quotes(model, from_model(model, rest), analysis.negative_label)
    return examples


def _confirmed(
    dataset: Dataset, model: Model, options: AnalysisOptions, known: Mapping[str, Explanation] | None
) -> list[Finding]:
    """Return the model's confirmed findings on a sample of the labelled items, those new to it first."""
    learnt, labelled = (
        training_texts_of(model),
        {id for id, found in references(dataset, options).items() if found.label},
    )
    sample = sorted(
        (instance for instance in dataset.instances if instance.id in labelled or dataset.judgments_of(instance.id)),
        key=lambda instance: (bool(learnt.has_seen(instance)), stable_fraction("repair", instance.id)),
    )
    marked = [i for i in sample if any(judgment.highlights for judgment in dataset.judgments_of(i.id))][
        :_MOST_EXPLAINED
    ]
    sample = list({instance.id: instance for instance in (*sample[:_MOST_PREDICTED], *marked)}.values())
    explanations = {id: found for id, found in (known or {}).items() if found.model == model.version}
    missing = [instance for instance in marked if instance.id not in explanations]
    explanations |= explain_by_id(model, get_explainer(default_explainer(model)), missing, "Explaining")
    explanations |= {i.id: said for i, said in unexplained(model, [i for i in sample if i.id not in explanations])}
    # An error on a text that the model has learnt is as much worth mending as any other.
    explanations = {id: replace(said, trained_on=None) for id, said in explanations.items()}
    items = assess_all(dataset.only(sample), explanations, options=options, skills=fit_crowd_skills(dataset, options))
    memorised = 2 * sum(bool(learnt.has_seen(instance)) for instance in sample) > len(sample)
    found = find(items, options, exhaustive=dataset.exhaustive, model=model, memorised=memorised)
    return [finding for finding in found.ranked if finding.status is FindingStatus.CONFIRMED]


def _training_options(
    earlier: ModelSpec | None, model: Model | None, options: RepairOptions, analysis: AnalysisOptions
) -> TrainingOptions:
    training = TrainingOptions(
        negative_label=analysis.negative_label,
        encoder=options.encoder or DEFAULT_ENCODER,
        epochs=options.epochs,
        max_steps=options.max_steps,
        learning_rate=options.learning_rate,
        rationale_weight=options.rationale_weight,
        seed=options.seed,
        allow_pickle=bool(earlier and earlier.allow_pickle),
        allow_remote_code=bool(earlier and earlier.allow_remote_code),
    )
    before, asked = trained.architecture_of(earlier), options.architecture and Architecture(options.architecture)
    if (asked or before) is Architecture.LINEAR:
        return replace(training, architecture=Architecture.LINEAR)
    if earlier and model and before and asked in (None, before) and not options.from_scratch:
        return replace(training, start_from=Path(earlier.resolved().source), start_labels=model.labels)
    anew = asked or options.from_scratch
    if earlier and not anew and is_hugging_face(earlier) and _names(options.encoder or earlier.source, earlier):
        return replace(training, classifier=earlier.resolved())
    return replace(training, architecture=asked or Architecture.ENCODER)


def _names(source: str, spec: ModelSpec) -> bool:
    return ModelSpec(source=source).resolved().source == spec.resolved().source


def _learn(
    examples: Sequence[Example], out: Path, options: TrainingOptions, learnt: TrainingTexts, *, rationales: bool
) -> None:
    # Copies share their original's id, and the pool may come from another file.
    by_id = {str(number): example for number, example in enumerate(examples)}
    train(
        [replace(example.instance, id=id) for id, example in by_id.items()],
        out,
        options=options,
        learnt=learnt,
        weights={id: example.weight for id, example in by_id.items()},
        rationales={id: example.rationale for id, example in by_id.items() if rationales and example.rationale},
    )
