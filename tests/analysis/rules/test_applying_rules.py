from dataclasses import replace
from functools import partial

import pytest

from benchmarks.semeval_data import official_f1
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import (
    ENTITIES_MASKED,
    NO_RELATION,
    Dataset,
    Decision,
    Explanation,
    FlagKind,
    Judgment,
    Origin,
    Verdict,
)
from shouldknow.analysis.core.text import phrases
from shouldknow.analysis.rules import RuleCheck, collecting, labelling, measuring
from tests.analysis.rules.items import FILM, FOUNDING, SOUP, embed, item
from tests.records import judged

collect_rules = partial(collecting.collect_rules, options=AnalysisOptions())
measure_rules = partial(measuring.measure_rules, options=AnalysisOptions())
label_instances = partial(labelling.label_instances, negative_label=NO_RELATION)
WHY = "'founded' is between SUBJ and OBJ, and there are at most 2 words between them, and SUBJ precedes OBJ"


def pair(text, id="b", label=None):
    words = text.split()
    return item(text, words[0], words[-1], id=id, label=label)


OWN = pair("Ada founded Acme", "own", "Founder")


def rules_from(*whys, instance=OWN):
    judgments = tuple(Judgment(instance.id, "ann", label, why=why) for label, why in whys or [("Founder", WHY)])
    return collect_rules(Dataset((instance,), judgments)).rules


def evidence(right, wrong=0):
    labels = ["Founder"] * right + ["Other"] * wrong
    return Dataset(tuple(pair(f"P{n} founded C{n}", str(n), label) for n, label in enumerate(labels)))


def soft(text, rules=None, threshold=0.3):
    return label_instances(rules or rules_from(), [pair(text)], embed=embed, threshold=threshold)[0]


def test_a_label_comes_with_its_rule_and_words():
    instance = pair("Bo later Founded Zed")
    (label,) = label_instances(rules_from(), [instance])
    assert (label.label, label.score, label.confidence) == ("Founder", 1, 0.75)
    assert phrases(instance, label.words) == ["Founded"]
    assert label.rule.sources[0].why == WHY


def test_abstaining_means_the_negative_class_only_for_relations():
    labels = label_instances(rules_from(), [pair("Bo established Zed"), SOUP, FILM])
    assert [(x.label, x.rule, x.confidence) for x in labels] == [
        (NO_RELATION, None, 0),
        (None, None, 0),
        (None, None, 0),
    ]


def test_soft_scores():
    paraphrase = soft("Bo established Zed")
    assert 0.6 < paraphrase.score < 1 and paraphrase.words == {1}
    assert soft("Bo then quickly founded Zed").score == 0.5
    both = soft("Bo then quickly established Zed", threshold=0.1)
    assert both.score == pytest.approx(paraphrase.score + 0.5 - 1, abs=1e-5)
    for text in ("Bo sold Zed", "Bo and his two old friends founded Zed"):
        assert soft(text).rule is None
    assert soft("Bo established Zed", threshold=0.99).rule is None


def test_a_phrase_just_outside_the_entities_scores_a_half():
    rules = rules_from(("Founder", "'founded' is between them"))
    texts = ("Bo and Zed founded it", "Bo and Zed said that they founded it")
    labels = label_instances(rules, [item(text, "Bo", "Zed") for text in texts], embed=embed, threshold=0.3)
    assert [label.score for label in labels] == [0.5, 0]


def test_order_negation_and_prepositions_are_never_soft():
    backwards = item("Zed founded Bo", "Bo", "Zed")
    assert label_instances(rules_from(), [backwards], embed=embed, threshold=0.1)[0].rule is None
    unless = rules_from(("Founder", "'founded' is between them and 'never' is not between them"))
    assert soft("Bo never founded Zed", unless).rule is None
    into = rules_from(("To", "'into' is between them"), instance=pair("tea into cup"))
    assert soft("tea from cup", into).rule is None


def test_level_rules_that_disagree_abstain_and_the_longer_match_wins():
    level = rules_from(("A", "'founded' is before OBJ"), ("B", "'founded' is after SUBJ"))
    (label,) = label_instances(level, [pair("Bo founded Zed")])
    assert (label.rule, label.rivals) == (None, ("A", "B"))
    own = pair("Acme founded by Ada")
    rules = rules_from(("A", "'founded' is between them"), ("B", "'founded by' is between them"), instance=own)
    (label,) = label_instances(rules, [pair("Zed founded by Bo")])
    assert (label.label, label.rivals) == ("B", ("A",))
    assert [rule.exact.conflicts for rule in measure_rules(rules, Dataset((pair("Zed founded by Bo"),)))] == [1, 1]


def test_precision_leaves_out_the_rules_own_sentence_under_any_id():
    copy = item("ada  founded ACME.", "ada", "ACME", id="copy", label="Founder")
    others = Dataset((OWN, copy, pair("Cy founded Vox"), pair("Di created Wix", "d", "Founder")))
    (rule,) = measure_rules(rules_from(), evidence(2, 1), others, evidence(2, 1), embed=embed, threshold=0.5)
    assert (rule.exact.covered, rule.exact.labelled, rule.exact.right) == (4, 3, 2)
    assert (rule.soft.covered, rule.soft.right) == (1, 1)


