"""Whatever the negative label is called, the results are the same."""

import re
from dataclasses import replace

import numpy as np
import pytest

from shouldknow import AnalysisOptions, diagnose
from shouldknow.analysis.core.records import NO_RELATION, Dataset, FlagKind
from shouldknow.analysis.report.tables import as_json
from shouldknow.analysis.rules.applying import apply_rules
from shouldknow.analysis.rules.listings import application_record
from shouldknow.analysis.selection import Guidance, select
from tests.erring_model import Erring, explained, pairs
from tests.records import judged


class Doubting(Erring):
    """Also says that there is no relation in any text that has "odd"."""

    def predict(self, instances):
        odd = np.array([instance.words[-1].startswith("odd") for instance in instances])
        return np.where(odd[:, None], [0.9, 0.1], super().predict(instances))

    def predict_masked(self, instance, keep):
        return np.where(keep[:, 1:2], self.predict([instance]), 0.5)


def results(negative, verbs):
    def named(label):
        return negative if label == NO_RELATION else label

    model, options = Doubting(), AnalysisOptions(negative_label=negative, sample=10)
    model.labels = (negative, "works_for")
    known = [replace(item, label=named(item.label)) for item in pairs(100, verbs=verbs)]
    odd = pairs(3, prefix="odd", verbs=("joined",), labelled=False)
    pool = odd + pairs(20, prefix="u", labelled=False)
    judgments = tuple(judged(i, "kim", i.label, "" if i.label == negative else i.words[1]) for i in known)
    dataset, explanations = Dataset((*known, *pool), judgments), {}
    for prediction, row in zip(explained(dataset.instances), model.predict(dataset.instances), strict=True):
        said = {"label": model.labels[row.argmax()], "probabilities": dict(zip(model.labels, row, strict=True))}
        explanations[prediction.instance.id] = replace(prediction.explanation, **said)
    diagnosis = diagnose(dataset, explanations, options, model=model, rules=True)
    application = apply_rules(dataset, options=options, model=model)
    chosen = select(pool, 5, Guidance(labelled=dataset.only(known), model=model, options=options))
    found = {
        "summary": as_json(diagnosis.summary),
        "flags": diagnosis.flags,
        "risks": diagnosis.risks,
        "rules": application_record(application),
        "labels": [label.label for label in application.labels],
        "chosen": [(choice.instance.id, choice.reason) for choice in chosen],
    }
    rule_flags = diagnosis.summary.flags[FlagKind.RULE_DISAGREES].open
    return {name: re.sub(rf"\b{negative}\b", "-", str(value)) for name, value in found.items()}, rule_flags


@pytest.mark.parametrize(("verbs", "rule_flags"), [(("joined",), 0), (("joined", "visited", "left"), 3)])
def test_renaming_the_negative_label_changes_nothing(verbs, rule_flags):
    """A rule that was never measured on a negative item cannot contradict a negative prediction."""
    renamed = results("nothing_there", verbs)
    assert renamed == results(NO_RELATION, verbs)
    assert renamed[1] == rule_flags
