"""Loading the grammar, and the vocabulary that its terminals list."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedInput
from lark.lexer import Lexer

_TERMINAL = re.compile(r"^(_?[A-Z_]+):(.*(?:\n +\|.*)*)", re.MULTILINE)
_ENTRY = re.compile(r'"((?:\\"|[^"])+)"')


class _Ready(Lexer):
    """Passes on terminals that are already known. Each token's value is its position."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, text: str) -> Iterator[Token]:  # type: ignore[override]
        return (Token(terminal, str(position)) for position, terminal in enumerate(text.split()))


@cache
def _source() -> str:
    return files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")


@cache
def vocabulary() -> dict[tuple[str, ...], str]:
    """Return each entry's terminal, by its words."""
    return {
        tuple(entry.replace('\\"', '"').split()): terminal
        for terminal, entries in _TERMINAL.findall(_source())
        for entry in _ENTRY.findall(entries)
    }


@cache
def _parser() -> Lark:
    return Lark(_source(), parser="earley", lexer=_Ready, ambiguity="resolve", maybe_placeholders=False)


@lru_cache(maxsize=4096)
def parse(terminals: tuple[str, ...]) -> Tree | int:
    """Return the tree, or the position of the first terminal that cannot be read."""
    try:
        return _parser().parse(" ".join(terminals))
    except UnexpectedInput as error:
        position = str(getattr(error, "token", ""))
        return int(position) if position.isdigit() else len(terminals) - 1
