"""What the buttons of a project's pages do. Each is safe to repeat."""

import re
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import Targets
from shouldknow.ls_backend.management.projects import ManagedProject
from shouldknow.ls_backend.project.what_if import remove_test
from shouldknow.ls_backend.serving.manage.login import OwnForm
from shouldknow.ls_backend.serving.manage.pages import lead_to, whole_number
from shouldknow.ls_backend.serving.manage.projects import NamedProject
from shouldknow.ls_backend.store import requests
from shouldknow.ls_backend.store.findings import Ruling
from shouldknow.ls_backend.store.requests import RequestKind

Fields = dict[str, str]
_OWN_PAGE = re.compile(r"[a-z-]+(/[0-9a-f-]+)?(\?[\w=&]+)?", re.ASCII)

router = APIRouter(prefix="/manage")


@router.post("/{project}")
def act(request: Request, named: NamedProject, form: OwnForm) -> Response:
    """Do what a button asks, and lead to the page that it names."""
    if (action := form.get("action", "")) not in _ACTIONS:
        raise InputError("That no longer applies, so nothing was changed.")
    do, notice = _ACTIONS[action]
    do(named, form.get("name", ""), form)
    onward = form.get("then", "")
    return lead_to(request, f"{named.id}/{onward}" if _OWN_PAGE.fullmatch(onward) else str(named.id), notice)


def _reinstate(project: ManagedProject, name: str, form: Fields) -> None:
    if "seen" in form:
        project.reinstate_from(name, form["seen"])
    else:
        project.reinstate(name)


def _repair(project: ManagedProject, name: str, form: Fields) -> None:
    project.rule_on(name, Ruling.UPHELD)
    project.request_training()


def _set_targets(project: ManagedProject, name: str, form: Fields) -> None:
    try:
        shares = {key: round(float(form[key]) / 100, 6) if key in form else None for key in ("precision", "recall")}
        wanted = Targets.model_validate(dict(project.record.file.analysis.targets) | shares)
    except (ValueError, ValidationError):
        raise InputError("A target is a percentage above 0 and below 100, or empty. Nothing was changed.") from None
    project.set_targets(form.get("seen", ""), wanted)


def _compare(project: ManagedProject, name: str, form: Fields) -> None:
    pair = [project.store.model(form.get(side, "")) for side in ("before", "after")]
    if len(versions := tuple(dict.fromkeys(model.version for model in pair if model))) < 2:
        raise InputError("Choose two different versions.")
    form["then"] = f"compare?before={versions[0]}&after={versions[1]}"
    project.compare(*versions)


def _asking(kind: RequestKind, number: str = "") -> Callable[[ManagedProject, str, Fields], None]:
    def ask(project: ManagedProject, name: str, form: Fields) -> None:
        sizes: dict[str, Any] = {number: whole_number(form, number, least=1)} if number else {}
        project.ask(requests.Request(kind=kind, about=(name,) * bool(name), seen=form.get("seen", ""), **sizes))

    return ask


# Slow work has no notice, since the page shows it while it lasts.
_ACTIONS: dict[str, tuple[Callable[[ManagedProject, str, Fields], object], str]] = {
    "exclude": (lambda p, name, _: p.exclude(name), "Their judgments no longer count, and their tasks go back out."),
    "reinstate": (_reinstate, "Done. The figures follow in a moment."),
    "apply_checks": (lambda p, name, _: p.apply_checks(name), "Their checks decide again."),
    "train": (lambda p, *_: p.request_training(), ""),
    "use": (lambda p, name, _: p.use_version(name), "The project now uses that version."),
    "use_registered": (lambda p, name, _: p.use_registered(name), "The project now uses that model."),
    "reject": (lambda p, name, _: p.reject(name), "That version is rejected. It stays in the list."),
    "rollback": (lambda p, name, _: p.roll_back_from(name), "The project is back on its earlier version."),
    "uphold": (lambda p, name, _: p.rule_on(name, Ruling.UPHELD), "Upheld. Its flags close in a moment."),
    "dismiss": (lambda p, name, _: p.rule_on(name, Ruling.DISMISSED), "Dismissed. Its flags close in a moment."),
    "reopen": (lambda p, name, _: p.rule_on(name, None), "Taken back. Its flags open again in a moment."),
    "repair": (_repair, ""),
    "targets": (_set_targets, "The targets are saved."),
    "report": (lambda p, *_: p.request_report(), ""),
    "compare": (_compare, ""),
    "evaluation": (_asking(RequestKind.EVALUATION, "evaluation"), ""),
    "round": (_asking(RequestKind.ROUND, "size"), ""),
    "similar": (_asking(RequestKind.SIMILAR, "size"), ""),
    "curve": (_asking(RequestKind.CURVE), ""),
    "remove_test": (lambda p, name, _: remove_test(p.workspace, p.id, name), "The test is removed."),
}
