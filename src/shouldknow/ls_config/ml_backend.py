"""Telling a project where our backend is, and how to prove itself to it."""

from shouldknow.analysis.errors import ServiceError
from shouldknow.ls_config.client import RefusedError, Studio

TITLE = "shouldknow"
USER = "shouldknow"
WEBHOOK_HEADER = "X-Shouldknow-Secret"


def connect_model(studio: Studio, project: int, *, url: str, secret: str) -> None:
    """Register the backend as the project's source of pre-fills, or bring the registration up to date."""
    settings = {"url": url, "project": project, "title": TITLE, "auth_method": "BASIC_AUTH"}
    settings |= {"basic_auth_user": USER, "basic_auth_pass": secret}
    try:
        with studio.calling("connect the backend") as sdk:
            ours = next((backend for backend in sdk.ml.list(project=project) if backend.title == TITLE), None)
            if ours:
                sdk.ml.update(ours.id, **settings)
            else:
                sdk.ml.create(**settings)
    except RefusedError as error:
        raise _with_remedy(error, url) from None
    # Label Studio pre-fills from the backend whose title this names, and leaves an old name in place.
    studio.update_project(project, model_version=TITLE, show_collab_predictions=True)


def connect_webhook(studio: Studio, project: int, *, url: str, secret: str) -> None:
    """Leave the project with one webhook to us. The one that Label Studio makes for a backend has no secret."""
    address = url.rstrip("/") + "/webhook"
    settings = {"url": address, "headers": {WEBHOOK_HEADER: secret}, "is_active": True}
    settings |= {"send_payload": True, "send_for_all_actions": True}
    try:
        with studio.calling("connect the webhook") as sdk:
            hooks = sdk.webhooks.list(project=str(project))
            ours = [h for h in hooks if h.project == project and (h.url == address or WEBHOOK_HEADER in h.headers)]
            for stale in ours[1:]:
                sdk.webhooks.delete(stale.id)
            if ours:
                sdk.webhooks.update(ours[0].id, **settings)
            else:
                sdk.webhooks.create(project=project, **settings)
    except RefusedError as error:
        raise _with_remedy(error, url) from None


def is_connected(studio: Studio, project: int) -> bool:
    """Label Studio calls the backend to answer this, so it tests the way back."""
    with studio.calling("check the backend") as sdk:
        return any(backend.title == TITLE and backend.state == "CO" for backend in sdk.ml.list(project=project))


def fetch_predictions(studio: Studio, project: int) -> None:
    """Have Label Studio ask for the pre-fills of unannotated tasks now, so that their scores show in its lists."""
    waiting = {"filter": "filter:tasks:total_annotations", "operator": "equal", "type": "Number", "value": 0}
    with studio.calling("fetch the predictions") as sdk:
        sdk.actions.create(
            id="retrieve_tasks_predictions",
            project=project,
            filters={"conjunction": "and", "items": [waiting]},
            selected_items={"all": True, "excluded": []},
        )


def _with_remedy(error: RefusedError, url: str) -> ServiceError:
    if "reserved network" in str(error):
        return RefusedError(
            f"Label Studio refuses to call {url}, as it does any private address. Start it with "
            "USE_DEFAULT_BANNED_SUBNETS=false, and list in USER_ADDITIONAL_BANNED_SUBNETS the ranges "
            "that should stay closed."
        )
    return RefusedError(f"{error}\nCheck that the backend is running, and that Label Studio can reach it at {url}.")
