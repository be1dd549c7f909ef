"""A logical form in plain words, so that its author can see how it was understood."""

from shouldknow.analysis.rules import forms
from shouldknow.analysis.rules.forms import Chain, Condition, Count, Counting, Mark, Phrase, Side, Thing

_MARKS = {
    Mark.SUBJECT: "the subject",
    Mark.OBJECT: "the object",
    Mark.TEXT: "the text",
    Mark.START: "the start of the text",
    Mark.END: "the end of the text",
    Mark.NUMBER: "a number",
    Mark.CAPITALISED: "a capitalised word",
    Mark.PUNCTUATION: "a punctuation mark",
}
_COUNTING = {
    Counting.WORDS: "",
    Counting.WITH_PUNCTUATION: " (counting punctuation)",
    Counting.CONTENT: " (small words aside)",
}
_INSIDE = {
    "anywhere": ("contains", "does not contain"),
    "start": ("starts with", "does not start with"),
    "end": ("ends with", "does not end with"),
    "all": ("is", "is not"),
}


def in_words(condition: Condition, *, negated: bool = False) -> str:
    """Return the condition in plain English."""
    verb = "is not" if negated else "is"
    match condition:
        case forms.Not():
            return in_words(condition.part, negated=not negated)
        case forms.AnyOf() if negated:
            return in_words(forms.all_of(map(forms.negation, condition.parts)))
        case forms.AllOf() | forms.AnyOf():
            parts = (f"({in_words(p)})" if p.kind in ("and", "or") else in_words(p) for p in condition.parts)
            joined = f", {condition.kind} ".join(parts)
            return f"it is not true that ({joined})" if negated else joined
        case forms.Occurs():
            place = "in the text" if not condition.between else f"between {_both(*condition.between)}"
            times = "" if condition.times == forms.SOME else f" {_count(condition.times, 'time')}"
            return f"{_thing(condition.thing)} {verb} {place}{times}"
        case forms.Near():
            return _near(condition, verb) + _COUNTING[condition.counting]
        case forms.Inside():
            return f"{_thing(condition.whole)} {_INSIDE[condition.at][negated]} {_thing(condition.thing)}"
        case forms.Long():
            return f"{_thing(condition.whole)} {verb} {_count(condition.words, 'word')} long"
        case forms.Typed():
            return f"{_thing(condition.role)} {verb} of type {condition.type}"
        case forms.SameType():
            return f"the subject and the object have {'different types' if negated else 'the same type'}"


def _near(near: forms.Near, verb: str) -> str:
    thing, anchor = _thing(near.thing), _thing(near.anchor)
    if near.side is Side.EITHER:
        if near.gap == forms.NONE:
            return f"{thing} {verb} next to {anchor}"
        return f"{thing} and {anchor} {verb.replace('is', 'are')} {_count(near.gap, 'word')} apart"
    how = {forms.ANY: "", forms.NONE: "directly "}.get(near.gap, f"{_count(near.gap, 'word')} ")
    return f"{thing} {verb} {how}{near.side} {anchor}"


def _count(count: Count, noun: str) -> str:
    if count.most is None:
        amount = f"at least {count.least}"
    elif count.least == count.most:
        amount = f"exactly {count.most}"
    else:
        amount = f"{count.least} to {count.most}" if count.least else f"at most {count.most}"
    return f"{amount} {noun}{'' if amount.endswith(' 1') else 's'}"


def _both(one: Thing, other: Thing) -> str:
    return f"{_thing(one)} and {_thing(other)}"


def _thing(thing: Thing) -> str:
    if isinstance(thing, Chain):
        names = {Mark.SUBJECT: "SUBJ", Mark.OBJECT: "OBJ"}
        return f"“{' '.join(p.text if isinstance(p, Phrase) else names.get(p) or f'<{p}>' for p in thing.parts)}”"
    if isinstance(thing, Phrase):
        return f"“{thing.text}”" + (f" (or “{thing.also}”)" if thing.also else "")
    return _MARKS[thing]
