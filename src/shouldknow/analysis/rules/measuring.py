"""Each rule's coverage, precision and conflicts on a data set."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.core.records import NO_RELATION, Dataset
from shouldknow.analysis.crowd.aggregation import CrowdSkills, aggregate
from shouldknow.analysis.rules.labelling import THRESHOLD, Matcher
from shouldknow.analysis.rules.rule import Rule, Tally, sentence_keys


def settled_labels(dataset: Dataset) -> dict[str, str]:
    """By instance id: a manager's correction, or else the gold label, or else the majority's."""
    options, skills = AnalysisOptions(), CrowdSkills()
    labels = {
        id: dataset.known_label(id) or aggregate(dataset.judgments_of(id), options=options, skills=skills).label
        for id in dataset.by_id
    }
    return {id: label for id, label in labels.items() if label is not None}


def measure_rules(
    rules: Sequence[Rule], *datasets: Dataset, embed: Embed | None = None, threshold: float = THRESHOLD
) -> list[Rule]:
    """The rules with new tallies. A rule is never matched to its own sentence, and a repeated item counts once."""
    items = {}
    for dataset in datasets:
        labels = settled_labels(dataset)
        for instance in dataset.instances:
            if instance.id in labels or instance.content_key not in items:
                items[instance.content_key] = instance, labels.get(instance.id)
    matches = Matcher(rules, embed=embed, threshold=threshold).match_all([instance for instance, _ in items.values()])
    counts: dict[tuple[int, bool], Counter[str]] = defaultdict(Counter)
    for (instance, label), found in zip(items.values(), matches, strict=True):
        own = sentence_keys(instance) if found else ()
        found = [match for match in found if match.rule.sources[0].sentence not in own]
        given = {match.rule.label for match in found}
        given_exactly = {match.rule.label for match in found if match.score == 1}
        for match in found:
            exact = match.score == 1
            counts[id(match.rule), exact].update(
                covered=1,
                labelled=int(label is not None),
                right=int(label == match.rule.label),
                conflicts=int(len(given_exactly if exact else given) > 1),
            )
    met_negatives = any(label == NO_RELATION for _, label in items.values())
    tallies = ({"exact": Tally(**counts[id(r), True]), "soft": Tally(**counts[id(r), False])} for r in rules)
    return [
        rule.model_copy(update={**tally, "met_negatives": met_negatives})
        for rule, tally in zip(rules, tallies, strict=True)
    ]
