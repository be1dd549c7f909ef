"""Training on a data set's reference labels, and scoring the result on held-out files."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import LeakageFilter, TrainingTexts, is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.crowd.reference import references
from shouldknow.analysis.evaluation.sample import Coverage
from shouldknow.analysis.learning.choice import RecipeChoice
from shouldknow.analysis.metrics.classification import ClassificationScores, micro_scores, most_probable
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Card, ModelLabelled
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import labelled, train

log = logging.getLogger(__name__)


class Split(NamedTuple):
    path: Path
    instances: list[Instance]
    """Each with its reference label, or with none."""
    rationales: dict[str, frozenset[int]]
    model_labelled: ModelLabelled | None = None


@dataclass(frozen=True)
class Trained:
    """What a training came to, as `train --json` prints it."""

    model: str
    """The folder."""
    version: str
    kept_out: int
    dev: ClassificationScores | None = None
    test: ClassificationScores | None = None
    recipe: RecipeChoice | None = None
    model_labelled: ModelLabelled | None = None

    @property
    def scores(self) -> dict[str, ClassificationScores]:
        return {name: found for name, found in (("dev", self.dev), ("test", self.test)) if found}


def split_of(dataset: Dataset, path: Path, analysis: AnalysisOptions) -> Split:
    """Return the items under their reference labels, and warn of those that have none."""
    found = references(dataset, analysis)
    coverage = Coverage.of([(reference.missing, False) for reference in found.values()])
    if not coverage.scored:
        raise InputError('no item has a gold label or a settled judgment. Give each a "label".', path=path)
    if missing := len(found) - coverage.scored:
        log.warning("%s: left out %s with no label: %s.", path, counted(missing, "item"), coverage.reasons)
    instances = [replace(instance, label=found[instance.id].label) for instance in dataset.instances]
    return Split(path, instances, {id: reference.rationale for id, reference in found.items() if reference.rationale})


def train_and_score(
    data: Split, held_out: Mapping[str, Split], out: Path, options: TrainingOptions, *, rationales: bool | None
) -> Trained:
    """Train on `data`, and score each held-out split on its new texts. The one called `dev` chooses the epoch.

    Where `rationales` is None, only rationale models learn from them.
    """
    if rationales and not data.rationales:
        raise InputError("holds no highlights to learn from. Give a file of them with --judgments.", path=data.path)
    options = replace(options, model_labelled=data.model_labelled)
    evaluation = LeakageFilter(filter(is_evaluation, data.instances))
    learnt = TrainingTexts.of(i for i in labelled(data.instances) if not evaluation.holds(i))
    unseen = {name: _unseen(split, learnt) for name, split in held_out.items()}
    marked = data.rationales if (options.architecture.selects if rationales is None else rationales) else None
    kept_out = train(data.instances, out, options=options, dev=unseen.get("dev", ()), rationales=marked)
    model = load_model(ModelSpec(source=str(out), allow_remote_code=options.allow_remote_code))
    scores = {
        name: micro_scores(
            [instance.label for instance in instances],
            most_probable(model.labels, model.predict(instances)),
            negative_label=options.negative_label,
        )
        for name, instances in unseen.items()
    }
    dev, test, recipe = scores.get("dev"), scores.get("test"), Card.read(out).recipe
    return Trained(str(out), model.version, kept_out, dev, test, recipe, data.model_labelled)


def _unseen(split: Split, learnt: TrainingTexts) -> list[Instance]:
    instances = labelled(split.instances)
    unseen = [instance for instance in instances if not learnt.has_seen(instance)]
    if not unseen:
        raise InputError("every text also occurs in the training data. Give texts held out from it.", path=split.path)
    if seen := len(instances) - len(unseen):
        log.warning("%s: left out %s whose text is in the training data.", split.path, counted(seen, "item"))
    return unseen
