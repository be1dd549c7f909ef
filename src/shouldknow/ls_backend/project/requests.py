"""Carrying out what the manager's page has asked for."""

from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.selection.eligibility import eligible
from shouldknow.analysis.selection.similar import similar_to
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.project.comparisons import compare_versions
from shouldknow.ls_backend.project.dataset import reserve_of
from shouldknow.ls_backend.project.rounds import choose_round, project_data
from shouldknow.ls_backend.project.transfer import import_data
from shouldknow.ls_backend.project.uploads import pool_of
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.store.findings import detail_of
from shouldknow.ls_backend.store.requests import CURVE, REQUESTS, Request, RequestKind
from shouldknow.ls_backend.store.tasks import Role
from shouldknow.ls_backend.training.curve import curve_of
from shouldknow.ls_backend.training.options import TrainingOptions

_KEPT = 20
_ATTEMPTS = 3


def ask(workspace: Workspace, project_id: int, request: Request) -> None:
    """Store a request, unless the same one waits or was carried out."""
    store = workspace.store.of(project_id)
    with workspace.store.lock(f"requests-{project_id}"):
        known = [other for other in store.get(REQUESTS) if not (other.failed and other.key == request.key)]
        if all(other.key != request.key for other in known):
            ended = [other for other in known if other.outcome is not None]
            store.put(REQUESTS, [*(other for other in known if other not in ended[:-_KEPT]), request])


def waiting(workspace: Workspace, project_id: int) -> list[Request]:
    """Return the requests that have not ended, oldest first."""
    return [request for request in workspace.store.of(project_id).get(REQUESTS) if request.outcome is None]


def carry_out(workspace: Workspace, project_id: int, job: str) -> None:
    """Carry out a job's requests in turn, unless another worker is at it. Each outlasts a few passing faults."""
    with suppress(Timeout), workspace.store.lock(f"{job}-{project_id}", wait=False):
        while request := next((r for r in waiting(workspace, project_id) if r.kind.job == job), None):
            # Counted beforehand, so that a run which kills its worker is counted too.
            request.attempts += 1
            if request.items_before is None:
                request.items_before = workspace.store.of(project_id).count_work()
            _save(workspace, project_id, request)
            try:
                if request.attempts > _ATTEMPTS:
                    raise InputError(f"It stopped {_ATTEMPTS} times before it was done. Tell whoever runs shouldknow.")
                request.outcome = _DOERS[request.kind](workspace, project_id, request)
            except (InputError, ServiceError) as error:
                if isinstance(error, ServiceError) and request.attempts < _ATTEMPTS:
                    raise
                request.outcome, request.failed = str(error), True
            _save(workspace, project_id, request)


def _save(workspace: Workspace, project_id: int, request: Request) -> None:
    store = workspace.store.of(project_id)
    with workspace.store.lock(f"requests-{project_id}"):
        store.put(REQUESTS, [request if other.key == request.key else other for other in store.get(REQUESTS)])


def _take_upload(workspace: Workspace, project_id: int, request: Request) -> str:
    """Draw the evaluation set first, so that no round has used its documents. Then add the annotated items."""
    store, said = workspace.store.of(project_id), []
    upload = store.uploaded_data(request.about[0])
    if request.evaluation:
        import_data(workspace, project_id, {Role.WORK: upload}, evaluation=request.evaluation)
        said.append(f"The evaluation set has {counted(len(store.evaluation()), 'item')}.")
    if judged := [instance for instance in upload.instances if upload.judgments_of(instance.id)]:
        added = import_data(workspace, project_id, {Role.WORK: upload.only(judged)})
        said.append(f"Added {counted(added.tasks, 'item')} that came with judgments.")
    if request.size:
        # Asked apart, since what is left of it is counted from the project's size.
        ask(workspace, project_id, Request(kind=RequestKind.ROUND, size=request.size, seen=request.key))
    return " ".join(said) or f"Kept {counted(len(upload.instances), 'item')} to send."


def _draw_evaluation(workspace: Workspace, project_id: int, request: Request) -> str:
    store = workspace.store.of(project_id)
    import_data(workspace, project_id, {Role.WORK: _pool(workspace, project_id)}, evaluation=request.evaluation)
    size = len(store.evaluation())
    short = " The uploads have no more unused items, so add a file." * (size < request.evaluation)
    return f"The evaluation set has {counted(size, 'item')}.{short}"


def _send_round(workspace: Workspace, project_id: int, request: Request) -> str:
    pool, left = _pool(workspace, project_id), _left(workspace, project_id, request)
    choices = choose_round(workspace, project_id, pool.instances, left, embed=None) if left > 0 else []
    return _send(workspace, project_id, request, pool.only(choice.noted for choice in choices), "unused")


def _send_similar(workspace: Workspace, project_id: int, request: Request) -> str:
    pool, sent = _pool(workspace, project_id), project_data(workspace, project_id)
    if (detail := workspace.store.of(project_id).get(detail_of(request.about[0]))) is None:
        raise InputError("That finding is no longer listed.")
    reserve = reserve_of(workspace, workspace.find(project_id))
    free = [instance for instance in eligible(pool.instances, sent.instances, ()) if not reserve.holds(instance)]
    examples = [sent.by_id[id] for id in detail.instance_ids if id in sent.by_id]
    chosen = similar_to(detail.finding, examples, free, max(_left(workspace, project_id, request), 0))
    return _send(workspace, project_id, request, pool.only(chosen), "similar")


def _pool(workspace: Workspace, project_id: int) -> Dataset:
    if not (pool := pool_of(workspace.store.of(project_id))).instances:
        raise InputError("No file has been uploaded to take the items from. Add one under Data.")
    return pool


def _left(workspace: Workspace, project_id: int, request: Request) -> int:
    return request.size + (request.items_before or 0) - workspace.store.of(project_id).count_work()


def _send(workspace: Workspace, project_id: int, request: Request, items: Dataset, kind: str) -> str:
    if items.instances:
        import_data(workspace, project_id, {Role.WORK: items})
    sent = request.size - _left(workspace, project_id, request)
    short = f" The uploads have no more {kind} items." * (sent < request.size)
    return f"Sent {counted(sent, 'item')} to the annotators.{short}"


def _compare(workspace: Workspace, project_id: int, request: Request) -> str:
    store = workspace.store.of(project_id)
    before, after = map(store.model, request.about)
    assert before and after
    compare_versions(workspace, workspace.find(project_id), before, after)
    return "Compared."


def _measure_curve(workspace: Workspace, project_id: int, request: Request) -> str:
    dataset, analysis = project_data(workspace, project_id), workspace.find(project_id).file.analysis
    if not any(judgment.highlights for judgment in dataset.judgments):
        raise InputError("Nobody has highlighted anything yet.")
    options = TrainingOptions(negative_label=analysis.negative_label, architecture=Architecture.LINEAR)
    curve = curve_of(dataset, Path("The project"), None, options, analysis, sizes=(), seeds=None, seed=0)
    workspace.store.of(project_id).put(CURVE, curve)
    return curve.conclusion


_DOERS = {
    RequestKind.UPLOAD: _take_upload,
    RequestKind.EVALUATION: _draw_evaluation,
    RequestKind.ROUND: _send_round,
    RequestKind.SIMILAR: _send_similar,
    RequestKind.COMPARISON: _compare,
    RequestKind.CURVE: _measure_curve,
}
