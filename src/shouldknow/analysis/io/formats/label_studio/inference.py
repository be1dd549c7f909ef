"""The labeling config of an export that comes without one, as far as its results show it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.formats.annotations.fields import choose_fields, plain
from shouldknow.analysis.io.formats.label_studio.controls import Tag
from shouldknow.analysis.io.formats.label_studio.regions import Entry, is_dialogue, read_span, shown_text, value_of
from shouldknow.analysis.io.formats.label_studio.results import span_labels
from shouldknow.analysis.io.formats.label_studio.tasks import ExportedTask
from shouldknow.analysis.io.formats.label_studio.values import METADATA, is_id
from shouldknow.analysis.io.formats.tables.columns import OBVIOUS
from shouldknow.analysis.io.formats.tables.grid import key_of

_SAMPLE = 50
"""Spans of one tag, or values of one field, that are looked at."""
_SELDOM_TEXTS = {*METADATA, *OBVIOUS["label"]} - {"title"}
_OR_CONFIG = "or give the project's --labeling-config FILE"
_Marks = list[tuple[Mapping[str, Any], Entry]]
"""Spans, each with the data of its task."""


class _View(NamedTuple):
    """One way in which a tag could show a field."""

    field: str
    kind: str
    text_key: str = ""


def infer_tags(tasks: Sequence[ExportedTask], named: Mapping[str, str]) -> list[Tag]:
    """Return the tags that would give these results. Those that show another field than the text are omitted."""
    controls: dict[tuple[str, str], tuple[set[str], dict[str, None]]] = defaultdict(lambda: (set(), {}))
    marks: dict[str, _Marks] = defaultdict(list)
    for task in tasks:
        for entry, kind in (pair for answer in task.answers for pair in _controls_in(answer.result)):
            name = plain(entry.get("from_name"))
            # A flat export does not say what a control is attached to.
            target = plain(entry.get("to_name")) or f"<{name}>"
            targets, labels = controls[name, kind]
            targets.add(target)
            spans = marks[target]
            if kind == "spans":
                labels.update(dict.fromkeys(span_labels(entry, "labels")))
                spans += [(task.data, entry)] * (len(spans) < _SAMPLE)
    view, shown = _text(_values(tasks), marks, named)
    texts = [Tag(view.kind, name, attributes={"value": f"${view.field}", "textkey": view.text_key}) for name in shown]
    return texts + [
        Tag("labels", name, tuple(targets), tuple((label,) for label in labels))
        if kind == "spans"
        else Tag(kind, name, tuple(shown))
        for (name, kind), (targets, labels) in controls.items()
    ]


def _controls_in(result: Sequence[Entry]) -> Iterator[tuple[Entry, str]]:
    """Yield the entries that mark a span or are about a whole text, each with its kind."""
    for entry in result:
        kind = plain(entry.get("type"))
        if kind.endswith("labels"):
            yield entry, "spans"
        elif "start" not in value_of(entry):
            yield from [(entry, kind)] * (kind != "relation")
        elif kind == "taxonomy" and not any(e is not entry and e.get("id") == entry.get("id") for e in result):
            yield entry, "spans"


def _values(tasks: Sequence[ExportedTask]) -> dict[str, list[Any]]:
    """Return some values of each field."""
    values: dict[str, list[Any]] = defaultdict(list)
    for task in tasks:
        for name, value in task.data.items():
            if len(found := values[name]) < _SAMPLE and value not in (None, ""):
                found.append(value)
    return values


def _views(values: Mapping[str, list[Any]], spans: _Marks) -> list[_View]:
    """Return the ways to show a field that fit the kind of these spans, the likeliest first."""
    kinds = {plain(entry.get("type")) for _, entry in spans}
    html = any("globalOffsets" in value_of(entry) for _, entry in spans)
    views = []
    for name, found in values.items():
        if turns := [turn for value in found if is_dialogue(value) for turn in value]:
            keys = dict.fromkeys(key for turn in turns for key, part in turn.items() if isinstance(part, str))
            views += [
                _View(name, "paragraphs", key) for key in (["text"] if "text" in keys else keys) if key != "author"
            ]
        elif "paragraphlabels" not in kinds and any(isinstance(value, str) for value in found):
            tags = ["hypertext"] if "hypertextlabels" in kinds else ["text", "hypertext"][: 1 + html]
            views += [_View(name, tag) for tag in tags]
    return views


def _best_views(values: Mapping[str, list[Any]], target: str, spans: _Marks) -> list[_View]:
    """Return the views in which most spans cover the words stored with them, or else those of the tag's own name."""

    def fits(view: _View, data: Mapping[str, Any], entry: Entry) -> bool:
        text, stored = shown_text(data.get(view.field), view.kind, view.text_key), plain(value_of(entry).get("text"))
        span = read_span(entry, text) if stored else None
        return span is not None and text[slice(*span)].split() == stored.split()

    scores = {view: sum(fits(view, *span) for span in spans) for view in _views(values, spans)}
    most = max(scores.values(), default=0)
    best = [view for view, score in scores.items() if score == most]
    own = [view for view in best if view[:2] == ("html", "hypertext") and _View("html", "text") not in scores]
    return own or [view for view in best if view.field == target] or (best if most else [])


