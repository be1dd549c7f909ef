"""Finding the stretches of a text that mean about the same as a rule's phrase.

Words are embedded one by one, so the cost grows with the vocabulary and not with the data. A stretch is
scored against a phrase by the F1 of their words, each word counting as much as it resembles its best partner.
"""

from collections.abc import Iterable

import numpy as np
import scipy

from shouldknow.analysis.core.protocols import Embed
from shouldknow.analysis.rules.execution import Found
from shouldknow.analysis.rules.forms import Phrase
from shouldknow.analysis.rules.passage import LINKING_WORDS, Passage, is_content, tokens_of

_UNRELATED, _SYNONYMOUS = 0.2, 0.7
"""The cosines at which two words count as nothing alike, and as nearly the same."""
_BEST_PARAPHRASE = 0.99
_LINKING_WEIGHT, _SMALL_WEIGHT = 0.7, 0.15


def _weight(token: str) -> float:
    return 1.0 if is_content(token) else _LINKING_WEIGHT if token in LINKING_WORDS else _SMALL_WEIGHT


def _shares(tokens: tuple[str, ...]) -> np.ndarray:
    """Return a phrase's weight, spread over its words. In one like "was in a", the small words are all there is."""
    least = 0.0 if any(map(is_content, tokens)) else _LINKING_WEIGHT
    weights = np.array([max(_weight(token), least) for token in tokens])
    return weights / weights.sum()


class Lexicon:
    """The phrases of a set of rules, and the vectors of every word met so far."""

    def __init__(self, phrases: Iterable[Phrase], embed: Embed, *, threshold: float) -> None:
        self._embed, self.threshold = embed, threshold
        self._vectors: dict[str, np.ndarray] = {}
        self.phrases = [phrase for phrase in dict.fromkeys(phrases) if tokens_of(phrase.text)]
        self.rows = {t: n for n, t in enumerate(dict.fromkeys(t for p in self.phrases for t in tokens_of(p.text)))}
        entries = [
            (share, number, self.rows[token])
            for number, tokens in enumerate(tokens_of(phrase.text) for phrase in self.phrases)
            for token, share in zip(tokens, _shares(tokens), strict=True)
        ]
        shares, numbers, rows = zip(*entries, strict=True) if entries else ((), (), ())
        self.shares = scipy.sparse.csr_array((shares, (numbers, rows)), shape=(len(self.phrases), len(self.rows)))
        self._content = [token for token in self.rows if is_content(token)]
        self._content_rows = [self.rows[token] for token in self._content]
        self.learn(self._content)
        self._table = np.array([self._vectors[token] for token in self._content])

    def learn(self, tokens: Iterable[str]) -> None:
        """Embed the new words in one call."""
        new = sorted({token for token in tokens if token not in self._vectors and is_content(token)})
        if new and self._content:
            self._vectors.update(zip(new, self._embed(new), strict=True))

    def likeness(self, passage: Passage) -> np.ndarray:
        """Return likenesses from 0 to 1, as (the phrases' words, the passage's tokens)."""
        table = np.zeros((len(self.rows), len(passage.tokens)), np.float32)
        columns = [n for n, token in enumerate(passage.tokens) if is_content(token)]
        if columns and self._content:
            self.learn(passage.tokens)
            cosines = self._table @ np.array([self._vectors[passage.tokens[n]] for n in columns]).T
            scaled = (cosines - _UNRELATED) / (_SYNONYMOUS - _UNRELATED)
            table[np.ix_(self._content_rows, columns)] = scaled.clip(0, _BEST_PARAPHRASE)
        for token, starts in passage.starts.items():
            if token in self.rows:
                table[self.rows[token], starts] = 1
        table[:, [owner in passage.instance.entity_words for owner in passage.owners]] = 0
        return table


class ParaphraseFinder:
    """The paraphrases in one passage."""

    def __init__(self, lexicon: Lexicon, passage: Passage) -> None:
        self._lexicon, self._passage = lexicon, passage
        self._likeness = lexicon.likeness(passage)
        self._weights = np.array([_weight(token) for token in passage.tokens])
        recall = lexicon.shares @ self._likeness.max(axis=1, initial=0)
        # No stretch has more recall than the whole text, nor a precision above 1.
        self.hopeful = {lexicon.phrases[n] for n in np.flatnonzero(2 * recall / (1 + recall) >= lexicon.threshold)}
        self._found: dict[Phrase, list[Found]] = {}

    def __call__(self, phrase: Phrase) -> list[Found]:
        if phrase not in self._found:
            self._found[phrase] = self._search(tokens_of(phrase.text)) if phrase in self.hopeful else []
        return self._found[phrase]

    def _search(self, tokens: tuple[str, ...]) -> list[Found]:
        likeness = self._likeness[[self._lexicon.rows[token] for token in tokens]]
        shares = _shares(tokens)
        gains = likeness.max(axis=0) * self._weights
        best, gained, total, found = likeness, gains, self._weights, []
        for width in range(1, min(len(tokens) + 1, len(gains)) + 1):
            if width > 1:
                best = np.maximum(best[:, :-1], likeness[:, width - 1 :])
                gained, total = gained[:-1] + gains[width - 1 :], total[:-1] + self._weights[width - 1 :]
            recall, precision = shares @ best, gained / total
            scores = 2 * recall * precision / (recall + precision + 1e-9)
            for start in np.flatnonzero(scores >= self._lexicon.threshold):
                if gains[start] and gains[start + width - 1]:
                    score = min(float(scores[start]), _BEST_PARAPHRASE)
                    found.append(Found(*self._passage.span(start, start + width), score))
        return found
