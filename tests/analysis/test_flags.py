import random
from dataclasses import replace
from itertools import pairwise

import pytest

from shouldknow import diagnose, read_data
from shouldknow.analysis.core.leakage import as_evaluation
from shouldknow.analysis.core.records import Dataset, Decision, Explanation, FlagKind, Origin, Verdict
from shouldknow.analysis.flags.duplicates import group_near_duplicates
from shouldknow.analysis.report.tables import flag_rows
from tests.records import at, explained, judged, relation

ITEM = relation()
PANEL = tuple(judged(ITEM, name, "founded", "Ada set up Acme") for name in "abc")
SHORTCUT = explained(ITEM, "founded", Ada=5, reportedly=1, set=0.1)
SOUND = explained(ITEM, "founded", set=1, reportedly=0.2)


def flags(explanation, judgments=PANEL, *, gold=None, verdicts=()):
    dataset = Dataset((replace(ITEM, label=gold),), tuple(judgments), tuple(verdicts))
    return diagnose(dataset, {ITEM.id: explanation}).flags.get(ITEM.id, [])


def kinds(*args, **options):
    return [flag.kind for flag in flags(*args, **options)]


def test_a_shortcut_is_flagged_and_named():
    (flag,) = flags(SHORTCUT)
    assert flag.kind is FlagKind.WRONG_REASONS
    assert "only 9% of its evidence is on words that people marked (“set up”); it leans on “reportedly”" in flag.reason
    assert kinds(SOUND) == []


def test_a_word_that_anyone_marked_is_a_fair_reason():
    assert kinds(SHORTCUT, (*PANEL, judged(ITEM, "d", "founded", "reportedly"))) == []


def test_accepted_prefills_and_negative_predictions_say_nothing_about_reasons():
    assert kinds(SHORTCUT, [replace(j, origin=Origin.ACCEPTED) for j in PANEL]) == []
    assert kinds(replace(SHORTCUT, label="no_relation"), [replace(j, label="no_relation") for j in PANEL]) == []


def test_confident_disagreement_comes_first():
    sure, unsure = (flags(explained(ITEM, "works_for", confidence))[0] for confidence in (0.95, 0.4))
    assert sure.kind is unsure.kind is FlagKind.MODEL_DISAGREES
    assert sure.priority > unsure.priority


def test_a_doubtful_label_is_most_urgent_when_an_aligned_model_agrees():
    (backed,) = flags(SOUND, gold="works_for")
    alone = flags(explained(ITEM, "works_for", 0.5), gold="works_for")
    assert [flag.kind for flag in (backed, *alone)] == [FlagKind.LABEL_DOUBTFUL] * 2 + [FlagKind.MODEL_DISAGREES]
    assert backed.priority > alone[0].priority


@pytest.mark.parametrize("other", ["works_for", "entities_wrong"])
def test_people_disagree(other):
    assert kinds(SOUND, [PANEL[0], judged(ITEM, "z", other)]) == [FlagKind.PEOPLE_DISAGREE]


def test_a_verdict_stands_until_the_model_changes_its_label_or_its_words():
    seen = [Verdict("a", Decision.REASON_ACCEPTABLE, model_label="founded", model_words=at(ITEM, "reportedly"))]
    assert kinds(SHORTCUT, verdicts=seen) == []
    assert kinds(explained(ITEM, "founded", reportedly=7, today=1), verdicts=seen) == []
    assert kinds(explained(ITEM, "founded", today=1), verdicts=seen) == [FlagKind.WRONG_REASONS]
    assert kinds(explained(ITEM, "works_for"), verdicts=seen) == [FlagKind.MODEL_DISAGREES]


def test_a_corrected_label_overrides_crowd_and_gold():
    verdict = Verdict("a", Decision.LABEL_WRONG, label="born_in", model_label="founded")
    diagnosis = diagnose(Dataset((replace(ITEM, label="founded"),), PANEL, (verdict,)), {"a": SOUND})
    assert (diagnosis.items[0].reference.label, diagnosis.summary.counts.incorrect, diagnosis.flags) == (
        "born_in",
        1,
        {},
    )


