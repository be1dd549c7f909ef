"""The meaning of the parts of a clause: things, amounts and places. Each method is named after a grammar rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lark import Token, Transformer

from shouldknow.analysis.rules import forms
from shouldknow.analysis.rules.forms import Count, Mark, Side
from shouldknow.analysis.rules.language.lexing import Lexeme
from shouldknow.analysis.rules.language.placing import Distance, Group, Place

_FEW = 4
NEARBY = Distance((Count(most=_FEW),))
_DIRECTLY = Distance((forms.NONE,), direct=True)
_SIDES = {
    **dict.fromkeys(("BEFORE", "LEFT", "FOLLOWED"), Side.BEFORE),
    **dict.fromkeys(("AFTER", "RIGHT", "PRECEDED"), Side.AFTER),
}
_CLASSES = {"capital": Mark.CAPITALISED, "upper": Mark.CAPITALISED, "punct": Mark.PUNCTUATION}


class Parts:
    """The children of a node, looked up by terminal or by class, since most of them are optional."""

    def __init__(self, children: Sequence[Any]) -> None:
        self._children = children

    def has(self, *terminals: str) -> bool:
        return bool(self.values(*terminals))

    def values(self, *terminals: str) -> list[Any]:
        return [child.value for child in self._children if isinstance(child, Lexeme) and child.terminal in terminals]

    def all(self, kind: Any) -> list[Any]:
        return [child for child in self._children if isinstance(child, kind)]

    def first(self, kind: Any) -> Any:
        return next(iter(self.all(kind)), None)


@dataclass(frozen=True)
class Predicate:
    place: Place
    link: str = "and"
    """One of "and", "or", "" for none, and "anchor" if it is said of the last thing named, as after "which"."""
    only_distance: bool = False


def _bounded(bound: str, number: int) -> Distance:
    """Return a distance as the words in between, which are one fewer where it is counted from the word itself."""
    fewer = max(number - 1, 0)
    senses = {
        "AT_MOST": [Count(most=number)],
        "LESS": [Count(most=fewer)],
        "AT_LEAST": [Count(least=number), Count(least=fewer)],
        "MORE": [Count(least=number + 1), Count(least=number)],
        "ABOUT": [Count(least=fewer, most=number + 1)],
        "EXACTLY": [Count(least=number, most=number), Count(least=fewer, most=fewer)],
        "": [Count(least=number, most=number), Count(least=fewer, most=fewer), Count(most=number)],
    }
    return Distance(tuple(senses[bound]))


class Constituents(Transformer):
    def __init__(self, lexemes: Sequence[Lexeme]) -> None:
        super().__init__()
        self._lexemes = lexemes

    def __default_token__(self, token: Token) -> Lexeme:
        return self._lexemes[int(token)]

    def thing(self, children: list[Lexeme]) -> forms.Thing:
        last = children[-1]
        if last.terminal == "PHRASE":
            return last.value
        return next((mark for start, mark in _CLASSES.items() if last.value.startswith(start)), Mark.NUMBER)

    def role(self, children: list[Lexeme]) -> Mark:
        return Parts(children).values("ROLE")[0]

    def whole(self, children: list[Any]) -> Group:
        return Group((Parts(children).first(Mark) or Mark.TEXT,))

    def things(self, children: list[Any]) -> Group:
        parts = Parts(children)
        things = tuple(parts.all(forms.Thing))
        return Group(things, parts.has("OR", "ANY"), parts.has("NOT"), parts.has("ONLY", "EXACTLY", "NUMBER"))

    roles = mixed = ends = things

    def pair(self, children: list[Any]) -> Group:
        pronoun = any(word in ("they", "them") for word in Parts(children).values("PAIR"))
        return replace(self.things(children), things=forms.ROLES, pronoun=pronoun)

    def bound(self, children: list[Lexeme]) -> str:
        return children[0].terminal

    def amount(self, children: list[Any]) -> Distance:
        parts = Parts(children)
        bound = parts.first(str) or ("AT_MOST" if parts.has("WITHIN", "FEW") else "")
        return _bounded(bound, (parts.values("NUMBER") or [_FEW])[0])

    def bound_last(self, children: list[Lexeme]) -> Distance:
        return _bounded(children[-1].terminal, children[-2].value)

    def interval(self, children: list[Any]) -> Distance:
        least, most = sorted(Parts(children).values("NUMBER"))
        return Distance((Count(least=least, most=most), Count(least=max(least - 1, 0), most=most)))

    def two_bounds(self, children: list[Any]) -> Distance:
        parts = Parts(children)
        counts = [_bounded(*pair).senses[0] for pair in zip(parts.all(str), parts.values("NUMBER"), strict=True)]
        most = min((count.most for count in counts if count.most is not None), default=None)
        return Distance((Count(least=max(count.least for count in counts), most=most),))

    def length(self, children: list[Any]) -> Distance:
        parts = Parts(children)
        amount = parts.first(Distance)
        if amount is None:
            return _bounded("AT_MOST", 1 if parts.has("WITHIN") else 0)
        stated = amount.senses[0]
        number = stated.least if stated.most is None else stated.most
        return next((_bounded(bound, number) for bound in ("AT_MOST", "AT_LEAST") if parts.has(bound)), amount)

    def directly(self, children: list[Any]) -> Distance:
        return _DIRECTLY

    def side(self, children: list[Lexeme]) -> Side:
        return _SIDES[children[0].terminal]

    def between(self, children: list[Any]) -> Place:
        parts = Parts(children)
        ends = parts.first(Group) or Group(2 * tuple(parts.all(forms.Thing)))
        return Place("between", ends if ends.things else None, distance=parts.first(Distance))

    def beside(self, children: list[Any]) -> Place:
        parts = Parts(children)
        distance = min(parts.all(Distance), key=lambda stated: stated.direct, default=None)
        if role := parts.first(Mark):
            return Place("beside", Group((role,)), self.side(children[-1:]), distance)
        return Place("beside", parts.first(Group), parts.first(Side) or Side.EITHER, distance)

    around = beside

    def adjacent(self, children: list[Any]) -> Place:
        return replace(self.beside(children), distance=_DIRECTLY)

    def near(self, children: list[Any]) -> Place:
        return replace(self.beside(children), distance=NEARBY)

    def window(self, children: list[Any]) -> Place:
        parts, place = Parts(children), self.beside(children)
        size = parts.first(Distance).senses[0]
        within = _bounded("LESS", size.most or size.least)
        if place.side is Side.EITHER and (parts.has("FIRST") or (parts.has("LAST") and not place.anchors)):
            edge, side = (Mark.START, Side.AFTER) if parts.has("FIRST") else (Mark.END, Side.BEFORE)
            return Place("beside", Group((edge,)), side, within)
        side = parts.first(Side) or (Side.AFTER if parts.has("NEXT") else Side.BEFORE)
        return replace(place, side=side, distance=within)

    def inside(self, children: list[Any]) -> Place:
        return Place("inside", Parts(children).first(Group))

    def at_edge(self, children: list[Any]) -> Place:
        return replace(self.inside(children), at="start" if Parts(children).has("STARTS", "FIRST") else "end")

    def outside(self, children: list[Any]) -> Place:
        return Place("outside", Parts(children).first(Group))

    def spacing(self, children: list[Distance]) -> Predicate:
        return Predicate(Place("beside", distance=children[0]), only_distance=True)

    def times(self, children: list[Any]) -> Place:
        parts = Parts(children)
        bound = next((name for name in ("AT_LEAST", "AT_MOST", "MORE", "LESS") if parts.has(name)), "")
        amount = parts.first(Distance) or _bounded(bound, 1 if parts.has("ONCE") else 2)
        return Place("inside", times=amount.senses[0])

    def predicate(self, children: list[Any]) -> Predicate:
        last = children[-1] if isinstance(children[-1], Predicate) else Predicate(children[-1])
        return replace(last, place=replace(last.place, negated=Parts(children).has("NOT")))

    def joined(self, children: list[Any]) -> Predicate:
        return replace(children[-1], link="or" if Parts(children).has("OR") else "and")

    def juxtaposed(self, children: list[Predicate]) -> Predicate:
        return replace(children[0], link="")

    predicate_of_distance = juxtaposed

    def about_the_anchor(self, children: list[Any]) -> Predicate:
        return replace(children[-1], link="anchor")

    def and_then(self, children: list[Any]) -> Predicate:
        distance = _DIRECTLY if Parts(children).has("DIRECTLY") else None
        return Predicate(Place("beside", children[-1], Side.BEFORE, distance), link="anchor")

    def predicates(self, children: list[Predicate]) -> list[Predicate]:
        return children

    def slot(self, children: list[Any]) -> Place:
        """Return the place of whatever is "the second word after X"."""
        parts, place = Parts(children), children[-1]
        numbers, ordinals = parts.values("NUMBER"), parts.values("ORDINAL")
        single = parts.values("WORDS")[0] in ("word", "token") or parts.has("ONLY", "FIRST", "LAST", "NEXT")
        if place.kind == "inside" and parts.has("FIRST", "LAST"):
            return replace(place, at="start" if parts.has("FIRST") else "end")
        if place.kind == "between" and (ordinals or parts.has("FIRST", "LAST")):
            return place
        if ordinals:
            return replace(place, distance=_bounded("EXACTLY", max(ordinals[0] - 1, 0)))
        if numbers:
            return replace(place, distance=_bounded("AT_MOST", numbers[-1]))
        return replace(place, distance=place.distance or _DIRECTLY) if single else place
