"""Every action that a user can take on a live project. The commands and the manager's page call these."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from redis import RedisError

from shouldknow.analysis.core.errors import InputError, unknown_name
from shouldknow.analysis.io.files import write_json_lines, writing
from shouldknow.analysis.io.inputs import protecting
from shouldknow.analysis.report import results
from shouldknow.analysis.report.tables import flag_rows
from shouldknow.analysis.rules import RuleLabel
from shouldknow.ls_backend import jobs
from shouldknow.ls_backend.library.arguments import Seed, checked
from shouldknow.ls_backend.library.data import Data, dataset_of
from shouldknow.ls_backend.library.models import AnyModel, stored_spec
from shouldknow.ls_backend.models import ModelSpec, describe_model, pin_model
from shouldknow.ls_backend.models.embedder import DEFAULT_EMBEDDER, load_embedder
from shouldknow.ls_backend.project import lifecycle, retraining, versions
from shouldknow.ls_backend.project.attachment import detach_project
from shouldknow.ls_backend.project.flags import assess_instances
from shouldknow.ls_backend.project.reports import diagnose_project
from shouldknow.ls_backend.project.rounds import choose_round, send_rule_labels
from shouldknow.ls_backend.project.status import Status, project_status
from shouldknow.ls_backend.project.sync import read_afresh, recompute, sync_project
from shouldknow.ls_backend.project.transfer import Imported, export_records, import_data
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import Job, RedisQueue
from shouldknow.ls_backend.settings import Settings
from shouldknow.ls_backend.store.models import REGISTERED, REGISTERED_VERSIONS
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.tasks import Role
from shouldknow.ls_config.scheme import ProjectFile, read_project_file


@checked
def connect(url: str | None = None, token: str | None = None, *, home: Path | str | None = None) -> "Connection":
    """Reach Label Studio. Whatever is not given comes from the environment, or from `shouldknow up`."""
    return Connection(Workspace(Settings.load(home=home, url=url, token=token)))


class Connection:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @checked
    def project(self, id: int | None = None) -> "Project":
        """Return a project by its number in Label Studio, or the only one there is."""
        return Project(self._workspace, self._workspace.find(id).id)

    @checked
    def create_project(
        self,
        project_file: ProjectFile | Path | str,
        *,
        model: AnyModel | None = None,
        replace_page_settings: bool = False,
    ) -> "Project":
        """Make the project that a project file describes, or update the one that has its title.

        Settings that were changed on the manager's page stay, unless `replace_page_settings`.
        """
        file = project_file if isinstance(project_file, ProjectFile) else read_project_file(project_file)
        spec, options = None if model is None else stored_spec(model), {"replace_page_settings": replace_page_settings}
        return self.project(self.save_project(file, spec, id=None, whole_file=True, **options)[0].id)

    def register_model(self, name: str, model: ModelSpec | None) -> None:
        """Offer a model on the manager's page under this name or, with None, no longer."""
        shared, spec = self._workspace.store.shared, model and pin_model(model.resolved())
        if spec:
            self._workspace.copies.publish(spec, version := describe_model(spec).version)
        with self._workspace.store.lock("registered-models"):
            known = shared.get(REGISTERED)
            if spec is None and name not in known:
                raise unknown_name("registered model", name, known or ["(none)"])
            shared.put(REGISTERED, {key: value for key, value in (known | {name: spec}).items() if value})
            others = {key: value for key, value in shared.get(REGISTERED_VERSIONS).items() if key != name}
            shared.put(REGISTERED_VERSIONS, others | {name: version} if spec else others)

    def save_project(
        self, file: ProjectFile, model: ModelSpec | None, *, id: int | None = None, **options: bool
    ) -> tuple[ProjectRecord, bool]:
        """Update the project with this number or title, or else make one. Returns it, and whether it is new.

        Takes the options of `lifecycle.update_project`.
        """
        workspace = self._workspace
        if existing := lifecycle.find_by_title(workspace, file.title) if id is None else workspace.find(id):
            return lifecycle.update_project(workspace, existing.id, file, model, **options), False
        return lifecycle.create_project(workspace, file, model), True

    def attach_project(self, *arguments: Any, **options: Any) -> ProjectRecord:
        """Follow a project that the user made. Takes what `lifecycle.attach_project` takes."""
        return lifecycle.attach_project(self._workspace, *arguments, **options)

    def forget_project(self, id: int) -> None:
        """Drop all that the store holds of a project which is detached, or deleted in Label Studio."""
        lifecycle.forget_project(self._workspace, id)

    def watch(self, id: int | None = None, *, seconds: float) -> None:
        """Sync one project, or all, every `seconds` until interrupted."""
        only = [] if id is None else [self.project(id).id]
        jobs.watch(self._workspace, lambda: only or self._workspace.store.project_ids(), seconds=seconds)


