"""The logical forms: what a rule can say about an instance. They are data, and never code."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Mark(StrEnum):
    """Something in an instance that is not named by its words."""

    SUBJECT = "subject"
    OBJECT = "object"
    TEXT = "text"
    START = "start"
    END = "end"
    NUMBER = "number"
    CAPITALISED = "capitalised"
    PUNCTUATION = "punctuation"


ROLES = (Mark.SUBJECT, Mark.OBJECT)


class Phrase(Frozen):
    text: str
    also: str = ""
    """How the rule's own sentence spells it, where that differs."""


class Chain(Frozen):
    """Things in a row, with nothing between them."""

    parts: tuple[Phrase | Mark, ...] = Field(min_length=1)


Thing = Phrase | Chain | Mark


class Count(Frozen):
    least: int = 0
    most: int | None = None

    def missed_by(self, number: int) -> int:
        return max(self.least - number, 0 if self.most is None else number - self.most, 0)


ANY, NONE, SOME = Count(), Count(most=0), Count(least=1)


class Side(StrEnum):
    BEFORE = "before"
    AFTER = "after"
    EITHER = "either"


class Counting(StrEnum):
    """Which words count towards a distance."""

    WORDS = "words"
    WITH_PUNCTUATION = "with_punctuation"
    CONTENT = "content"


class Occurs(Frozen):
    kind: Literal["occurs"] = "occurs"
    thing: Thing
    between: tuple[Thing, Thing] | None = None
    """In either order. None is anywhere in the text."""
    times: Count = SOME


class Near(Frozen):
    """Order and distance."""

    kind: Literal["near"] = "near"
    thing: Thing
    anchor: Thing
    side: Side = Side.EITHER
    gap: Count = ANY
    """The number of words between the two."""
    counting: Counting = Counting.WORDS


class Inside(Frozen):
    kind: Literal["inside"] = "inside"
    thing: Thing
    whole: Mark
    at: Literal["anywhere", "start", "end", "all"] = "anywhere"


class Long(Frozen):
    kind: Literal["long"] = "long"
    whole: Mark
    words: Count


class Typed(Frozen):
    kind: Literal["typed"] = "typed"
    role: Mark
    type: str


class SameType(Frozen):
    kind: Literal["same_type"] = "same_type"


class Not(Frozen):
    kind: Literal["not"] = "not"
    part: "Condition"


class AllOf(Frozen):
    kind: Literal["and"] = "and"
    parts: tuple["Condition", ...] = Field(min_length=2)


class AnyOf(Frozen):
    kind: Literal["or"] = "or"
    parts: tuple["Condition", ...] = Field(min_length=2)


Condition = Annotated[
    Occurs | Near | Inside | Long | Typed | SameType | Not | AllOf | AnyOf, Field(discriminator="kind")
]


def all_of(conditions: Iterable[Condition]) -> Condition:
    """Return the conjunction of the conditions."""
    return _joined(AllOf, conditions)


def any_of(conditions: Iterable[Condition]) -> Condition:
    """Return the disjunction of the conditions."""
    return _joined(AnyOf, conditions)


def negation(condition: Condition) -> Condition:
    """Return the opposite condition."""
    return condition.part if isinstance(condition, Not) else Not(part=condition)


def _joined(join: type[AllOf] | type[AnyOf], conditions: Iterable[Condition]) -> Condition:
    parts = tuple(dict.fromkeys(p for c in conditions for p in (c.parts if isinstance(c, join) else (c,))))
    return parts[0] if len(parts) == 1 else join(parts=parts)


def needed_phrases(condition: Condition) -> frozenset[Phrase]:
    """Return phrases of which the text must hold one for the condition to have a chance, if there are such."""
    match condition:
        case AllOf():
            return next(filter(None, map(needed_phrases, condition.parts)), frozenset())
        case AnyOf():
            needs = [needed_phrases(part) for part in condition.parts]
            return frozenset().union(*needs) if all(needs) else frozenset()
        case Not():
            return frozenset()
        case Occurs() if condition.times.least == 0:
            return frozenset()
    return frozenset(list(phrases_of(condition))[:1])


def phrases_of(condition: Condition) -> Iterator[Phrase]:
    """Return the phrases that a condition looks for. Those that it forbids are left out."""
    things: tuple[Thing, ...] = ()
    match condition:
        case AllOf() | AnyOf():
            for part in condition.parts:
                yield from phrases_of(part)
        case Occurs():
            things = (condition.thing, *(condition.between or ()))
        case Near():
            things = (condition.thing, condition.anchor)
        case Inside():
            things = (condition.thing,)
    for thing in things:
        yield from (p for p in (thing.parts if isinstance(thing, Chain) else (thing,)) if isinstance(p, Phrase))
