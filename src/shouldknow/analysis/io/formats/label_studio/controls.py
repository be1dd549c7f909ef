"""The tags of a labeling config, and which of them hold the text, the label and the highlights."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pydantic import BaseModel

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.formats.annotations.markup import Region, Support, find_support
from shouldknow.analysis.io.formats.base import NotInFile
from shouldknow.analysis.io.formats.label_studio.regions import shown_text

TEXT_TAGS = ("text", "hypertext", "paragraphs")
LABEL_TAGS = ("choices", "taxonomy")
PATH_SEPARATOR = " / "
_PLAIN_DOLLAR = "$\N{WORD JOINER}"
_FIELD = re.compile(r"\$\w+(\.\w+)*")


class ControlNames(BaseModel, frozen=True):
    """The controls to use where a config has several that could serve."""

    text: str | None = None
    """A tag, or the field that it shows."""
    choices: str | None = None
    highlights: str | None = None
    """Controls or span labels, with commas. Empty for none."""


@dataclass(frozen=True)
class Tag:
    kind: str
    """In lower case, as results have it."""
    name: str
    targets: tuple[str, ...] = ()
    options: tuple[tuple[str, ...], ...] = ()
    """The path of each choice, label or relation. Results carry aliases, so these are aliases where there are any."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    """By their names in lower case."""

    @property
    def shows(self) -> str:
        """The key of a task's data that a text tag shows."""
        return self.attributes.get("value", "")[1:]

    @property
    def marks_spans(self) -> bool:
        return self.kind.endswith("labels") or self.attributes.get("labeling") == "true"

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(PATH_SEPARATOR.join, self.options))

    def option(self, label: str) -> str | list[str]:
        """Return a label as this control's results hold it."""
        if self.kind == "taxonomy" or self.attributes.get("allownested") == "true":
            return list(dict(zip(self.labels, self.options, strict=True)).get(label) or label.split(PATH_SEPARATOR))
        return label if self.options else as_option(label)


@dataclass(frozen=True)
class Controls:
    """The tags that play each role."""

    texts: tuple[Tag, ...]
    """Those that show the text. The first is the one that we write to."""
    choices: Tag | None
    relations: Tag | None
    spans: tuple[Tag, ...]
    support: Support
    why: str | None

    @property
    def text(self) -> Tag:
        return self.texts[0]

    @property
    def field(self) -> str:
        return self.text.shows

    @property
    def drawn(self) -> bool:
        return self.relations is not None

    @property
    def labels(self) -> tuple[str, ...]:
        """The choices or relations that the config lists. Empty when each task brings its own."""
        return tag.labels if (tag := self.choices or self.relations) else ()

    @property
    def highlighter(self) -> tuple[Tag, str] | None:
        """The control and the label to write highlights with. None if the config has none."""
        kinds = ((tag, label) for tag in self.spans for label in tag.labels or [""])
        return next(
            ((tag, label) for tag, label in kinds if self.support.covers(Region((0, 0), label, tag.name))), None
        )

    def value_in(self, data: Mapping[str, Any]) -> Any:
        """Return what a task holds in the text's field. Label Studio files a plain text under `$undefined$`."""
        value: Any = data
        for key in [self.field] if self.field in data else self.field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return data.get("$undefined$") if value is None else value

    def text_of(self, data: Mapping[str, Any]) -> str:
        """Return a task's text, as the editor's offsets count it."""
        return shown_text(self.value_in(data), self.text.kind, self.text.attributes.get("textkey", "text"))


def as_option(label: str) -> str:
    """Return a label as the value of a task's own choice. The editor would take $name for a field of the task."""
    return label.replace("$", _PLAIN_DOLLAR)


def from_option(value: str) -> str:
    """Return the label that `as_option` was given."""
    return value.replace(_PLAIN_DOLLAR, "$")


def parse_config(config: str) -> list[Tag]:
    """Return the named tags of a labeling config, and its `Relations`."""
    try:
        root = ElementTree.fromstring(config.strip())
        tags = [_tag(element) for element in root.iter() if element.get("name") or element.tag.lower() == "relations"]
    except (ElementTree.ParseError, RecursionError) as error:
        raise InputError(f"The labeling config is not valid XML ({error}). Correct it in the settings.") from None
    return [tag for tag in tags if tag.kind not in TEXT_TAGS or _FIELD.fullmatch(tag.attributes.get("value", ""))]


