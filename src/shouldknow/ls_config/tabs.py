"""The Data Manager: the columns that carry a flag, and the tabs that sort by them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from shouldknow.analysis.assessment import Assessment
from shouldknow.analysis.core.records import Flag, FlagKind
from shouldknow.ls_config.client import Studio
from shouldknow.ls_config.rendering import templates

_PLUMBING = ("html", "options", "question", "note", "item", "card", "members", "label_options", "stamp")
_BUILT_IN = (
    *("inner_id", "completed_at", "cancelled_annotations", "total_predictions", "annotations_results"),
    *(
        "annotations_ids",
        "predictions_model_versions",
        "predictions_results",
        "file_upload",
        "storage_filename",
    ),
    *("created_at", "updated_at", "updated_by", "avg_lead_time", "draft_exists"),
)
_PROGRESS = ("total_annotations", "annotators", "predictions_score")
_FLAG_KEYS = ("flag", "reason", "priority", "alignment", "risk", "review")
_NUMBERS = ("priority", "alignment", "risk")
_FORESEEN = (FlagKind.LIKELY_ERROR, FlagKind.RULE_DISAGREES)
_TITLES = {FlagKind.LIKELY_ERROR: "Likely errors"}
_WIDTHS = {"text": 340, "flag": 170, "reason": 400, "priority": 120, "alignment": 130, "risk": 100, "similar": 110}
_WIDTHS |= {"verdict": 300}
_DOUBTED = "The label that came with the data may be wrong. Its review card has the details."


@dataclass(frozen=True)
class FlagColumns:
    """The keys of a task's data that we write. In someone else's project they carry our name."""

    own: bool = True

    def key(self, name: str) -> str:
        return name if self.own else f"shouldknow_{name}"

    @property
    def cleared(self) -> dict[str, Any]:
        blank = {self.key(name): None if name in _NUMBERS else "" for name in _FLAG_KEYS}
        return blank | ({"note": ""} if self.own else {})

    def flagged(self, item: Assessment, flags: Sequence[Flag], review_link: str) -> dict[str, Any]:
        """Return the columns of a flagged task. Annotators can read them, so they do not name the gold label."""
        flags = [replace(flag, reason=_DOUBTED) if flag.kind is FlagKind.LABEL_DOUBTFUL else flag for flag in flags]
        values = self.cleared | {self.key(name): value for name, value in flag_values(item, flags).items()}
        values[self.key("review")] = review_link
        if self.own:
            values["note"] = templates.get_template("flag_note.html").render(flags=flags, link=review_link, returned="")
        return values

    def foreseen(self, flags: Sequence[Flag], risk: float | None) -> dict[str, Any]:
        """Return the columns of a task that nobody has judged. It gets no note, so the editor shows nothing."""
        values = flag_values(None, flags) | {"risk": None if risk is None else round(risk, 2)}
        return self.cleared | {self.key(name): value for name, value in values.items()}

    def shown(self, data: Mapping[str, Any]) -> dict[str, Any] | None:
        """Return the flag columns that a task carries now, or None."""
        return {key: data.get(key) for key in self.cleared} if data.get(self.key("flag")) else None


def flag_values(item: Assessment | None, flags: Sequence[Flag]) -> dict[str, Any]:
    """Return the values of the flag columns, by their plain names."""
    alignment = item and item.alignment and (item.alignment.context or item.alignment.words)
    return {
        "flag": "; ".join(flag.kind.heading for flag in flags),
        "reason": " ".join(flag.explained for flag in flags),
        "priority": flags[0].priority,
        "alignment": round(alignment.f1, 2) if alignment else None,
    }


def add_work_tabs(studio: Studio, project: int, columns: FlagColumns, *, flags: bool) -> None:
    """Add a tab for each kind of flag and, in our own project, one for all tasks."""
    plumbing = [f"data.{key}" for key in _PLUMBING if columns.own]
    flag = f"data.{columns.key('flag')}"
    hidden = [*plumbing, *_PROGRESS, f"data.{columns.key('review')}"]
    tabs = {}
    for kind in FlagKind if flags else ():
        unused = f"data.{columns.key('alignment' if kind in _FORESEEN else 'risk')}"
        chosen = _filter(flag, "contains", "String", kind.heading)
        tabs[_TITLES.get(kind, kind.heading)] = _tab(columns, [*hidden, unused], chosen, by_priority=True)
    if columns.own:
        tabs = {"All tasks": _tab(columns, [*plumbing, *(f"data.{key}" for key in _FLAG_KEYS[1:])])} | tabs
    _add_missing(studio, project, tabs)


def remove_work_tabs(studio: Studio, project: int, columns: FlagColumns) -> None:
    """Delete the tabs that filter by our flag column."""
    with studio.calling("remove the tabs") as sdk:
        for view in sdk.views.list(project=project):
            if f"filter:tasks:data.{columns.key('flag')}" in _filtered_by(view.data):
                sdk.views.delete(str(view.id))


def add_review_tabs(studio: Studio, project: int) -> None:
    """Add the tabs of waiting and of reviewed cards."""
    hidden = [f"data.{key}" for key in _PLUMBING]
    waiting = _filter("total_annotations", "equal", "Number", 0), _filter("data.verdict", "empty", "String", True)
    done = _filter("total_annotations", "greater", "Number", 0), _filter("data.verdict", "empty", "String", False)
    unused = ["predictions_score", "total_annotations", "data.priority", "data.alignment"]
    tabs = {
        "To review": _tab(FlagColumns(), [*hidden, *_PROGRESS, "data.verdict"], *waiting, by_priority=True),
        "Reviewed": _tab(FlagColumns(), [*hidden, *unused], *done, conjunction="or"),
    }
    _add_missing(studio, project, tabs, enforce=True)


def add_training_tabs(studio: Studio, project: int) -> None:
    """Add the training project's one tab, which leaves out the trainees' results."""
    hidden, lessons = [f"data.{key}" for key in _PLUMBING], _filter("data.note", "empty", "String", True)
    _add_missing(studio, project, {"Training": _tab(FlagColumns(), hidden, lessons)}, enforce=True)


def _filter(column: str, operator: str, type: str, value: object) -> dict[str, Any]:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": type, "value": value}


def _tab(
    columns: FlagColumns,
    hidden: Sequence[str],
    *filters: dict[str, Any],
    by_priority: bool = False,
    conjunction: str = "and",
) -> dict[str, Any]:
    explore = [f"tasks:{name}" for name in (*_BUILT_IN, *hidden)]
    beside_editor = ["id", *_PROGRESS, *(f"data.{columns.key(name)}" for name in _FLAG_KEYS), "data.similar"]
    beside_editor += ["data.verdict"]
    return {
        "type": "list",
        "target": "tasks",
        "filters": {"conjunction": conjunction, "items": list(filters)},
        "ordering": [f"-tasks:data.{columns.key('priority')}"] if by_priority else [],
        "columnsDisplayType": {f"tasks:data.{columns.key(name)}": "Number" for name in _NUMBERS},
        "columnsWidth": {f"tasks:data.{columns.key(name)}": width for name, width in _WIDTHS.items()},
        "hiddenColumns": {
            "explore": explore,
            "labeling": sorted({*explore, *(f"tasks:{n}" for n in beside_editor)}),
        },
    }


def _add_missing(studio: Studio, project: int, tabs: Mapping[str, dict[str, Any]], *, enforce: bool = False) -> None:
    """Add the tabs whose titles are new. The others stay as people have arranged them.

    With `enforce`, one that lacks a filter of ours, as an earlier version's does, is set up afresh.
    """
    with studio.calling("add the tabs") as sdk:
        present = {(view.data or {}).get("title"): view for view in sdk.views.list(project=project)}
        for title, tab in tabs.items():
            if title not in present:
                sdk.views.create(project=project, data=tab | {"title": title})
            elif enforce and _filtered_by(tab) - _filtered_by(present[title].data):
                sdk.views.update(str(present[title].id), project=project, data=tab | {"title": title})


def _filtered_by(tab: Mapping[str, Any] | None) -> set[str]:
    return {item["filter"] for item in ((tab or {}).get("filters") or {}).get("items", ())}
