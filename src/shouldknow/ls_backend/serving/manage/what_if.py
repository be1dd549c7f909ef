"""Editing an item's text to see what the versions make of it, and saving the edit as a test."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.io.formats.suites import write_suite
from shouldknow.ls_backend.management.projects import ManagedProject
from shouldknow.ls_backend.project.findings import stored_suite
from shouldknow.ls_backend.project.what_if import LONGEST_TEXT, Edit, answer_of, save_test
from shouldknow.ls_backend.serving.manage.login import OwnForm
from shouldknow.ls_backend.serving.manage.pages import download, lead_to
from shouldknow.ls_backend.serving.manage.projects import NamedProject, project_page
from shouldknow.ls_backend.store.findings import SAVED_TESTS

router = APIRouter(prefix="/manage")


@router.get("/{project}/what-if")
def form_for(request: Request, named: NamedProject, item: str = "") -> Response:
    """Show an item to edit: the one that is named, or else the most urgent."""
    original = _item(named, item)
    return _show(request, named, original=original, edit=original and Edit.of(original))


@router.post("/{project}/what-if")
def ask_or_save(request: Request, named: NamedProject, form: OwnForm) -> Response:
    """Show what the version in use and the waiting one make of the edit, or save it."""
    if (original := _item(named, form.get("item", ""))) is None:
        raise HTTPException(404, "The project has no item to edit.")
    edit, now = Edit(*(form.get(field, "") for field in ("text", "subject", "object"))), named.overview()
    try:
        instance = edit.applied_to(original)
        if form.get("action") == "save":
            save_test(named.workspace, named.id, instance, form.get("label", ""))
            return lead_to(request, f"{named.id}/what-if", "Saved. Every comparison now runs this test.")
        rows = filter(None, (now.in_use, now.waiting))
        answers = [(row, answer_of(named.workspace, now.record, row.model, instance)) for row in rows]
    except InputError as error:
        return _show(request, named, 400, original=original, edit=edit, problem=str(error))
    return _show(request, named, original=original, edit=edit, answers=answers)


@router.get("/{project}/suite.jsonl")
def suite(named: NamedProject) -> Response:
    """Download the findings' tests and the saved ones, for `shouldknow test`."""
    with TemporaryDirectory(prefix="shouldknow-suite-") as folder:
        write_suite(stored_suite(named.store, named.record), path := Path(folder) / "suite.jsonl")
        return download(path.read_bytes(), "suite.jsonl")


def _item(named: ManagedProject, id: str) -> Instance | None:
    tasks = named.store.work([id] if id else named.store.most_urgent(1))
    if id and not tasks:
        raise HTTPException(404, "The project has no item with that id.")
    return next((task.instance for task in tasks or named.store.first_work()), None)


def _show(request: Request, named: ManagedProject, code: int = 200, **values: Any) -> Response:
    values = {"answers": [], "tests": named.store.get(SAVED_TESTS), "longest": LONGEST_TEXT} | values
    return project_page(request, "what_if", named, named.overview(), code, **values)
