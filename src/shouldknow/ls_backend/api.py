"""The Python API for live projects. The commands are thin calls to it."""

from itertools import chain
from pathlib import Path
from typing import Any

from shouldknow.analysis.diagnosis import Diagnosis, diagnose
from shouldknow.analysis.errors import InputError
from shouldknow.analysis.files import write_json_lines, writing
from shouldknow.analysis.formats import read_data
from shouldknow.analysis.records import Dataset
from shouldknow.analysis.report.tables import flag_rows
from shouldknow.ls_backend.loop import creating, explaining, syncing
from shouldknow.ls_backend.loop.assessing import assess_dataset, dataset_of
from shouldknow.ls_backend.loop.exporting import export_records
from shouldknow.ls_backend.loop.importing import Imported, import_data
from shouldknow.ls_backend.loop.status import Status, project_status
from shouldknow.ls_backend.loop.warm_models import method_of
from shouldknow.ls_backend.loop.workspace import Workspace
from shouldknow.ls_backend.models import ModelSpec
from shouldknow.ls_backend.progress import track
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.records import Role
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
        spec = ModelSpec(source=str(model)).resolved() if isinstance(model, Path | str) else model
        if existing := creating.find_by_title(self._workspace, file.title):
            return self.project(creating.update_project(self._workspace, existing.id, file, spec).id)
        return self.project(creating.create_project(self._workspace, file, spec).id)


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
    ) -> Imported:
        """Add instances with their judgments, and items with known answers. A repeat adds nothing."""
        given = {Role.WORK: data, Role.HONEYPOT: honeypots, Role.TRAINING: training}
        datasets = {role: d if isinstance(d, Dataset) else read_data(d) for role, d in given.items() if d is not None}
        if not datasets:
            raise InputError("There is nothing to import. Give data, honeypots or training tasks.")
        return import_data(self._workspace, self.id, datasets, honeypot_share=honeypot_share)

    def sync(self) -> None:
        """Read the whole project, explain what is new, and bring its flags up to date."""
        workspace = self._workspace
        syncing.sync_project(workspace, self.id)
        syncing.follow_model(workspace, self.id)
        store = workspace.store.of(self.id)
        store.clear_failures(store.failures())
        record = workspace.find(self.id)
        if pending := explaining.pending(workspace, record):
            explained = chain.from_iterable(explaining.explain_missing(workspace, record, pending))
            list(track(explained, "Explaining", total=len(pending)))
            with workspace.open(self.id) as project:
                syncing.settle(project, None)

    def export(self, path: Path | str) -> int:
        """Write every item with its judgments, verdicts and aggregate as jsonl. Returns how many."""
        with writing(path) as stream:
            syncing.sync_project(self._workspace, self.id, write=False)
            with self._workspace.open(self.id) as project:
                records = list(export_records(project))
            write_json_lines(stream, records)
        return len(records)

    def flags(self) -> list[dict[str, Any]]:
        """A row for each open flag, most urgent first, with the columns of `flags.csv`."""
        syncing.sync_project(self._workspace, self.id, write=False)
        with self._workspace.open(self.id) as project:
            tasks = project.store.work(project.store.most_urgent(None))
            return flag_rows(assess_dataset(project, dataset_of(self._workspace, project.record, tasks)))

    def diagnose(self) -> Diagnosis:
        """The same diagnosis as on files, over every item that has been explained."""
        workspace = self._workspace
        syncing.sync_project(workspace, self.id, write=False)
        record = workspace.find(self.id)
        dataset = dataset_of(workspace, record, workspace.store.of(self.id).work())
        explanations = workspace.store.explanations(dataset.instances, method_of(record))
        return diagnose(dataset, explanations, record.file.analysis)

    def status(self) -> Status:
        """Progress, queue, failures, annotators and flags, as of the last job."""
        return project_status(self._workspace, self._workspace.find(self.id))
