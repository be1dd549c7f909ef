"""Explanations that benchmarks share, made once and kept on disk."""

import pickle
from collections.abc import Sequence

from benchmarks.conll04 import CACHE
from shouldknow.analysis.core.identity import digest
from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.explainers import DEFAULT_EXPLAINER, explain_all, get_explainer
from shouldknow.ls_backend.models import Model


def explained(model: Model, instances: Sequence[Instance], name: str = DEFAULT_EXPLAINER) -> dict[str, Explanation]:
    """By instance id. An interrupted run keeps what it has made."""
    explainer = get_explainer(name)
    path = CACHE / "explained" / f"{digest(model.version, explainer.key)[:16]}.pickle"
    path.parent.mkdir(parents=True, exist_ok=True)
    known = pickle.loads(path.read_bytes()) if path.exists() else {}
    new = [instance for instance in instances if (instance.id, instance.content_key) not in known]
    try:
        for instance, explanation in zip(new, explain_all(model, explainer, new), strict=True):
            known[instance.id, instance.content_key] = explanation
    finally:
        if new:
            path.write_bytes(pickle.dumps(known))
    return {instance.id: known[instance.id, instance.content_key] for instance in instances}
