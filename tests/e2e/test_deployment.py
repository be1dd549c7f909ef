"""The compose file's own commands and settings as local processes, with PostgreSQL; backup and restore."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.ls_backend.services.processes import free_port
from shouldknow.ls_config.ml_backend import USER, settings_to_reach
from tests.conftest import ROOT, run_cli
from tests.e2e.faults import Subject
from tests.e2e.harness import CLEAN_ENV, Site, choice, eventually, exported, pair
from tests.e2e.postgres import PATH, postgres

DOCKER = ROOT / "docker"
EXAMPLE = dict(re.findall(r"^(\w+)=(.*)$", (DOCKER / ".env.example").read_text(), re.MULTILINE))
VARIABLES = {name: value or secrets.token_hex(20) for name, value in EXAMPLE.items()}
PROXY = "https://studio.example.com"


def filled_in(variables):
    return re.sub(r"\$\{(\w+)[^}]*\}", lambda match: variables[match[1]], (DOCKER / "compose.yaml").read_text())


COMPOSE = filled_in(VARIABLES)


def test_label_studio_may_call_the_backend_and_nothing_else_private():
    services = yaml.safe_load(COMPOSE)["services"]
    needed = settings_to_reach(services["backend"]["networks"]["default"]["ipv4_address"])
    assert {name: services["label-studio"]["environment"][f"LABEL_STUDIO_{name}"] for name in needed} == needed
    assert services["backend"]["environment"]["SHOULDKNOW_BACKEND_URL"] == "http://172.28.0.10:9090"
    assert all(port.startswith("127.0.0.1:") for service in services.values() for port in service.get("ports", ()))
    assert all("healthcheck" in service for service in services.values())


def test_a_copy_of_the_home_folder_restores_what_label_studio_does_not_hold(site, tmp_path):
    first = Site.without_backend(site, tmp_path / "first")
    project = first.project(
        [pair("a", "Ada reportedly joined Acme", label="works_for")], judgments=[Judgment("a", "kim", "born_in")]
    )
    project.sync()
    site.submit(site.task(project.status().review_project, "Ada"), [choice("verdict", "dismiss")])
    before = exported(project, tmp_path)
    shutil.copytree(first.home, tmp_path / "restored")
    later = Dataset((pair("b", "Ada left Acme"),))
    project.import_data(later)
    shutil.rmtree(first.home)
    restored = Site(tmp_path / "restored").connection.project()
    assert exported(restored, tmp_path) == before
    restored.import_data(later)
    assert len(site.tasks(project.id)) == restored.status().progress.items == 2
    assert before["a"]["label"] == "works_for" and before["a"]["verdicts"]


@pytest.mark.slow
def test_docker_compose_accepts_the_files():
    program = shutil.which("docker-compose", path=PATH)
    if program is None:
        pytest.skip("needs docker-compose")
    command = [program, "-f", DOCKER / "compose.yaml", "-f", DOCKER / "compose.gpu.yaml", "config", "--format", "json"]
    services = json.loads(subprocess.check_output(command, env=CLEAN_ENV | VARIABLES))["services"]
    assert services["worker"]["deploy"]["replicas"] == 2
    built = sorted(service["image"] for service in services.values() if "build" in service)
    assert built == sorted({service["image"] for service in services.values() if service.get("pull_policy")})
    assert built == ["shouldknow", "shouldknow-gpu"]
    assert services["trainer"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert subprocess.run(command, env=CLEAN_ENV | EXAMPLE, capture_output=True).returncode, "empty secrets must not do"


@contextmanager
def container(name, service, folder, **extra):
    """The service's command in its environment, once its own health check passes."""
    env = CLEAN_ENV | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{PATH}"} | service["environment"] | extra
    with (folder / f"{name}.log").open("a") as log:
        process = subprocess.Popen(
            service["command"], env=env, stdout=log, stderr=log, cwd=folder, start_new_session=True
        )

    def healthy():
        assert process.poll() is None, (folder / f"{name}.log").read_text()
        return subprocess.run(service["healthcheck"]["test"][1:], env=env, capture_output=True).returncode == 0

    try:
        eventually(healthy, seconds=900, pause=2)
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def login_status(origin):
    """Log in to Label Studio as a TLS proxy passes it on: over http, from a page at `origin`."""
    with httpx.Client(base_url=os.environ["LABEL_STUDIO_URL"], timeout=120) as browser:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/user/login/").text)[1]
        form = {"email": VARIABLES["STUDIO_EMAIL"], "password": VARIABLES["STUDIO_PASSWORD"]}
        return browser.post(
            "/user/login/", data=form | {"csrfmiddlewaretoken": token}, headers={"Origin": origin}
        ).status_code


