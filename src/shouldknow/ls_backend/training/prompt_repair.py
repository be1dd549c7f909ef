"""Repairing an LLM: a new model file with examples in its prompt, kept only if held-out items bear it out."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from pydantic import BaseModel

from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.identity import stable_fraction
from shouldknow.analysis.core.leakage import LeakageFilter, is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.crowd.aggregation import fit_crowd_skills
from shouldknow.analysis.diagnosis.comparison.measuring import f1_terms
from shouldknow.analysis.diagnosis.comparison.paired import Change, Paired, Terms, pair
from shouldknow.analysis.findings import Finding, FindingStatus
from shouldknow.analysis.findings.search import find
from shouldknow.analysis.repair.examples import Example
from shouldknow.analysis.repair.feedback import from_people
from shouldknow.analysis.repair.options import RepairOptions
from shouldknow.analysis.repair.prompt_examples import Shown, candidate_sets
from shouldknow.analysis.repair.summary import RepairSummary
from shouldknow.ls_backend.explainers import explain_by_id
from shouldknow.ls_backend.explainers.quotes import Quotes
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.llm.prompt import example_of
from shouldknow.ls_backend.models.model_file import LlmFile, is_model_file, write_model_file
from shouldknow.ls_backend.models.sources.described import describe_file, llm_file_of
from shouldknow.ls_backend.training.repair import repair

if TYPE_CHECKING:
    # It brings the OpenAI client, which every user of the Python API would wait for.
    from shouldknow.ls_backend.models.llm.model import Llm

_MOST_STUDIED, _MOST_TRIED, _MOST_HELD_OUT = 300, 60, 200
_HELD_OUT_SHARE = 0.4
_FEWEST = 10

log = logging.getLogger(__name__)


class PromptRepair(BaseModel):
    """What the repair of an LLM did."""

    model: str
    """The file that was written."""
    version: str
    earlier: str
    adopted: bool
    """False if the examples did worse on the held-out items, so that the file holds the earlier prompt."""
    examples: int
    """Those that were tried on the held-out items."""
    findings: tuple[str, ...]
    """The confirmed findings that they were chosen for."""
    validation: Paired
    """Micro-F1 of both prompts on the held-out items. No prediction counts as wrong."""
    calls: int
    shouldknow: Literal[1] = 1

    def lines(self) -> list[str]:
        """Return the summary in sentences, for a terminal or a page."""
        scores, span = self.validation, self.validation.difference.interval
        interval = f"; the difference lies between {span.low:+.2f} and {span.high:+.2f}" if span else ""
        outcome = "That is a clear gain." if scores.change is Change.BETTER else "That is no clear gain."
        return [
            f"Tried {counted(self.examples, 'example')} in the prompt of version {self.earlier}.",
            *(f"Aimed at: {finding}" for finding in self.findings),
            f"F1 on {counted(scores.items, 'held-out item')}: "
            f"{scores.before.value:.3f} without them, {scores.after.value:.3f} with them{interval}.",
            f"{outcome} The new version is {self.version}." if self.adopted else "So the prompt stays as it was.",
        ]


def repair_or_retrain(
    dataset: Dataset,
    out: Path | None,
    *,
    earlier: ModelSpec | None,
    evaluation: Sequence[Instance] = (),
    options: RepairOptions,
    analysis: AnalysisOptions,
    **training: Any,
) -> PromptRepair | RepairSummary:
    """Repair an LLM's prompt. For any other model, or if the options ask for a local one, train as `repair` does."""
    shared: dict[str, Any] = {"evaluation": evaluation, "options": options, "analysis": analysis}
    if out and earlier and llm_file_of(earlier) and not (options.architecture or options.encoder):
        if training.get("examples_file"):
            raise InputError("A prompt and examples for a trainer are made apart. Give --out or --examples, not both.")
        if any(training.values()):
            log.warning("A prompt is repaired from labelled items only, so what is meant for training plays no part.")
        return repair_prompt(dataset, Path(out), earlier=earlier, **shared)
    if out and is_model_file(out):
        raise InputError("Only an LLM's prompt is repaired into a file. To train a model, name a folder.", path=out)
    return repair(dataset, out, earlier=earlier, **shared, **training)


