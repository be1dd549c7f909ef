"""Regression suites: making one, its file, running it, and the gate between two models."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings

from shouldknow.analysis.core.errors import InputError, ServiceError
from shouldknow.analysis.core.leakage import TrainingTexts, is_evaluation
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Decision, FlagKind, Instance, Verdict
from shouldknow.analysis.core.suite import Suite, SuiteCase, SuiteTest
from shouldknow.analysis.diagnosis.comparison.regressions import class_regressions, suite_regressions
from shouldknow.analysis.diagnosis.run import diagnose
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.io.formats.suites import read_suite, write_suite
from shouldknow.analysis.repair.counter_examples import with_counter_examples
from shouldknow.analysis.repair.feedback import from_people
from shouldknow.analysis.report.junit import write_junit
from shouldknow.analysis.suite.building import build_suite
from shouldknow.analysis.suite.run import run_suite
from tests.records import at, instances
from tests.studies import SHORTCUT, SOUND, Lexicon, study

STUDY, OPTIONS = study(), AnalysisOptions()
CASE = {"test": "t", "text": "Ada founded Acme", "must_be": "founded"}


@pytest.fixture(scope="module")
def diagnosis():
    return diagnose(STUDY, SHORTCUT.explain_all(STUDY), OPTIONS, model=SHORTCUT)


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        text = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines)
        (tmp_path / "suite.jsonl").write_text(text)
        return tmp_path / "suite.jsonl"

    return save


def test_the_diagnosed_model_fails_every_test_of_its_suite_and_a_sound_one_passes(diagnosis, tmp_path):
    write_suite(diagnosis.suite, tmp_path / "suite.jsonl")
    suite = read_suite(tmp_path / "suite.jsonl")
    assert any("meanwhile" in test.about for test in suite.tests)
    assert [test.name for test in run_suite(suite, SHORTCUT).tests if test.passed] == ["controls"]
    assert run_suite(suite, SOUND).passed
    assert "controls" in [test.name for test in run_suite(suite, Lexicon()).tests if not test.passed]


def test_a_finding_whose_edits_flip_nothing_is_tested_on_copies_of_its_errors(diagnosis):
    findings = [finding.model_copy(update={"trials": ()}) for finding in diagnosis.summary.findings.ranked]
    suite = build_suite(diagnosis.items, findings, doubtful={"item1"})
    assert suite.tests and "item1" not in {case.source for case in suite.cases}
    assert not any(test.passed for test in run_suite(suite, SHORTCUT).tests) and run_suite(suite, SOUND).passed


def test_no_case_is_an_item_or_a_counter_example(diagnosis):
    examples = list(from_people(STUDY, OPTIONS, corrections=True))
    cases = {case.instance.text for case in diagnosis.suite.cases}
    for seed in range(5):
        taught = with_counter_examples(examples, diagnosis.summary.findings.ranked, seed=seed)
        assert len(taught) > len(examples) and cases.isdisjoint(example.instance.text for example in taught)


def test_upheld_flags_become_tests_of_edited_texts_and_dismissed_ones_do_not():
    wrong, lucky, dismissed = (STUDY.by_id[id] for id in ("item1", "item3", "item5"))
    model, disagrees = Lexicon(meanwhile=("founded", 8), joined=("works_for", 5)), (FlagKind.MODEL_DISAGREES,)
    seen = {"model_label": "founded", "model_words": at(lucky, "meanwhile")}
    verdicts = (
        Verdict(wrong.id, Decision.MODEL_WRONG, flags=disagrees, **seen),
        Verdict(lucky.id, Decision.MODEL_WRONG, flags=(FlagKind.WRONG_REASONS,), **seen),
        Verdict(dismissed.id, Decision.DISMISS, flags=disagrees, **seen),
    )
    suite = diagnose(replace(STUDY, verdicts=verdicts), model.explain_all(STUDY), OPTIONS).suite
    assert [(t.name, t.passed) for t in run_suite(suite, model).tests] == [("item-item1", False), ("item-item3", False)]
    assert run_suite(suite, SOUND).passed
    assert not any(TrainingTexts.of(STUDY.instances).has_seen(case.instance) for case in suite.cases)


@settings(max_examples=30)
@given(instances)
def test_any_text_comes_back_from_the_file_and_leaves_the_xml_well_formed(tmp_path_factory, instance):
    folder = tmp_path_factory.getbasetemp()
    write_suite(Suite((SuiteTest("<&>", (SuiteCase(instance, "founded", True),), instance.text),)), folder / "s.jsonl")
    suite = read_suite(folder / "s.jsonl")
    assert suite.cases[0].instance.content_key == instance.content_key
    write_junit(run_suite(suite, SOUND), folder / "junit.xml")
    case = ElementTree.parse(folder / "junit.xml").find("testsuite/testcase")
    assert case.get("name") == "<&>" and "line 3: no_relation, but must be founded" in case.find("failure").text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"test": "t", "text": "cut off', "line 3"),
        ("[1]", "line 3: expected an object"),
        (CASE | {"must_not_be": "works_for"}, "line 3: a case needs either"),
        ({"test": "t", "text": "Ada"}, "line 3: a case needs either"),
        ({"test": "t", "text": "Ada", "mustbe": "founded"}, "line 3: 'mustbe' is not a known key"),
        ({"test": "t", "must_be": "founded"}, 'line 3: there is no "text"'),
        ({"test": "t", "text": "Ada", "must_not_be": "foundd"}, "line 3: There is no label called 'foundd'"),
        (CASE | {"subject": {"start": 3, "end": 99}}, "line 3: .* past the end"),
        ({"test": "t", "tolerance": 20}, "line 3: in 'tolerance'"),
        ({"test": "other", "tolerance": 0.2}, "line 3: the test 'other' has no cases"),
        ({"shouldknow_suite": 2}, "line 3: .* newer than this release"),
    ],
)
def test_a_malformed_suite_names_its_line(saved, line, message):
    with pytest.raises(InputError, match=message):
        read_suite(saved({"shouldknow_suite": 1, "labels": SOUND.labels}, CASE, line, CASE))


def test_a_label_that_the_model_lacks_cannot_pass_unnoticed(saved):
    with pytest.raises(InputError, match="line 1: There is no label called 'toxic'"):
        run_suite(read_suite(saved({"test": "t", "text": "Ada", "must_not_be": "toxic"})), SOUND)


@pytest.mark.parametrize(("tolerance", "passed"), [(0.28, False), (0.29, True)])
def test_the_tolerance_is_the_share_that_may_fail(saved, tolerance, passed):
    path = saved({"test": "t", "tolerance": tolerance}, *[CASE] * 71, *[CASE | {"text": "Ada left"}] * 29)
    assert run_suite(read_suite(path), SOUND).passed is passed


class Failing(Lexicon):
    error = InputError

    def predict(self, instances):
        if any("boom" in instance.words for instance in instances):
            raise self.error("failed")
        return super().predict(instances)


def test_a_text_that_the_model_fails_on_is_counted_and_never_holds(saved):
    suite = read_suite(saved(CASE, {"test": "u", "text": "boom", "must_not_be": "founded"}, CASE))
    result = run_suite(suite, model := Failing(**SOUND.weights))
    assert ([test.passed for test in result.tests], result.unanswered) == ([True, False], 1)
    model.error = ServiceError
    with pytest.raises(ServiceError):
        run_suite(suite, model)


def test_a_case_that_the_model_learnt_is_counted(saved):
    model, suite = Lexicon(**SOUND.weights), read_suite(saved(CASE))
    model.training_texts = TrainingTexts.of([suite.cases[0].instance])
    assert "learnt the text of 1 case" in run_suite(suite, model).headline


def test_a_rerun_keeps_earlier_tests_and_renews_them_until_someone_edits_the_file(diagnosis, tmp_path):
    path, first = tmp_path / "suite.jsonl", diagnosis.suite.tests[0]

    def rerun(*tests, labels=SOUND.labels):
        write_suite(Suite(tests, labels), path, earlier=path)
        return [(test.name, test.about) for test in read_suite(path).tests]

    rerun(SuiteTest("other task", (replace(first.cases[0], label="spam"),)), labels=("ham", "spam"))
    assert rerun(replace(first, name="a", about="old")) == rerun() == [("a", "old")]
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert rerun(replace(first, name="a", about="new")) == [("a", "new")]
    path.write_text(path.read_text().replace('"new"', '"mine"') + json.dumps(CASE) + "\n")
    for _ in range(2):
        kept = rerun(replace(first, name="a"), replace(first, name="b", about=""))
        assert kept == [("a", "mine"), ("t", ""), ("b", "")]


def test_as_data_a_suite_has_no_labels_and_is_held_out(saved):
    (instance,) = read_data(saved(CASE)).instances
    assert (instance.text, instance.label, is_evaluation(instance)) == (CASE["text"], None, True)


def answers(truth, said):
    items = [Instance.from_words(str(n), [f"w{n}"], label=label) for n, label in enumerate(truth)]
    return items, *({item.id: label for item, label in zip(items, own, strict=True)} for own in said)


def test_a_rare_class_that_collapses_is_a_regression_though_the_rest_improves():
    truth = "a" * 200 + "b" * 200 + "c" * 10
    found = class_regressions(*answers(truth, ("b" * 40 + truth[40:], truth.replace("c", "a"))))
    assert [regression.name for regression in found] == ["c"]


def test_models_that_are_equally_good_seldom_regress():
    random, truth = np.random.default_rng(0), np.array(list("abcd" * 40))

    def noisy():
        return np.where(random.random(len(truth)) < 0.2, random.permutation(truth), truth).tolist()

    assert sum(any(class_regressions(*answers(truth.tolist(), (noisy(), noisy())))) for _ in range(40)) <= 3


def test_a_suite_regresses_when_a_fix_is_undone_and_not_while_a_fault_stays(diagnosis):
    faulty, fixed = (run_suite(diagnosis.suite, model) for model in (SHORTCUT, SOUND))
    assert [r.name for r in suite_regressions(fixed, faulty)] == [t.name for t in diagnosis.suite.tests[:-1]]
    assert not [*suite_regressions(faulty, fixed), *suite_regressions(faulty, faulty)]
