"""`--queue` on a real Redis and real workers. `tests/e2e/test_machines.py` puts them on other machines."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

import shouldknow
from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.core.text import instance_from_text
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.distributed import dispatch
from shouldknow.ls_backend.distributed.messages import Method
from shouldknow.ls_backend.explainers import EXPLAINERS, get_explainer
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import FILES, QueueName, RedisQueue, queue_state
from shouldknow.ls_backend.services.local_redis import start_redis
from shouldknow.ls_backend.services.processes import stop_all
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store import tables
from tests.conftest import run_cli
from tests.e2e.harness import CLEAN_ENV, MODELS, beside, eventually
from tests.model_zoo import RELATIONS, spec_of

JUDGED = Dataset(tuple(RELATIONS), tuple(Judgment(i.id, "kim", i.label, frozenset({1})) for i in RELATIONS))


class Pool:
    """A home folder with a Redis, as `up` leaves it."""

    def __init__(self, home):
        self.home = home
        self.server, url = start_redis(Settings.given(home=home))
        Settings.given(home=home).save(redis_url=url)
        self.settings = Settings.load(home=home)
        eventually(lambda: queue_state(self.settings).kind == "redis", pause=0.05)
        self.queue = RedisQueue(self.settings)

    @contextmanager
    def worker(self, *queues):
        before, names = self.queue.file_workers(), [f"--queue={name}" for name in queues or [FILES]]
        with beside("worker", *names, "--home", self.home, log=self.home / f"worker-{before}.log") as process:
            eventually(lambda: self.queue.file_workers() > before, pause=0.1)
            yield process

    def leftovers(self):
        keys = [key for pattern in ("*:batch:*", "rq:job:*", "rq:execution*") for key in self.queue.redis.keys(pattern)]
        with Workspace(self.settings).store.engine.connect() as connection:
            return keys + connection.execute(tables.runs.select()).all() + self.queue.queues[FILES].job_ids

    def explain(self, data, model, **options):
        return shouldknow.explain(data, model, queue=True, home=self.home, **options)


@pytest.fixture
def idle(tmp_path):
    pool = Pool(tmp_path / "home")
    yield pool
    stop_all([pool.server])


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    pool = Pool(tmp_path_factory.mktemp("home"))
    with pool.worker():
        yield pool
    stop_all([pool.server])


def command(*args):
    done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def texts(*listed):
    return Dataset(tuple(instance_from_text(str(number), text) for number, text in enumerate(listed)))


@pytest.mark.parametrize("name", EXPLAINERS)
def test_every_explainer_is_made_again_as_it_was(name):
    method = Method.model_validate_json(Method.of(explainer := get_explainer(name, seed=3)).model_dump_json())
    assert method.explainer() == explainer
    assert method.model_copy(update={"key": f"{name}/0/{{}}"}).explainer() is None


@pytest.mark.parametrize(
    "kind, explainer",
    [
        ("linear", None),
        pytest.param("scikit-learn", get_explainer("lime", seed=2, samples=50), marks=pytest.mark.slow),
        ("function", "occlusion"),
        pytest.param("trained-bert", None, marks=pytest.mark.slow),
        pytest.param("bert", "shap", marks=pytest.mark.slow),
    ],
)
def test_the_workers_give_what_a_local_run_gives_in_its_order(pool, kind, explainer):
    found = pool.explain(JUDGED, spec_of(kind), explainer=explainer)
    assert list(found.items()) == list(shouldknow.explain(JUDGED, spec_of(kind), explainer=explainer).items())
    eventually(lambda: not pool.leftovers(), seconds=20, pause=0.05)


def test_the_commands_write_the_same_files(pool, tmp_path):
    shouldknow.write_data(JUDGED, data := tmp_path / "data.jsonl")
    given = (data, "--model", spec_of("linear").source)
    for name, flags in {"here": (), "there": ("--queue", "--home", pool.home)}.items():
        command("explain", *given, "--rename", "founded=made", "--out", tmp_path / name / "explained.jsonl", *flags)
        command("diagnose", *given, "--out", tmp_path / name, *flags)
    for file in ("explained.jsonl", "summary.json", "items.jsonl", "flags.csv"):
        assert (tmp_path / "here" / file).read_text() == (tmp_path / "there" / file).read_text(), file


@pytest.mark.slow
def test_explainers_are_compared_on_the_workers_under_the_datas_labels(pool):
    model = shouldknow.load_model(spec_of("linear"), rename={"founded": "FOUNDED"})
    done = pool.queue.redis.info("commandstats").get("cmdstat_lindex", {}).get("calls", 0)
    here, there = (
        shouldknow.diagnose(JUDGED, model=model, explainer=["occlusion", "between"], queue=queue, home=pool.home)
        for queue in (False, True)
    )
    assert pool.queue.redis.info("commandstats")["cmdstat_lindex"]["calls"] > done
    assert here.comparison.recommended == there.comparison.recommended
    assert here.to_pandas().equals(there.to_pandas())


def test_a_failure_on_a_worker_is_the_commands(pool, tmp_path):
    data = texts("Ada founded Acme", "It is poison")
    with pytest.raises(ShouldKnowError) as local:
        shouldknow.explain(data, f"{MODELS}:predict", explainer="occlusion")
    with pytest.raises(ShouldKnowError, match=r"A worker on \S+ failed") as remote:
        pool.explain(data, f"{MODELS}:predict", explainer="occlusion")
    assert str(local.value) in str(remote.value)
    eventually(lambda: not pool.leftovers(), seconds=20, pause=0.05)


def test_a_function_whose_weights_differ_on_the_worker_is_noticed(pool, tmp_path):
    (code := tmp_path / "model.py").write_text(
        "from pathlib import Path\n"
        "share = float(Path(__file__).with_name('weights').read_text())\n"
        "classify = lambda texts: [{'a': share, 'b': 1 - share} for _ in texts]\n"
    )
    (tmp_path / "weights").write_text("0.3")
    loaded = shouldknow.load_model(f"{code}:classify")
    (tmp_path / "weights").write_text("0.4")
    with pytest.raises(ShouldKnowError, match=r"answers '0' otherwise on \S+ than here"):
        pool.explain(texts("Ada founded Acme"), loaded, explainer="occlusion")


@pytest.mark.slow
def test_a_transformers_pipeline_in_memory_reaches_the_workers(pool):
    from transformers import pipeline

    model = pipeline("text-classification", spec_of("bert").source)
    assert dict(pool.explain(JUDGED, model)) == dict(shouldknow.explain(JUDGED, model))


def test_what_cannot_work_is_refused_at_once(idle, tmp_path):
    with pytest.raises(ShouldKnowError, match="queue=True needs the workers' Redis"):
        shouldknow.explain(JUDGED, spec_of("linear"), queue=True, home=tmp_path / "other")
    with pytest.raises(ShouldKnowError, match=r"found no worker\. Run `shouldknow worker`"):
        idle.explain(JUDGED, spec_of("linear"))
    with pytest.raises(ShouldKnowError, match="cannot reach a model in memory"):
        idle.explain(JUDGED, lambda texts: [{"a": 0.4, "b": 0.6} for _ in texts])
    llm = {"kind": "llm", "url": "http://127.0.0.1:18399/v1", "model": "m", "labels": ["a", "b"]}
    (tmp_path / "llm.yaml").write_text(json.dumps(llm))
    with pytest.raises(ShouldKnowError, match="raise 'concurrency'"):
        idle.explain(JUDGED, tmp_path / "llm.yaml")
    with pytest.raises(ShouldKnowError, match="already made"):
        shouldknow.diagnose(JUDGED, {}, queue=True)
    stop_all([idle.server])
    with pytest.raises(ShouldKnowError, match="Redis cannot be reached"):
        idle.explain(JUDGED, spec_of("linear"))


def test_files_wait_behind_every_queue_of_a_live_project(idle):
    assert list(idle.queue.queues) == [*QueueName, FILES]
    idle.queue.beat("one", [FILES])
    assert idle.queue.state().unserved == list(QueueName)


@contextmanager
def stalled(pool, tmp_path):
    """A command that has many items done, while the worker whose process id this yields is held at another."""
    (gate := tmp_path / "gate").touch()
    data = texts(*(f"Ada founded Acme {n}" for n in range(30)), f"Ada works <{gate}>", *["Bo was born"] * 30)
    shouldknow.write_data(data, tmp_path / "data.jsonl")
    given = ["explain", tmp_path / "data.jsonl", "--model", f"{MODELS}:stalling", "--explainer", "occlusion"]
    flags = ["--out", tmp_path / "out" / "there.jsonl", "--queue", "--home", pool.home]
    process = subprocess.Popen(
        [sys.executable, "-m", "shouldknow", *map(str, given + flags)], env=CLEAN_ENV, stderr=subprocess.PIPE, text=True
    )
    try:
        yield process, int(eventually(gate.read_text))
    finally:
        gate.unlink(missing_ok=True)
        process.kill()
    command(*given, "--out", tmp_path / "here.jsonl")


@pytest.mark.slow
def test_ctrl_c_leaves_nothing(pool, tmp_path):
    with stalled(pool, tmp_path) as (process, _):
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1] and process.returncode == 130
        assert not pool.queue.redis.keys("*:batch:*") and not list((tmp_path / "out").iterdir())
    eventually(lambda: not pool.leftovers(), seconds=20)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["killed", "suspended", "Redis emptied"])
def test_nothing_is_lost_or_doubled(idle, tmp_path, fault):
    with idle.worker(), idle.worker(), stalled(idle, tmp_path) as (process, held):
        if fault == "Redis emptied":
            idle.queue.redis.flushall()
        else:
            os.kill(held, signal.SIGKILL if fault == "killed" else signal.SIGSTOP)
        if fault == "suspended":
            # It wakes when another worker has its batch, and both then answer.
            eventually(lambda: (tmp_path / "gate").read_text() not in ("", str(held)))
            os.kill(held, signal.SIGCONT)
        (tmp_path / "gate").unlink()
        said = process.communicate()[1]
        assert process.returncode == 0 and ("Another takes its" in said) == (fault != "Redis emptied"), said
        assert fault != "killed" or eventually(lambda: not idle.leftovers(), seconds=20)
        # An emptied Redis knows of no worker until their next heartbeat.
        eventually(idle.queue.file_workers)
        assert len(idle.explain(JUDGED, spec_of("linear"))) == len(RELATIONS)
    assert (tmp_path / "out" / "there.jsonl").read_text() == (tmp_path / "here.jsonl").read_text()


@pytest.mark.slow
def test_an_item_that_kills_workers_and_the_loss_of_all_end_the_command(idle, monkeypatch):
    monkeypatch.setattr(dispatch, "_PATIENCE_SECONDS", 2)
    data, model = texts("Ada founded Acme", "fatal"), f"{MODELS}:stalling"
    with idle.worker(), pytest.raises(ShouldKnowError, match="No worker is left"):
        idle.explain(data, model, explainer="occlusion")
    monkeypatch.setattr(dispatch, "_ATTEMPTS", 1)
    with idle.worker(), idle.worker(), pytest.raises(ShouldKnowError, match="while explaining the 1 item from '1' on"):
        idle.explain(data, model, explainer="occlusion")
    assert not idle.leftovers()


@pytest.mark.slow
def test_a_worker_with_another_store_or_no_label_studio_says_so(idle, tmp_path):
    (other := tmp_path / "other").mkdir()
    for name in ("secrets.json", "services.json"):
        shutil.copy(idle.home / name, other)
    assert "add --queue files" in run_cli("worker", "--home", other, code=2).stderr
    with idle.worker(), pytest.raises(ShouldKnowError, match="the same SHOULDKNOW_STORE_URL"):
        shouldknow.explain(JUDGED, spec_of("linear"), queue=True, home=other)
