"""The same service for teams that deploy their backends with `label-studio-ml` (the `ml` extra)."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from flask import Flask, has_request_context, jsonify, request
from label_studio_ml.api import init_app
from label_studio_ml.model import LabelStudioMLBase

from shouldknow.analysis.core.errors import ShouldKnowError
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.serving.limits import LARGEST_REQUEST
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_backend.settings import Settings


@cache
def _service() -> Service:
    """Return the one service. The framework builds a model object for every task, so it cannot hold this."""
    service = Service(Workspace(Settings.load()))
    service.start()
    return service


class ShouldKnowModel(LabelStudioMLBase):
    """Serve this through `create_app`, which adds what the framework lacks."""

    def predict(self, tasks: Sequence[Mapping[str, Any]], **kwargs: Any) -> list[Any]:
        # The framework keeps one model object for all projects, so its config may be another project's.
        return _service().predict(tasks[0].get("project"), None, tasks) if tasks else []

    def process_event(self, event: str, data: Mapping[str, Any], job_id: str, additional_params: Any) -> dict[str, Any]:
        _service().notice(
            {**data, "action": event}, trusted=has_request_context() and _service().trusts(request.headers)
        )
        return {}


def create_app() -> Flask:
    """Return the framework's WSGI app with our secret, the model's own version, and no process for each webhook."""
    service = _service()
    app = init_app(model_class=ShouldKnowModel, model_dir=str(service.workspace.settings.folder("ml")))
    stock_setup = app.view_functions["_setup"]

    @app.before_request
    def guard() -> Any:
        return None if service.admits(request.path, request.headers) else (jsonify(error="Wrong secret."), 401)

    @app.before_request
    def limit() -> Any:
        return (
            (jsonify(error="The request is too large."), 413)
            if (request.content_length or 0) > LARGEST_REQUEST
            else None
        )

    def setup() -> Any:
        try:
            answer = service.setup(request.json.get("project"), request.json.get("schema"))
        except ShouldKnowError as error:
            return jsonify(error=str(error)), 400
        stock_setup()
        # Label Studio stores a prediction again at every fetch if its version is not the one given here.
        return jsonify(answer)

    def webhook() -> Any:
        service.hear(request.get_data(), request.headers)
        return jsonify(status="ok")

    app.view_functions.update(_setup=setup, webhook=webhook)
    return app