def repair_prompt(
    dataset: Dataset,
    out: Path,
    *,
    earlier: ModelSpec,
    evaluation: Sequence[Instance] = (),
    options: RepairOptions,
    analysis: AnalysisOptions,
) -> PromptRepair:
    """Write the LLM's file to `out`, with examples from `dataset` added unless they do worse on held-out items.

    Nothing in `evaluation` or marked for evaluation is used in any way, nor is anything that shares its text or group.
    """
    if not is_model_file(out) or out.is_dir():
        cause = "The repair of an LLM writes a model file, so end --out in .yaml."
        raise InputError(f"{cause} To train a local model instead, name its --architecture.")
    if out.resolve() == Path(earlier.resolved().source):
        raise InputError("holds the earlier prompt, which you may want back. Choose another file.", path=out)
    from shouldknow.ls_backend.models.llm.model import Llm

    model = cast(Llm, load_model(earlier))
    dataset = LeakageFilter([*evaluation, *filter(is_evaluation, dataset.instances)]).without(dataset)
    examples = from_people(dataset, analysis, corrections=options.corrections)
    studied, held_out = _split([e for e in examples if not model.training_texts.has_seen(e.instance)], options.seed)
    most = len(studied) + 2 * min(len(studied), _MOST_TRIED) + 2 * len(held_out)
    model.announce(most, probing=options.counter_examples)
    answers, findings = _study(model, dataset.only(dataset.by_id[e.instance.id] for e in studied), options, analysis)
    sets = candidate_sets([e for e in studied if e.instance.label in model.labels], answers, findings)
    if not sets:
        raise InputError("No item is short enough to be an example, and has one of the model's labels.")
    files = [_with_examples(model, shown, options, analysis) for shown in sets]
    rivals = [Llm(describe_file(earlier, file), file, model.source, endpoint=model.endpoint) for file in files]
    best = _best(rivals, sets, studied, analysis)
    before, after = (_terms(one, held_out, analysis) for one in (model, rivals[best]))
    validation = pair(before, after, dataset.by_id)
    assert validation is not None
    adopted = validation.after.value >= validation.before.value
    chosen = rivals[best] if adopted else model
    summary = PromptRepair(
        model=str(out),
        version=chosen.version,
        earlier=model.version,
        adopted=adopted,
        examples=len(sets[best]),
        findings=tuple(dict.fromkeys(shown.finding.claim for shown in sets[best] if shown.finding)),
        validation=validation,
        calls=model.endpoint.calls,
    )
    write_model_file(_moved(chosen, out), out, comment="\n".join(summary.lines()))
    return summary


def _split(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Return the items to choose examples from, and those to validate on, which share no text or group with them."""
    shuffled = sorted(examples, key=lambda example: stable_fraction("prompt", seed, example.instance.group_key))
    held_out = shuffled[: min(round(_HELD_OUT_SHARE * len(shuffled)), _MOST_HELD_OUT)]
    apart = LeakageFilter(example.instance for example in held_out)
    studied = [example for example in shuffled if not apart.holds(example.instance)][:_MOST_STUDIED]
    if len(examples) < _FEWEST or not studied:
        raise InputError(
            f"Choosing examples and validating them takes {_FEWEST} or more labelled items from different texts, "
            "outside the evaluation set and the prompt. Give more judgments or gold labels."
        )
    return studied, held_out


def _study(
    model: "Llm", dataset: Dataset, options: RepairOptions, analysis: AnalysisOptions
) -> tuple[dict[str, str], list[Finding]]:
    """Return the LLM's answers by id, and its confirmed findings."""
    explanations = explain_by_id(model, Quotes(tested=False), dataset.instances, "Asking")
    items = assess_all(dataset, explanations, options=analysis, skills=fit_crowd_skills(dataset, analysis))
    ranked = (
        find(items, analysis, exhaustive=dataset.exhaustive, model=model).ranked if options.counter_examples else ()
    )
    confirmed = [finding for finding in ranked if finding.status is FindingStatus.CONFIRMED]
    return {id: explanation.label for id, explanation in explanations.items()}, confirmed


def _with_examples(model: "Llm", shown: Sequence[Shown], options: RepairOptions, analysis: AnalysisOptions) -> LlmFile:
    own = dict(zip(model.labels, model.file.labels, strict=True))
    added = []
    for example, _ in shown:
        label, marked = str(example.instance.label), example.rationale if options.rationales else None
        # For any other label, an empty list would teach the model to quote nothing.
        evidence = frozenset[int]() if label == analysis.negative_label else marked or None
        added.append(example_of(example.instance, own[label], evidence, most=model.file.max_quotes))
    return model.file.model_copy(update={"examples": (*model.file.examples, *added)})


def _best(
    rivals: Sequence["Llm"], sets: Sequence[Sequence[Shown]], studied: Sequence[Example], analysis: AnalysisOptions
) -> int:
    """Return the number of the prompt that does best on the other studied items, and of equals the first."""
    shown = LeakageFilter(one.example.instance for chosen in sets for one in chosen)
    tried = [example for example in studied if not shown.holds(example.instance)][:_MOST_TRIED]
    if len(rivals) == 1 or not tried:
        return 0
    totals = [[sum(side) for side in zip(*_terms(rival, tried, analysis).values(), strict=True)] for rival in rivals]
    return max(range(len(rivals)), key=lambda n: totals[n][0] / max(totals[n][1], 1))


def _terms(model: "Llm", examples: Sequence[Example], analysis: AnalysisOptions) -> Terms:
    truths = {example.instance.id: str(example.instance.label) for example in examples}
    said = {instance.id: found.label for instance, found in unexplained(model, [e.instance for e in examples])}
    return f1_terms(dict.fromkeys(truths, "") | said, truths, analysis.negative_label)


def _moved(model: "Llm", out: Path) -> LlmFile:
    """Return the model's file as it must read at `out` to keep its cache."""
    if model.file.cache is None or out.resolve().parent == Path(model.source).parent:
        return model.file
    return model.file.model_copy(update={"cache": str(model.cache_folder)})
