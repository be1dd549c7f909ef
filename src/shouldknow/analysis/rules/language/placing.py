"""From "these things are in that place" to a condition.

Everyday words leave things open: is a word that is "two words before" X separated from it by one word or by two?
Each claim lists its senses, the most literal first, and takes the first that is true of the writer's own item.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from shouldknow.analysis.rules import forms
from shouldknow.analysis.rules.execution import holds
from shouldknow.analysis.rules.forms import Condition, Count, Counting, Mark, Near, Side, Thing
from shouldknow.analysis.rules.passage import Passage


class Senseless(Exception):
    """The words fit the grammar, but say nothing that a rule can check."""


@dataclass(frozen=True)
class Group:
    """What "'a', 'b' or 'c'" stands for."""

    things: tuple[Thing, ...]
    any: bool = False
    negated: bool = False
    alone: bool = False
    """As in "only 'of' is between them"."""
    pronoun: bool = False
    """It was "they", which may mean the last two things named."""

    def each(self, condition: Callable[[Thing], Condition]) -> Condition:
        # "Neither 'a' nor 'b'" and "no 'a' and 'b'" both forbid each of them.
        joined = (forms.any_of if self.any or self.negated else forms.all_of)(map(condition, self.things))
        return forms.negation(joined) if self.negated else joined


_THEY = Group(forms.ROLES, pronoun=True)


@dataclass(frozen=True)
class Distance:
    senses: tuple[Count, ...] = (forms.ANY,)
    """The first counts the words in between. The others hold for "n words before" only."""
    direct: bool = False


@dataclass(frozen=True)
class Place:
    kind: Literal["between", "beside", "inside", "outside"]
    anchors: Group | None = None
    """None where the writer left them to be understood."""
    side: Side = Side.EITHER
    distance: Distance | None = None
    at: Literal["anywhere", "start", "end", "all"] = "anywhere"
    times: Count = forms.SOME
    negated: bool = False


class Claims:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._last_pair: tuple[Thing, Thing] | None = None

    def first_true(self, senses: Iterable[Condition], *, denied: bool = False) -> Condition:
        """Return the first reading that is true of the item. What is denied is taken literally."""
        senses = list(senses)
        return senses[0] if denied else next((sense for sense in senses if holds(sense, self._passage)), senses[0])

    def placed(self, group: Group, place: Place) -> Condition:
        denied = group.negated or place.negated
        if place.kind == "beside" and place.anchors is None and place.side is Side.EITHER and len(group.things) == 2:
            condition = self.pair_apart(group, place.distance or Distance(), denied=denied)
            return forms.negation(condition) if denied else condition
        # "'a' and 'b' are not before X" denies each.
        group = replace(group, negated=group.negated != place.negated)
        return group.each(lambda thing: self._placed(thing, place, alone=group.alone, denied=denied))

    def pair_apart(self, pair: Group | None, distance: Distance, *, denied: bool = False) -> Condition:
        pairs = [self._last_pair] if self._last_pair and (pair or _THEY).pronoun else []
        pairs.append(self.ends(Place("between", pair)))
        return self.first_true((self.apart(*two, Side.EITHER, distance, denied=denied) for two in pairs), denied=denied)

    def apart(self, thing: Thing, anchor: Thing, side: Side, distance: Distance, *, denied: bool = False) -> Condition:
        if thing == anchor and isinstance(thing, Mark):
            raise Senseless
        if side is not Side.BEFORE and (thing, anchor) == forms.ROLES[::-1]:
            thing, anchor, side = anchor, thing, Side.BEFORE if side is Side.AFTER else side
        countings = [Counting.WORDS, Counting.WITH_PUNCTUATION]
        if distance.direct and forms.Phrase in (type(thing), type(anchor)):
            countings.append(Counting.CONTENT)
        senses = ((gap, counting) for gap in distance.senses for counting in countings)
        nears = (Near(thing=thing, anchor=anchor, side=side, gap=gap, counting=counting) for gap, counting in senses)
        return self.first_true(nears, denied=denied)

    def ends(self, place: Place) -> tuple[Thing, Thing]:
        things = (place.anchors or _THEY).things
        if len(things) != 2 or (things[0] == things[1] and things[0] in forms.ROLES):
            raise Senseless
        return forms.ROLES if set(things) == set(forms.ROLES) else (things[0], things[1])

    def _placed(self, thing: Thing, place: Place, *, alone: bool, denied: bool) -> Condition:
        named = place.anchors.things if place.anchors and place.kind == "beside" else ()
        self._last_pair = (thing, named[0]) if len(named) == 1 else None
        if place.kind == "between":
            return self.first_true(self._between(thing, place, alone), denied=denied)
        if place.kind == "outside":
            between = forms.Occurs(thing=thing, between=self.ends(place))
            return forms.all_of([forms.Occurs(thing=thing), forms.negation(between)])
        if place.kind == "inside":
            return (place.anchors or Group((Mark.TEXT,))).each(lambda whole: self._inside(thing, whole, place))
        anchors = place.anchors or Group(tuple(r for r in forms.ROLES if r != thing and self._passage.marked(r)), True)
        if not anchors.things:
            raise Senseless
        distance = place.distance or Distance()
        each = anchors.each(lambda anchor: self.apart(thing, anchor, place.side, distance, denied=denied))
        if anchors.any or len(anchors.things) == 1 or not place.distance or denied or anchors.negated:
            return each
        # "Right before X and Y" can only be right before the nearer of them.
        sided = anchors.each(lambda anchor: self.apart(thing, anchor, place.side, Distance()))
        nearer = replace(anchors, any=True).each(lambda anchor: self.apart(thing, anchor, place.side, distance))
        return self.first_true([each, forms.all_of([sided, nearer])])

    def _between(self, thing: Thing, place: Place, alone: bool) -> Iterator[Condition]:
        ends = self.ends(place)
        if thing in ends and thing in forms.ROLES:
            raise Senseless
        between = forms.Occurs(thing=thing, between=ends, times=place.times)
        direct = place.distance is not None and place.distance.direct
        if (alone or direct) and isinstance(thing, forms.Phrase):
            lengths = (self._passage.count(*span) for span in self._passage.find(thing.text))
            gap = Count(most=next(lengths, len(thing.text.split())))
            yield forms.all_of([between, Near(thing=ends[0], anchor=ends[1], gap=gap)])
        if place.distance and not direct:
            yield forms.all_of([between, self.apart(*ends, Side.EITHER, place.distance)])
            close = (self.apart(thing, end, Side.EITHER, place.distance) for end in ends)
            yield forms.all_of([between, forms.any_of(close)])
        else:
            yield between

    def _inside(self, thing: Thing, whole: Thing, place: Place) -> Condition:
        if not isinstance(whole, Mark) or thing == whole:
            raise Senseless
        if whole is not Mark.TEXT or place.at != "anywhere":
            return forms.Inside(thing=thing, whole=whole, at=place.at)
        return forms.Occurs(thing=thing, times=place.times)
