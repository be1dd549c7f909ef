"""From the pieces of an explanation to the grammar's terminals."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import regex

from shouldknow.analysis.rules.forms import Mark, Phrase
from shouldknow.analysis.rules.language import naming
from shouldknow.analysis.rules.language.grammar import vocabulary
from shouldknow.analysis.rules.language.naming import Words
from shouldknow.analysis.rules.language.phrases import misspells, thing_quoted
from shouldknow.analysis.rules.language.quotes import PLACEHOLDER, Piece, pieces_of
from shouldknow.analysis.rules.passage import NUMBERS, Passage, is_word, tokens_of

UNKNOWN = "UNKNOWN"
_LONGEST_ENTRY = 6
_LONGEST_NUMBER = 6
_ORDINALS = ["second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_MARKS = {
    **{"comma": ",", "commas": ",", "period": ".", "full stop": ".", "colon": ":", "semicolon": ";", "hyphen": "-"},
    **{"dash": "-", "apostrophe": "'", "apostrophe s": "'s", "question mark": "?", "exclamation mark": "!"},
    **{"exclamation point": "!", "parenthesis": "(", "open parenthesis": "(", "slash": "/", "dollar sign": "$"},
}
_CONTRACTED = {"n't": "not", "n’t": "not", "ca": "can", "wo": "will"}
_WITHOUT_APOSTROPHE = ("isnt", "arent", "doesnt", "dont", "wasnt", "cant", "didnt")
_PLACEHOLDER = regex.compile(PLACEHOLDER)

Entry = tuple[str, Any]


@dataclass(frozen=True)
class Lexeme:
    terminal: str
    value: Any
    start: int
    end: int
    written: str
    """As it stands in the explanation, in lower case."""

    @property
    def bare(self) -> bool:
        """Whether it is a phrase without quotation marks."""
        return self.terminal == "PHRASE" and self.value == Phrase(text=self.written)


@dataclass(frozen=True, kw_only=True)
class Guess:
    """One way to take what an explanation leaves open."""

    swapped: bool = False
    """X is the object."""
    respell: bool = False
    """A quoted phrase may be misspelled."""
    names: bool = True
    """An entity's own words stand for that entity."""
    unquoted: int = 1
    """Which words of the item are phrases without quotation marks. 0: none. 1: those that the grammar does not
    know. 2: also any after "the word". 3: also the known words around them."""


@cache
def _fixed_entries() -> dict[Words, Entry]:
    entries: dict[Words, Entry] = {words: (terminal, words[0]) for words, terminal in vocabulary().items()}
    entries |= {(word,): ("NUMBER", n) for word, n in NUMBERS.items()}
    entries |= {(word,): ("ORDINAL", n) for n, word in enumerate(_ORDINALS, 2)}
    entries |= {tuple(name.split()): ("PHRASE", Phrase(text=mark)) for name, mark in _MARKS.items()}
    entries |= {(word,): ("NOT", word) for word in _WITHOUT_APOSTROPHE}
    return entries | {("single",): ("NUMBER", 1)}