@pytest.mark.slow
def test_the_compose_services_run_the_loop_on_postgresql_and_survive_a_restore(tmp_path, monkeypatch):
    ports = {port: str(free_port()) for port in ("5432", "6379", "8080", "9090")}
    local = re.sub(
        r"(?<=[/@])(label-studio|172\.28\.0\.10|redis|postgres)(?=:\d)|0\.0\.0\.0(?=,)", "127.0.0.1", COMPOSE
    )
    services = yaml.safe_load(re.sub(rf"\b({'|'.join(ports)})\b", lambda match: ports[match[1]], local))["services"]
    services["redis"]["command"] += ["--bind", "127.0.0.1"]
    reach = {f"LABEL_STUDIO_{name}": value for name, value in settings_to_reach("127.0.0.1").items()}
    studio = reach | {"POSTGRE_HOST": "127.0.0.1", "LABEL_STUDIO_BASE_DATA_DIR": str(tmp_path / "studio")}
    # Of a proxy's settings, all but the one that would send the tests' own requests to its address.
    proxied = yaml.safe_load(filled_in(VARIABLES | {"STUDIO_PUBLIC_URL": PROXY}))["services"]["label-studio"]
    studio |= {name: v for name, v in proxied["environment"].items() if v == PROXY and name != "LABEL_STUDIO_HOST"}
    home = tmp_path / "home"
    for name, value in services["backend"]["environment"].items():
        monkeypatch.setenv(name, value)

    @contextmanager
    def shouldknow_running():
        with ExitStack() as running:
            running.enter_context(container("backend", services["backend"], tmp_path, SHOULDKNOW_HOME=str(home)))
            # Each worker as on a machine of its own, which has only the secrets.
            for name in ("worker-1", "worker-2", "aligner", "trainer"):
                (tmp_path / name).mkdir(exist_ok=True)
                shutil.copy(home / "secrets.json", tmp_path / name)
                service = services[name.partition("-")[0]]
                running.enter_context(container(name, service, tmp_path, SHOULDKNOW_HOME=str(tmp_path / name)))
            site = Site(home, os.environ["LABEL_STUDIO_URL"], VARIABLES["STUDIO_TOKEN"])
            eventually(lambda: httpx.get(f"{site.backend}/ready", auth=(USER, site.secrets["backend"])).is_success)
            yield site

    with ExitStack() as stack:
        client = stack.enter_context(postgres(ports["5432"], "studio", VARIABLES["POSTGRES_PASSWORD"]))
        client("createdb", "studio")
        client("psql", "--file", DOCKER / "databases.sql")
        client(*services["postgres"]["healthcheck"]["test"][1:])
        stack.enter_context(container("redis", services["redis"], tmp_path))
        stack.enter_context(container("label-studio", services["label-studio"], tmp_path, **studio))
        assert (login_status(PROXY), login_status("https://other.example.com")) == (302, 403)
        with shouldknow_running() as site:
            subject = Subject(site, 12, extra=[pair(f"x{n}", f"Ada founded Acme {n}") for n in range(200)])
            assert site.prediction(subject.tasks[0]) is not None
            for number in range(12):
                subject.annotate(number)
            eventually(lambda: subject.project.status().progress.unexplained == 0)
            subject.settles_on(*range(12))
            site.submit(site.task(subject.review, "case 0."), [choice("verdict", "model_wrong")])
            subject.settles_on(*range(1, 12))
            before, state = exported(subject.project, tmp_path), subject.project.status()
            assert (state.queue.workers, state.failed_jobs) == (4, [])
            assert all("explain_ahead" in (tmp_path / f"worker-{n}.log").read_text() for n in (1, 2))
            assert not (home / "store.sqlite").exists()
            assert "another installation" in run_cli("status", "--home", tmp_path / "stranger", code=2).stderr

        dump = client("pg_dump", "--format=custom", "shouldknow").stdout
        client("dropdb", "--force", "shouldknow")
        client("pg_restore", "--create", "--dbname=postgres", input=dump)
        subject.annotate(12, "no_relation")
        with shouldknow_running() as site:
            after = exported(site.connection.project(), tmp_path)
            assert {id for id in before if before[id] != after[id]} == {"x0"}
            subject.settles_on(*range(1, 13))

    logs = "".join((tmp_path / f"{name}.log").read_text() for name in ("backend", "worker-1", "aligner"))
    assert not [name for name in EXAMPLE if not EXAMPLE[name] and VARIABLES[name] in logs]