def test_a_masked_sentence_is_recognised_with_its_entities_words():
    masked = item("In May SUBJ founded OBJ", "SUBJ", "OBJ", meta={ENTITIES_MASKED: True})
    same, other = (item(f"In {month} Ada founded Acme", "Ada", "Acme", id=month) for month in ("May", "June"))
    assert measure_rules(rules_from(instance=masked), Dataset((same, other)))[0].exact.covered == 1


def test_an_imprecise_rule_labels_nothing():
    rules = measure_rules(rules_from(), evidence(1, 4))
    assert label_instances(rules, [pair("Bo founded Zed")])[0].rule is None
    assert label_instances(rules, [pair("Bo founded Zed")], min_precision=0)[0].confidence == pytest.approx(2.5 / 7)


def flag(rules, instance, predicted="Owner", **options):
    return RuleCheck(rules, NO_RELATION).flag(instance, Explanation(instance.id, predicted, ()), **options)


@pytest.mark.parametrize(
    ("right", "wrong", "flags"),
    [(0, 0, False), (3, 0, False), (4, 0, True), (9, 1, True), (8, 2, False), (70, 30, False)],
)
def test_only_a_proven_rule_flags(right, wrong, flags):
    assert bool(flag(measure_rules(rules_from(), evidence(right, wrong)), pair("Bo founded Zed"))) == flags


def test_when_a_confident_rule_flags():
    rules, new = measure_rules(rules_from(), evidence(5)), pair("Bo founded Zed")
    raised = flag(rules, new, reference_label="Founder")
    assert raised.kind is FlagKind.RULE_DISAGREES
    assert "right on 5 of 5 labelled items says Founder: “founded” is between" in raised.reason
    assert flag(rules, new, "Founder") is None
    assert flag(rules, new, reference_label=NO_RELATION) is None
    assert flag(rules, replace(OWN, id="copy")) is None
    assert flag([*rules, rules[0].model_copy(update={"label": "Rival", "exact": rules[0].exact})], new) is None


def test_a_rule_that_never_met_an_unrelated_pair_cannot_contradict_no_relation():
    new, unrelated = pair("Bo founded Zed"), Dataset((pair("Cy met Di", label=NO_RELATION),))
    assert flag(measure_rules(rules_from(), evidence(5)), new, NO_RELATION) is None
    assert flag(measure_rules(rules_from(), evidence(5), unrelated), new, NO_RELATION)


def highlighted(instance, words, label="L", verdicts=(), **fields):
    dataset = Dataset((instance,), (judged(instance, "ann", label, words, **fields),), verdicts)
    return [rule.text.replace("the subject", "S").replace("the object", "O") for rule in collect_rules(dataset).rules]


def test_rules_from_highlights():
    assert highlighted(FOUNDING, "Acme Corp founded by Ada") == [
        "O is of type Org, and S is of type Peop, and O is at most 6 words before S, "
        "and “founded by” is between S and O"
    ]
    assert highlighted(item("Paris, France", "Paris", "France"), "Paris France") == ["“SUBJ , OBJ” is in the text"]
    assert highlighted(SOUP, "not very good ,") == ["“not very good” is at most 3 words after S"]
    assert highlighted(FILM, "dull that enjoy") == ["“dull” is in the text", "“enjoy” is in the text"]


def test_highlights_that_give_no_rule():
    assert highlighted(FOUNDING, "Acme Ada") == []
    assert highlighted(FOUNDING, "founded", NO_RELATION) == []
    assert highlighted(FOUNDING, "founded", origin=Origin.ACCEPTED) == []
    assert highlighted(FOUNDING, "founded", counts=False) == []
    assert highlighted(replace(FOUNDING, label="Gold"), "founded") == []
    assert highlighted(FOUNDING, "founded", verdicts=(Verdict("a", Decision.RATIONALE_WRONG),)) == []
    for label in ("M", None):
        overruled = (Verdict("a", Decision.LABEL_WRONG, label=label),)
        assert highlighted(FOUNDING, "founded", why="'founded' is between them", verdicts=overruled) == []


def test_equal_rules_merge_and_vouch_for_each_other():
    data = evidence(3)
    data = replace(data, judgments=tuple(judged(i, "ann", "Founder", "founded") for i in data.instances))
    (rule,) = measure_rules(collect_rules(data).rules, data)
    assert (len(rule.sources), rule.exact.right) == (3, 2)
    assert collect_rules(data, highlights=False).rules == ()


def test_the_official_score_counts_direction_and_leaves_out_other():
    gold = ["A(e1,e2)", "A(e2,e1)", "B(e1,e2)", NO_RELATION]
    predicted = ["A(e1,e2)", "A(e1,e2)", "B(e1,e2)", "B(e2,e1)"]
    assert official_f1(gold, predicted) == pytest.approx(100 * (1 / 2 + 2 / 3) / 2)
