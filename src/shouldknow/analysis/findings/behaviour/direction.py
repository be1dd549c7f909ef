"""Whether the model gives a one-way relation in both directions."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from shouldknow.analysis.counterfactuals.edits import swap_roles
from shouldknow.analysis.findings.accounting import describe
from shouldknow.analysis.findings.behaviour.base import ITEMS, LEAST_ERRORS, Behaviour, hosts
from shouldknow.analysis.findings.cases import Case, count_groups
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.patterns import LEAST_GROUPS
from shouldknow.analysis.findings.probing import Probe, tested
from shouldknow.analysis.findings.records import FindingKind, Intervention

_BOTH_WAYS = 0.2
"""The share of a relation's mirror images that may have its label, and it still count as one-way."""
_MUST_CHANGE = 0.8


def search(corpus: Corpus, probe: Probe | None) -> Behaviour:
    """Propose it for the relations whose mirror images people label otherwise, and the model does not."""
    pairs = [(case, list(_frames(case))) for case in corpus.cases if case.instance.types]
    counts: dict[Hashable, Counter[str | None]] = defaultdict(Counter)
    for case, frames in pairs:
        for frame, _ in frames:
            counts[frame][case.truth] += 1
    mirroring = defaultdict(list)
    for case, frames in pairs:
        known = ((counts[frame], counts[mirror]) for frame, mirror in frames if mirror in counts)
        for truth in {truth for own, theirs in known for truth, count in theirs.items() if count >= own[truth]}:
            mirroring[truth].append(case)
    cases, occurrences = [], 0
    for label in sorted({case.label for case in corpus.positive if case.instance.types}):
        mirrored = mirroring[label]
        labelled = [case.truth for case in mirrored if case.truth is not None]
        one_way = count_groups(mirrored) >= LEAST_GROUPS and labelled.count(label) <= _BOTH_WAYS * len(labelled)
        said = [case for case in mirrored if case.label == label]
        if one_way and count_groups(case for case in corpus.proposing(said) if case.wrong) >= LEAST_ERRORS:
            cases += said
            occurrences += len(mirrored)
    finding = describe(FindingKind.DIRECTION, cases, corpus, occurrences=occurrences) if cases else None
    related = (c for c in corpus.positive if c.instance.types and (finding is None or c.label in finding.labels))
    result = probe and probe.edit(
        Intervention.SWAP_ROLES, hosts(related, corpus, ITEMS), lambda c: swap_roles(c.instance)
    )
    if not result:
        return Behaviour(finding)
    borne_out = result.effect.moved.interval.high < _MUST_CHANGE
    return Behaviour(finding and tested(finding, borne_out, [result], result.trials(expected=False)), (result.effect,))


def _frames(case: Case) -> Iterator[tuple[Hashable, Hashable]]:
    """Yield what makes pairs alike, each with its mirror image: the words between the entities, and their types."""
    subject, other = case.instance.subject, case.instance.object
    assert subject and other
    between = case.instance.words[min(subject.end, other.end) : max(subject.start, other.start)]
    yield (between, subject.start < other.start), (between, subject.start >= other.start)
    if subject.type != other.type:
        yield (subject.type, other.type), (other.type, subject.type)
