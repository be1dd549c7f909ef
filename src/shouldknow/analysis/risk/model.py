"""Learning from checked predictions, and giving each unchecked one a risk and a reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shouldknow.analysis.learning.items import training_items
from shouldknow.analysis.risk.combination import Combination, combine, helpful
from shouldknow.analysis.risk.familiarity import Familiarity
from shouldknow.analysis.risk.features.base import Feature, confidences
from shouldknow.analysis.risk.features.rationales import ShouldKnows
from shouldknow.analysis.risk.features.registry import FeatureSources
from shouldknow.analysis.risk.records import LabelledPrediction, Prediction, Risk, RiskInputs
from shouldknow.analysis.stats.intervals import numbered
from shouldknow.analysis.stats.sampling import fold_of, sample_groups

MOST_KNOWN = 2000
FEWEST = 20
"""Errors to learn from, and as many correct predictions."""
_WORTH_A_REMARK = 0.15
"""Log-odds."""
_REMARKS = 2
_TEXTS_AT_ONCE = 5000


@dataclass(frozen=True)
class RiskTrainingSet:
    """The known outcomes of one kind of prediction, and what every feature reads in them."""

    known: Sequence[LabelledPrediction]
    features: Sequence[Feature]
    """Empty with too few errors to learn from."""
    values: dict[str, np.ndarray]
    wrong: np.ndarray
    folds: np.ndarray
    should_knows: ShouldKnows

    @classmethod
    def of(cls, sources: FeatureSources, *, negative: bool) -> "RiskTrainingSet":
        own = [o for o in sources.known if (o.prediction.label == sources.inputs.negative_label) == negative]
        wrong, folds = np.array([o.wrong for o in own], bool), np.array([fold_of(o.instance) for o in own])
        enough = min(wrong.sum(), (~wrong).sum()) >= FEWEST and len(set(folds)) > 2
        features = sources.features(own, negative=negative) if enough else []
        values = {feature.name: feature.read([outcome.prediction for outcome in own]).values for feature in features}
        return cls(own, features, values, wrong, folds, sources.should_knows)

    @cached_property
    def familiarity(self) -> Familiarity:
        return Familiarity(outcome.instance for outcome in self.known)

    def fit(self) -> "Scorer":
        """Choose the features that help, and combine them."""
        if not self.features:
            return Scorer(self, (), None)
        names = helpful(self.values, self.wrong, self.folds)
        combination = combine({name: self.values[name] for name in names}, self.wrong)
        return Scorer(self, [feature for feature in self.features if feature.name in names], combination)


@dataclass(frozen=True)
class Scorer:
    training_set: RiskTrainingSet
    features: Sequence[Feature]
    combination: Combination | None
    """None falls back to the model's confidence."""

    def predict(self, predictions: Sequence[Prediction]) -> Iterator[Risk]:
        if self.combination is None:
            yield from map(self._by_confidence, predictions, confidences(predictions).clip(0, 1).tolist())
            return
        read = {feature.name: feature.read(predictions) for feature in self.features}
        values = {name: found.values for name, found in read.items()}
        familiar = self.training_set.familiarity.of([prediction.instance for prediction in predictions])
        terms = self.combination.terms(values, familiar)
        names, table = list(terms), np.array(list(terms.values())).T
        ranked, risks = np.argsort(-table, axis=1).tolist(), self.combination.risk(values, familiar).tolist()
        for n, (prediction, risk, row) in enumerate(zip(predictions, risks, table.tolist(), strict=True)):
            remarks = (read[names[k]].remarks[n] for k in ranked[n] if row[k] > _WORTH_A_REMARK)
            why = ", and ".join([remark for remark in remarks if remark][:_REMARKS]) or "no single sign stands out"
            reason = f"The model says {prediction.label}, with {_chance(risk)} of being wrong: {why}."
            reason += " The text is unlike the checked ones, so that is a rough guess." * bool(familiar[n] < 0.5)
            yield Risk(prediction.instance.id, prediction.label, risk, reason)

    def _by_confidence(self, prediction: Prediction, confidence: float) -> Risk:
        if prediction.confidence is None:
            # With nothing to tell one item from another, none is called a likely error.
            wrong = self.training_set.wrong
            rate = float((wrong.sum() + 0.5) / (len(wrong) + 2))
            risk, ground = min(rate, 0.49), "gives no confidence; the risk is a guess from its error rate"
        else:
            risk, ground = 1 - confidence, f"is {confidence:.0%} sure; the risk rests on that alone"
        reason = f"The model says {prediction.label} and {ground}, as too few errors are known to learn from."
        return Risk(prediction.instance.id, prediction.label, risk, reason)


def _chance(risk: float) -> str:
    return "a risk under 1%" if risk < 0.01 else "a risk over 99%" if risk > 0.99 else f"a risk of {risk:.0%}"


@dataclass(frozen=True)
class RiskModel:
    """Predictions of the negative label have a scorer of their own: they err in other ways, and at another rate."""

    positive: Scorer
    negative: Scorer
    negative_label: str

    @classmethod
    def fit(
        cls, known: Sequence[LabelledPrediction], inputs: RiskInputs, *, others: Sequence[Prediction] = ()
    ) -> "RiskModel":
        """Learn what the model's errors look like, from the texts that it was not trained on.

        Those that it was trained on serve only as labelled examples. `others` are more predictions on the same texts.
        """
        held_out = [outcome for outcome in known if not inputs.trained_on(outcome.prediction)]
        sample = sample_groups(held_out, MOST_KNOWN, lambda outcome: outcome.instance)
        texts = {item.instance.text for items in (sample, others) for item in items}
        context = [*(outcome.prediction for outcome in known if outcome.instance.text in texts), *others]
        taught = training_items(inputs.training, inputs.training_rationales)
        taught += [outcome.item for outcome in known if inputs.trained_on(outcome.prediction)]
        learnt = {item.instance.content_key: item for item in taught}
        sources = FeatureSources(sample, list(learnt.values()), context, inputs)
        positive, negative = (RiskTrainingSet.of(sources, negative=negative).fit() for negative in (False, True))
        return cls(positive, negative, inputs.negative_label)

    def predict(self, predictions: Sequence[Prediction]) -> list[Risk]:
        """Return the risks in order. Give a text's pairs together, since each says something about the others."""
        numbers = numbered([prediction.instance.text for prediction in predictions]) // _TEXTS_AT_ONCE
        negative = np.array([prediction.label == self.negative_label for prediction in predictions], bool)
        risks = np.empty(len(predictions), object)
        for batch in np.unique(numbers):
            for scorer, own in ((self.positive, ~negative), (self.negative, negative)):
                if rows := np.flatnonzero(own & (numbers == batch)).tolist():
                    risks[rows] = list(scorer.predict([predictions[n] for n in rows]))
        return list(risks)
