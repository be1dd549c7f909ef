"""Words that the model takes to be enough: those that people need in context, and those that people do not need."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import chain, islice, zip_longest

import scipy

from shouldknow.analysis.core.answers import answered
from shouldknow.analysis.counterfactuals.edits import remove_words
from shouldknow.analysis.findings.accounting import NOISE_RISK, describe, error_rate, lower_when_wrong, others_of
from shouldknow.analysis.findings.cases import Case, count_groups
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.inflections import stem
from shouldknow.analysis.findings.insertion import Inserter
from shouldknow.analysis.findings.patterns import HARDLY_EVER, LEAST_GROUPS
from shouldknow.analysis.findings.probing import MATTERS, RISK, Probe, ProbeResult, tested
from shouldknow.analysis.findings.records import Effect, Finding, FindingKind, Intervention
from shouldknow.analysis.findings.reliance import Trigger
from shouldknow.analysis.stats.intervals import Rate, exact_bounds

OTHER_LABELS = 0.12
"""The share of a word's uses that must have another label, for it not to be enough alone."""
_LEAST_ERRORS = 2
_LEAST_JUDGED = 6
_ACCEPTED = 0.25
"""The share of a word's judged uses in which people must mark it, for them to accept it."""
_MARKED_ALONE = 0.2
"""The share of a word's marks with no other word beside them, from which people are taken to accept it alone."""
_BEYOND_NOISE = 0.25
"""An error rate that wrong labels alone would not give."""
_TRIALS = 100

Test = Callable[[Sequence[Case], str, str], bool]
"""Whether the uses of a word say something about it and a label."""


