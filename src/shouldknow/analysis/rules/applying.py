"""All of `rules apply`: measure the rules, label the items, and hold a model against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier, Embed
from shouldknow.analysis.core.records import Dataset, Flag
from shouldknow.analysis.crowd.reference import references
from shouldknow.analysis.rules.collecting import Collected, collect_rules
from shouldknow.analysis.rules.contradictions import RuleCheck
from shouldknow.analysis.rules.labelling import MIN_PRECISION, THRESHOLD, RuleLabel, label_instances
from shouldknow.analysis.rules.measuring import measure_rules


@dataclass(frozen=True)
class Application:
    collected: Collected
    """With its rules measured, those that cover most first."""
    items: Dataset
    labels: list[RuleLabel]
    """One for each of `items`."""
    contradictions: list[Flag] | None = None
    """Most urgent first. None without a model."""


def apply_rules(
    judged: Dataset,
    items: Dataset | None = None,
    *,
    options: AnalysisOptions,
    labelled: Sequence[Dataset] = (),
    highlights: bool = True,
    embed: Embed | None = None,
    threshold: float = THRESHOLD,
    min_precision: float = MIN_PRECISION,
    model: Classifier | None = None,
) -> Application:
    """Label `items`, or else the items of `judged` that nobody has judged, with the rules that `judged` gives."""
    collected = collect_rules(judged, options, highlights=highlights)
    if not collected.rules:
        cause = "`shouldknow rules parse` says why." if collected.written else 'Add "why" texts or highlights.'
        raise InputError(f"No judgment gives a rule. {cause}")
    if items is None:
        items = judged.only(i for i in judged.instances if not judged.judgments_of(i.id))
    rules = measure_rules(collected.rules, items, judged, *labelled, options=options, embed=embed, threshold=threshold)
    rules.sort(key=lambda rule: -rule.exact.covered - rule.soft.covered)
    labels = label_instances(
        rules,
        items.instances,
        embed=embed,
        threshold=threshold,
        min_precision=min_precision,
        negative_label=options.negative_label,
    )
    application = Application(replace(collected, rules=tuple(rules)), items, labels)
    if model is None:
        return application
    flags = sorted(_contradictions(application, model, options), key=lambda flag: -flag.priority)
    return replace(application, contradictions=flags)


def _contradictions(application: Application, model: Classifier, options: AnalysisOptions) -> Iterator[Flag]:
    rules, instances = application.collected.rules, application.items.instances
    check, known = RuleCheck(rules, options.negative_label), references(application.items, options)
    for instance, prediction in unexplained(model, instances):
        if flag := check.flag(instance, prediction, reference_label=known[instance.id].label):
            yield flag
