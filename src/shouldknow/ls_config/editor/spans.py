"""Character offsets as Label Studio stores them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any

from shouldknow.analysis.records import Instance, Span
from shouldknow.analysis.words import spans_of
from shouldknow.ls_config.editor.controls import Controls
from shouldknow.ls_config.payloads import Result


def value_of(entry: Mapping[str, Any]) -> Mapping[str, Any]:
    value = entry.get("value")
    return value if isinstance(value, dict) else {}


def strings(entries: Iterable[Mapping[str, Any]], control: str | None, key: str) -> list[str]:
    """The choices or texts that a control holds in a result."""
    found = (value_of(entry).get(key) for entry in entries if control and entry.get("from_name") == control)
    return [str(one) for value in found if value for one in (value if isinstance(value, list) else [value])]


def span_labels(entry: Mapping[str, Any]) -> list[str]:
    labels = value_of(entry).get(str(entry.get("type")))
    return [str(label) for label in labels] if isinstance(labels, list) else []


def read_span(entry: Mapping[str, Any], text: str) -> Span | None:
    """A region's place in `text`, in code points. None if it has no usable offsets."""
    value = value_of(entry)
    offsets = value["globalOffsets"] if isinstance(value.get("globalOffsets"), dict) else value
    start, end, stored = offsets.get("start"), offsets.get("end"), value.get("text")
    if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end):
        return None
    if isinstance(stored, str) and text[start:end] != stored:
        # Older versions counted UTF-16 units. The stored text shows when, and decides nothing else.
        units = text.encode("utf-16-le")
        with suppress(UnicodeDecodeError):
            if units[2 * start : 2 * end].decode("utf-16-le") == stored:
                start = len(units[: 2 * start].decode("utf-16-le"))
                return start, start + len(stored)
    return (start, min(end, len(text))) if start < len(text) else None


def read_spans(entries: Iterable[Mapping[str, Any]], text: str) -> Iterator[Span]:
    return filter(None, (read_span(entry, text) for entry in entries))


def highlight_entries(instance: Instance, positions: Iterable[int], controls: Controls, *, prefix: str) -> Result:
    entries = []
    for start, end in spans_of(instance, positions):
        place: dict[str, Any] = {"start": start, "end": end}
        if controls.html:
            place = {"globalOffsets": place, "start": "", "end": "", "startOffset": 0, "endOffset": 0}
        labels = list(controls.highlight_labels[:1])
        entries.append(
            {
                "id": f"{prefix}-{start}",
                "from_name": controls.highlights,
                "to_name": controls.text,
                "type": controls.highlight_type,
                "value": place | {"text": instance.text[start:end], controls.highlight_type: labels},
            }
        )
    return entries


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


def shown_text(data: Mapping[str, Any], controls: Controls) -> str:
    """The text that the editor's offsets count in."""
    value = data.get(controls.field)
    text = str(value) if isinstance(value, str | int | float) else ""
    if not controls.html:
        return text
    parser = _TextContent()
    parser.feed(text.replace("\r\n", "\n"))
    parser.close()
    return "".join(parser.parts)
