"""The entries of a result: choices, and spans with character offsets as Label Studio stores them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from html.parser import HTMLParser
from typing import Any

from shouldknow.analysis.core.records import Span
from shouldknow.analysis.core.text import in_code_points
from shouldknow.analysis.io.formats.base import whole_number

Entry = Mapping[str, Any]

EVIDENCE = re.compile(r"rationale|evidence|highlight|reason|justif|trigger|cue", re.IGNORECASE)
"""In the name of a control or a label that marks reasons, not entities."""


def value_of(entry: Entry) -> Mapping[str, Any]:
    value = entry.get("value")
    return value if isinstance(value, dict) else {}


def strings(entries: Iterable[Entry], control: str | None, key: str) -> list[str]:
    """The choices or texts that a control holds in a result."""
    found = (value_of(entry).get(key) for entry in entries if control and entry.get("from_name") == control)
    return [str(one) for value in found if value for one in (value if isinstance(value, list) else [value])]


def span_labels(entry: Entry) -> list[str]:
    labels = value_of(entry).get(str(entry.get("type")))
    return [str(label) for label in labels] if isinstance(labels, list) else []


def read_span(entry: Entry, text: str) -> Span | None:
    """A region's place in `text`, in code points. None if it has no usable offsets."""
    value = value_of(entry)
    offsets = value["globalOffsets"] if isinstance(value.get("globalOffsets"), dict) else value
    start, end, stored = whole_number(offsets.get("start")), whole_number(offsets.get("end")), value.get("text")
    if start is None or end is None or not 0 <= start < end:
        return None
    start, end = in_code_points((start, end), text, stored)
    return (start, min(end, len(text))) if start < len(text) else None


def read_spans(entries: Iterable[Entry], text: str) -> Iterator[Span]:
    return filter(None, (read_span(entry, text) for entry in entries))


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


def text_of_html(html: str) -> str:
    """The text that the editor's offsets count in."""
    parser = _TextContent()
    parser.feed(html.replace("\r\n", "\n"))
    parser.close()
    return "".join(parser.parts)
