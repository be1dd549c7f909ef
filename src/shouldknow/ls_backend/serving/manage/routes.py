"""The routes of the manager's page. Every link is relative, so that it works behind a proxy's sub-path too."""

import re
import time
from typing import Annotated, TypeAlias
from urllib.parse import parse_qsl, quote

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from shouldknow.analysis.core.errors import InputError, ShouldKnowError
from shouldknow.ls_backend.project import versions
from shouldknow.ls_backend.project.status import rule_on
from shouldknow.ls_backend.queues import Job
from shouldknow.ls_backend.serving.manage.login import COOKIE, SESSION_SECONDS, Login
from shouldknow.ls_backend.serving.manage.pages import project_page, render
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_backend.store.projects import ProjectRecord

_HEADERS = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer"}
_NO_SCRIPTS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'"}
# A report has a script of its own, and users' texts. In a sandbox it can reach neither the session nor the network.
_SANDBOX = {
    "Content-Security-Policy": "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'"
}
_DONE = {
    "exclude": "Their judgments no longer count, and their tasks are going back out.",
    "reinstate": "They are reinstated. The figures follow in a moment.",
    "train": "Training has been queued. Annotators can go on working.",
    "use": "The project now uses that version. Its figures fill in as the items are explained again.",
    "rollback": "The project is back on its earlier version.",
}


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(_form)]
Number = Annotated[int, Path(ge=1, lt=2**31)]


def _page(html: str, status: int = 200) -> Response:
    return HTMLResponse(html, status, _HEADERS | _NO_SCRIPTS)


def _root(request: Request) -> str:
    """The way from the page asked for to /manage/."""
    return "../" * (request.scope["path"].count("/") - 2) or "./"


def manager_routes(service: Service) -> APIRouter:
    workspace, login = service.workspace, Login(service.workspace.settings.secrets())
    router = APIRouter(prefix="/manage")

    def signed_in(request: Request) -> str:
        session = request.cookies.get(COOKIE, "")
        if not login.admits(session):
            onward = quote(request.scope["path"].removeprefix("/manage/")) if request.method == "GET" else ""
            raise HTTPException(303, headers={"Location": f"{_root(request)}login?next={onward}"})
        return session

    def known(project: Number, session: Annotated[str, Depends(signed_in)]) -> ProjectRecord:
        record = workspace.store.owner_of(project)
        if record is None:
            raise HTTPException(404, "There is no such project.")
        return record

    Session: TypeAlias = Annotated[str, Depends(signed_in)]
    Project: TypeAlias = Annotated[ProjectRecord, Depends(known)]

    @router.get("")
    def entrance() -> Response:
        return RedirectResponse("manage/", 303)

    @router.get("/login")
    def login_form() -> Response:
        return _page(render("login", root="./", refused=False))

    @router.post("/login")
    def sign_in(request: Request, form: Form, next: str = "") -> Response:
        session = login.session_for(form.get("password", ""))
        if session is None:
            return _page(render("login", root="./", refused=True), 401)
        response = RedirectResponse("./" + (next if re.fullmatch(r"\d[\w/-]*", next) else ""), 303)
        secure = (workspace.settings.manager_link() or "").startswith("https:")
        # With no path it goes to this folder alone, and so not to a Label Studio on the same host.
        response.set_cookie(COOKIE, session, SESSION_SECONDS, path=None, httponly=True, samesite="lax", secure=secure)
        return response

    @router.post("/logout")
    def sign_out() -> Response:
        response = RedirectResponse("login", 303)
        response.set_cookie(COOKIE, "", 0, path=None)
        return response

    @router.get("/")
    def projects(session: Session) -> Response:
        records = workspace.store.projects()
        if len(records) == 1:
            return RedirectResponse(str(records[0].id), 303)
        return _page(render("projects", root="./", records=records))

    def show(record: ProjectRecord, session: str, *, done: str = "", problem: str = "") -> Response:
        values = {"root": "./", "token": login.form_token(session), "done": done, "problem": problem}
        return _page(project_page(workspace, record, **values), 400 if problem else 200)

    @router.get("/{project}")
    def overview(record: Project, session: Session, done: str = "") -> Response:
        return show(record, session, done=_DONE.get(done, ""))

    @router.post("/{project}")
    def act(record: Project, session: Session, form: Form) -> Response:
        if not login.accepts_form(session, form.get("token", "")):
            return show(record, session, problem="That page was out of date, so nothing was changed. Try again.")
        try:
            _carry_out(service, record, form)
        except ShouldKnowError as error:
            return show(record, session, problem=str(error))
        service.submit(Job("sync_project", (record.id,)))
        return RedirectResponse(f"{record.id}?done={form['action']}", 303)

    @router.get("/{project}/report")
    def current_report(record: Project, after: float | None = None) -> Response:
        """The latest report if nothing has changed since, or else a new one."""
        store, job = workspace.store.of(record.id), Job("write_report", (record.id,))
        latest = next(iter(store.reports()), None)
        if latest and (latest.report_key == record.report_key or (after and latest.at.timestamp() > after)):
            return RedirectResponse(f"reports/{latest.key}", 303)
        if after is None:
            store.clear_failures([str(job)])
            after = time.time()
            service.submit(job)
        failure = store.failures().get(str(job))
        return _page(render("waiting", root="../", record=record, latest=latest, after=after, failure=failure))

    @router.get("/{project}/reports/{key}")
    def dated_report(record: Project, key: Annotated[str, Path(pattern=r"^[0-9-]+$")], save: bool = False) -> Response:
        page = workspace.store.of(record.id).report_page(key)
        if page is None:
            raise HTTPException(404, "There is no such report.")
        saving = {"Content-Disposition": f'attachment; filename="shouldknow-{record.id}-{key}.html"'} if save else {}
        return HTMLResponse(page, headers=_HEADERS | _SANDBOX | saving)

    return router


def _carry_out(service: Service, record: ProjectRecord, form: dict[str, str]) -> None:
    workspace, action, name = service.workspace, form.get("action"), form.get("name", "")
    if action in ("exclude", "reinstate") and name:
        rule_on(workspace, record.id, name, counts=action == "reinstate")
    elif action == "use" and (model := versions.find_version(workspace, record.id, name)):
        versions.use_model(workspace, record.id, model)
    elif action == "rollback" and name == record.model_version:
        versions.roll_back(workspace, record.id)
    elif action == "train":
        service.start_training(record.id)
    else:
        raise InputError("That no longer applies, so nothing was changed.")
