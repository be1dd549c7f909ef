"""One round: by seed phrases and diversity at first, and with a model by risk and likeness to its unknowns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import cycle, islice

import numpy as np

from shouldknow.analysis.core.leakage import is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.protocols import Classifier, Embed
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.crowd.reference import references
from shouldknow.analysis.risk import LabelledPrediction, Risk, RiskInputs, RiskModel, predict
from shouldknow.analysis.risk.features.encoding import between, embed_spelling, place
from shouldknow.analysis.selection.eligibility import eligible
from shouldknow.analysis.selection.seeds import Offered, seed_matches
from shouldknow.analysis.selection.spread import Spread

_SEEDED = 0.25
"""The most of a round without a model that seed phrases choose. Alone, they would teach only themselves."""
_LIKE_UNKNOWNS = 0.15
_EXPLORING = 0.05
_RISKIEST = 1.5
"""The risky part of a round is spread over this many times as many of the riskiest items."""
_SHORTLIST_PER_ITEM = 10
_SHORTEST_SHORTLIST = 5000
_MOST_LABELLED = 3000
_HALF_WEIGHT_GAP = 8
_PER_UNKNOWN = 3
_RISK_BONUS = 0.3


class Ground(StrEnum):
    SEED_PHRASE = "seed_phrase"
    DIVERSITY = "diversity"
    RISK = "risk"
    LIKE_UNKNOWN = "likeness_to_unknowns"

    @property
    def wording(self) -> str:
        return "by " + self.value.replace("_", " ")


@dataclass(frozen=True)
class Choice:
    instance: Instance
    ground: Ground
    reason: str

    @property
    def noted(self) -> Instance:
        """The instance, with the ground and the reason in its metadata."""
        meta = {**self.instance.meta, "selected_by": self.ground.value, "selected_because": self.reason}
        return replace(self.instance, meta=meta)


@dataclass(frozen=True, kw_only=True)
class Guidance:
    """What is known so far. Everything is optional."""

    labelled: Dataset = field(default_factory=lambda: Dataset(()))
    """Items that were sent out already, answered or not. None is chosen again."""
    excluded: Sequence[Instance] = ()
    """Items held back, beside those marked as evaluation. Nothing is chosen from their texts or their groups."""
    model: Classifier | None = None
    embed: Embed | None = None
    phrases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Seed phrases by label."""
    offered: Offered | None = None
    """The labels that fit an item. A phrase counts only where its label does."""
    unknowns: Collection[str] = ()
    """Ids in `labelled` where a model was wrong or had the wrong reasons. `model`'s own errors are added."""
    options: AnalysisOptions = field(default_factory=AnalysisOptions)


def select(
    pool: Sequence[Instance],
    budget: int,
    guidance: Guidance | None = None,
    *,
    seed: int = 0,
    shortlist: int | None = None,
) -> list[Choice]:
    """Return the next `budget` items to annotate, or all that may be chosen if there are fewer.

    Seed phrases search the whole pool. The model and the embedder read a random `shortlist` of it.
    """
    guidance, random = guidance or Guidance(), np.random.default_rng(seed)
    open_ = eligible(pool, guidance.labelled.instances, guidance.excluded)
    open_ = [open_[n] for n in random.permutation(len(open_))]
    sent = [instance for instance in guidance.labelled.instances if not is_evaluation(instance)]
    sent = [sent[n] for n in random.permutation(len(sent))]
    flagged = set(guidance.unknowns)
    sent = sorted(sent, key=lambda instance: instance.id not in flagged)[:_MOST_LABELLED]
    chosen = _seeded(open_, budget, guidance)
    seeded = {id(choice.instance) for choice in chosen}
    size = max(shortlist or max(_SHORTLIST_PER_ITEM * budget, _SHORTEST_SHORTLIST), budget)
    listed = list(islice((instance for instance in open_ if id(instance) not in seeded), size))
    if not listed or len(chosen) >= budget:
        return chosen
    rows = place([*listed, *sent, *(choice.instance for choice in chosen)], guidance.embed or embed_spelling)
    spread = Spread(rows[: len(listed)], rows[len(listed) :], random)
    if guidance.model:
        risks, wrong = _risks(listed, sent, guidance.model, guidance)
        unknowns = [(i, row) for i, row in zip(sent, rows[len(listed) :], strict=False) if i.id in wrong]
        chosen += _by_model(listed, risks, unknowns, spread, budget - len(chosen))
    # Far pairs are seldom related, and a model without examples of a relation learns nothing of it.
    closeness = [1 / (1 + len(between(i)) / _HALF_WEIGHT_GAP) if i.types else 1.0 for i in listed]
    diverse = spread.draw(np.ones(len(listed)) if guidance.model else np.array(closeness), budget - len(chosen))
    return chosen + [Choice(listed[n], Ground.DIVERSITY, "It is unlike the items chosen so far.") for n in diverse]


def _seeded(open_: Sequence[Instance], budget: int, guidance: Guidance) -> list[Choice]:
    # A model cannot be unsure of a label that it has never met, so such a label keeps its phrases.
    known = guidance.model.labels if guidance.model else ()
    phrases = {label: texts for label, texts in guidance.phrases.items() if texts and label not in known}
    share = _SEEDED * len(phrases) / max(len(phrases) + len(known), 1)
    return [
        Choice(instance, Ground.SEED_PHRASE, f"It has “{text}”, a seed phrase of {label}.")
        for instance, label, text in islice(
            seed_matches(open_, phrases, guidance.offered), int(np.ceil(share * budget))
        )
    ]


def _risks(
    listed: Sequence[Instance], sent: Sequence[Instance], model: Classifier, guidance: Guidance
) -> tuple[list[Risk], set[str]]:
    """Return the risk of each listed item, and the ids of the known unknowns."""
    found = references(guidance.labelled, guidance.options)
    outcomes = [LabelledPrediction(p, label) for p in predict(model, sent) if (label := found[p.instance.id].label)]
    inputs = RiskInputs(negative_label=guidance.options.negative_label)
    wrong = {outcome.instance.id for outcome in outcomes if outcome.wrong}
    risks = {risk.instance_id: risk for risk in RiskModel.fit(outcomes, inputs).predict(predict(model, listed))}
    unanswered = (Risk(instance.id, "", 1.0, "The model gives no prediction.") for instance in listed)
    return [risks.get(risk.instance_id, risk) for risk in unanswered], wrong | set(guidance.unknowns)


def _by_model(
    listed: Sequence[Instance],
    risks: Sequence[Risk],
    unknowns: Sequence[tuple[Instance, np.ndarray]],
    spread: Spread,
    budget: int,
) -> list[Choice]:
    values = np.array([risk.risk for risk in risks]) + 1e-9
    alike = min(int(_LIKE_UNKNOWNS * budget), _PER_UNKNOWN * len(unknowns))
    count = budget - alike - int(_EXPLORING * budget)
    riskiest = values >= np.sort(values)[-min(int(_RISKIEST * count), len(values))]
    chosen = [Choice(listed[n], Ground.RISK, risks[n].reason) for n in spread.draw(values * riskiest, count)]
    for unknown, row in islice(cycle(unknowns), alike):
        # Among items that are about as alike, the one that the model is less sure of teaches more.
        if (n := spread.nearest_to(row, _RISK_BONUS * values)) is not None:
            reason = f"It is like item {unknown.id}, which a model got wrong or got right for the wrong reasons."
            chosen.append(Choice(listed[n], Ground.LIKE_UNKNOWN, reason))
    return chosen
