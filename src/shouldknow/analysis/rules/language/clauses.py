"""The meaning of whole clauses, as logical forms. Each public method is named after a grammar rule."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from shouldknow.analysis.rules import forms
from shouldknow.analysis.rules.forms import Chain, Condition, Mark, Side, Thing
from shouldknow.analysis.rules.language.constituents import NEARBY, Constituents, Parts, Predicate
from shouldknow.analysis.rules.language.lexing import Lexeme
from shouldknow.analysis.rules.language.placing import Claims, Distance, Group, Place, Senseless
from shouldknow.analysis.rules.passage import Passage

_GIVEN = [forms.Occurs(thing=role) for role in forms.ROLES]
"""True of every item, as in "X and Y are in the same sentence"."""
_OPPOSITE = {Side.BEFORE: Side.AFTER, Side.AFTER: Side.BEFORE}


class Clauses(Constituents):
    def __init__(self, lexemes: Sequence[Lexeme], passage: Passage) -> None:
        super().__init__(lexemes)
        self._claims = Claims(passage)
        self._subject = Group(forms.ROLES)
        """Of the last clause that more may be said about."""

    def both(self, children: list[Condition]) -> Condition:
        whole = forms.all_of(children)
        parts = [part for part in (whole.parts if isinstance(whole, forms.AllOf) else (whole,)) if part not in _GIVEN]
        if not parts:
            raise Senseless
        return forms.all_of(parts)

    start = both

    def either(self, children: list[Any]) -> Condition:
        return forms.any_of(children[::2])

    def denial(self, children: list[Any]) -> Condition:
        return forms.negation(children[1])

    def statement(self, children: list[Any]) -> Condition:
        group, predicates = children[0], children[-1]
        claims: list[tuple[Group, Predicate]] = []
        for predicate in predicates:
            earlier = claims[-1][1].place if claims else None
            if earlier and (merged := _merged(earlier, predicate)):
                claims[-1] = claims[-1][0], replace(claims[-1][1], place=merged)
                continue
            if earlier and earlier.anchors and _about_the_anchor(earlier, predicate):
                group = Group(earlier.anchors.things[-1:]) if earlier.kind == "beside" else group
            claims.append((group, predicate))
        alternatives: list[list[Condition]] = []
        for group, predicate in claims:
            alternatives += [[]] if predicate.link == "or" or not alternatives else []
            alternatives[-1].append(self._placed(group, predicate.place))
        # "Neither before X nor after Y" denies both.
        if len(claims) > 1 and claims[0][1].place.negated and all(p.link == "or" for _, p in claims[1:]):
            return forms.all_of(self._placed(g, replace(p.place, negated=True)) for g, p in claims)
        return forms.any_of(map(forms.all_of, alternatives))

    def continued(self, children: list[Any]) -> Condition:
        return forms.all_of([children[0], self.statement([self._subject, children[-1]])])

    def fronted(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        return self.statement([parts.first(Group), [Predicate(children[0]), *parts.all(Predicate)]])

    def possessing(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        owner, things = parts.all(Group)
        first, *others = children[-1]
        place = replace(first.place, anchors=first.place.anchors or owner, negated=parts.has("NOT"))
        return self.statement([things, [replace(first, place=place), *others]])

    def surrounding(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        *ends, things = _groups(children)
        self._subject = _together(ends)
        place = Place("between", self._subject, negated=parts.has("NOT"))
        return self.statement([things, [Predicate(place), *parts.all(Predicate)]])

    def counting(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        place, owners = parts.first(Place) or Place("between"), _groups(children)
        place = replace(place, anchors=place.anchors or (_together(owners) if owners else None))
        distance = Distance(parts.first(Distance).senses[:1])
        if place.kind == "between":
            return self._claims.pair_apart(place.anchors, distance)
        if place.kind == "inside" and place.at == "anywhere" and place.anchors:
            return self.long([place.anchors, distance])
        if place.kind != "beside" or place.side is Side.EITHER or not place.anchors or place.distance:
            raise Senseless
        edge = Mark.START if place.side is Side.BEFORE else Mark.END
        return place.anchors.each(lambda anchor: self._claims.apart(anchor, edge, _OPPOSITE[place.side], distance))

    def long(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        return forms.Long(whole=parts.first(Group).things[0], words=parts.first(Distance).senses[0])

    def filling(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        return self._placed(_groups(children)[0], replace(parts.first(Place), negated=parts.has("NOT")))

    def containing(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        *whole, things = parts.all(Group)
        self._subject = things if not whole or whole[0].things == (Mark.TEXT,) else whole[0]
        place = Place("inside", whole[0] if whole else None, negated=parts.has("NOT"))
        if parts.has("STARTS", "ENDS"):
            place = replace(place, at="start" if parts.has("STARTS") else "end")
        return self._claims.placed(things, place if parts.has("HAS", "STARTS", "ENDS") else replace(place, at="all"))

    def types(self, children: list[Any]) -> list[str]:
        return Parts(children).values("TYPE")

    def typing(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        group, types = parts.first(Group), parts.first(list)
        self._subject = group
        group = replace(group, negated=group.negated != parts.has("NOT"))
        return group.each(lambda role: forms.any_of(self._typed(role, type, group.negated) for type in types))

    def comparing_types(self, children: list[Any]) -> Condition:
        parts = Parts(children)
        self._subject = parts.first(Group)
        return forms.SameType() if parts.has("SAME") != parts.has("NOT") else forms.negation(forms.SameType())

    def mentioning(self, children: list[Any]) -> Condition:
        return self._claims.placed(children[0], Place("inside", negated=Parts(children).has("NOT")))

    def in_a_row(self, children: list[Any]) -> Condition:
        groups = _groups(children)
        if any(group.any or group.negated for group in groups):
            raise Senseless
        things = [thing for group in groups for thing in group.things]
        row = Chain(parts=tuple(p for thing in things for p in (thing.parts if isinstance(thing, Chain) else (thing,))))
        senses: list[Condition] = [forms.Occurs(thing=row)]
        if len(things) == 2:
            role = Parts(children).first(Mark)
            other = things[things[0] == role]
            senses.append(
                forms.Inside(thing=other, whole=role, at="all" if isinstance(other, forms.Phrase) else "start")
            )
        in_order = (self._claims.apart(a, b, Side.BEFORE, NEARBY) for a, b in pairwise(things))
        return self._claims.first_true([*senses, forms.all_of(in_order)])

    def _typed(self, role: Any, type: str, denied: bool) -> Condition:
        senses: list[Condition] = [forms.Typed(role=role, type=type)]
        if type == "number":
            senses.append(forms.Inside(thing=Mark.NUMBER, whole=role))
        return self._claims.first_true(senses, denied=denied)

    def _placed(self, group: Group, place: Place) -> Condition:
        condition = self._claims.placed(group, place)
        if place.kind != "inside" or place.at == "anywhere" or place.anchors or group.things[0] not in forms.ROLES:
            return condition
        # "X comes first": in the text, or only of the two entities?
        side = Side.BEFORE if place.at == "start" else Side.AFTER
        other = Group(tuple(role for role in forms.ROLES if role != group.things[0]))
        ordered = self._claims.placed(Group(group.things[:1]), Place("beside", other, side, negated=place.negated))
        return self._claims.first_true([ordered, condition])


def _merged(earlier: Place, predicate: Predicate) -> Place | None:
    """Return the two as one place, where the second only says how far or how often, as in "before X, by 3 words"."""
    place = predicate.place
    if predicate.link == "or" or (place.negated and not earlier.negated):
        return None
    if predicate.only_distance and earlier.kind in ("beside", "between") and not _counted(earlier):
        return replace(earlier, distance=place.distance)
    if place.times != forms.SOME and earlier.kind in ("between", "inside"):
        return replace(earlier, times=place.times)
    if earlier.times != forms.SOME and earlier.anchors is None and place.kind in ("between", "inside"):
        return replace(place, times=earlier.times, negated=earlier.negated)
    halves = Side.EITHER in (earlier.side, place.side) and None in (earlier.anchors, place.anchors)
    if earlier.kind == place.kind == "beside" and predicate.link == "" and halves:
        side = place.side if earlier.side is Side.EITHER else earlier.side
        anchors, distance = earlier.anchors or place.anchors, earlier.distance or place.distance
        return replace(earlier, anchors=anchors, side=side, distance=distance)
    if place in (Place("inside"), Place("inside", Group((Mark.TEXT,)))) and earlier.at == "anywhere":
        return earlier
    return None


def _counted(place: Place) -> bool:
    return place.distance is not None and not place.distance.direct


def _about_the_anchor(earlier: Place, predicate: Predicate) -> bool:
    """True after "which" and "then", and for the second step of "X followed by 'x' followed by Y"."""
    place = predicate.place
    chained = predicate.link == "" and place.kind == "beside" and place.side is earlier.side is not Side.EITHER
    return predicate.link == "anchor" or chained


def _groups(children: Sequence[Any]) -> list[Group]:
    return [child if isinstance(child, Group) else Group((child,)) for child in Parts(children).all(Group | Mark)]


def _together(groups: Sequence[Group]) -> Group:
    things: tuple[Thing, ...] = tuple(thing for group in groups for thing in group.things)
    return groups[0] if len(groups) == 1 else Group(things)
