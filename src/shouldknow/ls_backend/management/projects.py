"""The projects as the backend's own pages and routes reach them. All slow work goes to the queue."""

from collections.abc import Callable, Sequence
from typing import IO

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.options import Targets
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.ls_backend.api import Project
from shouldknow.ls_backend.management.overview import Overview, overview_of
from shouldknow.ls_backend.models import ModelSpec, describe_model, match_model
from shouldknow.ls_backend.project import lifecycle, requests, versions
from shouldknow.ls_backend.project.findings import rule_on
from shouldknow.ls_backend.project.page_settings import set_targets
from shouldknow.ls_backend.project.transfer import check_fit
from shouldknow.ls_backend.project.uploads import read_upload, with_free_ids
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.queues import Job
from shouldknow.ls_backend.store.findings import SAVED_TESTS, Ruling, tests_key
from shouldknow.ls_backend.store.jobs import Failure
from shouldknow.ls_backend.store.models import REGISTERED, REGISTERED_VERSIONS, ModelRecord
from shouldknow.ls_backend.store.projects import ProjectRecord
from shouldknow.ls_backend.store.requests import Request, RequestKind
from shouldknow.ls_backend.store.results import ReportRecord
from shouldknow.ls_backend.store.state import REPORT_WANTED
from shouldknow.ls_backend.store.uploads import Upload
from shouldknow.ls_config.scheme import ProjectFile, infer_project_file
from shouldknow.ls_config.scheme.model import Label


class Management:
    def __init__(self, workspace: Workspace, submit: Callable[[Job], None]) -> None:
        self.workspace, self._submit = workspace, submit

    def titles(self) -> dict[int, str]:
        """Return each project's title by its number."""
        return {record.id: record.file.title for record in self.workspace.store.projects()}

    def project(self, id: int) -> "ManagedProject | None":
        """Return the project that has this number, or whose review or training project has it."""
        record = self.workspace.store.owner_of(id)
        return ManagedProject(self.workspace, record, self._submit) if record else None

    def registered(self) -> dict[str, ModelSpec]:
        """Return the models that were registered from the command line, by name."""
        return self.workspace.store.shared.get(REGISTERED)

    def read_upload(self, name: str, stream: IO[bytes], options: ReadOptions) -> Upload:
        return read_upload(self.workspace, name, stream, options)

    def upload(self, key: str) -> Upload | None:
        return self.workspace.store.shared.upload(key)

    def create(
        self, upload: Upload, *, title: str, labels: Sequence[str], overlap: int, model: str
    ) -> "ManagedProject":
        """Make a project for an upload's labels and `labels`. Asked again, it returns the same one."""
        workspace, dataset = self.workspace, self.workspace.store.shared.uploaded_data(upload.key)
        if model and model not in self.registered():
            raise InputError("That model is no longer registered. Choose another.")
        if not (upload.labels or labels or model):
            raise InputError("The file has no labels. Name those that annotators should choose from.")
        spec = self.registered().get(model)
        if spec and not (upload.labels or labels):
            labels = describe_model(spec).labels
        file = infer_project_file(dataset, title="New project", extra_labels=labels)
        if spec:
            matched = match_model(spec, dict.fromkeys(file.label_names, 0), negative_label=file.negative)
            file = infer_project_file(
                dataset, title=file.title, extra_labels=[*labels, *describe_model(matched).labels]
            )
        file = file.changed(title=title, overlap=overlap)
        check_fit(file, dataset)
        with workspace.store.lock("create-project"):
            record = lifecycle.find_by_title(workspace, file.title)
            if record and (record.file != file or not workspace.store.of(record.id).upload(upload.key)):
                raise InputError(f"There is already a project called “{file.title}”. Choose another title.")
            if record is None:
                record = lifecycle.create_project(workspace, file, spec)
                store = workspace.store.of(record.id)
                store.update_project(file_before_page=ProjectFile(title=file.title, labels={file.negative: Label()}))
                store.save_upload(upload, dataset)
        return ManagedProject(workspace, record, self._submit)


