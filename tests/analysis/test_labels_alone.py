"""What a diagnosis gives before anyone has highlighted: doubtful labels, weak slices and what to highlight."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from shouldknow.analysis.assessment import assess_all
from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Explanation, FlagKind, Instance
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.diagnosis.conclusions import conclude
from shouldknow.analysis.diagnosis.run import diagnose
from shouldknow.analysis.diagnosis.to_highlight import choose_to_highlight
from shouldknow.analysis.evaluation.weak_slices import find_weak_slices
from shouldknow.analysis.label_quality.issues import find_label_issues

OPTIONS = AnalysisOptions()


def sample(seed=0, items=300, *, skill=2.5, boldness=1.0):
    """Labels drawn from the log-odds that the model states, times `boldness`. The surest items come first."""
    random = np.random.default_rng(seed)
    odds = sorted(random.normal(0, 1, items), key=abs, reverse=True)
    instances, said = [], {}
    for n, value in enumerate(odds):
        words, label = [f"w{k}" for k in random.integers(999, size=random.integers(3, 20))], "no"
        label = "yes" if random.random() < expit(skill * value) else label
        instances.append(Instance.from_words(str(n), words, label=label, meta={"shop": f"s{random.integers(8)}"}))
        yes = float(expit(2.5 * boldness * value))
        said[str(n)] = Explanation(str(n), "yes" if yes > 0.5 else "no", (), {"no": 1 - yes, "yes": yes})
    return instances, said


def assessed(instances, said):
    return assess_all(Dataset(tuple(instances)), said, options=OPTIONS, skills=CrowdSkills())


def contradicted(instances, said, chosen):
    return [replace(i, label="no" if said[i.id].label == "yes" else "yes") if chosen(i) else i for i in instances]


@pytest.mark.parametrize(("skill", "boldness"), [(2.5, 1), (2.5, 0.1), (2.5, 3), (1.2, 1)])
def test_labels_flipped_on_the_six_surest_items_are_flagged_first_however_bold_the_model(skill, boldness):
    instances, said = sample(skill=skill, boldness=boldness)
    found = diagnose(Dataset(tuple(contradicted(instances, said, lambda i: int(i.id) < 6))), said, OPTIONS)
    doubtful = [id for id, flags in found.flags.items() if flags[0].kind is FlagKind.LABEL_DOUBTFUL]
    assert set("012345") <= set(doubtful) and len(doubtful) < 20
    assert set(sorted(found.label_doubts, key=found.label_doubts.get)[-6:]) == set("012345")
    assert found.summary.counts.flagged == found.summary.counts.incorrect
    assert set(doubtful).isdisjoint(instance.id for instance in found.to_highlight)


def test_doubt_ranks_labels_as_their_probability_does():
    instances, said = sample()
    doubts = find_label_issues(assessed(instances, said), None).doubts
    assert sorted(doubts, key=doubts.get) == [
        i.id for i in sorted(instances, key=lambda i: -said[i.id].probabilities[i.label])
    ]


def test_a_model_that_knows_nothing_casts_no_doubt_and_has_no_weak_slice():
    runs = [assessed(*sample(seed, skill=0, boldness=2)) for seed in range(20)]
    assert sum(bool(find_label_issues(items, None).doubtful) for items in runs) <= 1
    assert sum(bool(find_weak_slices(items)) for items in runs) <= 2


@pytest.mark.parametrize(
    "change", [{"trained_on": True}, {"probabilities": {}}, {"label": "yes", "probabilities": {"yes": 1, "no": 0}}]
)
def test_no_label_is_doubted_on_a_learnt_text_or_without_real_probabilities(change):
    instances, said = sample()
    issues = find_label_issues(assessed(instances, {id: replace(e, **change) for id, e in said.items()}), None)
    assert (issues.summary.checked, issues.doubts) == (0, {})


def test_a_weak_slice_is_found_but_not_one_that_only_names_a_hard_class():
    instances, said = sample(skill=5)
    broken = contradicted(instances, said, lambda i: i.meta["shop"] == "s3" and int(i.id) % 3)
    assert [weak.name for weak in find_weak_slices(assessed(broken, said))] == ["items with shop = s3"]
    always_no = {id: replace(explanation, label="no") for id, explanation in said.items()}
    assert not find_weak_slices(assessed([replace(i, meta={"tag": i.label}) for i in instances], always_no))


def test_the_items_to_highlight_favour_errors_cover_the_classes_and_spare_the_evaluation_set():
    instances, said = sample(items=600)
    instances = [as_evaluation(i) if int(i.id) % 2 else i for i in instances]
    chosen = choose_to_highlight(assessed(instances, said), (), doubtful=(), negative_label="none")
    assert Counter(i.label for i in chosen) == {"yes": 25, "no": 25} and not any(int(i.id) % 2 for i in chosen)
    share, usual = (np.mean([i.label != said[i.id].label for i in part]) for part in (chosen, instances))
    assert share > 2 * usual


def test_swapped_labels_and_a_constant_answer_are_named_before_anything_else():
    instances, said = sample(items=60, skill=5)

    def first_fix(label_of):
        answers = {id: replace(e, label=label_of(e.label), probabilities={}) for id, e in said.items()}
        return conclude(diagnose(Dataset(tuple(instances)), answers, OPTIONS).summary).fixes[0].problem

    assert "less often than chance" in first_fix({"yes": "no", "no": "yes"}.get)
    assert first_fix(lambda _: "yes") == "The model says yes for every item."
    assert "where the answer is" in first_fix(str)
