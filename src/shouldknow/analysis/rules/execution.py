"""Running a logical form on an instance, strictly or softly."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from shouldknow.analysis.rules import forms
from shouldknow.analysis.rules.forms import Condition, Count, Mark, Phrase, Side, Thing
from shouldknow.analysis.rules.passage import Passage

NEAR_MISS = 0.5
"""The soft score of a count or a distance that is out by at most `SLACK` words."""
SLACK = 2


class Found(NamedTuple):
    """A span of words, and how well it matches."""

    start: int
    end: int
    score: float = 1.0


class MatchResult(NamedTuple):
    score: float
    words: frozenset[int] = frozenset()


Paraphrases = Callable[[Phrase], Sequence[Found]]
_NO, _YES = MatchResult(0.0), MatchResult(1.0)


def holds(condition: Condition, passage: Passage) -> bool:
    """Return whether the condition holds in the passage as written."""
    return Execution(passage).run(condition).score == 1


class Execution:
    """Strict, where every score is 0 or 1, unless it is given a way to find paraphrases.

    What holds strictly scores 1 softly too, and nothing else does.
    """

    def __init__(self, passage: Passage, paraphrases: Paraphrases | None = None) -> None:
        self._passage, self._paraphrases = passage, paraphrases

    def run(self, condition: Condition) -> MatchResult:
        instance = self._passage.instance
        match condition:
            case forms.AllOf():
                return self._all(condition.parts)
            case forms.AnyOf():
                return _best(map(self.run, condition.parts))
            case forms.Not():
                # Strict, or a text would lose its rule to any loose likeness of the forbidden words.
                return _NO if holds(condition.part, self._passage) else _YES
            case forms.Occurs():
                return self._occurs(condition)
            case forms.Near():
                return self._near(condition)
            case forms.Inside():
                return self._inside(condition)
            case forms.Long():
                spans = self._passage.marked(condition.whole)
                return _best(MatchResult(self._fit(condition.words, self._passage.count(*span))) for span in spans)
            case forms.Typed():
                entity = instance.subject if condition.role is Mark.SUBJECT else instance.object
                return _YES if entity and entity.type.casefold() == condition.type.casefold() else _NO
            case forms.SameType():
                return _YES if instance.types and instance.types[0] == instance.types[1] != "" else _NO

    def _all(self, parts: Iterable[Condition]) -> MatchResult:
        score, words = _YES
        for outcome in map(self.run, parts):
            score, words = _both(score, outcome.score), words | outcome.words
            if not score:
                return _NO
        return MatchResult(score, words)

    def _occurs(self, condition: forms.Occurs) -> MatchResult:
        if condition.times != forms.SOME and self._paraphrases:
            return Execution(self._passage).run(condition)
        start, end, score = self._between(*condition.between) if condition.between else (0, len(self._words), 1)
        if not score:
            return _NO
        found = self._find(condition.thing)
        if condition.times == forms.SOME:
            fits = ((f, self._fit(forms.NONE, max(start - f.start, f.end - end, 0))) for f in found)
            return _best(MatchResult(_both(f.score, fit), _shown(condition.thing, f)) for f, fit in fits)
        found = [f for f in found if start <= f.start and f.end <= end]
        words = frozenset().union(*(_shown(condition.thing, f) for f in found))
        return _NO if condition.times.missed_by(len(found)) else MatchResult(1.0, words)

    def _between(self, one: Thing, other: Thing) -> Found:
        """Return the widest stretch that has one of the two at each end."""
        strict = Execution(self._passage)
        ones, others = strict._find(one), strict._find(other)
        if not (ones and others):
            return Found(0, 0, 0)
        ways = ((ones, others), (others, ones))
        stretches = (Found(min(f.end for f in left), max(f.start for f in right)) for left, right in ways)
        return max(stretches, key=lambda stretch: stretch.end - stretch.start)

    def _near(self, condition: forms.Near) -> MatchResult:
        best, anchors = _NO, self._find(condition.anchor)
        for thing in self._find(condition.thing):
            for anchor in anchors:
                if thing.end <= anchor.start and condition.side is not Side.AFTER:
                    gap = self._passage.count(thing.end, anchor.start, condition.counting)
                elif anchor.end <= thing.start and condition.side is not Side.BEFORE:
                    gap = self._passage.count(anchor.end, thing.start, condition.counting)
                else:
                    continue
                score = _both(_both(thing.score, anchor.score), self._fit(condition.gap, gap))
                if score > best.score:
                    best = MatchResult(score, _shown(condition.thing, thing) | _shown(condition.anchor, anchor))
                if score == 1:
                    return best
        return best

    def _inside(self, condition: forms.Inside) -> MatchResult:
        count = self._passage.count
        return _best(
            MatchResult(found.score, _shown(condition.thing, found))
            for start, end in self._passage.marked(condition.whole)
            for found in self._find(condition.thing)
            if start <= found.start and found.end <= end
            if condition.at not in ("start", "all") or not count(start, found.start)
            if condition.at not in ("end", "all") or not count(found.end, end)
        )

    def _find(self, thing: Thing) -> list[Found]:
        if isinstance(thing, Mark):
            return [Found(*span) for span in self._passage.marked(thing)]
        if isinstance(thing, Phrase):
            exact = [Found(*span) for text in (thing.text, thing.also) if text for span in self._passage.find(text)]
            return [*dict.fromkeys(exact), *(self._paraphrases(thing) if self._paraphrases else ())]
        rows = self._find(thing.parts[0])
        for part in thing.parts[1:]:
            following: dict[int, list[Found]] = {}
            for found in self._find(part):
                following.setdefault(found.start, []).append(found)
            longer = (Found(r.start, f.end, _both(r.score, f.score)) for r in rows for f in following.get(r.end, ()))
            rows = [row for row in dict.fromkeys(longer) if row.score]
        return rows

    def _fit(self, count: Count, number: int) -> float:
        missed = count.missed_by(number)
        return 1.0 if not missed else NEAR_MISS if self._paraphrases and missed <= SLACK else 0.0

    @property
    def _words(self) -> tuple[str, ...]:
        return self._passage.instance.words


def _both(a: float, b: float) -> float:
    return max(round(a + b - 1, 6), 0.0)


def _best(outcomes: Iterable[MatchResult]) -> MatchResult:
    return max(outcomes, key=lambda outcome: outcome.score, default=_NO)


def _shown(thing: Thing, found: Found) -> frozenset[int]:
    return frozenset() if thing in (*forms.ROLES, Mark.TEXT) else frozenset(range(found.start, found.end))
