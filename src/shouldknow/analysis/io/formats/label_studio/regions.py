"""The texts that the editor shows, and spans in them with offsets as Label Studio stores them."""

from collections.abc import Iterable, Iterator, Mapping
from html.parser import HTMLParser
from typing import Any

from shouldknow.analysis.core.records import Span
from shouldknow.analysis.core.text import in_code_points
from shouldknow.analysis.io.formats.annotations.fields import plain
from shouldknow.analysis.io.formats.base import whole_number

Entry = Mapping[str, Any]


def value_of(entry: Entry) -> Mapping[str, Any]:
    """Return an entry's `value`, which is empty if a script stored something else there."""
    value = entry.get("value")
    return value if isinstance(value, dict) else {}


def strings(entries: Iterable[Entry], control: str | None, key: str) -> list[str]:
    """Return the choices or texts that a control holds in a result."""
    found = (value_of(entry).get(key) for entry in entries if control and entry.get("from_name") == control)
    return [str(one) for value in found if value for one in (value if isinstance(value, list) else [value])]


def read_span(entry: Entry, text: str) -> Span | None:
    """Return a region's place in `text`, in code points, or None if it has no usable offsets."""
    value = value_of(entry)
    offsets = value["globalOffsets"] if isinstance(value.get("globalOffsets"), dict) else value
    start, end, stored = whole_number(offsets.get("start")), whole_number(offsets.get("end")), value.get("text")
    if start is None or end is None:
        return None
    if "startOffset" in offsets:
        return _in_paragraphs(text.split("\n"), start, end, value)
    if not 0 <= start < end:
        return None
    start, end = in_code_points((start, end), text, stored)
    return (start, min(end, len(text))) if start < len(text) else None


def _in_paragraphs(lines: list[str], first: int, last: int, value: Mapping[str, Any]) -> Span | None:
    start, end = whole_number(value.get("startOffset")), whole_number(value.get("endOffset"))
    if start is None or end is None or min(start, end) < 0 or not 0 <= first <= last < len(lines):
        return None
    if first == last:
        start, end = in_code_points((start, end), lines[first], plain(value.get("text")).replace("\n", " ") or None)
    start, end = (sum(map(len, lines[:n])) + n + min(at, len(lines[n])) for n, at in ((first, start), (last, end)))
    return (start, end) if start < end else None


def read_spans(entries: Iterable[Entry], text: str) -> Iterator[Span]:
    """Yield the places of the regions that have usable offsets."""
    return filter(None, (read_span(entry, text) for entry in entries))


def is_dialogue(value: object) -> bool:
    """Return whether a field of a task holds what `Paragraphs` shows."""
    return isinstance(value, list) and bool(value) and all(isinstance(turn, dict) for turn in value)


def shown_text(value: Any, kind: str, text_key: str) -> str:
    """Return the text that a tag of this `kind` shows for `value`. Each paragraph of a dialogue is one line."""
    if kind == "paragraphs":
        return "\n".join(plain(turn.get(text_key)).replace("\n", " ") for turn in value) if is_dialogue(value) else ""
    return _text_of_html(plain(value)) if kind == "hypertext" else plain(value)


class _TextContent(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._in_script = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._in_script = tag == "script"
        if tag == "br":
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self._in_script = False

    def handle_data(self, data: str) -> None:
        if not self._in_script:
            self.parts.append(data)


def _text_of_html(html: str) -> str:
    parser = _TextContent()
    parser.feed(html.replace("\r\n", "\n"))
    parser.close()
    return "".join(parser.parts)
