"""Uploading a file, seeing how it was read, and making a project of it or adding it to one."""

from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.io.decoding import AUTO
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.ls_backend.management.projects import ManagedProject
from shouldknow.ls_backend.serving import limits
from shouldknow.ls_backend.serving.manage.login import OwnForm, Session, check_token
from shouldknow.ls_backend.serving.manage.pages import lead_to, page, whole_number
from shouldknow.ls_backend.store.uploads import Upload
from shouldknow.ls_config.scheme.model import TITLE_LENGTH

_EVALUATION, _FIRST_ROUND = 300, 500

router = APIRouter(prefix="/manage")


def _target(
    request: Request, session: Session, project: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> ManagedProject | None:
    if (found := request.app.state.management.project(project) if project else None) or not project:
        return found
    raise HTTPException(404, "There is no such project.")


def _kept(request: Request, session: Session, key: str) -> Upload:
    if found := request.app.state.management.upload(key):
        return found
    raise HTTPException(404, "That upload is no longer kept. Upload the file again.")


Target = Annotated[ManagedProject | None, Depends(_target)]
Kept = Annotated[Upload, Depends(_kept)]


@router.post("/uploads")
async def receive(request: Request, session: Session, target: Target) -> Response:
    """Read a file. The body is not touched until the login has been checked."""
    id = target.id if target else 0
    async with request.form(max_files=1, max_fields=10) as form:
        fields = {name: value.strip() for name, value in form.items() if isinstance(value, str)}
        check_token(request, fields)
        columns = {role: fields[role] for role in ("text", "label") if fields.get(role)}
        options = ReadOptions(
            columns=columns, sheet=fields.get("sheet") or None, encoding=fields.get("encoding") or AUTO
        )
        try:
            if not isinstance(file := form.get("file"), UploadFile) or not file.filename:
                raise InputError("Choose a file.")
            upload = await run_in_threadpool(
                request.app.state.management.read_upload, file.filename, file.file, options
            )
        except InputError as error:
            values = {"problem": str(error), "target": id, "given": fields, "largest": limits.LARGEST_UPLOAD}
            return page(request, "upload_again", 400, **values)
    return lead_to(request, f"uploads/{upload.key}" + f"?project={id}" * bool(id))


@router.get("/uploads/{key}")
def preview(request: Request, upload: Kept, target: Target) -> Response:
    """Show how a file was read, and ask what to do with it."""
    evaluation = 0 if target else min(upload.items // 5, _EVALUATION)
    title = PurePath(upload.name).stem[:TITLE_LENGTH].ljust(3, ".")
    given = {"title": title, "overlap": 1, "evaluation": evaluation, "size": min(upload.items, _FIRST_ROUND)}
    return _show(request, upload, target, given)


@router.post("/uploads/{key}")
def accept(request: Request, upload: Kept, target: Target, form: OwnForm) -> Response:
    """Make the project if there is none, and have the items sent."""
    try:
        evaluation, size = whole_number(form, "evaluation"), whole_number(form, "size")
        project = target or request.app.state.management.create(
            upload,
            title=form.get("title", "").strip(),
            labels=[label.strip() for label in form.get("labels", "").splitlines() if label.strip()],
            overlap=whole_number(form, "overlap", least=1),
            model=form.get("model", ""),
        )
        project.add(upload, evaluation=evaluation, size=size)
    except InputError as error:
        return _show(request, upload, target, form, problem=str(error))
    return lead_to(request, str(project.id))


def _show(
    request: Request, upload: Upload, target: ManagedProject | None, given: object, problem: str = ""
) -> Response:
    values = {"upload": upload, "target": target, "given": given, "longest_title": TITLE_LENGTH}
    registered = list(request.app.state.management.registered())
    return page(request, "upload", 400 if problem else 200, registered=registered, problem=problem, **values)
