"""What one person marked on one text, and which of their spans are highlights."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Span
from shouldknow.analysis.io.formats.base import NotInFile
from shouldknow.analysis.io.formats.tables.grid import key_of

LeaveOut = Callable[[str, str], None]
"""Told a noun and a reason for each thing that is not read."""

_EVIDENCE = re.compile(
    r"((\w+_)?(rationale|evidence|highlight|justification)|reason|trigger|cue)s?(_(span|word|phrase|label|text)s?)?"
)


class Region(NamedTuple):
    span: Span
    type: str
    control: str = ""
    """The Label Studio control that it was made with."""


class Link(NamedTuple):
    """A drawn relation. An end is None if its region was deleted or is not in the text."""

    head: Region | None
    tail: Region | None
    labels: Sequence[str]
    two_way: bool = False


class Markup(NamedTuple):
    labels: Sequence[str] = ()
    regions: Sequence[Region] = ()
    links: Sequence[Link] = ()
    why: str = ""


@dataclass(frozen=True)
class Support:
    """The controls and span labels whose regions are highlights."""

    controls: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()
    named: bool = False
    """The user chose them."""
    entity_types: frozenset[str] = frozenset()

    def covers(self, region: Region) -> bool:
        """Return whether a region is a highlight."""
        return (region.control in self.controls or region.type in self.labels) and region.type not in self.entity_types

    def without_linked(self, markups: Iterable[Markup]) -> "Support":
        """Return this support less the types that anyone linked. Those are entities, whatever they are called."""
        ends = (end for markup in markups for link in markup.links for end in (link.head, link.tail))
        linked = frozenset() if self.named else frozenset(end.type for end in ends if end)
        return replace(self, labels=self.labels - linked, entity_types=self.entity_types | linked)

    @property
    def names(self) -> str:
        """The controls and labels, as `find_support` takes them."""
        return ",".join(sorted(filter(None, self.controls | self.labels)))


def find_support(kinds: Collection[tuple[str, str]], named: str | None, *, drawn: bool) -> Support:
    """Return which of the (control, label) `kinds` of span are highlights.

    `named` lists controls or labels, with commas. By default it is those with a name such as "Evidence" and,
    where there are none and no relations are `drawn`, all.
    """
    controls, labels = frozenset(kind[0] for kind in kinds), frozenset(kind[1] for kind in kinds)
    if named is not None:
        known = (controls | labels) - {""}
        names = {named} if named in known else {name.strip() for name in named.split(",")} - {""}
        if unknown := names - known:
            cause = f"There is no span label or control called {min(unknown)!r}"
            raise NotInFile(f"{cause}. There are: {', '.join(sorted(known)) or 'none'}.").of("highlights")
        return Support(controls & names, labels & names, named=True)
    # The only control of a relation project draws its entities too.
    eligible = controls if len(controls) > 1 or not drawn else ()
    found = [frozenset(name for name in names if _EVIDENCE.fullmatch(key_of(name))) for names in (eligible, labels)]
    return Support(found[0], found[1]) if any(found) or drawn else Support(controls)


def only_label(labels: Sequence[str]) -> str | None:
    """Return the label that was chosen, if any. Raises `InputError` for several."""
    if len(labels) > 1 and len(distinct := dict.fromkeys(labels)) > 1:
        raise InputError(
            f"one item has several labels ({', '.join(distinct)}), and shouldknow needs one. Keep one, or ask about "
            "each label apart. In a file, --column label= reads the texts alone."
        )
    return labels[0] if labels else None
