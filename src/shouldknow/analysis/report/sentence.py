"""A text as HTML, with its entities boxed and its words coloured. The report and Label Studio share it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.metrics.alignment import WordStatus

templates = Environment(
    loader=PackageLoader("shouldknow.analysis.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_EXCERPT_WORDS = 70


class TextPiece(NamedTuple):
    text: str
    role: str = ""
    tag: str = ""
    status: WordStatus = WordStatus.NEUTRAL


def render_sentence(instance: Instance, statuses: Sequence[WordStatus] | None = None) -> Markup:
    """HTML whose text content has one character for each of the instance's, so offsets carry over."""
    return _render(pieces_of(instance, statuses or [WordStatus.NEUTRAL] * instance.word_count))


def render_excerpt(instance: Instance, statuses: Sequence[WordStatus], *, around: int) -> Markup:
    """Render a short text whole, and of a long one the words near the position `around`."""
    window = excerpt_around(size := instance.word_count, around)
    shown = pieces_of(instance, statuses, window)
    return _render([TextPiece("… " * (window.start > 0)), *shown, TextPiece(" …" * (window.stop < size))])


def excerpt_around(size: int, position: int) -> range:
    """Return which of a text's `size` words an excerpt shows."""
    first = max(0, min(position - _EXCERPT_WORDS // 2, size - _EXCERPT_WORDS))
    return range(first, min(size, first + _EXCERPT_WORDS))


def pieces_of(instance: Instance, statuses: Sequence[WordStatus], window: range | None = None) -> Iterator[TextPiece]:
    """Cut the text, or the words in `window`, wherever its look changes."""
    # An HTML parser drops NUL and folds CRLF into one character, which would shift every later offset.
    text, offsets = instance.text.replace("\r", " ").replace("\0", " "), instance.offsets
    looks: list[WordStatus | tuple[str, str]] = list(statuses)
    roles = [(role, e) for role, e in (("object", instance.object), ("subject", instance.subject)) if e]
    # Where entities overlap, the shorter is drawn last, and shows.
    for role, entity in sorted(roles, key=lambda pair: pair[1].start - pair[1].end):
        looks[entity.start : entity.end] = [(role, f"{role} {entity.type}".strip())] * (entity.end - entity.start)
    shown, stop = instance.characters(window.start, window.stop) if window else (0, len(text))
    first = window.start if window else 0
    for look, group in groupby(looks[first : window.stop if window else None]):
        last = first + len(list(group))
        if look is not WordStatus.NEUTRAL:
            start, end = offsets[first][0], offsets[last - 1][1]
            yield TextPiece(text[shown:start])
            yield (
                TextPiece(text[start:end], *look)
                if isinstance(look, tuple)
                else TextPiece(text[start:end], "", "", look)
            )
            shown = end
        first = last
    yield TextPiece(text[shown:stop])


def _render(pieces: Iterable[TextPiece]) -> Markup:
    return Markup(templates.get_template("sentence.html").render(pieces=pieces))