def stray_study(strays):
    items = [relation(f"Ada set up Acme on day {n}", str(n)) for n in range(80)]
    marks = [(i, name, "on" if name == "c" and n < strays else "set") for n, i in enumerate(items) for name in "abc"]
    dataset = Dataset(tuple(items), tuple(judged(item, name, "founded", word) for item, name, word in marks))
    return diagnose(dataset, {item.id: explained(item, "founded", day=1) for item in items}).summary


def test_no_single_highlight_moves_the_threshold_far_or_turns_the_flag_off():
    summaries = [stray_study(strays) for strays in (11, 12, 13, 14, 40)]
    assert {summary.flags[FlagKind.WRONG_REASONS].open for summary in summaries} == {80}
    thresholds = [summary.wrong_reasons.threshold for summary in summaries[:-1]]
    assert all(0 <= before - after < 0.15 for before, after in pairwise(thresholds))
    assert summaries[-1].wrong_reasons.held_out_flagged == 40 / 240


def test_a_task_is_not_flagged_until_it_is_finished():
    dataset, wrong = Dataset((ITEM,), PANEL[:1]), {"a": explained(ITEM, "works_for")}
    assert diagnose(replace(dataset, unfinished=frozenset()), wrong).flags
    assert not diagnose(replace(dataset, unfinished=frozenset("a")), wrong).flags


def test_an_evaluation_item_is_flagged_for_peoples_answers_alone_and_the_flag_hides_the_models():
    item, wrong = as_evaluation(ITEM), {"a": explained(ITEM, "works_for")}
    assert not diagnose(Dataset((item,), PANEL), wrong).flags
    (row,) = flag_rows(diagnose(Dataset((item,), (PANEL[0], judged(ITEM, "z", "works_for"))), wrong).flagged)
    assert (row["kind"], row["predicted"]) == ("people_disagree", None)


def test_the_risk_model_does_not_learn_from_the_models_training_items():
    items = [relation(f"Ada set up Acme on day {n}", str(n), "founded") for n in range(10)]
    explanations = {item.id: explained(item, "founded") for item in items}
    assert diagnose(Dataset(tuple(items)), explanations, training=items[:7]).summary.risk.positive.known == 3


def test_near_duplicates_share_their_frame_and_answers():
    items = [
        (relation("Ada set up Acme in May last year", "lead"), 1),
        (relation("Bo set up Acme in June last year", "twin", subject="Bo"), 1),
        (relation("Ada set up Acme in May last year", "other answer"), 2),
        (relation("Acme set up Ada in May last year", "other way"), 1),
    ]
    assert [[i.id for i in group] for group in group_near_duplicates(items)] == [
        ["lead", "twin"],
        ["other answer"],
        ["other way"],
    ]


def test_a_real_annotator_in_the_models_place_is_seldom_flagged(public_data):
    data = read_data(
        public_data / "conll04/conll04_dev.json", judgments=public_data / "xcrowd/raw_annotations_conll_dev.tsv"
    )
    chance = random.Random(0)
    held_out = [chance.choice(panel) for i in data.instances if len(panel := data.judgments_of(i.id)) > 2]
    explanations = {
        j.instance_id: Explanation(
            j.instance_id, j.label, tuple(float(p in j.highlights) for p in range(len(data.by_id[j.instance_id].words)))
        )
        for j in held_out
    }
    rest = replace(data, judgments=tuple(set(data.judgments) - set(held_out)))
    assert diagnose(rest, explanations).summary.flags[FlagKind.WRONG_REASONS].open <= 0.05 * len(held_out)
    assert 0.04 < diagnose(data, {}).summary.wrong_reasons.held_out_flagged <= 0.05
