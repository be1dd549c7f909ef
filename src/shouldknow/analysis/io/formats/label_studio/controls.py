"""Finding the text, choice and highlight controls of a labeling config, whatever they are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pydantic import BaseModel

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.formats.label_studio.regions import EVIDENCE

_PLAIN_DOLLAR = "$\N{WORD JOINER}"


class ControlNames(BaseModel, frozen=True):
    """The controls to use where a config has several that could serve."""

    text: str | None = None
    choices: str | None = None
    highlights: str | None = None


@dataclass(frozen=True)
class Controls:
    text: str
    field: str
    """The key of a task's data that the text control shows."""
    html: bool
    choices: str | None
    """None where relations are drawn between spans."""
    labels: tuple[str, ...]
    """The choices or relations that the config lists. Empty when each task brings its own."""
    highlights: str | None
    highlight_type: str
    highlight_labels: tuple[str, ...]
    why: str | None

    @property
    def drawn(self) -> bool:
        return self.choices is None


def as_option(label: str) -> str:
    """A label as the value of a task's own choice. The editor would take $name for a field of the task."""
    return label.replace("$", _PLAIN_DOLLAR)


def from_option(value: str) -> str:
    return value.replace(_PLAIN_DOLLAR, "$")


def find_controls(config: str, names: ControlNames | None = None) -> Controls:
    names = names or ControlNames()
    try:
        root = ElementTree.fromstring(config)
    except ElementTree.ParseError as error:
        raise InputError(f"The labeling config is not valid XML ({error}). Correct it in the settings.") from None
    targets = {name for tag in root.iter() for name in tag.get("toName", "").split(",")}
    texts = [t for t in _tags(root, "Text", "HyperText") if re.fullmatch(r"\$\w+", t.get("value", ""))]
    text = _choose([t for t in texts if t.get("name") in targets] or texts, names.text, "text", "--text")
    if text is None:
        raise _lacking(['a <Text> or <HyperText> that shows a field of the task, as in value="$text"'])
    if text.get("valueType", "").lower() == "url":
        raise InputError("The project loads its texts from URLs. shouldknow needs each text in its task's data.")

    def on_text(*tags: str) -> list[Element]:
        found = (tag for tag in _tags(root, *tags) if text.get("name") in tag.get("toName", "").split(","))
        return [tag for tag in found if tag.get("perRegion") != "true"]

    relations = _tags(root, "Relations") if names.choices is None else []
    choices = None if relations else _choose(on_text("Choices"), names.choices, "choice", "--choices")
    spans = on_text("Labels", "HyperTextLabels")
    missing = ["a <Choices> for the label, or <Relations> to draw"] * (choices is None and not relations)
    if missing := missing + ["a <Labels> to highlight words with"] * (not spans):
        raise _lacking([f'{what} (toName="{text.get("name")}")' for what in missing])
    if choices is not None and choices.get("choice") == "multiple":
        raise InputError(f"The control {choices.get('name')!r} allows several choices, and shouldknow needs one.")
    highlights, highlight_labels = _highlights(spans, names.highlights, drawn=bool(relations))
    return Controls(
        text=text.get("name", ""),
        field=text.get("value", "")[1:],
        html=text.tag.lower() == "hypertext",
        choices=None if choices is None else choices.get("name"),
        labels=_values(relations[0], "Relation") if choices is None else _values(choices, "Choice"),
        highlights=None if highlights is None else highlights.get("name"),
        highlight_type="labels" if highlights is None else highlights.tag.lower(),
        highlight_labels=highlight_labels,
        why=next((tag.get("name") for tag in on_text("TextArea")), None),
    )


def _highlights(spans: list[Element], name: str | None, *, drawn: bool) -> tuple[Element | None, tuple[str, ...]]:
    """Where entities are drawn too, highlights are the control or the labels with a name like "Evidence"."""
    named = [tag for tag in spans if EVIDENCE.search(tag.get("name", ""))]
    if drawn and name is None and (len(spans) == 1 or not named):
        for tag in spans:
            if labels := tuple(filter(EVIDENCE.search, _values(tag, "Label"))):
                return tag, labels
        return None, ()
    chosen = _choose(spans if name else named or spans, name, "highlight", "--highlights")
    assert chosen is not None
    return chosen, _values(chosen, "Label")


def _tags(root: Element, *kinds: str) -> list[Element]:
    return [tag for tag in root.iter() if tag.tag.lower() in {kind.lower() for kind in kinds}]


def _values(parent: Element, kind: str) -> tuple[str, ...]:
    """The values that results carry, which are the aliases where there are any."""
    return tuple(tag.get("alias") or tag.get("value", "") for tag in _tags(parent, kind))


def _choose(tags: Sequence[Element], name: str | None, role: str, flag: str) -> Element | None:
    names = ", ".join(tag.get("name", "") for tag in tags)
    if name is not None:
        tags = [tag for tag in tags if tag.get("name") == name]
        if not tags:
            raise InputError(f"The labeling config has no {role} control called {name!r}. It has: {names or 'none'}.")
    if len(tags) > 1:
        raise InputError(f"The labeling config has several {role} controls: {names}. Name one with {flag}.")
    return tags[0] if tags else None


def _lacking(missing: Sequence[str]) -> InputError:
    return InputError(f"The labeling config lacks {' and '.join(missing)}. Add that in the project's settings.")
