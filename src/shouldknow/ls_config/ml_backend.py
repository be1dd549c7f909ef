"""Connecting our backend and webhook to a project, and taking them off again."""

import ipaddress
from typing import Any

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_config.client import Studio
from shouldknow.ls_config.refusals import RefusedError

TITLE = "shouldknow"
USER = "shouldknow"
WEBHOOK_HEADER = "X-Shouldknow-Secret"
PROBE = "shouldknow_probe"
"""Names the one control of a project that exists for a moment, to test the way back."""

_PRIVATE_RANGES = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"),
    *("192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3", "::/127", "::ffff:0:0/96", "64:ff9b::/32"),
    *("2001::/32", "2002::/16", "fc00::/7", "fe80::/10", "ff00::/8"),
)


def settings_to_reach(network: str) -> dict[str, str]:
    """Return the settings that let Label Studio call one private address or range, and no other."""
    opened: Any = ipaddress.ip_network(network)
    shut: list[Any] = []
    for private in map(ipaddress.ip_network, _PRIVATE_RANGES):
        inside = private.version == opened.version and opened.subnet_of(private)
        shut += sorted(private.address_exclude(opened)) if inside else [private]
    return {"USE_DEFAULT_BANNED_SUBNETS": "false", "USER_ADDITIONAL_BANNED_SUBNETS": ",".join(map(str, shut))}


def probe(studio: Studio, *, url: str, secret: str) -> None:
    """Have Label Studio call the backend, from an empty project that is deleted again."""
    config = f'<View><Text name="{PROBE}" value="$text"/></View>'
    project = studio.create_project(title="shouldknow doctor", label_config=config)
    try:
        connect_model(studio, project.id, url=url, secret=secret)
    finally:
        studio.delete_project(project.id)


def connect_model(studio: Studio, project: int, *, url: str, secret: str) -> None:
    """Register the backend as the project's source of pre-fills, or bring the registration up to date."""
    settings = {"url": url, "project": project, "title": TITLE, "auth_method": "BASIC_AUTH"}
    settings |= {"basic_auth_user": USER, "basic_auth_pass": secret}
    refuse_other_backend(studio, project)
    try:
        with studio.calling("connect the backend") as sdk:
            if ours := _backends(studio, project):
                sdk.ml.update(ours[0].id, **settings)
            else:
                sdk.ml.create(**settings)
    except RefusedError as error:
        raise _with_remedy(error, url) from None
    # Label Studio asks a backend only while this names one, and leaves an old name in place.
    studio.update_project(project, model_version=TITLE, show_collab_predictions=True)


def refuse_other_backend(studio: Studio, project: int) -> None:
    """Raise unless ours is, or would be, the first backend. Label Studio calls that one, whichever is selected."""
    if (backends := _backends(studio, project)) and backends[0].title != TITLE:
        raise RefusedError(
            f"Project {project} gets its predictions from the backend {backends[0].title!r}, and Label Studio asks "
            "only one. Remove that under Settings > Model, or do without --prefill."
        )


def disconnect_model(studio: Studio, project: int) -> list[str]:
    """Remove our backend, and return the titles of the others."""
    backends = _backends(studio, project)
    with studio.calling("remove the backend") as sdk:
        for backend in backends:
            if backend.title == TITLE:
                sdk.ml.delete(backend.id)
    return [backend.title for backend in backends if backend.title != TITLE]


def disconnect_webhook(studio: Studio, project: int) -> None:
    """Remove our webhook from a project."""
    with studio.calling("remove the webhook") as sdk:
        for hook in sdk.webhooks.list(project=str(project)):
            if hook.project == project and WEBHOOK_HEADER in hook.headers:
                sdk.webhooks.delete(hook.id)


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
    """Return whether ours is the backend that Label Studio asks, and it has just answered."""
    return any(backend.title == TITLE and backend.state == "CO" for backend in _backends(studio, project)[:1])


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


def _backends(studio: Studio, project: int) -> list[Any]:
    with studio.calling("list the backends") as sdk:
        return sorted(sdk.ml.list(project=project), key=lambda backend: backend.id)


def _with_remedy(error: RefusedError, url: str) -> ServiceError:
    if "reserved network" in str(error):
        return RefusedError(
            f"Label Studio refuses to call {url}, as it does any private address. Start it with "
            "the settings that `shouldknow doctor` prints, or leave it as it is and run `shouldknow sync --watch`."
        )
    if "valid URL" in str(error):
        return RefusedError(
            f"Label Studio refuses {url}. Give --backend-url a host name with a dot in it, or an address."
        )
    return RefusedError(f"{error}\nCheck that the backend is running, and that Label Studio can reach it at {url}.")
