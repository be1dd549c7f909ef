"""An export as a data set, with the roles that its labeling config gives or that its results show."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Origin
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.annotations.fields import choose_fields, instance_of, plain
from shouldknow.analysis.io.formats.annotations.judgments import AnnotatedText, Annotation, Asked, annotated_dataset
from shouldknow.analysis.io.formats.base import NotInFile, ReadOptions, SeenIds
from shouldknow.analysis.io.formats.label_studio.controls import (
    LABEL_TAGS,
    TEXT_TAGS,
    ControlNames,
    Controls,
    Tag,
    choose_controls,
    parse_config,
)
from shouldknow.analysis.io.formats.label_studio.flat import flat_table, flat_tasks
from shouldknow.analysis.io.formats.label_studio.inference import infer_tags
from shouldknow.analysis.io.formats.label_studio.regions import value_of
from shouldknow.analysis.io.formats.label_studio.results import read_markup
from shouldknow.analysis.io.formats.label_studio.tasks import ExportedAnnotation, ExportedTask
from shouldknow.analysis.io.formats.label_studio.values import is_link, is_stored_file

log = logging.getLogger(__name__)


def recognises(source: TextFile, options: ReadOptions) -> bool:
    """Return whether a file is a JSON, JSON-MIN, CSV or TSV export."""
    return _is_full(source) or flat_table(source, options) is not None


def read(source: TextFile, options: ReadOptions) -> Dataset:
    """Return an instance for each task or, where relations were drawn, for each linked pair."""
    tags, named = None, options.columns
    if named.get("annotator", "annotator") != "annotator":
        raise NotInFile("names its annotators itself. Leave out --column annotator.", path=source.path).of("annotator")
    if options.labeling_config:
        config = TextFile.read(options.labeling_config)
        with config.at(None):
            tags = parse_config(config.text)
    placed = _tasks(source, options, tags)
    if not (tasks := [task for _, task in placed]):
        return Dataset(())
    with source.at(None):
        controls = _controls(tasks, tags, named)
        names = dict.fromkeys(name for task in tasks for name in task.data if name != controls.field)
        fields = choose_fields(names, named, "query", "group", "gold", *named.keys() & {"id"})
    fields = {"text": controls.field} | ({"id": "instance_id"} if "instance_id" in names else {}) | fields
    source.account.roles |= fields | ({"label": controls.choices.name} if controls.choices else {})
    if controls.text.kind == "paragraphs":
        # The dialogue stays in `meta`, with its speakers.
        del fields["text"]
    # The user may mean to classify the links themselves.
    all_links = not (tags or named.get("text")) and all(is_link(controls.value_in(task.data)) for task in tasks)
    texts = []
    for place, task in placed:
        with source.at(place):
            text = controls.text_of(task.data)
            if not text.strip():
                raise InputError(f"the task has no text in {controls.field!r}. Fill it in, or remove the task.")
            if all_links or (tags is None and _stands_for_text(text, task)):
                raise InputError(
                    f'the task holds a link ({text[:80]!r}), not the text, as with valueType="url". Put each text '
                    "into its task. If another field or the link itself is the text, name it with --column text=NAME."
                )
            leave_out = partial(source.account.leave_out, place=place)
            if skips := len(task.annotations) - len(answers := task.answers):
                leave_out("annotation", "marked as skipped", count=skips)
            annotations = [
                Annotation(
                    read_markup(answer.result, controls, text, leave_out),
                    answer.completed_by,
                    _origin(answer),
                    None if answer.lead_time is None else max(answer.lead_time, 0),
                    gold=answer.ground_truth or None,
                )
                for answer in answers
            ]
            texts.append(AnnotatedText(place, instance_of(task.id, text, task.data, fields), annotations))
    if tasks[0].data.keys() >= {"item", "html", "options"}:
        log.warning(
            "%s is of a project that shouldknow made. `shouldknow export` also gives its entities.", source.path
        )
    asked = (
        Asked.RELATIONS if controls.drawn else Asked.SPANS if controls.spans and not controls.choices else Asked.LABEL
    )
    return annotated_dataset(source, texts, asked, controls.support, negatives=options.negatives)


def _is_full(source: TextFile) -> bool:
    return isinstance(source.first_record.get("data"), dict) and not {"text", "words"} & source.first_record.keys()


def _tasks(source: TextFile, options: ReadOptions, tags: Sequence[Tag] | None) -> list[tuple[str, ExportedTask]]:
    if not _is_full(source):
        if (table := flat_table(source, options)) is None:
            raise InputError("is not a JSON, JSON-MIN, CSV or TSV export of Label Studio.", path=source.path)
        if any(tag.kind == "relations" for tag in tags or ()) and "label" not in options.columns:
            raise InputError("is a flat export, which holds no relations. Export the full JSON.", path=source.path)
        return flat_tasks(table, options.columns, tags)
    tasks, seen = list(source.records(ExportedTask)), SeenIds()
    for number, (place, task) in enumerate(tasks, 1):
        task.id = task.id or str(number)
        with source.at(place):
            seen.add(task.id, place)
    return tasks


def _controls(tasks: Sequence[ExportedTask], config: Sequence[Tag] | None, named: Mapping[str, str]) -> Controls:
    tags, text = list(config or ()), named.get("text")
    if config is None:
        tags, text = infer_tags(tasks, named), None
    elif not text:
        shown = list(dict.fromkeys(tag.shows for tag in tags if tag.kind in TEXT_TAGS))
        query = named.get("query") or choose_fields(shown, {}, "query").get("query")
        text = next(name for name in shown if name != query) if len(shown) == 2 and query in shown else None
    # People can draw unnamed relations in any project.
    if config is None or not any(tag.kind in LABEL_TAGS for tag in tags):
        entries = (entry for task in tasks for answer in task.answers for entry in answer.result)
        tags += [Tag("relations", "")] * any(entry.get("type") == "relation" for entry in entries)
    if named.get("label") == "":
        tags = [tag for tag in tags if tag.kind != "relations"]
    names = ControlNames(text=text, choices=named.get("label"), highlights=named.get("highlights"))
    return choose_controls(tags, names, text_flag="--column text=NAME", label_flag="--column label=NAME")


def _stands_for_text(text: str, task: ExportedTask) -> bool:
    """Return whether `text` is a stored file's address, or a link that lacks the words which people marked."""
    if is_stored_file(text) or not is_link(text):
        return is_stored_file(text)
    spans = (value_of(entry) for answer in task.answers for entry in answer.result)
    return any("start" in value and plain(value.get("text")) not in text for value in spans)


def _origin(annotation: ExportedAnnotation) -> Origin:
    origins = {str(entry.get("origin")) for entry in annotation.result if entry.get("type") != "relation"}
    if origins == {"prediction"}:
        return Origin.ACCEPTED
    prefilled = annotation.parent_prediction or any(origin.startswith("prediction") for origin in origins)
    return Origin.EDITED if prefilled else Origin.IMPORTED
