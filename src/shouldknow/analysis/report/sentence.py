"""A text as HTML, with its entities boxed and its words coloured. The report and Label Studio share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shouldknow.analysis.alignment import WordStatus
from shouldknow.analysis.records import Instance

templates = Environment(
    loader=PackageLoader("shouldknow.analysis.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class _Piece:
    text: str
    role: str = ""
    tag: str = ""
    status: WordStatus = WordStatus.NEUTRAL


def render_sentence(instance: Instance, statuses: Sequence[WordStatus] | None = None) -> Markup:
    """HTML whose text content has one character for each of the instance's, so offsets carry over."""
    pieces = _pieces(instance, statuses or [WordStatus.NEUTRAL] * len(instance.words))
    return Markup(templates.get_template("sentence.html").render(pieces=pieces))


def _pieces(instance: Instance, statuses: Sequence[WordStatus]) -> Iterator[_Piece]:
    # An HTML parser drops NUL and folds CRLF into one character, which would shift every later offset.
    text = instance.text.replace("\r", " ").replace("\0", " ")
    roles = [(role, e) for role, e in (("subject", instance.subject), ("object", instance.object)) if e]

    def look(position: int) -> tuple[str, str, WordStatus]:
        inside = [(role, entity) for role, entity in roles if position in entity.positions]
        if not inside:
            return "", "", statuses[position]
        role, entity = min(inside, key=lambda pair: len(pair[1].positions))
        return role, f"{role} {entity.type}".strip(), WordStatus.NEUTRAL

    shown = 0
    for style, group in groupby(range(len(instance.words)), key=look):
        positions = list(group)
        start, end = instance.characters(positions[0], positions[-1] + 1)
        yield _Piece(text[shown:start])
        yield _Piece(text[start:end], *style)
        shown = end
    yield _Piece(text[shown:])
