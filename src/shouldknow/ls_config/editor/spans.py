"""Highlights as a labeling config's controls hold them."""

from collections.abc import Iterable
from typing import Any

from shouldknow.analysis.core.records import Instance, Span
from shouldknow.analysis.core.text import spans_of
from shouldknow.analysis.io.formats.label_studio.controls import Controls
from shouldknow.ls_config.payloads import Result


def highlight_entries(instance: Instance, positions: Iterable[int], controls: Controls, *, prefix: str) -> Result:
    """Return a region for each run of words, or none if the config has no highlighter."""
    if controls.highlighter is None:
        return []
    tag, label = controls.highlighter
    marks = {tag.kind: [tag.option(label)] if label else []}
    return [
        {
            "id": f"{prefix}-{span[0]}",
            "from_name": tag.name,
            "to_name": controls.text.name,
            "type": tag.kind,
            "value": _place(instance.text, span, controls.text.kind) | {"text": instance.text[slice(*span)]} | marks,
        }
        for span in spans_of(instance, positions)
    ]


def _place(text: str, span: Span, kind: str) -> dict[str, Any]:
    place = dict(zip(("start", "end"), span, strict=True))
    if kind == "hypertext":
        return {"globalOffsets": place, "start": "", "end": "", "startOffset": 0, "endOffset": 0}
    if kind == "paragraphs":
        lines = {edge: text[:at].split("\n") for edge, at in place.items()}
        offsets = {f"{edge}Offset": len(before[-1]) for edge, before in lines.items()}
        return {edge: str(len(before) - 1) for edge, before in lines.items()} | offsets
    return place
