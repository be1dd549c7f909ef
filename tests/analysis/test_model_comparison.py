"""Two models side by side."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from shouldknow import diagnose
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.leakage import TrainingTexts
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Dataset, Entity, Explanation, Instance, Judgment
from shouldknow.analysis.counterfactuals.runner import EditRunner
from shouldknow.analysis.diagnosis.comparison.advice import advise
from shouldknow.analysis.diagnosis.comparison.measuring import ModelRun
from shouldknow.analysis.diagnosis.comparison.paired import Change, pair
from shouldknow.analysis.diagnosis.comparison.records import Measure, ModelComparison
from shouldknow.analysis.diagnosis.comparison.run import compare, to_explain
from shouldknow.analysis.report.comparison import render_comparison, write_comparison

OPTIONS = AnalysisOptions()
SHORTCUT = "<b>indeed</b>"


def item(n):
    related = n % 2 == 0
    words = [f"P{n}", SHORTCUT if related != (n % 5 == 0) else "then", "founded" if related else "left"]
    ends = {"subject": Entity(0, 1, "Person"), "object": Entity(3, 4, "Firm")}
    label = "founder" if related else "no_relation"
    return Instance.from_words(str(n), [*words, f"F{n}", *(f"w{n}{k}" for k in range(8))], label=label, **ends)


ITEMS = tuple(map(item, range(80)))
DATASET = Dataset(
    ITEMS, tuple(Judgment(i.id, name, i.label, frozenset({0, 2, 3})) for i in ITEMS[::2] for name in "ab")
)


@dataclass
class Cued:
    """Says founder if it sees its cue."""

    cue: str
    labels: tuple = ("founder", "no_relation")

    def predict(self, instances):
        return np.vstack(
            [np.empty((0, 2)), *(self.predict_masked(i, np.ones((1, len(i.words)), bool)) for i in instances)]
        )

    def predict_masked(self, instance, keep, *, remove=False):
        seen = (keep & (np.array(instance.words) == self.cue)).any(axis=1, keepdims=True)
        return np.where(seen, [0.9, 0.1], [0.1, 0.9])


def contender(model, dataset=DATASET):
    explanations = {
        i.id: Explanation(i.id, model.labels[model.cue not in i.words], tuple(float(w == model.cue) for w in i.words))
        for i in to_explain(dataset, [model], OPTIONS, 100)
    }
    return ModelRun(f"v{len(model.cue)}", model, explanations)


@pytest.fixture(scope="module")
def repaired():
    return compare(contender(Cued(SHORTCUT)), contender(Cued("founded")), DATASET, OPTIONS)


def test_a_model_that_drops_a_shortcut_is_better_and_its_finding_is_fixed(repaired):
    values = {measure: (p.before.value, p.after.value, p.change) for measure, p in repaired.measures.items()}
    assert values[Measure.TASK_F1] == values[Measure.SWAPPED_F1] == (0.8, 1, Change.BETTER)
    assert values[Measure.CONTEXT_F1] == (0, 1, Change.BETTER)
    assert values[Measure.SWAP_STABILITY] == (1, 1, Change.UNCLEAR)
    assert values[Measure.COMPREHENSIVENESS][1] == pytest.approx(0.8)
    assert (repaired.corrected, repaired.broken) == (16, 0)
    assert (SHORTCUT,) in [finding.words for finding in repaired.findings.fixed]
    assert not repaired.findings.new


def test_the_other_way_round_is_worse_and_the_finding_is_new(repaired):
    back = compare(contender(Cued("founded")), contender(Cued(SHORTCUT)), DATASET, OPTIONS)
    assert back.headline.startswith("The later model is right less often")
    assert back.findings.new == repaired.findings.fixed


def test_a_comparison_survives_json_and_its_page_escapes_words(repaired, tmp_path):
    write_comparison(repaired, tmp_path)
    stored = ModelComparison.model_validate_json((tmp_path / "comparison.json").read_bytes())
    page = (tmp_path / "comparison.html").read_text()
    assert render_comparison(stored) in page
    assert "&lt;b&gt;indeed" in page
    assert SHORTCUT not in page


def test_without_judgments_the_other_measures_remain():
    plain = Dataset(ITEMS[:4])
    comparison = compare(*[contender(Cued("founded"), plain)] * 2, plain, OPTIONS)
    assert Measure.CONTEXT_F1 not in comparison.measures
    assert comparison.measures[Measure.TASK_F1].difference.interval is None
    assert "no clear difference" in render_comparison(comparison)


def test_data_without_labels_is_refused():
    with pytest.raises(InputError, match="No item has a label"):
        to_explain(Dataset((replace(ITEMS[0], label=None),)), [Cued("founded")], OPTIONS, 1)


def test_pairing_sees_a_small_steady_gain_and_copies_in_a_group_add_no_certainty():
    values = dict(zip(DATASET.by_id, np.random.default_rng(0).random(80), strict=True))
    before, after = ({id: (value + gain, 1) for id, value in values.items()} for gain in (0, 0.01))
    paired = pair(before, after, DATASET.by_id)
    assert paired.change is Change.BETTER
    assert paired.before.interval.high > paired.after.interval.low
    assert pair(before, after, DATASET.by_id, higher_is_better=False).change is Change.WORSE
    copies = {f"{id}-{n}": id for id in values for n in range(5)}
    fivefold = {copy: before[id] for copy, id in copies.items()}
    assert (
        pair(fivefold, fivefold, {c: DATASET.by_id[id] for c, id in copies.items()}).before.interval
        == paired.before.interval
    )


def test_it_scores_the_items_that_a_diagnosis_scores_less_what_either_model_learnt():
    unsettled = [Judgment("0", name, "entities_wrong") for name in "cde"]
    dataset = replace(DATASET, judgments=(*DATASET.judgments, *unsettled))
    before, after = Cued(SHORTCUT), Cued("founded")
    after.training_texts = TrainingTexts.of(ITEMS[50:])
    comparison = compare(contender(before, dataset), contender(after, dataset), dataset, OPTIONS)
    said = {
        id: Explanation(id, label, (0.0,) * 12)
        for id, label in EditRunner(contender(before).model, ()).answers(ITEMS).items()
    }
    summary, f1 = diagnose(dataset, said, training=ITEMS[50:]).summary, comparison.measures[Measure.TASK_F1]
    assert (f1.items, f1.before.value) == (49, pytest.approx(summary.performance.f1))
    assert comparison.coverage.left_out == summary.coverage.left_out
    assert "Left out: 30 seen in training, 1 with wrong entities. It is unknown" in render_comparison(comparison)
    before.training_texts = TrainingTexts.of(ITEMS[:50])
    with pytest.raises(InputError, match="No item is left to compare on: 79 seen in training"):
        to_explain(dataset, [before, after], OPTIONS, 1)


def test_it_shows_the_alignment_that_a_report_leads_with():
    marks = {"a": {2}, "b": {2, 4}, "c": {4, 5}}
    judgments = (Judgment(i.id, name, i.label, frozenset(marks[name])) for i in ITEMS[::2] for name in marks)
    dataset = Dataset(ITEMS, tuple(judgments))
    run = contender(Cued("founded"), dataset)
    comparison = compare(run, run, dataset, OPTIONS)
    scores = diagnose(dataset, run.explanations).summary.alignment["all"].held_out
    assert comparison.held_out == (scores, scores)
    assert scores.f1.value != pytest.approx(comparison.measures[Measure.CONTEXT_F1].after.value)
    assert [row[3] for row in comparison.rows() if "Alignment" in row[0]] == [f"{scores.f1.value:.3f}"]
    assert f"Inter-annotator agreement is {scores.inter_annotator.value:.3f}." in render_comparison(comparison)


def test_an_expert_who_judged_none_of_the_items_stops_no_comparison():
    run = contender(Cued("founded"))
    assert compare(run, run, DATASET, AnalysisOptions(expert="kim")).broken == 0


def test_a_version_is_recommended_only_for_a_clear_gain(repaired):
    advice = advise(repaired, "v1", "v2", None)
    assert (advice.change, advice.sentence) == (Change.BETTER, "Use v2: it corrects 16 answers and breaks none.")
    back = advise(compare(contender(Cued("founded")), contender(Cued(SHORTCUT)), DATASET, OPTIONS), "v2", "v3", None)
    assert back.change is Change.WORSE and back.sentence.startswith("Prefer v2: v3 corrects no answer and breaks 16.")
    same = advise(compare(contender(Cued(SHORTCUT)), contender(Cued(SHORTCUT)), DATASET, OPTIONS), "v1", "v2", None)
    assert same.change is Change.UNCLEAR and same.sentence.startswith("No clear winner")
