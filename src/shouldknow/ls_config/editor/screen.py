"""What an annotator sees: the labeling config, the instructions, and each task's data."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from markupsafe import Markup, escape

from shouldknow.analysis.core.records import CANT_TELL, ENTITIES_WRONG, Instance, Span
from shouldknow.analysis.core.text import instance_from_text, words_in
from shouldknow.analysis.io.formats.label_studio.controls import as_option, from_option
from shouldknow.analysis.metrics.alignment import WordStatus
from shouldknow.analysis.report.sentence import render_sentence
from shouldknow.ls_config.editor.keys import BLANK, highlighter_keys, steady
from shouldknow.ls_config.rendering import templates
from shouldknow.ls_config.scheme.model import GuidelineExample, ProjectFile

KEY = "item"
"""The key of a task's data that ties it to the store. Its value says nothing about the task."""

_HOTKEYS = "123456789qwetyuiopasdfgjklzvbnm"
_FIXED = {ENTITIES_WRONG: ("Entities are wrong", "x"), CANT_TELL: ("Can't tell", "c")}
_LONG_TEXT = 120
"""Words. Longer texts are set smaller."""
_NAME = re.compile(r"\{(subject|object)\}")


def labeling_config(file: ProjectFile, *, training: bool = False) -> str:
    """Return the labeling config of the annotators' project, or of its training project."""
    return templates.get_template("annotate.xml").render(
        training=training,
        no_highlights=[file.negative, ENTITIES_WRONG, CANT_TELL, BLANK],
        blank=BLANK,
        highlighter_keys=highlighter_keys([*_HOTKEYS, "0", *(key for _, key in _FIXED.values())]),
    )


def instructions(file: ProjectFile, *, training: bool = False, training_link: str | None = None) -> str:
    """Return the annotators' instructions as HTML: for the `training` project, or for work that needs a pass there."""
    return templates.get_template("instructions.html").render(
        file=file,
        training=training,
        training_link=training_link,
        definitions=[(ask(file, name), label.definition) for name, label in file.labels.items()],
        examples=[(example, *_worked(file, example)) for example in file.examples],
    )


def task_data(file: ProjectFile, instance: Instance, *, also: Iterable[str] = ()) -> dict[str, Any]:
    """Return the data that the config shows. `also` are labels to offer whatever the entity types."""
    offered = {*file.offered(instance), *also}
    labels = [name for name in file.label_names if name in offered]
    relation = file.task == "relation"
    question = file.question or ("What does the text say?" if relation else "Which label fits the text?")
    names = _names(instance)
    heading = _NAME.sub(lambda match: names[match[1]], question)
    answers = _with_hotkeys(file, [*labels, *[ENTITIES_WRONG] * relation, CANT_TELL])
    return {
        "text": instance.text,
        "html": text_html(instance),
        "question": f"{instance.query} — {heading}" if instance.query else heading,
        "options": steady([option(name, ask(file, name, instance), hotkey) for name, hotkey in answers]),
    }


def text_html(instance: Instance, statuses: Sequence[WordStatus] | None = None) -> str:
    """Return the text as HTML, with its entities and any word statuses drawn. A click picks up the highlighter."""
    html = render_sentence(instance, statuses)
    if len(instance.words) > _LONG_TEXT:
        html = Markup('<span class="sk-long">{}</span>').format(html)
    return str(Markup('<label for="sk-highlighter">{}</label>').format(html))


def option(value: str, html: Markup, hotkey: str | None = None) -> dict[str, str]:
    """Return one of a task's own choices."""
    # The editor would take $name for a reference to the task's data.
    return {"value": as_option(value), "html": str(html).replace("$", "&#36;")} | ({"hotkey": hotkey} if hotkey else {})


def ask(file: ProjectFile, label: str, instance: Instance | None = None) -> Markup:
    """Return a label as the question that the annotator is asked."""
    if label in _FIXED:
        return escape(_FIXED[label][0])
    question = file.labels[label].question if label in file.labels else ""
    question = question or ("No relation, or none of these" if label == file.negative else label)
    names = _names(instance)
    return Markup(_NAME.sub(lambda match: Markup("<b>{}</b>").format(names[match[1]]), str(escape(question))))


def labels_in(options: object) -> set[str]:
    """Return the labels among a task's own choices."""
    listed = options if isinstance(options, list) else []
    return {from_option(str(choice.get("value"))) for choice in listed if isinstance(choice, dict)}


def as_marked(instance: Instance, words: Collection[int]) -> list[WordStatus]:
    """Return the statuses that draw these words as people's, and leave the rest plain."""
    return [WordStatus.KNOWN if p in words else WordStatus.NEUTRAL for p in range(len(instance.words))]


def _with_hotkeys(file: ProjectFile, labels: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    free = iter(_HOTKEYS)
    for name in labels:
        yield name, _FIXED[name][1] if name in _FIXED else "0" if name == file.negative else next(free, None)


def _names(instance: Instance | None) -> dict[str, str]:
    entities = {"subject": instance and instance.subject, "object": instance and instance.object}
    return {role: instance.name(e) if instance and e else f"the {role}" for role, e in entities.items()}


def _worked(file: ProjectFile, example: GuidelineExample) -> tuple[Markup, Markup]:
    def find(part: str) -> Span:
        match = re.search(rf"(?<!\w){re.escape(part)}(?!\w)", example.text)
        start = match.start() if match else example.text.index(part)
        return start, start + len(part)

    subject, object = ((*find(name), "") if name else None for name in (example.subject, example.object))
    instance = instance_from_text("example", example.text, subject=subject, object=object)
    statuses = as_marked(instance, words_in(instance, map(find, example.highlight)))
    # The instructions page has no stylesheet of ours, so the classes become plain tags.
    html = re.sub(
        r'<span class="sk-known">([^<]*)</span>', r"<mark>\1</mark>", str(render_sentence(instance, statuses))
    )
    return Markup(re.sub(r"<span [^>]*>([^<]*)</span>", r"<b>\1</b>", html)), ask(file, example.label, instance)
