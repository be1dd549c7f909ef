import os
import shutil
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from shouldknow.ls_backend.services.processes import free_port
from tests.e2e.browser import Person
from tests.e2e.harness import Site, started
from tests.e2e.manager import Manager

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Label Studio, Redis, the backend and the workers, shared by all tests because they are slow to start."""
    if running := os.environ.get("SHOULDKNOW_TEST_HOME"):
        yield Site(running)
        return
    home = tmp_path_factory.mktemp("home")
    ports = ("--port", free_port(), "--backend-port", free_port())
    # No sweeps, so that a test which waits for a flag shows that the webhook brought it.
    with started("up", "--home", home, *ports, log=home / "up.log", env={"SHOULDKNOW_SWEEP_SECONDS": "86400"}):
        assert "RQ workers on Redis" in (home / "up.log").read_text(), "the tests need redis-server"
        yield Site(home)


@pytest.fixture
def quiet(site, tmp_path):
    """The same Label Studio from a home folder in which nothing runs, so that only the test syncs."""
    return Site.without_backend(site, tmp_path / "home")


@pytest.fixture(scope="session")
def chromium():
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=quiet)
        yield browser
        browser.close()


@pytest.fixture
def person(site, chromium, request):
    """Makes people who sign up by the invite link, each in a browser of their own."""
    people = []

    def join(name):
        people.append(Person(site, chromium, name))
        return people[-1]

    yield join
    for number, someone in enumerate(people):
        someone.page.screenshot(path=f"test-results/{request.node.name}-{number}.png")
        someone.page.context.close()


@pytest.fixture(scope="session")
def _colleagues(site, chromium):
    return cache(lambda name: Person(site, chromium, name))


@pytest.fixture
def colleague(_colleagues, request):
    """Like `person`, but a name stays logged in from test to test, which saves signing up."""
    used = {}
    yield lambda name: used.setdefault(name, _colleagues(name))
    for name, someone in used.items():
        someone.page.screenshot(path=f"test-results/{request.node.name}-{name}.png")
        someone.page.goto("about:blank")


@pytest.fixture
def manager(site, chromium, request):
    someone = Manager(site, chromium)
    yield someone
    someone.page.screenshot(path=f"test-results/{request.node.name}.png", full_page=True)
    someone.context.close()
