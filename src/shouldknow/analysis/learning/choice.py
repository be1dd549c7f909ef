"""Choosing a recipe, with labels alone among them, by cross-validation over groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.learning.informativeness import marks_are_informative
from shouldknow.analysis.learning.items import Learner, TrainingItem
from shouldknow.analysis.learning.recipes import HighlightRecipe, counterfactual_copies, taught
from shouldknow.analysis.metrics.classification import micro_scores, most_probable
from shouldknow.analysis.stats.sampling import FOLDS, fold_of, sample_groups, splits

FEWEST_HIGHLIGHTED = 20
"""Groups with a highlight. Cross-validation on fewer tells nothing."""
BUDGET = 200_000
"""The most words that are cross-validated. A budget in seconds would make the choice depend on the machine."""
_MARGIN = 0.01
"""A recipe must gain more than this on average, and may lose no more on the plain items."""
_LABELS = HighlightRecipe.LABELS


@dataclass(frozen=True)
class RecipeScores:
    """Micro-F1 on the held-out folds."""

    plain: float
    counterfactual: float

    @property
    def mean(self) -> float:
        return (self.plain + self.counterfactual) / 2

    def __str__(self) -> str:
        return f"{self.plain:.2f} on held-out items and {self.counterfactual:.2f} on their counterfactual copies"


@dataclass(frozen=True)
class RecipeChoice:
    recipe: HighlightRecipe
    reason: str
    scores: dict[HighlightRecipe, RecipeScores] = field(default_factory=dict)
    """Empty where nothing was cross-validated."""

    def __str__(self) -> str:
        return f"Learnt from {self.recipe.described}: {self.reason}."


def choose_recipe(
    items: Sequence[TrainingItem], learn: Learner, *, negative_label: str, seed: int, budget: int = BUDGET
) -> RecipeChoice:
    """Return the recipe that validates best. It is labels alone unless the highlights are shown to help."""
    if not any(item.rationale for item in items):
        return RecipeChoice(_LABELS, "no highlights were used")
    sample = within_budget(items, budget)
    highlighted = len({item.instance.group_key for item in sample if item.rationale})
    if highlighted < FEWEST_HIGHLIGHTED:
        few = f"highlights in {counted(highlighted, 'text')} or document{'s' * (highlighted != 1)} are too few"
        return RecipeChoice(_LABELS, f"that is the default, as {few} to validate (it takes {FEWEST_HIGHLIGHTED})")
    # Counterfactual copies are made from the marks, so a model that trusts bad marks would score well on them.
    if not marks_are_informative(sample):
        return RecipeChoice(_LABELS, "the marked words do not point to the labels clearly better than other words do")
    scores = _cross_validate(sample, learn, negative_label, seed)
    alone = scores[_LABELS]
    rivals = [recipe for recipe in scores if recipe is not _LABELS]
    safe = [r for r in rivals if scores[r].plain >= alone.plain - _MARGIN and scores[r].mean > alone.mean + _MARGIN]
    best = max(safe or rivals, key=lambda recipe: scores[recipe].mean)
    trial = f"in {FOLDS}-fold cross-validation on {counted(len(sample), 'item')}"
    if safe:
        figures = f"against {alone.plain:.2f} and {alone.counterfactual:.2f} for labels alone"
        return RecipeChoice(best, f"{trial}, its micro-F1 was {scores[best]}, {figures}", scores)
    figures = f"the best recipe with highlights had {scores[best].plain:.2f} and {scores[best].counterfactual:.2f}"
    rule = "and had to gain a point on average and lose no more than one on the first"
    return RecipeChoice(_LABELS, f"{trial}, their micro-F1 was {alone}; {figures}, {rule}", scores)


def within_budget(items: Sequence[TrainingItem], words: int) -> list[TrainingItem]:
    """Return a sample of about so many words. Where highlights are scarce, their groups get up to half of it."""
    most = max(len(items) * words // sum(len(item.instance.words) for item in items), 4 * FEWEST_HIGHLIGHTED)
    if len(items) <= most:
        return list(items)
    groups = {item.instance.group_key for item in items if item.rationale}
    marked, rest = ([item for item in items if (item.instance.group_key in groups) is has] for has in (True, False))
    share = max(len(marked) / len(items), 0.5)
    sample = sample_groups(marked, round(share * most), lambda item: item.instance)
    return sample + sample_groups(rest, most - len(sample), lambda item: item.instance)


def _cross_validate(
    items: Sequence[TrainingItem], learn: Learner, negative_label: str, seed: int
) -> dict[HighlightRecipe, RecipeScores]:
    folds = list(splits(np.array([fold_of(item.instance) for item in items])))
    plain = [[items[row] for row in rows] for _, rows in folds]
    # Made within each fold, so that a copy holds no word of an item that was learnt.
    changed = [list(counterfactual_copies(held_out, seed)) for held_out in plain]
    labels, scores = [item.instance.label for held_out in plain for item in held_out], {}
    for recipe in HighlightRecipe:
        lessons = [taught(item, recipe) for item in items]
        said: tuple[list[str], list[str]] = [], []
        for (rows, _), *versions in zip(folds, plain, changed, strict=True):
            model = learn([lesson for row in rows for lesson in lessons[row]])
            for answers, version in zip(said, versions, strict=True):
                answers += most_probable(model.labels, model.predict([item.instance for item in version]))
        scores[recipe] = RecipeScores(*(micro_scores(labels, s, negative_label=negative_label).f1 for s in said))
    return scores
