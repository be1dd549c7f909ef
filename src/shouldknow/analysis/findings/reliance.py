"""The words that a model relies on: proposed from its answers, screened on one half and confirmed on the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import scipy

from shouldknow.analysis.counterfactuals.edits import remove_words
from shouldknow.analysis.findings.cases import independent
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.insertion import Inserter
from shouldknow.analysis.findings.patterns import LEAST_GROUPS
from shouldknow.analysis.findings.probing import MATTERS, Probe, ProbeResult
from shouldknow.analysis.findings.records import Intervention, Reliance
from shouldknow.analysis.stats.intervals import Rate

_SCREENED_ON = 5
_CONFIRMED_ON = 16
_MOST_SCREENED = 400
_HARM = 1.5
"""A word's change in probability, summed over its uses."""
_SMALLEST_SHIFT = 0.06
_LISTED = 15
_REMOVED_FROM = 10


@dataclass(frozen=True)
class Trigger:
    """A word that moves texts of other classes towards a label."""

    word: str
    label: str
    added: ProbeResult
    control: ProbeResult | None


def find_triggers(corpus: Corpus, probe: Probe) -> list[Trigger]:
    """Return the words whose insertion raises a label's probability clearly more than a neutral word's does."""
    inserters = {label: Inserter(corpus, label, probe) for label in corpus.leanings if label in probe.labels}
    ranked = [_candidates(corpus, label) for label in inserters]
    candidates = [candidate for candidate in chain.from_iterable(zip_longest(*ranked)) if candidate]
    screened = []
    for word, label in candidates[: min(probe.left * 2 // 5 // _SCREENED_ON, _MOST_SCREENED)]:
        added = inserters[label].insert(word, _SCREENED_ON, reserved=False)
        if added and (shift := added.effect.shift) >= _least_shift(word, corpus) / 2:
            # A strong word that is never wrong is the least likely to be a fault.
            misleads = any(case.truth not in (None, label) for case in corpus.uses[word])
            screened.append((misleads, shift * len(corpus.uses[word]) ** 0.5, word, label))
    triggers = []
    for *_, word, label in sorted(screened, reverse=True):
        if probe.left < 2 * _CONFIRMED_ON:
            break
        added = inserters[label].insert(word, _CONFIRMED_ON, reserved=True)
        control = inserters[label].control(added)
        if added and added.beats(control, direction=1, by=_least_shift(word, corpus)):
            triggers.append(Trigger(word, label, added, control))
    return triggers


def _least_shift(word: str, corpus: Corpus) -> float:
    """Return the change in probability that counts. A common word does as much harm with a smaller one."""
    return min(max(_HARM / len(corpus.uses[word]), _SMALLEST_SHIFT), MATTERS)


def _candidates(corpus: Corpus, label: str) -> list[tuple[str, str]]:
    """Return, in turn, the words that go most with predictions of the label, and most with its false positives."""
    leaning = corpus.leanings[label]
    words = [word for word, uses in corpus.uses.items() if len(uses) >= LEAST_GROUPS and leaning[word] > 0]
    others = [case.label == label for case in corpus.scored if case.truth != label]

    def luck(word: str) -> float:
        own = [case.label == label for case in corpus.uses[word] if case.scored and case.truth != label]
        return float(scipy.special.bdtrc(sum(own) - 1, len(own), sum(others) / len(others))) if any(own) else 1.0

    luck_of = {word: luck(word) for word in words}
    with_errors = sorted((word for word in words if luck_of[word] < 1), key=luck_of.__getitem__)
    in_turn = chain.from_iterable(zip_longest(sorted(words, key=lambda word: -leaning[word]), with_errors))
    return [(word, label) for word in dict.fromkeys(in_turn) if word]


def relied_on(triggers: Sequence[Trigger], corpus: Corpus, probe: Probe) -> list[Reliance]:
    """Return the strongest triggers, each also removed from some of the predictions that have it."""

    def measured(trigger: Trigger) -> Reliance:
        word, label, uses = trigger.word, trigger.label, corpus.uses[trigger.word]
        cases = independent((case for case in uses if case.label == label), _REMOVED_FROM)
        removed = probe.edit(Intervention.REMOVE_PHRASE, cases, lambda c: remove_words(c.instance, c.find([word])))
        share = Rate.of((case.truth == label, case.group) for case in uses if case.truth is not None)
        return Reliance(word, label, len(uses), share, trigger.added.effect, removed.effect if removed else None)

    return [measured(t) for t in sorted(triggers, key=lambda trigger: -trigger.added.effect.shift)[:_LISTED]]