class ManagedProject(Project):
    """A project for the length of one request."""

    def __init__(self, workspace: Workspace, record: ProjectRecord, submit: Callable[[Job], None]) -> None:
        super().__init__(workspace, record.id)
        self.workspace, self.store, self.record, self._queue = workspace, self._store, record, submit
        self._report_job = Job("write_report", (self.id,))

    def overview(self) -> Overview:
        return overview_of(self._workspace, self.id, self._queue)

    def ask(self, request: Request) -> None:
        """Have slow work done, once however often the same page asks."""
        if request.kind.job == "send_items" and self.record.attachment:
            raise InputError("This project is your own, so items are imported in Label Studio.")
        requests.ask(self._workspace, self.id, request)
        self._submit(Job(request.kind.job, (self.id,)))

    def add(self, upload: Upload, *, evaluation: int, size: int) -> None:
        """Put an upload into the pool, draw an evaluation set of that size from it, and send a round."""
        dataset = self._workspace.store.shared.uploaded_data(upload.key)
        check_fit(self.record.file, self.record.file.renaming.dataset(dataset))
        if not self.record.attachment and not self._store.upload(upload.key):
            self._store.save_upload(upload, with_free_ids(self._store, upload, dataset))
        self.ask(Request(kind=RequestKind.UPLOAD, about=(upload.key,), evaluation=evaluation, size=size))

    def compare(self, before: str, after: str) -> None:
        """Have two versions compared, unless that was asked for with the same items and tests."""
        seen = self.overview().snapshot.evaluation_key + tests_key(self._store.get(SAVED_TESTS))
        self.ask(Request(kind=RequestKind.COMPARISON, about=(before, after), seen=seen))

    def set_targets(self, seen: str, wanted: Targets) -> None:
        set_targets(self._workspace, self.id, seen, wanted)
        self._sync_soon()

    def rule_on(self, finding: str, ruling: Ruling | None) -> None:
        rule_on(self._workspace, self.id, finding, ruling)
        self._sync_soon()

    def use_version(self, name: str) -> None:
        """Switch to one of the project's versions. Nothing else is ever loaded for a name from a form."""
        if (model := self._store.model(name)) is None:
            raise InputError("That no longer applies, so nothing was changed.")
        self._use(model)

    def use_registered(self, name: str) -> None:
        if (spec := self._workspace.store.shared.get(REGISTERED).get(name)) is None:
            raise InputError("That model is no longer registered, so nothing was changed.")
        version = self._workspace.store.shared.get(REGISTERED_VERSIONS).get(name)
        self._use(spec, known_as=version if self._workspace.copies.is_shared() else None)

    def roll_back_from(self, version: str) -> None:
        """Roll back if that version is in use, and do nothing if that has just been done."""
        model = self._store.model(version)
        if model and model.version == self.record.model_version:
            self.roll_back()
        elif not (model and model.follows == self.record.model_version):
            raise InputError("That no longer applies, so nothing was changed.")

    def reinstate_from(self, annotator: str, reason: str) -> None:
        """Lift the bar that the page showed, and no other: an exclusion, or else failed checks."""
        barred = self._barred().get(annotator)
        with self._workspace.locked(self.id) as record:
            excluded = record.overrides.get(annotator) is False
            if barred and excluded == (reason == "excluded"):
                self._store.save_override(annotator, None if excluded else True)
        self._sync_soon()

    def apply_checks(self, annotator: str) -> None:
        """Take back the overruling of someone's checks."""
        with self._workspace.locked(self.id) as record:
            if record.overrides.get(annotator):
                self._store.save_override(annotator, None)
        self._sync_soon()

    def latest_report(self) -> tuple[ReportRecord | None, bool]:
        """Return the newest report, and whether nothing has changed since it was made."""
        latest = next(iter(self._store.reports()), None)
        return latest, latest is not None and latest.report_key == self._record().report_key

    def request_report(self) -> None:
        self._store.clear_failures([str(self._report_job)])
        self._store.put(REPORT_WANTED, True)
        self._submit(self._report_job)

    def report_failure(self) -> Failure | None:
        return self._store.failures().get(str(self._report_job))

    def _use(self, model: ModelSpec | ModelRecord, *, known_as: str | None = None) -> None:
        versions.use_model(self._workspace, self.record, model, known_as=known_as)
        self._sync_soon()

    def _barred(self) -> dict[str, str | None]:
        return {person.row.name: person.barred for person in self.overview().people}

    def _sync_soon(self) -> None:
        self._submit(Job("sync_project", (self.id,)))

    def _submit(self, job: Job) -> None:
        self._queue(job)