class Project:
    def __init__(self, workspace: Workspace, id: int) -> None:
        self._workspace, self._store = workspace, workspace.store.of(id)
        self.id = id

    @property
    def url(self) -> str:
        return self._workspace.studio.link(self.id)

    @checked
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
        datasets = {role: dataset_of(d) for role, d in given.items() if d is not None}
        if not datasets:
            raise InputError("There is nothing to import. Give data, honeypots or training tasks.")
        return import_data(self._workspace, self.id, datasets, honeypot_share=honeypot_share, evaluation=evaluation)

    @checked
    def select(
        self, pool: Data, budget: int, *, embedder: str | None = DEFAULT_EMBEDDER, seed: Seed = 0
    ) -> results.Dataset:
        """Return the next round, for `import_data`. Without an `embedder`, texts are compared by spelling."""
        instances = dataset_of(pool).instances
        embed = load_embedder(embedder) if embedder else None
        choices = choose_round(self._workspace, self.id, instances, budget, embed=embed, seed=seed)
        return results.Dataset(tuple(choice.noted for choice in choices))

    def send_rule_labels(self, labels: Sequence[RuleLabel]) -> int:
        return send_rule_labels(self._workspace, self.id, labels)

    @checked
    def sync(self, *, full: bool = False) -> None:
        """Read what has changed, or with `full` every task; explain what is new; bring the flags up to date."""
        jobs.sync_now(self._workspace, self.id, full=full)

    @checked
    def export(self, path: Path | str) -> int:
        """Write every item with its judgments, verdicts and aggregate as jsonl. Returns how many."""
        with protecting(self._workspace.settings.stored()), writing(path) as stream:
            read_afresh(self._workspace, self.id)
            with self._workspace.open(self.id) as project:
                records = list(export_records(project))
            write_json_lines(stream, records)
        return len(records)

    @checked
    def flags(self) -> list[dict[str, Any]]:
        """Return a row for each open flag, most urgent first, with the columns of `flags.csv`."""
        read_afresh(self._workspace, self.id)
        with self._workspace.open(self.id) as project:
            return flag_rows(assess_instances(project, project.store.open_flags()))

    @checked
    def diagnose(self) -> results.Diagnosis:
        """Return the same diagnosis as on files, over every item that has been explained."""
        read_afresh(self._workspace, self.id)
        return results.Diagnosis.of(diagnose_project(self._workspace, self._record()))

    @checked
    def models(self) -> list[versions.Version]:
        """Return the model's versions, oldest first."""
        return versions.list_versions(self._workspace, self._record())

    def model_folder(self) -> Path | None:
        """Return the folder of the version in use, fetched if it is on another machine. None if it is no folder."""
        spec = self._workspace.spec_of(self._record())
        return Path(spec.source) if spec and Path(spec.source).is_dir() else None

    @checked
    def train(self) -> versions.Version:
        """Train a version from the judgments so far. Unless it is the first, it waits for `use_model`.

        With nothing new to learn, no version is made, and the one that has learnt it is returned.
        """
        sync_project(self._workspace, self.id, write=False)
        version = retraining.train_version(self._workspace, self.id).version
        self._sync_soon()
        return next(found for found in self.models() if found.version == version)

    @checked
    def request_training(self) -> None:
        """Have a worker or the backend train a version, and return at once. `status` shows when it is done."""
        if retraining.request_training(self._workspace, self.id):
            self._submit(Job("train", (self.id,)))

    @checked
    def use_model(self, model: AnyModel) -> str:
        """Switch to a version from `models`, by its name or hash, or to a model of your own. Returns the hash."""
        known = self._store.model(model) if isinstance(model, str) else None
        # Before versions had names, "v2" could only mean a folder.
        known = None if known and known.version != model and Path(str(model)).exists() else known
        version = versions.use_model(self._workspace, self._record(), known or stored_spec(model))
        self._sync_soon()
        return version

    @checked
    def reject(self, version: str) -> None:
        """Stop a version from waiting for approval. It is kept, and `use_model` still takes it."""
        versions.reject(self._workspace, self.id, version)

    @checked
    def roll_back(self) -> str:
        """Switch to the version that was in use before this one, and return it."""
        version = versions.roll_back(self._workspace, self._record())
        self._sync_soon()
        return version

    @checked
    def exclude(self, annotator: str) -> None:
        """Stop counting someone's judgments, and send their tasks back out. Nothing is deleted."""
        self._override(annotator, counts=False)

    @checked
    def reinstate(self, annotator: str) -> None:
        """Undo someone's exclusion, or else overrule the training or honeypots that they failed."""
        self._override(annotator, counts=True)

    @checked
    def detach(self) -> None:
        """Take all that shouldknow added out of an attached project, and stop following it."""
        detach_project(self._workspace, self.id)

    @checked
    def status(self) -> Status:
        """Return the progress, queue, failures, annotators and flags, as of the last job."""
        return project_status(self._workspace, self._record())

    def _override(self, annotator: str, *, counts: bool) -> None:
        reasons = self._barred()
        if annotator not in reasons:
            raise InputError(
                f"Project {self.id} has no annotator {annotator!r}. `status` lists those of the last sync."
            )
        if not counts or reasons[annotator]:
            with self._workspace.locked(self.id) as record:
                # Undoing an exclusion leaves the honeypots to judge them again. Only a second step overrules those.
                undoing = counts and record.overrides.get(annotator) is False
                self._store.save_override(annotator, None if undoing else counts)
        self._sync_soon()

    def _barred(self) -> dict[str, str | None]:
        """Return each annotator, with the reason that their judgments do not count."""
        return {row.name: row.barred for row in self.status().annotators}

    def _record(self) -> ProjectRecord:
        return self._workspace.find(self.id)

    def _sync_soon(self) -> None:
        """Bring the flags up to date now, and leave explaining to a worker or the next sync."""
        recompute(self._workspace, self.id)
        self._submit(Job("sync_project", (self.id,)))

    def _submit(self, job: Job) -> None:
        if self._workspace.settings.redis_url:
            with suppress(RedisError):
                RedisQueue(self._workspace.settings).submit(job)