class Lexer:
    def __init__(self, explanation: str, passage: Passage) -> None:
        self._explanation, self._passage = explanation, passage
        self._pieces = list(pieces_of(explanation, lambda text: bool(passage.find(text))))
        self._names = naming.entity_names(passage.instance)
        self._types = {words: ("TYPE", name) for words, name in naming.type_words(passage.instance).items()}
        self._corrected: dict[str, str] = {}

    def lex(self, guess: Guess) -> list[Lexeme]:
        roles = naming.role_words(self._passage.instance, swapped=guess.swapped)
        entries = {**self._types, **_fixed_entries(), **{words: ("ROLE", role) for words, role in roles.items()}}
        known = {word for words in entries for word in words}
        words = ["" if piece.quoted else self._spelled(piece, known) for piece in self._pieces]
        lexemes: list[Lexeme] = []
        position = 0
        while position < len(words):
            after_noun = bool(lexemes) and (lexemes[-1].terminal == "WORDS" or lexemes[-1].written == "term")
            length, entry = self._read(position, words, entries, guess, after_noun)
            start, end = self._pieces[position].start, self._pieces[position + length - 1].end
            lexemes.append(Lexeme(*entry, start, end, self._text(position, length).lower()))
            position += length
        return lexemes

    def _read(
        self, at: int, words: list[str], entries: Mapping[Words, Entry], guess: Guess, after_noun: bool
    ) -> tuple[int, Entry]:
        """Return how many pieces the next lexeme takes, and what it is."""
        piece = self._pieces[at]
        if piece.quoted:
            return 1, self._quoted(piece.text, entries, guess)
        if _PLACEHOLDER.fullmatch(piece.text):
            return 1, ("ROLE", naming.role_of_placeholder(piece.text))
        lengths = range(min(_LONGEST_ENTRY, len(words) - at), 0, -1)
        length, entry = next(
            ((n, entries[w]) for n in lengths if (w := tuple(words[at : at + n])) in entries), (0, None)
        )
        if number := regex.fullmatch(rf"([0-9]{{1,{_LONGEST_NUMBER}}})(\D*)", piece.text):
            length, entry = (length, entry) if entry else (1, ("ORDINAL" if number[2] else "NUMBER", int(number[1])))
        named, role = self._name(at) if guess.names else (0, None)
        if named > length or (named == length > 0 and entry and entry[0] == "TYPE"):
            return named, ("ROLE", role)
        run = self._run(at, words, entries, guess.unquoted, after_noun)
        if run and run >= length:
            return run, ("PHRASE", Phrase(text=self._text(at, run).lower()))
        return (length, entry) if entry else (1, (UNKNOWN if is_word(piece.text) else "FILLER", piece.text))

    def _quoted(self, text: str, entries: Mapping[Words, Entry], guess: Guess) -> Entry:
        instance, tokens = self._passage.instance, tokens_of(text)
        thing = thing_quoted(text, self._passage, respell=guess.respell)
        if isinstance(thing, Mark):
            return "ROLE", thing
        if guess.names and tokens in (tokens_of(instance.name(entity)) for entity in instance.entities):
            return "ROLE", self._names[tokens]
        entry = entries.get(tokens_of(text.replace("_", " ")))
        return entry if entry and entry[0] in ("ROLE", "TYPE") and not self._passage.find(text) else ("PHRASE", thing)

    def _name(self, at: int) -> tuple[int, Mark | None]:
        longest = max(map(len, self._names), default=0) + 1
        named = ((n, self._names.get(tokens_of(self._text(at, n)))) for n in self._unquoted(at, longest))
        return max(((n, role) for n, role in named if role), default=(0, None))

    def _run(self, at: int, words: list[str], entries: Mapping[Words, Entry], level: int, after_noun: bool) -> int:
        """Return the length of the phrase without quotation marks that starts here, if one does."""
        longest, unknown, outside = 0, False, self._passage.instance.entity_words
        for length in self._unquoted(at, 2 * _LONGEST_ENTRY) if level else ():
            word = words[at + length - 1]
            terminal = entries.get((word,), (UNKNOWN,))[0] if not word.isdigit() else "NUMBER"
            spans = self._passage.find(self._text(at, length))
            if not is_word(word) or all(outside.intersection(range(*span)) for span in spans):
                break
            if level < 3 and terminal not in (UNKNOWN, "FILLER") and (length > 1 or level < 2 or not after_noun):
                break
            unknown |= terminal == UNKNOWN
            longest = length if unknown or (after_noun and level > 1) else 0
        return longest

    def _unquoted(self, at: int, most: int) -> range:
        """Return the lengths of the stretches from here that hold no quotation."""
        ahead = [piece.quoted for piece in self._pieces[at : at + most]]
        return range(1, 1 + [*ahead, True].index(True))

    def _text(self, at: int, length: int) -> str:
        return " ".join(self._explanation[self._pieces[at].start : self._pieces[at + length - 1].end].split())

    def _spelled(self, piece: Piece, known: set[str]) -> str:
        word = piece.text.casefold().replace("’", "'")
        word = _CONTRACTED.get(word, word)
        if word in known or word in self._passage.starts or not word.isalpha():
            return word
        if word not in self._corrected:
            alike = (candidate for candidate in sorted(known) if misspells(word, candidate))
            self._corrected[word] = min(alike, key=lambda candidate: _unshared(word, candidate), default=word)
        return self._corrected[word]


def _unshared(word: str, other: str) -> int:
    """Return how many letters and pairs of letters only one of the two has."""
    parts = ({*text, *(text[n : n + 2] for n in range(len(text)))} for text in (word, other))
    return len(next(parts) ^ next(parts))
