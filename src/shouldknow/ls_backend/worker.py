"""An RQ worker that keeps its models loaded."""

from rq import SimpleWorker
from rq.serializers import JSONSerializer

from shouldknow.analysis.errors import InputError
from shouldknow.ls_backend import jobs
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.queues import Job, RedisQueue

_SILENT_SECONDS = 60
"""After about this long, an idle worker that was killed is no longer counted."""

# RQ finds a job's function by name and passes it only JSON, so the rest has to wait here.
_running: tuple[Workspace, RedisQueue] | None = None


def run_worker(workspace: Workspace, *, burst: bool = False) -> None:
    """Work until stopped, or with `burst` until the queues are empty."""
    global _running
    if workspace.settings.redis_url is None:
        raise InputError("A worker needs Redis. Set REDIS_URL; without it, the backend runs the jobs itself.")
    queue = RedisQueue(workspace.settings, patient=True)
    queue.check()
    workspace.studio.check()
    _running = workspace, queue
    if not burst:
        jobs.start_sweeping(workspace, queue)
    # Not the forking worker: that loads the model again for every job, and can hang once torch has threads.
    worker = SimpleWorker(queue.queues, connection=queue.redis, serializer=JSONSerializer, worker_ttl=_SILENT_SECONDS)
    worker.work(burst=burst)


def perform(name: str, *arguments: int) -> None:
    assert _running is not None, "start workers with `shouldknow worker`"
    workspace, queue = _running
    job = Job(name, arguments)
    queue.started(job)
    jobs.run(workspace, job, queue)
