"""Whether the model answers for another target or pair than the one that it is asked about."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from shouldknow.analysis.counterfactuals.distraction import Distractors
from shouldknow.analysis.counterfactuals.negation import clause_at
from shouldknow.analysis.findings.accounting import describe, goes_with_errors
from shouldknow.analysis.findings.behaviour.base import ITEMS, STRICT_RISK, Behaviour, hosts
from shouldknow.analysis.findings.cases import Case, count_groups
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.patterns import LEAST_GROUPS
from shouldknow.analysis.findings.probing import MATTERS, Probe, tested
from shouldknow.analysis.findings.records import FindingKind, Intervention


def search(corpus: Corpus, probe: Probe | None) -> Behaviour:
    """Propose it if errors give another target's label, or go with evidence that lies away from the entities."""
    targeted = [case for case in corpus.positive if case.instance.entities]
    if not targeted:
        return Behaviour()
    by_text = defaultdict(list)
    for case in corpus.cases:
        by_text[case.instance.text].append(case)
    cases = [case for case in targeted if _follows_another(case, by_text[case.instance.text])]
    if count_groups(case for case in corpus.proposing(cases) if case.wrong) < LEAST_GROUPS:
        cases = [case for case in targeted if _looks_elsewhere(case, corpus)]
        cases = cases if goes_with_errors(cases, corpus, risk=STRICT_RISK) else []
    finding = describe(FindingKind.OTHER_TARGET, cases, corpus, occurrences=len(targeted)) if cases else None
    if probe is None:
        return Behaviour(finding)

    sound = [case for case in corpus.cases if case.reserved and case.sound and case.instance.entities]
    distractors = Distractors(((case.instance, case.label) for case in sound), corpus.negative_label)
    labels = [label for label, _ in Counter(case.label for case in (*cases, *targeted)).most_common()]
    chosen = hosts((case for case in sound if labels != [case.label]), corpus, min(ITEMS, probe.left // 2))
    towards = [next(label for label in labels if label != case.label) for case in chosen]
    edits = [distractors.add(case.instance, label) for case, label in zip(chosen, towards, strict=True)]
    added = probe.run(Intervention.ADD_OPPOSITE, chosen, edits, towards=towards)
    if added is None or finding is None:
        return Behaviour(finding, (added.effect,) if added else ())
    alike = [distractors.add(case.instance, case.label) for case in chosen]
    control = probe.run(Intervention.ADD_ALIKE, chosen, alike, towards=towards)
    borne_out = added.effect.moved.interval.low > MATTERS + ((control and control.effect.moved.value) or 0)
    return Behaviour(tested(finding, borne_out, [added, control], added.trials(expected=False)), (added.effect,))


def _follows_another(case: Case, same_text: Sequence[Case]) -> bool:
    """Return whether a wrong prediction is another target's label and, if that is known, rests on its words."""
    entities = case.instance.entity_words
    others = [other for other in same_text if other.truth == case.label and other.instance.entity_words != entities]
    if case.sound or not others:
        return False
    theirs = {position for other in others for position in other.marked} - set(case.marked)
    return not (case.weights and theirs) or any(case.weights[position] > 0 for position in theirs)


def _looks_elsewhere(case: Case, corpus: Corpus) -> bool:
    first, last = min(case.instance.entity_words), max(case.instance.entity_words)
    near = range(clause_at(case.instance, first).start, clause_at(case.instance, last).stop)
    cues = corpus.cues(case)
    return 2 * sum(position not in near for position in cues) > len(cues)
