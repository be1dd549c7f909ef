"""Highlights and texts, as a labeling config's controls hold them."""

from collections.abc import Iterable, Mapping
from typing import Any

from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.core.text import spans_of
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.analysis.io.formats.label_studio.regions import text_of_html
from shouldknow.ls_config.payloads import Result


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


def shown_text(data: Mapping[str, Any], controls: Controls) -> str:
    """The text that the editor's offsets count in."""
    value = data.get(controls.field)
    text = str(value) if isinstance(value, str | int | float) else ""
    return text_of_html(text) if controls.html else text