class WordSearch:
    """Sorts the triggers into causes. With `memorised`, a label that was learnt stands in for an error."""

    def __init__(self, corpus: Corpus, *, informative: bool, memorised: bool) -> None:
        self._corpus, self._informative, self._memorised = corpus, informative, memorised
        labelled = [case.truth for case in corpus.cases if case.truth is not None]
        self._shares = {label: labelled.count(label) / len(labelled) for label in set(labelled)}

    def findings(self, triggers: Sequence[Trigger], probe: Probe) -> list[Finding]:
        """Return a finding for each spurious word with its inflections, and one for each label's words alone."""
        causes: dict[tuple[str, str], list[Trigger]] = defaultdict(list)
        for trigger in triggers:
            about = self._corpus.uses[trigger.word], trigger.word, trigger.label
            if not trigger.added.effect.moved.hits:
                continue
            # Where people mark nothing for a label, their silence says less, so the word must do more.
            least = 2 * MATTERS if self._has_no_marks(trigger.label) else MATTERS
            if trigger.added.effect.shift >= least and self._is_spurious(*about):
                causes[stem(trigger.word), trigger.label].append(trigger)
            elif self._needs_context(*about):
                causes["", trigger.label].append(trigger)
        found = []
        # Those with few items first, so that what they leave of the budget goes to the others.
        for n, ((root, label), alike) in enumerate(sorted(causes.items(), key=lambda pair: len(pair[1]))):
            with probe.spending(1 / (len(causes) - n)):
                found.append(self._finding(label, alike, probe, alone=not root))
        return found

    def untested(self) -> list[Finding]:
        """Return the words alone that explanations and highlights suggest, where there is no model to ask."""
        topped: dict[tuple[str, str], list[Case]] = defaultdict(list)
        for case in self._corpus.positive:
            if case.item.evidence:
                topped[case.label, case.words[max(case.item.evidence, key=case.weights.__getitem__)]].append(case)
        by_label = defaultdict(list)
        for (label, word), cases in topped.items():
            if word and count_groups(cases) >= LEAST_GROUPS:
                by_label[label].append(word)
        found = []
        for label, offered in by_label.items():
            if words := [word for word in offered if self._needs_context(self._corpus.uses[word], word, label)]:
                words.sort(key=lambda word: -sum(case.wrong for case in topped[label, word]))
                cases, apart = [c for word in words for c in topped[label, word]], self._apart(offered, label, True)
                occurrences, counted = len(self._holding(words, label)), list(filter(apart, cases))
                kind = FindingKind.WORD_ALONE
                found.append(
                    describe(
                        kind, cases, self._corpus, occurrences=occurrences, words=words, merged=True, counted=counted
                    )
                )
        return [finding for finding in found if not finding.note]

    def _finding(self, label: str, alike: Sequence[Trigger], probe: Probe, *, alone: bool) -> Finding:
        """Return the tested finding. Words alone show in the predictions that change when they are removed."""
        words = [trigger.word for trigger in alike]
        without = _chances_without(self._holding(words, label), words, probe)
        cases = [case for case, _, moved in without if moved or not alone]
        words.sort(key=lambda word: -sum(case.wrong for case in cases if word in case.words))
        apart = self._apart(words, label, alone)
        finding = describe(
            FindingKind.WORD_ALONE if alone else FindingKind.SPURIOUS,
            cases,
            self._corpus,
            occurrences=len(without),
            label=label,
            words=words,
            merged=alone or len(words) > 1,
            counted=list(filter(apart, cases)),
        )
        added = ProbeResult(Intervention.INSERT_PHRASE, [o for t in alike for o in t.added.outcomes])
        controls = {o.case.instance.id: o for t in alike if t.control for o in t.control.outcomes}
        control = ProbeResult(Intervention.INSERT_OTHER, list(controls.values())) if controls else None
        repeated = [] if alone else Inserter(self._corpus, label, probe).repeat(words, cases)
        borne_out = not alone or self._memorised or self._context_decides(without, apart)
        in_turn = chain.from_iterable(zip_longest(*_staggered([t.added.trials(expected=False) for t in alike])))
        finding = tested(
            finding,
            borne_out if without else None,
            [added, control],
            [*islice(filter(None, in_turn), _TRIALS), *repeated],
        )
        return finding.model_copy(update={"effects": (*_removal(without, label), *finding.effects)})

    def _holding(self, words: Sequence[str], label: str) -> list[Case]:
        wanted = set(words)
        return [case for case in self._corpus.positive if case.label == label and not wanted.isdisjoint(case.words)]

    def _apart(self, words: Sequence[str], label: str, alone: bool) -> Callable[[Case], bool]:
        """Return the test of whether a case has a word that would have been chosen without the case's own fold."""
        test: Test = self._needs_context if alone else self._is_spurious

        @cache
        def chosen(fold: int) -> set[str]:
            uses = {word: [c for c in self._corpus.uses[word] if c.fold != fold] for word in words}
            return {word for word in words if test(uses[word], word, label)}

        return lambda case: not chosen(case.fold).isdisjoint(case.words)

    def _context_decides(self, without: Sequence[tuple[Case, float, bool]], apart: Callable[[Case], bool]) -> bool:
        """Return whether the errors are more than wrong labels would explain.

        If a word is enough, an error with it has nothing to do with the rest of its text, and is no commoner than
        other errors.
        """
        if count_groups(case for case, _, moved in without if moved and case.wrong) < _LEAST_ERRORS:
            return False
        if lower_when_wrong([(case, chance) for case, chance, _ in without]):
            return True
        cases = [case for case, _, moved in without if moved and apart(case)]
        errors, usual = error_rate(cases), error_rate(others_of(cases, self._corpus.scored))
        least = exact_bounds(errors.value or 0, errors.effective_items, risk=NOISE_RISK).low
        return least > min(usual.interval.high, _BEYOND_NOISE)

    def _needs_context(self, uses: Sequence[Case], word: str, label: str) -> bool:
        """Return whether the word goes with false positives, and people accept it, but not by itself."""
        labelled = [case for case in uses if case.truth is not None]
        others = [case for case in labelled if case.truth != label]
        misled = [case for case in others if self._memorised or (case.wrong and case.label == label)]
        if count_groups(misled) < _LEAST_ERRORS or len(others) < OTHER_LABELS * len(labelled):
            return False
        rationales = self._rationales(uses, label)
        marks = [words for words in rationales if word in words]
        if len(marks) < _ACCEPTED * len(rationales) and self._corpus.exhaustive:
            return False
        # With marks, a label that has none is the absence of the others, and no word is accepted for it.
        if self._has_no_marks(label):
            return False
        return len(misled) > len(labelled) / 3 or marks.count((word,)) <= _MARKED_ALONE * len(marks)

    def _is_spurious(self, uses: Sequence[Case], word: str, label: str) -> bool:
        """Return whether people hardly mark the word or, for want of marks, their labels do not go with it."""
        if count_groups(case for case in uses if self._rationales([case], label)) >= (
            _LEAST_ERRORS if self._has_no_marks(label) else _LEAST_JUDGED
        ):
            rationales = self._rationales(uses, label)
            unmarked = sum(word in words for words in rationales) <= HARDLY_EVER * len(rationales)
            if not unmarked or self._corpus.exhaustive:
                return unmarked
        scored = [case for case in uses if case.scored]
        too_many = count_groups(case for case in scored if case.label == label != case.truth)
        too_few = count_groups(case for case in scored if case.truth == label != case.label)
        if not too_many or scipy.special.bdtrc(too_many - 1, too_many + too_few, 0.5) > RISK:
            return False
        share = self._shares.get(label, 0)
        by_people, by_model = sum(c.truth == label for c in scored), sum(c.label == label for c in scored)
        usual, could_be_luck = share * len(scored), scipy.special.bdtrc(by_people - 1, len(scored), share) > 2 * RISK
        return bool(could_be_luck) and by_people - usual <= (by_model - usual) / 3

    def _has_no_marks(self, label: str) -> bool:
        return self._informative and label in self._corpus.unmarked_labels

    def _rationales(self, uses: Sequence[Case], label: str) -> list[tuple[str, ...]]:
        """Return each annotator's words in the uses that have the label, or in all if it has no marks."""
        every = self._has_no_marks(label)
        judged = [case for case in uses if self._informative and case.marked and (every or case.truth == label)]
        return [words for case in judged for words in self._marked[id(case)]]

    @cached_property
    def _marked(self) -> dict[int, list[tuple[str, ...]]]:
        return {
            id(case): [
                tuple({case.words[p] for p in marks} - {""}) for marks in case.item.consensus.rationales if marks
            ]
            for case in self._corpus.cases
            if case.marked
        }


def _chances_without(cases: Sequence[Case], words: Sequence[str], probe: Probe) -> list[tuple[Case, float, bool]]:
    """Return each case with its label's probability once the words are gone, and whether the answer changed."""
    gone = set(words)
    edits = ((c, remove_words(c.instance, {p for p, word in enumerate(c.words) if word in gone})) for c in cases)
    made = list(islice(((case, edit.instance) for case, edit in edits if edit), probe.left))
    rows = zip(made, probe.ask([edited for _, edited in made]), strict=True)
    return [
        (case, float(row[probe.labels.index(case.label)]), probe.labels[row.argmax()] != case.label)
        for (case, _), row in rows
        if answered(row)
    ]


def _removal(without: Sequence[tuple[Case, float, bool]], label: str) -> list[Effect]:
    if not without:
        return []
    shift = sum(chance - case.chance(label) for case, chance, _ in without) / len(without)
    return [Effect(Intervention.REMOVE_PHRASE, Rate.of((moved, case.group) for case, _, moved in without), shift)]


def _staggered(lists: Sequence[list]) -> list[list]:
    """Return the lists, each started one further on, so that their first entries are not all from one host."""
    return [one[n % len(one) :] + one[: n % len(one)] for n, one in enumerate(lists) if one]
