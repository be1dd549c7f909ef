"""Between the lexer and the grammar: dropping commentary, and settling words that depend on their neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.rules.forms import Mark
from shouldknow.analysis.rules.language.lexing import UNKNOWN, Lexeme
from shouldknow.analysis.rules.language.naming import role_with_type

CONNECTIVES = ("_AND", "OR", "_STOP")
_EXPANDED = {"UNLESS": ("_AND", "UNTRUE"), "WITHOUT": ("_AND", "NOT"), "LACKS": ("NOT", "HAS")}
_PLACES = {"BETWEEN", "BEFORE", "AFTER", "LEFT", "RIGHT", "PRECEDED", "FOLLOWED", "ADJACENT", "WITHIN", "APART"}
_TELLING = {"PHRASE", "WORDS", "TYPE_OF", "SURROUNDS", "LINKS", "DISTANCE", *_PLACES}
_DENIED = {"MORE": "AT_MOST", "LESS": "AT_LEAST"}
_ACTIVE = {"PRECEDED": "BEFORE", "FOLLOWED": "AFTER"}


def without_commentary(lexemes: Sequence[Lexeme]) -> tuple[list[Lexeme], list[Lexeme]]:
    """Return what is kept and what is dropped of "I chose it because …, which means that she works there"."""
    parts: list[list[Lexeme]] = [[]]
    for lexeme in lexemes:
        parts += [[]] if lexeme.terminal == "COMMENT" else []
        parts[-1].append(lexeme)
    # "'x' is before X, so X was born in Y": a conclusion may repeat the item's words, but quotes nothing.
    telling = [any(x.terminal in _TELLING and not x.bare for x in part) for part in parts]
    if not any(telling):
        telling = [any(lexeme.terminal == "PHRASE" for lexeme in part) for part in parts]
    kept: list[Lexeme] = []
    dropped: list[Lexeme] = []
    for part, tells in zip(parts, telling, strict=True):
        (kept if tells or not any(telling) else dropped).extend(part)
    return [replace(x, terminal="_STOP") if x.terminal == "COMMENT" else x for x in kept], dropped


def tidied(lexemes: Sequence[Lexeme], instance: Instance, *, commas: bool) -> list[Lexeme]:
    """Return what the grammar reads. Without `commas`, commas and brackets are dropped, and join nothing."""
    dropped = {"FILLER", UNKNOWN} | (set() if commas else {"_OPEN", "_CLOSE"})
    kept = [x for x in _in_context(lexemes) if x.terminal not in dropped and (commas or x.value != ",")]
    return _joined(_resolved(kept, instance))


def _in_context(lexemes: Sequence[Lexeme]) -> Iterator[Lexeme]:
    for at, lexeme in enumerate(lexemes):
        before = lexemes[at - 1].value if at else None
        ahead = [x for x in lexemes[at + 1 : at + 9] if x.value != ":"]
        following = ahead[0].terminal if ahead else None
        if lexeme.terminal in _EXPANDED:
            yield from (replace(lexeme, terminal=terminal) for terminal in _EXPANDED[lexeme.terminal])
        elif lexeme.terminal in _ACTIVE and not any(x.value == "by" for x in ahead) and not _passive(lexeme, before):
            yield replace(lexeme, terminal=_ACTIVE[lexeme.terminal])
        elif lexeme.written == "in" and next((x.terminal for x in ahead if x.value != "the"), None) == "ROLE":
            yield replace(lexeme, terminal="WITHIN")
        elif lexeme.written == "its" and following in ("LEFT", "RIGHT", "DIRECTLY"):
            continue
        elif lexeme.written in ("term", "text", "entity") and following in ("PHRASE", "ROLE"):
            yield replace(lexeme, terminal="WORDS")
        elif lexeme.value == "the" and lexeme.terminal == "FILLER" and before == "between" and _the_two(ahead):
            yield replace(lexeme, terminal="PAIR")
        elif not (at > 1 and lexemes[at - 2].value == "between" and before == "the" and _the_two([lexeme])):
            yield lexeme


def _passive(lexeme: Lexeme, before: object) -> bool:
    return before in ("is", "are", "was", "be") or " " in lexeme.written


def _the_two(lexemes: Sequence[Lexeme]) -> bool:
    return bool(lexemes) and lexemes[0].terminal == "NUMBER" and lexemes[0].value == 2


def _resolved(lexemes: Sequence[Lexeme], instance: Instance) -> list[Lexeme]:
    """Replace pronouns, and types that stand for an entity, by what they mean."""
    earlier: list[Lexeme] = []
    for at, lexeme in enumerate(lexemes):
        previous = earlier[-1] if earlier else None
        following = lexemes[at + 1].terminal if at + 1 < len(lexemes) else None
        if lexeme.terminal == "IT":
            lexeme = _antecedent(lexeme, earlier, following, instance)
        elif lexeme.terminal == "TYPE" and following != "ROLE" and not _names_a_type(earlier, following):
            role = role_with_type(instance, lexeme.value)
            if role:
                lexeme = replace(lexeme, terminal="ROLE", value=role)
            elif lexeme.value == "number":
                lexeme = replace(lexeme, terminal="CLASS")
        elif (lexeme.terminal == "WITHIN" and following == "WITHIN") or (
            lexeme.terminal == "SURROUNDED" and following == "BETWEEN"
        ):
            continue
        elif previous and previous.terminal == "NOT" and lexeme.terminal in _DENIED:
            lexeme = replace(lexeme, terminal=_DENIED[lexeme.terminal], start=earlier.pop().start)
        if previous and lexeme.terminal == previous.terminal == "ROLE" and lexeme.value == previous.value:
            continue
        earlier.append(lexeme)
    return earlier


def _names_a_type(earlier: Sequence[Lexeme], following: str | None) -> bool:
    """Return whether the word states a type, as in "X is a person" and unlike "the person comes first"."""
    terminals = [x.terminal for x in earlier if x.terminal not in ("NOT", "HAS", "BOTH")][-2:]
    listed = terminals in (["TYPE", "OR"], ["TYPE", "_AND"]) and following in (None, *CONNECTIVES)
    return listed or (bool(terminals) and terminals[-1] in ("ROLE", "PAIR", "TYPE_OF"))


def _antecedent(it: Lexeme, earlier: Sequence[Lexeme], following: str | None, instance: Instance) -> Lexeme:
    clause = earlier[max((n + 1 for n, x in enumerate(earlier) if x.terminal in CONNECTIVES), default=0) :]
    own = [x for x in clause if x.terminal in ("PHRASE", "ROLE")]
    if it.written == "its" or (own and own[0].terminal == "ROLE" and any(x.terminal == "HAS" for x in clause)):
        # As in "X has 'x' after it".
        candidates = own[:1] or [x for x in earlier if x.terminal == "ROLE"]
    else:
        wanted = "ROLE" if own and own[0].terminal == "PHRASE" else "PHRASE"
        others = [x for x in earlier if x.terminal in ("PHRASE", "ROLE") and x not in own]
        candidates = [x for x in others if x.terminal == wanted] or others[:1]
    if candidates and (own or following != "HAS"):
        return replace(it, terminal=candidates[-1].terminal, value=candidates[-1].value)
    if instance.subject and (own or following != "HAS"):
        return replace(it, terminal="ROLE", value=Mark.SUBJECT)
    return replace(it, terminal="TEXT")


def _joined(lexemes: Sequence[Lexeme]) -> list[Lexeme]:
    """Return one connective for each run of them, as in ", and", and none at the ends."""
    kept: list[Lexeme] = []
    for lexeme in lexemes:
        if lexeme.terminal in CONNECTIVES and (not kept or kept[-1].terminal in CONNECTIVES):
            if kept and kept[-1].terminal != "OR" and lexeme.terminal != "_AND":
                kept[-1] = lexeme
        else:
            kept.append(lexeme)
    # A lone full stop closes the text. A conjunction with nothing after it is left for the grammar to refuse.
    return kept[:-1] if kept and (kept[-1].terminal == "_STOP" or kept[-1].value == ",") else kept
