"""Trials of explainers, kept on disk so that a long run can be stopped and resumed."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.conll04 import CACHE
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Instance
from shouldknow.analysis.evaluation.explainers import Trial
from shouldknow.analysis.io.files import writing
from shouldknow.ls_backend.explainers import Explainer
from shouldknow.ls_backend.explainers.comparison import try_all
from shouldknow.ls_backend.models import Model

_TRIAL = TypeAdapter(Trial)


def trials(model: Model, explainers: Sequence[Explainer], instances: Sequence[Instance]) -> list[list[Trial]]:
    """For each explainer, its trial on each instance."""

    def file(explainer: Explainer, instance: Instance) -> Path:
        return CACHE / "trials" / model.version / digest(explainer.key, instance.id, instance.content_key)[:20]

    lacking: dict[tuple[Explainer, ...], list[Instance]] = {}
    for instance in instances:
        if missing := tuple(explainer for explainer in explainers if not file(explainer, instance).exists()):
            lacking.setdefault(missing, []).append(instance)
    for missing, group in lacking.items():
        for instance, made in zip(group, try_all(model, missing, group), strict=True):
            for explainer, trial in zip(missing, made, strict=True):
                with writing(file(explainer, instance)) as stream:
                    stream.write(_TRIAL.dump_json(trial).decode())
    return [[_TRIAL.validate_json(file(e, i).read_bytes()) for i in instances] for e in explainers]
