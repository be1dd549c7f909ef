"""Explanations for a repair or a comparison, made only where they are missing."""

from collections.abc import Mapping, Sequence

from shouldknow.analysis.core.records import Explanation, Instance
from shouldknow.ls_backend.explainers import Explainer, explain_all
from shouldknow.ls_backend.models import Model
from shouldknow.ls_backend.progress import track


def explanations_of(
    model: Model, explainer: Explainer, instances: Sequence[Instance], known: Mapping[str, Explanation] | None = None
) -> dict[str, Explanation]:
    """By id. Those in `known` are used if this version of the model made them."""
    found = {id: explanation for id, explanation in (known or {}).items() if explanation.model == model.version}
    if missing := [instance for instance in instances if instance.id not in found]:
        made = track(explain_all(model, explainer, missing), f"Explaining version {model.version}", total=len(missing))
        found |= {explanation.instance_id: explanation for explanation in made}
    return {instance.id: found[instance.id] for instance in instances}
