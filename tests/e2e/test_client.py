"""The client against the real server, behind a relay that answers as the other editions do."""

import httpx
import pytest

from shouldknow.analysis.core.errors import ServiceError
from shouldknow.ls_config.client import Studio
from tests.e2e.harness import own_project
from tests.e2e.relay import relay

PLAIN = '<View><Text name="text" value="$text"/></View>'
TASKS = [{"data": {"text": "one"}}, {"data": {"text": "two"}}]


def test_an_import_that_is_rate_limited_and_then_queued_adds_its_tasks_once(site):
    id, limited, states = own_project(site, PLAIN), [429], [{"status": "in_progress"}]

    def as_enterprise(path, answer):
        if answer.status_code == 429:
            return httpx.Response(429, headers={"Retry-After": "0"})
        if "/import?" in path:
            states.append({"status": "completed", "task_ids": answer.json()["task_ids"]})
            return httpx.Response(201, json={"import": 7})
        return httpx.Response(200, json=states.pop(0)) if f"/{id}/imports/7/" in path else answer

    with relay(site.url) as server:
        server.spoil, server.rewrite = lambda *request: limited and limited.pop(), as_enterprise
        studio = Studio(server.url, site.token)
        assert studio.import_tasks(id, TASKS) == [task["id"] for task in site.tasks(id)]
        assert len(site.tasks(id)) == 2
        states.append({"status": "failed", "error": "no room"})
        with pytest.raises(ServiceError, match="no room"):
            studio.import_tasks(id, TASKS)


def test_a_proxy_never_sees_calls_to_this_machine(site, monkeypatch):
    seen = []
    with relay(site.url) as proxy:
        proxy.spoil = lambda *request: seen.append(request) or 502
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        Studio(site.url, site.token).check()
    assert not seen
