"""The jobs, and what follows each."""

from dataclasses import dataclass

from shouldknow.ls_backend.project import explanations, requests, retraining, versions
from shouldknow.ls_backend.project.findings import update_findings
from shouldknow.ls_backend.project.flags import update_error_predictions
from shouldknow.ls_backend.project.prefills import push_prefills
from shouldknow.ls_backend.project.push import publish_flags, publish_some
from shouldknow.ls_backend.project.reports import keep_report
from shouldknow.ls_backend.project.snapshot import take_snapshot
from shouldknow.ls_backend.project.sync import read_afresh, recompute, sync_project, sync_task
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import Job, JobQueue
from shouldknow.ls_backend.store.state import FINDINGS, REPORT_WANTED

_RECOMPUTE_SECONDS = 10
"""Between passes over a project while it is being explained. The last batch always gets one."""
_PREDICTED_A_SECOND = 100
"""Error predictions read the whole project, so a large one gets them less often."""


@dataclass(frozen=True)
class Steps:
    """The jobs, whichever queue runs them. Queued jobs and stored failures hold these names."""

    workspace: Workspace
    queue: JobQueue
    at_once: bool = False
    """Someone is waiting for the end, so every item is explained in one job."""

    def sync_task(self, id: int, studio_project: int, task: int) -> None:
        outcome = sync_task(self.workspace, id, studio_project, task)
        if outcome.publish:
            self._then("publish", id)
        if outcome.sync:
            self._then("sync_project", id)

    def publish(self, id: int) -> None:
        """Write the flags of all the submits so far. Those that come while it waits need no job of their own."""
        if not publish_some(self.workspace, id):
            self._then("publish", id)

    def sync_project(self, id: int) -> None:
        store = self.workspace.store.of(id)
        covered = store.failures("sync_task") | store.failures("publish")
        sync_project(self.workspace, id)
        store.clear_failures(covered)
        versions.follow_model(self.workspace, id)
        self._then("explain_ahead", id)

    def explain_ahead(self, id: int) -> None:
        """Explain a few items, leaving the rest to a twin that any idle worker can take."""
        record, more = self.workspace.find(id), False
        if self.at_once:
            explanations.explain_pending(self.workspace, record)
        else:
            more = explanations.explain_some(self.workspace, record, lambda: self._then("explain_ahead", id))
        if not more or self.queue.throttle(f"recompute {id}", _RECOMPUTE_SECONDS):
            recompute(self.workspace, id)
            push_prefills(self.workspace, id)
        if not more:
            explanations.drop_deleted_failures(self.workspace, record)
            if self.queue.throttle(f"foresee {id}", self.workspace.store.of(id).count_work() // _PREDICTED_A_SECOND):
                self._then("foresee", id)
            wanted = self.workspace.store.of(id).get(REPORT_WANTED) and not self.at_once
            if wanted and not explanations.count_pending(self.workspace, record):
                self._then("write_report", id)

    def foresee(self, id: int) -> None:
        """Predict errors, and search for findings."""
        for update in (update_error_predictions, update_findings):
            if update(self.workspace, id):
                self._publish(id)

    def write_report(self, id: int) -> None:
        """Keep a report or, while items are unexplained, leave that to whoever explains the last of them."""
        store = self.workspace.store.of(id)
        store.put(REPORT_WANTED, True)
        read_afresh(self.workspace, id)
        if keep_report(self.workspace, id):
            store.put(REPORT_WANTED, False)
            self._publish(id)
        else:
            self._then("explain_ahead", id)

    def take_snapshot(self, id: int) -> None:
        take_snapshot(self.workspace, id)

    def send_items(self, id: int) -> None:
        requests.carry_out(self.workspace, id, "send_items")
        self._then("sync_project", id)

    def measure(self, id: int) -> None:
        requests.carry_out(self.workspace, id, "measure")

    def train(self, id: int) -> None:
        sync_project(self.workspace, id, write=False)
        retraining.train_if_requested(self.workspace, id)
        self._then("sync_project", id)

    def run(self, job: Job) -> None:
        getattr(self, job.name)(*job.arguments)

    def _publish(self, id: int) -> None:
        # A cause that was settled may have gained items, whose flags then close.
        if self.workspace.store.of(id).get(FINDINGS).settled:
            recompute(self.workspace, id)
        publish_flags(self.workspace, id)

    def _then(self, name: str, id: int) -> None:
        self.queue.submit(Job(name, (id,)))
