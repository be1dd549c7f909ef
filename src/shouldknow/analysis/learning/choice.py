"""Choosing a recipe, with labels alone among them, by cross-validation over groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shouldknow.analysis.core.wording import counted
from shouldknow.analysis.learning.informativeness import RISK, marks_are_informative
from shouldknow.analysis.learning.items import Learner, TrainingItem
from shouldknow.analysis.learning.linear import LinearLearner
from shouldknow.analysis.learning.recipes import (
    FIXED_RECIPES,
    HighlightRecipe,
    apply_recipe,
    counterfactual_copies,
    taught,
)
from shouldknow.analysis.metrics.classification import f1_draws, most_probable
from shouldknow.analysis.stats.bootstrap import Estimate
from shouldknow.analysis.stats.sampling import FOLDS, fold_of, sample_groups, splits

FEWEST_HIGHLIGHTED = 20
"""Groups with a highlight. Cross-validation on fewer tells nothing."""
BUDGET = 200_000
"""The most words that are cross-validated. A budget in seconds would make the choice depend on the machine."""
_NETWORK_BUDGET = 40_000
"""Less, as random copies are made again for each fold."""
_NETWORK_RISK = 0.001
"""How often random highlights may pass for a network. They do it great harm, which its stand-in does not show."""
_MARGIN = 0.01
"""A recipe must gain more than this on average, and may lose no more on the plain items."""
_STAND_IN_MARGIN = 0.02
"""A loss is clear harm if its whole interval is beyond this, on the plain items or on average."""
_LABELS, _AUGMENT = HighlightRecipe.LABELS, HighlightRecipe.AUGMENT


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
    """Return the fixed recipe that validates best. It is labels alone unless the highlights are shown to help."""
    sample = within_budget(items, budget)
    if reason := _unfit(sample):
        return RecipeChoice(_LABELS, reason)
    draws = _cross_validate(sample, learn, FIXED_RECIPES, negative_label, seed)
    scores = {recipe: RecipeScores(*found[:, 0].tolist()) for recipe, found in draws.items()}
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


def choose_for_network(items: Sequence[TrainingItem], *, negative_label: str, seed: int) -> RecipeChoice:
    """Return `AUGMENT` if the highlights mean something and their copies do no clear harm, and else labels alone.

    The linear model stands in for the network, as a network in runs short enough to repeat has not yet learnt. It gains
    less from the copies than a network does, so it is not asked to show a gain.
    """
    sample = within_budget(items, _NETWORK_BUDGET)
    if reason := _unfit(sample, _NETWORK_RISK):
        return RecipeChoice(_LABELS, reason)
    draws = _cross_validate(sample, LinearLearner(), (_LABELS, _AUGMENT), negative_label, seed)
    scores = {recipe: RecipeScores(*found[:, 0].tolist()) for recipe, found in draws.items()}
    gains = draws[_AUGMENT] - draws[_LABELS]
    harms = any(Estimate.of(gain + _STAND_IN_MARGIN).below_zero for gain in (gains[0], gains.mean(axis=0)))
    alone = scores[_LABELS]
    reason = (
        f"the marked words point to the labels, {'but' if harms else 'and'} in {FOLDS}-fold cross-validation on "
        f"{counted(len(sample), 'item')} copies made from them did {'' if harms else 'no '}clear harm to a linear "
        f"stand-in: its micro-F1 was {scores[_AUGMENT]}, against {alone.plain:.2f} and {alone.counterfactual:.2f} for "
        "labels alone"
    )
    return RecipeChoice(_LABELS if harms else _AUGMENT, reason, scores)


def _unfit(items: Sequence[TrainingItem], risk: float = RISK) -> str | None:
    """Return why the highlights are not worth validating, if they are not."""
    highlighted = len({item.instance.group_key for item in items if item.rationale})
    if not highlighted:
        return "no highlights were used"
    if highlighted < FEWEST_HIGHLIGHTED:
        few = f"highlights in {counted(highlighted, 'text')} or document{'s' * (highlighted != 1)} are too few"
        return f"that is the default, as {few} to validate (it takes {FEWEST_HIGHLIGHTED})"
    # Counterfactual copies are made from the marks, so a model that trusts bad marks would score well on them.
    if not marks_are_informative(items, risk):
        return "the marked words do not point to the labels clearly better than other words do"
    return None


def within_budget(items: Sequence[TrainingItem], words: int) -> list[TrainingItem]:
    """Return a sample of about so many words. Where highlights are scarce, their groups get up to half of it."""
    most = max(len(items) * words // max(sum(item.instance.word_count for item in items), 1), 4 * FEWEST_HIGHLIGHTED)
    if len(items) <= most:
        return list(items)
    groups = {item.instance.group_key for item in items if item.rationale}
    marked, rest = ([item for item in items if (item.instance.group_key in groups) is has] for has in (True, False))
    share = max(len(marked) / len(items), 0.5)
    sample = sample_groups(marked, round(share * most), lambda item: item.instance)
    return sample + sample_groups(rest, most - len(sample), lambda item: item.instance)


def _cross_validate(
    items: Sequence[TrainingItem], learn: Learner, recipes: Sequence[HighlightRecipe], negative_label: str, seed: int
) -> dict[HighlightRecipe, np.ndarray]:
    """Return each recipe's bootstrap draws of micro-F1: a row for the held-out items, and one for their copies."""
    folds = list(splits(np.array([fold_of(item.instance) for item in items])))
    plain = [[items[row] for row in rows] for _, rows in folds]
    # Made within each fold, so that a copy holds no word of an item that was learnt.
    changed = [list(counterfactual_copies(held_out, seed)) for held_out in plain]
    asked, draws = [item.instance for held_out in plain for item in held_out], {}
    for recipe in recipes:
        fixed = [taught(item, recipe) for item in items] if recipe in FIXED_RECIPES else None
        said: tuple[list[str], list[str]] = [], []
        for (rows, _), *versions in zip(folds, plain, changed, strict=True):
            if fixed:
                model = learn([lesson for row in rows for lesson in fixed[row]])
            else:
                model = learn(apply_recipe([items[row] for row in rows], recipe))
            for answers, version in zip(said, versions, strict=True):
                answers += most_probable(model.labels, model.predict([item.instance for item in version]))
        draws[recipe] = np.array([f1_draws(asked, answers, negative_label=negative_label) for answers in said])
    return draws
