"""An instance as rules see it: tokens that do not depend on how a file split or escaped its words."""

import unicodedata
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import accumulate

from shouldknow.analysis.core.records import Instance, Span
from shouldknow.analysis.core.text import is_punctuation, split_words
from shouldknow.analysis.rules.forms import Counting, Mark

_SMALL = """a an the this that these those some any my your his her its our their it which who s
is are was were am be been being has have had do does did will would very so really quite also just"""
_LINKING = """of in into inside on onto at to from by with without for as about after before over under through out
up down off away and or but not no never n t"""
_SPELLED_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen twenty"""

SMALL_WORDS = frozenset(_SMALL.split())
"""Words that people pass over when they say "directly", and that weigh little in a paraphrase."""
LINKING_WORDS = frozenset(_LINKING.split())
"""Words that embed alike and mean different things, so that they never stand for one another."""
NUMBERS = {word: n for n, word in enumerate(_SPELLED_NUMBERS.split())} | {"thirty": 30, "dozen": 12, "hundred": 100}

_ESCAPES = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}", "``": '"', "''": '"'}
_CLITICS = {("n", "'", "t"), *(("'", ending) for ending in ("s", "re", "ve", "ll", "d", "m"))}
_QUOTES = str.maketrans("‘’`“”", "'''\"\"")


@lru_cache(maxsize=100_000)
def tokens_of(text: str) -> tuple[str, ...]:
    """Lower case, with apostrophes apart, so that `don't` and `do n't` are the same."""
    text = unicodedata.normalize("NFKC", text).casefold()
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    text = text.translate(_QUOTES).replace("n't", " n't").replace("'", " ' ")
    return tuple(text[start:end] for start, end in split_words(text))


@lru_cache(maxsize=100_000)
def is_word(text: str) -> bool:
    """Return whether a token is more than punctuation."""
    return not all(map(is_punctuation, tokens_of(text)))


def is_content(token: str) -> bool:
    """Return whether a token is a word that carries meaning of its own."""
    return is_word(token) and token not in SMALL_WORDS and token not in LINKING_WORDS


class Passage:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        pairs = [(token, position) for position, word in enumerate(instance.words) for token in tokens_of(word)]
        self.tokens = tuple(token for token, _ in pairs)
        self.owners = tuple(position for _, position in pairs)
        """For each token, the position of its word."""
        self.starts: dict[str, list[int]] = defaultdict(list)
        for index, token in enumerate(self.tokens):
            self.starts[token].append(index)

    def find(self, text: str) -> list[Span]:
        """Return the spans of words where `text` occurs."""
        wanted = tokens_of(text)
        starts = self.starts.get(wanted[0], ()) if wanted else ()
        return [self.span(i, i + len(wanted)) for i in starts if self.tokens[i : i + len(wanted)] == wanted]

    def span(self, first_token: int, end_token: int) -> Span:
        return self.owners[first_token], self.owners[end_token - 1] + 1

    def marked(self, mark: Mark) -> list[Span]:
        instance, words = self.instance, self.instance.words
        match mark:
            case Mark.SUBJECT | Mark.OBJECT:
                entity = instance.subject if mark is Mark.SUBJECT else instance.object
                return [(entity.start, entity.end)] if entity else []
            case Mark.TEXT:
                return [(0, len(words))]
            case Mark.START:
                return [(0, 0)]
            case Mark.END:
                return [(len(words), len(words))]
            case Mark.NUMBER:
                found = (word[0].isdigit() or word.casefold() in NUMBERS for word in words)
            case Mark.CAPITALISED:
                found = (word[0].isupper() for word in words)
            case Mark.PUNCTUATION:
                found = (not is_word(word) for word in words)
        return [(position, position + 1) for position, holds in enumerate(found) if holds]

    def count(self, start: int, end: int, counting: Counting = Counting.WORDS) -> int:
        if counting is Counting.WITH_PUNCTUATION:
            return end - start
        totals = self._words if counting is Counting.WORDS else self._content_words
        return totals[end] - totals[start]

    @cached_property
    def _words(self) -> list[int]:
        # To a reader, the treebank's "John 's" is one word.
        counted = (is_word(word) and tokens_of(word) not in _CLITICS for word in self.instance.words)
        return list(accumulate(counted, initial=0))

    @cached_property
    def _content_words(self) -> list[int]:
        counted = (any(is_word(t) and t not in SMALL_WORDS for t in tokens_of(word)) for word in self.instance.words)
        return list(accumulate(counted, initial=0))
