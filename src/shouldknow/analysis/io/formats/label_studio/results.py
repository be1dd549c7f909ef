"""What a result says, whether it comes from an export or from the server."""

from collections.abc import Iterable, Sequence

from shouldknow.analysis.io.formats.annotations.fields import plain
from shouldknow.analysis.io.formats.annotations.markup import LeaveOut, Link, Markup, Region
from shouldknow.analysis.io.formats.label_studio.controls import PATH_SEPARATOR, Controls, from_option
from shouldknow.analysis.io.formats.label_studio.regions import Entry, read_span, strings, value_of


def read_markup(
    result: Sequence[Entry], controls: Controls, text: str, leave_out: LeaveOut = lambda noun, why: None
) -> Markup:
    """Return the labels, regions and links in a result, and tell `leave_out` of every entry that is none of them."""
    labels, regions, relations, by_id = [], [], [], dict[str, Region]()
    spans, shown = {tag.name: tag for tag in controls.spans}, [tag.name for tag in controls.texts]
    for entry in result:
        kind, name, target = entry.get("type"), plain(entry.get("from_name")), entry.get("to_name")
        if kind == "relation":
            relations.append(entry)
        elif controls.choices and name == controls.choices.name and "start" not in value_of(entry):
            labels += options_in(value_of(entry).get(controls.choices.kind))
        elif tag := spans.get(name):
            if target and target not in shown:
                leave_out("span", "on another field than the text")
            elif span := read_span(entry, text):
                found = [Region(span, label, name) for label in span_labels(entry, tag.kind) or [""]]
                regions += found
                by_id[str(entry.get("id"))] = min(found, key=controls.support.covers) if found[1:] else found[0]
            else:
                leave_out("span", "with offsets that are not in the text")
        elif plain(kind).endswith("labels"):
            leave_out("span", "on another field than the text")
        elif kind != "textarea":
            leave_out("answer", f"to the control {name[:80]!r}, which is not the label")
    return Markup(labels, regions, [_link(entry, by_id) for entry in relations], why_of(result))


def why_of(result: Iterable[Entry]) -> str:
    """Return all that was typed into text areas."""
    boxes = (entry for entry in result if entry.get("type") == "textarea")
    return " ".join(text for box in boxes for text in strings([box], box.get("from_name"), "text"))


def span_labels(entry: Entry, kind: str) -> list[str]:
    """Return the labels of a region that a control of this `kind` made."""
    value = value_of(entry)
    return options_in(value.get(plain(entry.get("type"))) or value.get(kind))


def options_in(value: object) -> list[str]:
    """Return the chosen options as labels. A path is joined, and one that only leads to another is dropped."""
    chosen = value if isinstance(value, list) else [value]
    if len(chosen) == 1 and isinstance(chosen[0], str):
        return [from_option(label)] if (label := chosen[0].strip()) else []
    paths = [[name for step in (c if isinstance(c, list) else [c]) if (name := plain(step).strip())] for c in chosen]
    deepest = (path for path in paths if not any(other[: len(path)] == path != other for other in paths))
    return [from_option(PATH_SEPARATOR.join(path)) for path in deepest if path]


def _link(entry: Entry, by_id: dict[str, Region]) -> Link:
    head, tail, direction = (
        by_id.get(str(entry.get("from_id"))),
        by_id.get(str(entry.get("to_id"))),
        entry.get("direction"),
    )
    if direction == "left":
        head, tail = tail, head
    return Link(head, tail, options_in(entry.get("labels")), two_way=direction == "bi")
