"""Putting a word into texts of other classes, which shows whether it is enough for the model."""

from collections.abc import Sequence

from shouldknow.analysis.core.answers import answered
from shouldknow.analysis.counterfactuals.edits import insert_word, tested_place
from shouldknow.analysis.findings.cases import Case, independent
from shouldknow.analysis.findings.corpus import Corpus
from shouldknow.analysis.findings.probing import Probe, ProbeResult
from shouldknow.analysis.findings.records import Intervention, Trial

_POOL = 150
_HOSTS = 60
"""The shortest of the pool. A long text drowns one word, and costs more to ask about."""
_COMMON = 20
_REPEATED = 20


class Inserter:
    """Inserts words into short texts that neither the model nor people give `label`."""

    def __init__(self, corpus: Corpus, label: str, probe: Probe) -> None:
        self.label, self._probe = label, probe
        types = {case.instance.types for case in corpus.positive if case.label == label}
        others = [c for c in corpus.cases if label not in (c.label, c.truth) and c.instance.types in types]
        self._hosts = {part: _shortest([case for case in others if case.reserved is part]) for part in (False, True)}
        common = sorted(corpus.uses, key=lambda word: -len(corpus.uses[word]))[:_COMMON]
        self._neutral = min(common, key=lambda word: abs(corpus.leanings[label][word]), default="the")

    def insert(self, word: str, hosts: int, *, reserved: bool) -> ProbeResult | None:
        """Put the word into so many texts that lack it, of one half."""
        lacking = [case for case in self._hosts[reserved] if word.lower() not in case.words]
        return self._into(Intervention.INSERT_PHRASE, lacking[:hosts], word)

    def repeat(self, words: Sequence[str], cases: Sequence[Case]) -> list[Trial]:
        """Return trials from the reserved errors among the cases, each with the word that it has put in once more."""
        wrong = independent((case for case in cases if case.reserved and not case.sound), _REPEATED)
        edited = [
            insert_word(c.instance, next(word for word in words if word in c.words), tested_place(c.instance)).instance
            for c in wrong
        ]
        answers = (self._probe.labels[row.argmax()] if answered(row) else None for row in self._probe.ask(edited))
        made = zip(edited, answers, strict=True)
        return [Trial(i.id, Intervention.INSERT_PHRASE, i, self.label, False, answer) for i, answer in made if answer]

    def control(self, treated: ProbeResult | None) -> ProbeResult | None:
        """Put a common word that leans nowhere into the same places."""
        hosts = {outcome.case.instance.id: outcome.case for outcome in treated.outcomes} if treated else {}
        return self._into(Intervention.INSERT_OTHER, list(hosts.values()), self._neutral)

    def _into(self, intervention: Intervention, hosts: Sequence[Case], word: str) -> ProbeResult | None:
        return self._probe.edit(
            intervention, hosts, lambda c: insert_word(c.instance, word, tested_place(c.instance)), towards=self.label
        )


def _shortest(cases: Sequence[Case]) -> list[Case]:
    pool = independent(cases, _POOL)
    lengths = sorted(len(case.words) for case in pool)[:_HOSTS]
    return [case for case in pool if len(case.words) <= lengths[-1]]
