"""The Python API for live projects. The commands are thin calls to it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from redis import RedisError

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.diagnosis.run import Diagnosis
from shouldknow.analysis.io.files import write_json_lines, writing
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.report.tables import flag_rows
from shouldknow.analysis.rules import RuleLabel
from shouldknow.ls_backend import jobs
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.models.embedder import DEFAULT_EMBEDDER, load_embedder
from shouldknow.ls_backend.project import lifecycle, versions
from shouldknow.ls_backend.project.dataset import dataset_of
from shouldknow.ls_backend.project.exporting import export_records
from shouldknow.ls_backend.project.flags import assess_dataset
from shouldknow.ls_backend.project.reports import diagnose_project
from shouldknow.ls_backend.project.rounds import choose_round, send_rule_labels
from shouldknow.ls_backend.project.status import Status, project_status
from shouldknow.ls_backend.project.sync import recompute, sync_project
from shouldknow.ls_backend.project.transfer import Imported, import_data
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import Job, RedisQueue
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.tasks import Role
from shouldknow.ls_config.scheme import ProjectFile, read_project_file

Data = Dataset | Path | str


def connect(url: str | None = None, token: str | None = None, *, home: Path | str | None = None) -> "Connection":
    """Reach Label Studio. Whatever is not given comes from the environment, or from `shouldknow up`."""
    return Connection(Workspace(Settings.load(home=home, url=url, token=token)))


class Connection:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def project(self, id: int | None = None) -> "Project":
        """A project by its number in Label Studio, or the only one there is."""
        return Project(self._workspace, self._workspace.find(id).id)

    def create_project(
        self, project_file: ProjectFile | Path | str, *, model: ModelSpec | Path | str | None = None
    ) -> "Project":
        """Make the project that a project file describes, or update the one that has its title."""
        file = project_file if isinstance(project_file, ProjectFile) else read_project_file(project_file)
        spec = None if model is None else _spec(model)
        if existing := lifecycle.find_by_title(self._workspace, file.title):
            return self.project(lifecycle.update_project(self._workspace, existing.id, file, spec).id)
        return self.project(lifecycle.create_project(self._workspace, file, spec).id)

    def watch(self, id: int | None = None, *, seconds: float) -> None:
        """Sync one project, or all, every `seconds` until interrupted."""
        only = [] if id is None else [self.project(id).id]
        jobs.watch(self._workspace, lambda: only or self._workspace.store.project_ids(), seconds=seconds)


class Project:
    def __init__(self, workspace: Workspace, id: int) -> None:
        self._workspace = workspace
        self.id = id

    @property
    def url(self) -> str:
        return self._workspace.studio.link(self.id)

    def import_data(
        self,
        data: Data | None = None,
        *,
        honeypots: Data | None = None,
        training: Data | None = None,
        honeypot_share: float = 0,
        evaluation: int = 0,
    ) -> Imported:
        """Add instances with their judgments, and items with known answers. A repeat adds nothing.

        With `evaluation`, `data` is a pool, from which only an evaluation set of that size is drawn.
        """
        given = {Role.WORK: data, Role.HONEYPOT: honeypots, Role.TRAINING: training}
        datasets = {role: d if isinstance(d, Dataset) else read_data(d) for role, d in given.items() if d is not None}
        if not datasets:
            raise InputError("There is nothing to import. Give data, honeypots or training tasks.")
        return import_data(self._workspace, self.id, datasets, honeypot_share=honeypot_share, evaluation=evaluation)

    def select(self, pool: Data, budget: int, *, embedder: str | None = DEFAULT_EMBEDDER, seed: int = 0) -> Dataset:
        """The next round to annotate, for `import_data`. Without an `embedder`, texts are compared by spelling."""
        instances = (pool if isinstance(pool, Dataset) else read_data(pool)).instances
        embed = load_embedder(embedder) if embedder else None
        choices = choose_round(self._workspace, self.id, instances, budget, embed=embed, seed=seed)
        return Dataset(tuple(choice.noted for choice in choices))

    def send_rule_labels(self, labels: Sequence[RuleLabel]) -> int:
        return send_rule_labels(self._workspace, self.id, labels)

    def sync(self, *, full: bool = False) -> None:
        """Read what has changed, or with `full` every task; explain what is new; bring the flags up to date."""
        jobs.sync_now(self._workspace, self.id, full=full)

    def export(self, path: Path | str) -> int:
        """Write every item with its judgments, verdicts and aggregate as jsonl. Returns how many."""
        with writing(path) as stream:
            sync_project(self._workspace, self.id, write=False)
            with self._workspace.open(self.id) as project:
                records = list(export_records(project))
            write_json_lines(stream, records)
        return len(records)

    def flags(self) -> list[dict[str, Any]]:
        """A row for each open flag, most urgent first, with the columns of `flags.csv`."""
        sync_project(self._workspace, self.id, write=False)
        with self._workspace.open(self.id) as project:
            tasks = project.store.work(project.store.most_urgent(None))
            return flag_rows(assess_dataset(project, dataset_of(self._workspace, project.record, tasks)))

    def diagnose(self) -> Diagnosis:
        """The same diagnosis as on files, over every item that has been explained."""
        sync_project(self._workspace, self.id, write=False)
        return diagnose_project(self._workspace, self._workspace.find(self.id))

    def models(self) -> list[versions.Version]:
        return versions.list_versions(self._workspace, self._workspace.find(self.id))

    def train(self) -> versions.Version:
        """Train a version from the judgments so far. Unless it is the first, it waits for `use_model`."""
        sync_project(self._workspace, self.id, write=False)
        version = versions.train_version(self._workspace, self.id).version
        self._sync_soon()
        return next(found for found in self.models() if found.version == version)

    def use_model(self, model: ModelSpec | Path | str) -> str:
        """Switch to a version from `models`, or to a model of your own. Returns its version."""
        known = versions.find_version(self._workspace, self.id, model) if isinstance(model, str) else None
        version = versions.use_model(self._workspace, self.id, known or _spec(model))
        self._sync_soon()
        return version

    def roll_back(self) -> str:
        version = versions.roll_back(self._workspace, self.id)
        self._sync_soon()
        return version

    def _sync_soon(self) -> None:
        """Take the earlier model's flags down now, and leave explaining to a worker or the next sync."""
        recompute(self._workspace, self.id)
        if self._workspace.settings.redis_url:
            with suppress(RedisError):
                RedisQueue(self._workspace.settings).submit(Job("sync_project", (self.id,)))

    def status(self) -> Status:
        """Progress, queue, failures, annotators and flags, as of the last job."""
        return project_status(self._workspace, self._workspace.find(self.id))


def _spec(model: ModelSpec | Path | str) -> ModelSpec:
    return model if isinstance(model, ModelSpec) else ModelSpec(source=str(model)).resolved()
