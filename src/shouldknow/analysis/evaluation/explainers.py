"""Which explainer to trust: by faithfulness to the model first, then agreement with people, then cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation
from shouldknow.analysis.crowd.aggregation import fit_crowd_skills
from shouldknow.analysis.evaluation.alignment import Scores
from shouldknow.analysis.evaluation.plausibility import Plausibility, plausibility_by_unit
from shouldknow.analysis.metrics.faithfulness import Faithfulness

VERSION = 1
_FAITHFUL = 0.75
"""The share of the best explainer's lead over chance that another must reach."""
_AS_PLAUSIBLE = 0.03
"""In context F1 above the chance baseline."""


@dataclass(frozen=True)
class Trial:
    """One explainer's work on one instance."""

    explanation: Explanation
    faithfulness: Faithfulness
    seconds: float


@dataclass(frozen=True)
class ExplainerScores:
    """One explainer's means over the instances."""

    name: str
    alignment: Scores
    faithfulness: Faithfulness
    seconds: float
    plausibility: tuple[Plausibility, ...] = ()

    @property
    def lift(self) -> float:
        """Context F1 above its own chance baseline, which is higher for a method whose weights are all positive."""
        return (self.alignment.context_f1 or 0) - (self.alignment.floor.context_f1 or 0)


@dataclass(frozen=True)
class ExplainerRanking:
    items: int
    explainers: tuple[ExplainerScores, ...]
    chance: Faithfulness
    """Of random weights."""
    recommended: str
    reason: str
    shouldknow: int = VERSION


def choose_explainer(
    dataset: Dataset,
    trials: Mapping[str, Sequence[Trial]],
    chance: Sequence[Trial],
    options: AnalysisOptions,
) -> ExplainerRanking:
    """Score the explainers and recommend one. Their trials, and those of random weights, cover the same instances."""
    # Nothing in a text has to support "no relation", so such items count only when there are no others.
    everything = [trial.explanation for trial in chance]
    ids = {e.instance_id for e in [e for e in everything if e.label != options.negative_label] or everything}
    skills, sample = fit_crowd_skills(dataset, options), dataset.only(i for i in dataset.instances if i.id in ids)

    def standing(name: str, made: Sequence[Trial]) -> ExplainerScores:
        made = [trial for trial in made if trial.explanation.instance_id in ids]
        explanations = {trial.explanation.instance_id: trial.explanation for trial in made}
        assessed = assess_all(sample, explanations, options=options, skills=skills)
        # Where the model is wrong, an honest explainer should disagree with people.
        alignments = [item.alignment for item in assessed if item.alignment and item.correct]
        return ExplainerScores(
            name,
            Scores.of(alignments),
            Faithfulness.mean([trial.faithfulness for trial in made]),
            fmean(trial.seconds for trial in made),
            plausibility_by_unit(dataset, explanations, options, skills),
        )

    standings = tuple(standing(name, made) for name, made in trials.items())
    floor = Faithfulness.mean([trial.faithfulness for trial in chance if trial.explanation.instance_id in ids])
    return ExplainerRanking(len(ids), standings, floor, *recommend(standings, floor))


def recommend(standings: Sequence[ExplainerScores], chance: Faithfulness) -> tuple[str, str]:
    """Return the explainer's name, and the reason in a sentence.

    Faithfulness comes first: weights that please people but do not describe the model hide its faults.
    """

    def lead(standing: ExplainerScores) -> float:
        return standing.faithfulness.lead(chance)

    best = max(standings, key=lead)
    if lead(best) <= 0:
        return best.name, "None of these describes the model better than random weights do. Try shap or lime."
    faithful = [standing for standing in standings if lead(standing) >= _FAITHFUL * lead(best)]
    closest = max(standing.lift for standing in faithful)
    plausible = [standing for standing in faithful if standing.lift >= closest - _AS_PLAUSIBLE]
    name = min(plausible, key=lambda standing: standing.seconds).name
    if len(faithful) == 1:
        return name, "It describes the model clearly better than the others."
    among = f"Of those that describe the model well ({', '.join(s.name for s in faithful)})"
    if not best.alignment.context_items:
        return name, f"{among}, it is the cheapest. There are no human rationales to compare with."
    if len(plausible) == 1:
        return name, f"{among}, it agrees best with people."
    return name, f"{among}, it is the cheapest that agrees with people about as well as any."
