"""Reading one written explanation. The text is only ever matched against the grammar, never evaluated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lark.exceptions import VisitError

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.rules import forms
from shouldknow.analysis.rules.execution import holds
from shouldknow.analysis.rules.forms import Condition
from shouldknow.analysis.rules.language.clauses import Clauses
from shouldknow.analysis.rules.language.grammar import parse
from shouldknow.analysis.rules.language.lexing import UNKNOWN, Guess, Lexeme, Lexer
from shouldknow.analysis.rules.language.placing import Senseless
from shouldknow.analysis.rules.language.tidying import CONNECTIVES, tidied, without_commentary
from shouldknow.analysis.rules.passage import Passage
from shouldknow.analysis.rules.wording import in_words

MOST_CHARACTERS = 1000
MOST_TERMS = 80
"""Words and phrases that the grammar reads. Its work grows with the cube of their number."""
_MOST_UNKNOWN = 3
_GUESSES = (
    Guess(),
    Guess(respell=True),
    Guess(respell=True, swapped=True),
    Guess(respell=True, unquoted=0),
    Guess(respell=True, unquoted=2),
    Guess(respell=True, unquoted=3),
    Guess(respell=True, names=False),
)


@dataclass(frozen=True)
class Reading:
    condition: Condition | None
    """None if the text could not be parsed."""
    fires: bool = False
    """Whether the condition holds on the item that it was written for. Only then is it a rule."""
    problem: str = ""
    failed_part: str = ""
    """The words that could not be parsed, or in plain words the part that is not true of the item."""
    ignored: tuple[str, ...] = ()
    """Commentary and unknown words that were passed over."""


def read_explanation(why: str, instance: Instance) -> Reading:
    """Return the first reading of `why` that fires on `instance`. Failing that, the most literal one."""
    if len(why) > MOST_CHARACTERS:
        problem = f"It is {len(why):,} characters long, and the most is {MOST_CHARACTERS:,}. Shorten it."
        return Reading(None, problem=problem, failed_part=why[:60] + "…")
    failures = []
    for reading in _readings(why, Passage(instance)):
        if reading.fires:
            return reading
        failures.append(reading)
    return next((reading for reading in failures if reading.condition), failures[0])


def _readings(why: str, passage: Passage) -> Iterator[Reading]:
    lexer, tried = Lexer(why, passage), set()
    for guess in _GUESSES:
        lexemes, commentary = without_commentary(lexer.lex(guess))
        for commas in (True, False):
            terms = tidied(lexemes, passage.instance, commas=commas)
            key = tuple((term.terminal, term.value) for term in terms)
            if len(terms) > MOST_TERMS:
                problem = f"It has more than {MOST_TERMS} terms. Give one or two reasons."
                yield Reading(None, problem=problem, failed_part=why[terms[MOST_TERMS].start :][:60] + "…")
                return
            if key not in tried:
                tried.add(key)
                yield _read(why, terms, [x for x in lexemes if x.terminal == UNKNOWN], commentary, passage)


def _read(why: str, terms: list[Lexeme], unknown: list[Lexeme], commentary: list[Lexeme], passage: Passage) -> Reading:
    if not terms:
        return _unparsed(why.strip())
    tree = parse(tuple(term.terminal for term in terms))
    if isinstance(tree, int):
        return _unparsed(_clause_at(why, terms, tree, unknown))
    if len(unknown) > _MOST_UNKNOWN:
        return _unparsed(why[unknown[0].start : unknown[-1].end])
    try:
        condition = Clauses(terms, passage).transform(tree)
    except VisitError as error:
        if isinstance(error.orig_exc, Senseless):
            return _unparsed(why.strip())
        raise
    ignored = _stretches(why, sorted(unknown + commentary, key=lambda lexeme: lexeme.start))
    if holds(condition, passage):
        return Reading(condition, fires=True, ignored=ignored)
    if unknown:
        # The words that were passed over may be why it does not fire.
        return _unparsed(why[unknown[0].start : unknown[-1].end])
    parts = condition.parts if isinstance(condition, forms.AllOf) else (condition,)
    untrue = in_words(next(part for part in parts if not holds(part, passage)))
    return Reading(condition, False, f"This is not true of its own item: {untrue}.", untrue, ignored)


def _unparsed(part: str) -> Reading:
    problem = f"Cannot read “{part}”. Quote words of the text, and say where they are."
    return Reading(None, problem=problem, failed_part=part)


def _clause_at(why: str, terms: Sequence[Lexeme], at: int, unknown: Sequence[Lexeme]) -> str:
    """Return the text around the term that the grammar refused, from one connective to the next."""
    # A refused connective ends a clause that was not complete. At the very end, it begins one with no terms.
    at -= terms[at].terminal in CONNECTIVES and 0 < at < len(terms) - 1
    joints = [n for n, term in enumerate(terms) if term.terminal in CONNECTIVES and not _pairs_entities(terms, n)]
    first = min([terms[at].end, *(lexeme.start for lexeme in unknown)])
    start = max((terms[n].end for n in joints if terms[n].end <= first), default=0)
    end = min((terms[n].start for n in joints if n > at), default=len(why))
    return why[start:end].strip(" ,.;") or why.strip()


def _pairs_entities(terms: Sequence[Lexeme], at: int) -> bool:
    around = [term.terminal for term in terms[max(at - 2, 0) : at + 2]]
    return around in (["BETWEEN", "ROLE", "_AND", "ROLE"], ["ROLE", "_AND", "ROLE"], ["_AND", "ROLE", "_AND", "ROLE"])


def _stretches(why: str, lexemes: Sequence[Lexeme]) -> tuple[str, ...]:
    spans: list[tuple[int, int]] = []
    for lexeme in lexemes:
        joins = spans and not why[spans[-1][1] : lexeme.start].strip()
        spans.append((spans.pop()[0] if joins else lexeme.start, lexeme.end))
    return tuple(why[start:end] for start, end in spans)