def _text(
    values: Mapping[str, list[Any]], marks: Mapping[str, _Marks], named: Mapping[str, str]
) -> tuple[_View, list[str]]:
    """Return how the text is shown, and the tags that show it."""
    views = {target: _best_views(values, target, spans) for target, spans in marks.items()}
    fields = {target: {view.field for view in found} for target, found in views.items()}
    candidates = list(dict.fromkeys(view.field for view in _views(values, [])))
    field = _text_field(values, fields.values(), candidates, named)
    shown = [target for target, found in fields.items() if found == {field}]
    unsure = [t for t, found in fields.items() if marks[t] and t not in shown and (field in found or not found)]
    if len([name for name in candidates if not is_id(name, values[name])]) <= 1 or (len(unsure) == 1 and not shown):
        shown += unsure
    elif unsure and (not shown or any(fields[target] for target in unsure)):
        raise InputError(f"it is not clear which spans are on {field!r}. Give the project's --labeling-config FILE.")
    spans = [span for target in shown for span in marks[target]]
    ways = [view for target in shown if marks[target] for view in views[target]] or _views(values, spans)
    ways = [view for view in ways if view.field == field] or [_View(field, "text")]
    if len(keys := dict.fromkeys(view.text_key for view in ways)) > 1:
        cause = f"the text of the Paragraphs in {field!r} could be in any of: {', '.join(keys)}"
        raise InputError(f"{cause}. Give the project's --labeling-config FILE.")
    return ways[0], shown or ["<text>"]


def _text_field(
    values: Mapping[str, list[Any]], shown: Collection[set[str]], candidates: Sequence[str], named: Mapping[str, str]
) -> str:
    given = choose_fields(values, named, *(named.keys() & {"text", "id", "query", "group", "gold"}))
    if "text" in given:
        return given["text"]
    free = [name for name in candidates if name not in given.values()]
    annotated = {name for found in shown if len(found) == 1 for name in found if name in free}
    if len(annotated) == 1 and all(len(found) == 1 for found in shown):
        return annotated.pop()
    texts = [name for name in free if name in annotated or name == "text" or not is_id(name, values[name])]
    if obvious := choose_fields([name for name in texts if len(annotated) < 2 or name in annotated], {}, "text"):
        return obvious["text"]
    others = choose_fields(texts, {}, "query", "group", "gold").values()
    if len(likely := [name for name in texts if name not in others] or texts) > 1:
        likely = [name for name in likely if name in annotated] or likely
    if len(likely) == 1 and (likely[0] in annotated or key_of(likely[0]) not in _SELDOM_TEXTS):
        return likely[0]
    fields = ", ".join(likely or values)
    cause = f"the text could be in any of: {fields}" if likely else f"no field looks like a text ({fields or 'none'})"
    raise InputError(f"{cause}. Name one with --column text=NAME, {_OR_CONFIG}.")