def _tag(element: Element) -> Tag:
    attributes = {name.lower(): value for name, value in element.items()}
    targets = tuple(name.strip() for name in attributes.get("toname", "").split(","))
    nested = element.tag.lower() == "taxonomy" or attributes.get("allownested") == "true"
    options = tuple(path if nested else path[-1:] for path in _paths(element, ()))
    return Tag(element.tag.lower(), attributes.get("name", ""), targets, options, attributes)


def _paths(parent: Element, above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for child in parent:
        is_option = child.tag.lower() in ("choice", "label", "relation")
        path = (*above, child.get("alias") or child.get("value", "")) if is_option else above
        yield from [path] * is_option
        yield from _paths(child, path)


def choose_controls(tags: Sequence[Tag], names: ControlNames, *, text_flag: str, label_flag: str) -> Controls:
    """Return the tags that play each role. Where several could, raises an `InputError` that names the flag."""
    texts = _texts(tags, names.text, text_flag)
    shown = {tag.name for tag in texts}
    whole = [tag for tag in tags if tag.attributes.get("perregion") != "true"]
    on_text = [tag for tag in whole if shown.intersection(tag.targets)]
    relations = None if names.choices else next((tag for tag in tags if tag.kind == "relations"), None)
    kinds = (*LABEL_TAGS, "rating", "number") if names.choices else LABEL_TAGS
    choices = [tag for tag in whole if tag.kind in kinds and not (tag.marks_spans or relations or names.choices == "")]
    if names.choices:
        choices = _called(names.choices, choices, "label")
    elif len(choices := [tag for tag in choices if tag in on_text] or choices) > 1:
        raise InputError(f"There are several choice controls: {_listed(choices)}. Name one with {label_flag}.")
    spans = tuple(tag for tag in on_text if tag.marks_spans)
    span_kinds = [(tag.name, label) for tag in spans for label in tag.labels or [""]]
    support = find_support(span_kinds, names.highlights, drawn=relations is not None)
    why = next((tag.name for tag in on_text if tag.kind == "textarea"), None)
    return Controls(texts, choices[0] if choices else None, relations, spans, support, why)


def find_controls(config: str, names: ControlNames | None = None) -> Controls:
    """Return the controls of a live project. Raises `InputError` if its config gives no single label to an item."""
    names = names or ControlNames()
    controls = choose_controls(parse_config(config), names, text_flag="--text", label_flag="--choices")
    target = f'(toName="{controls.text.name}")'
    if not (controls.choices or controls.drawn):
        raise _lacking(f"a <Choices> or <Taxonomy> for the label, or <Relations> to draw {target}")
    if controls.drawn and not controls.spans:
        raise _lacking(f"a <Labels> to mark the entities with {target}")
    if controls.choices and controls.choices.attributes.get("choice") == "multiple":
        raise InputError(
            f"The control {controls.choices.name!r} allows several choices on one item, and shouldknow needs one. "
            'Set choice="single", or give each label a yes-or-no <Choices> and name one with --choices.'
        )
    if len(controls.support.controls) > 1 and not controls.support.named:
        raise InputError(
            f"There are several highlight controls: {_listed(controls.spans)}. Name one with --highlights."
        )
    return controls


def _texts(tags: Sequence[Tag], name: str | None, flag: str) -> tuple[Tag, ...]:
    targets = {target for tag in tags for target in tag.targets}
    texts = sorted((tag for tag in tags if tag.kind in TEXT_TAGS), key=lambda tag: tag.name not in targets)
    if not texts:
        raise _lacking('a <Text>, <HyperText> or <Paragraphs> that shows a field of the task, as in value="$text"')
    chosen = [tag for tag in texts if tag.name in targets] or texts
    if name:
        chosen = [tag for tag in texts if tag.shows == name] or _called(name, texts, "text")
    elif len({tag.shows for tag in chosen}) > 1:
        raise InputError(f"There are several texts: {_listed(chosen)}. Name one with {flag}.")
    if chosen[0].attributes.get("valuetype", "").lower() == "url":
        raise InputError("The project loads its texts from URLs. shouldknow needs each text in its task's data.")
    return chosen[0], *(tag for tag in texts if tag.shows == chosen[0].shows and tag is not chosen[0])


def _called(name: str, tags: Sequence[Tag], role: str) -> list[Tag]:
    found = [tag for tag in tags if tag.name == name] or [tag for tag in tags if tag.name.lower() == name.lower()]
    if not found:
        raise NotInFile(f"No {role} control is called {name!r}. There are: {_listed(tags) or 'none'}.").of(role)
    return found


def _listed(tags: Sequence[Tag]) -> str:
    return ", ".join(sorted(tag.name for tag in tags))


def _lacking(missing: str) -> InputError:
    return InputError(f"The labeling config lacks {missing}. Add that in the project's settings.")
