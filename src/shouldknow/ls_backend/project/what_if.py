"""Asking a project's versions about an edited text, and keeping the edit as a test."""

import re
from dataclasses import dataclass, replace

from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.analysis.core.suite import SuiteCase, SuiteTest
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_backend.explainers import default_explainer, explain_all, get_explainer
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.findings import SAVED_TESTS
from shouldknow.ls_backend.store.models import ModelRecord
from shouldknow.ls_backend.store.projects import ProjectRecord

LONGEST_TEXT = 20_000
_MOST_TESTS = 1000


@dataclass(frozen=True)
class Edit:
    text: str
    subject: str = ""
    object: str = ""

    @classmethod
    def of(cls, instance: Instance) -> "Edit":
        """Return the edit that changes nothing."""
        names = (instance.text[slice(*_span(instance, e))] if e else "" for e in (instance.subject, instance.object))
        return cls(instance.text, *names)

    def applied_to(self, original: Instance) -> Instance:
        """Return the item with this text. A name that occurs twice is the one nearest to where it was."""
        text = self.text.replace("\r\n", "\n")
        if len(text) > LONGEST_TEXT:
            raise InputError(f"The text is longer than {LONGEST_TEXT:,} characters. Shorten it.")
        if replace(self, text=text) == Edit.of(original):
            return replace(original, label=None, meta={})
        entities = {}
        for role, name, entity in (
            ("subject", self.subject, original.subject),
            ("object", self.object, original.object),
        ):
            if entity is None:
                continue
            name, was = name.strip(), _span(original, entity)[0]
            whole, anywhere = (re.finditer(form % re.escape(name), text) for form in (r"(?<!\w)%s(?!\w)", "%s"))
            starts = [found.start() for found in whole] or [found.start() for found in anywhere]
            if not (name and starts):
                raise InputError(f"The {role}, “{name}”, is not in the text. Spell it as the text does.")
            start = min((abs(start - was), start) for start in starts)[1]
            entities[role] = start, start + len(name), entity.type
        return instance_from_text(original.id, text, query=original.query, **entities)


def _span(instance: Instance, entity: Entity) -> tuple[int, int]:
    return instance.characters(entity.start, entity.end)


def answer_of(workspace: Workspace, record: ProjectRecord, version: ModelRecord, instance: Instance) -> Assessment:
    """Return the item with a version's prediction and highlights, by the project's explainer if that suits it."""
    model = workspace.models.get(record.using(version.spec, version.version))
    explainer = get_explainer(record.explainer)
    explainer = explainer if explainer.supports(model) else get_explainer(default_explainer(model))
    try:
        said = next(map(record.file.renaming.explanation, explain_all(model, explainer, [instance])), None)
    except InputError:
        raise
    except Exception as error:
        # The model may be anyone's code.
        raise InputError(f"The model failed on this text: {error}") from error
    return assess(instance, (), said, options=record.file.analysis, skills=record.fitted.skills)


def save_test(workspace: Workspace, project_id: int, instance: Instance, label: str) -> None:
    """Keep a text with the answer that it must get, in place of any earlier answer for it."""
    store, name = workspace.store.of(project_id), f"saved-{instance.content_key[:12]}"
    with workspace.locked(project_id) as record:
        if label not in record.file.label_names:
            raise InputError("Choose the right answer from the project's labels.")
        others = [test for test in store.get(SAVED_TESTS) if test.name != name]
        if len(others) >= _MOST_TESTS:
            raise InputError(f"A project keeps at most {_MOST_TESTS:,} saved tests. Remove one first.")
        about = f"A manager saved an edit of item {instance.id} as {label}."
        store.put(SAVED_TESTS, [*others, SuiteTest(name, (SuiteCase(instance, label, True, instance.id),), about)])


def remove_test(workspace: Workspace, project_id: int, name: str) -> None:
    """Drop a saved test, if it is still there."""
    store = workspace.store.of(project_id)
    with workspace.locked(project_id):
        store.put(SAVED_TESTS, [test for test in store.get(SAVED_TESTS) if test.name != name])
