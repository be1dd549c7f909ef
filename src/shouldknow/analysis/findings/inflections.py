"""Which words are forms of one word."""

from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer


@lru_cache(4096)
def stem(word: str) -> str:
    """Return the English stem of a word in lower case. Most words of other languages are their own."""
    return str(snowballstemmer.stemmer("english").stemWord(word))


def stems(words: Iterable[str]) -> set[str]:
    """Return the words' stems."""
    return set(map(stem, words))
