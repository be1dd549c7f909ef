from dataclasses import replace
from random import Random

import pytest

from shouldknow.analysis.assessment import assess
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Origin
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.findings import FindingKind, FindingStatus
from shouldknow.analysis.findings.search import find
from shouldknow.ls_backend.store.results import ReportRecord
from tests.studies import SHORTCUT, SOUND, Lexicon, study

STUDY = study()


def findings(explainer, dataset=STUDY, *, model=None, **settings):
    options = AnalysisOptions()
    items = [
        assess(i, dataset.judgments_of(i.id), explainer.explain(i), options=options, skills=CrowdSkills())
        for i in dataset.instances
    ]
    return find(items, options, model=model, **settings)


def about(found, *words):
    return next(finding for finding in found.ranked if finding.words == words)


def test_a_shortcut_leads_the_findings_and_is_confirmed():
    found = findings(SHORTCUT, model=SHORTCUT)
    first = found.ranked[0]
    assert (first.kind, first.phrase, first.label, first.status) == ("spurious", "meanwhile", "founded", "confirmed")
    assert (first.support, first.errors.hits, len(first.examples)) == (60, 40, 3)
    assert first.errors.interval.low < 2 / 3 < first.errors.interval.high
    moved = {effect.intervention: effect.moved.value for effect in first.effects}
    assert (moved["insert_phrase"], moved["insert_other"], moved["remove_other"]) == (1, 0, 0)
    assert (about(found, "started").kind, about(found, "started").status) == ("missed", "confirmed")


def test_a_finding_keeps_its_id_whatever_its_items_and_status():
    whole, most = findings(SHORTCUT, model=SHORTCUT), findings(SHORTCUT, STUDY.only(STUDY.instances[10:]))
    assert about(whole, "meanwhile").model_dump()["id"] == about(most, "meanwhile").id
    assert len({finding.id for finding in whole.ranked}) == len(whole.ranked) > 1


def test_an_older_stored_report_knows_a_finding_by_the_same_id():
    stored = {"at": "2026-01-01", "report_key": "", "model_version": None, "figures": {}}
    report = ReportRecord(**stored, findings={"spurious founded ('meanwhile',)": "a claim"})
    assert list(report.findings) == [about(findings(SHORTCUT), "meanwhile").id]
    assert ReportRecord.model_validate_json(report.model_dump_json()) == report


def test_without_a_model_findings_are_untested():
    found = findings(SHORTCUT)
    assert {finding.status for finding in found.ranked} == {FindingStatus.UNTESTED}
    assert not found.interventions


def test_what_only_the_explanation_claims_is_not_confirmed():
    found = findings(SHORTCUT, model=SOUND)
    assert [about(found, word).status for word in ("meanwhile", "started")] == [FindingStatus.NOT_CONFIRMED] * 2


def test_a_sound_model_has_no_findings_and_needs_peoples_words():
    found = findings(SOUND, model=SOUND)
    assert found.informative and not found.ranked
    moved = {effect.intervention: effect.moved.value for effect in found.interventions["correct"]}
    assert moved == {"swap_names": 0, "remove_rationale": 1, "remove_other": 0, "keep_rationale": 0}


def test_reliance_on_names_is_confirmed_by_swapping_them():
    memoriser = Lexicon(Person0=("founded", 6), Person1=("founded", 6))
    finding = about(findings(memoriser, model=memoriser))
    assert (finding.kind, finding.status) == (FindingKind.ENTITY_NAMES, FindingStatus.CONFIRMED)


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_rationales_give_no_findings(seed):
    def shuffled(judgment):
        instance = STUDY.by_id[judgment.instance_id]
        context = sorted(set(range(len(instance.words))) - instance.entity_words)
        return replace(judgment, highlights=frozenset(Random(f"{seed}{instance.id}").sample(context, 1)))

    assert not findings(SHORTCUT, replace(STUDY, judgments=tuple(map(shuffled, STUDY.judgments)))).ranked


def test_untouched_prefills_and_negative_predictions_are_no_evidence():
    assert not findings(SHORTCUT, study(origin=Origin.ACCEPTED)).ranked
    found = findings(Lexicon(founded=("founded", 5), meanwhile=(NO_RELATION, 8)))
    assert found.informative and not found.ranked
    assert {row.label for row in found.knowledge} == {"founded"}


def test_where_marks_are_not_exhaustive_a_harmless_unmarked_word_is_no_finding():
    loud = Lexicon(**SOUND.weights, meanwhile=("founded", 6))
    right = replace(STUDY, instances=tuple(i for i in STUDY.instances if i.label == "founded"))
    assert about(findings(loud, right), "meanwhile").errors.hits == 0
    assert not findings(loud, right, exhaustive=False).ranked
    assert about(findings(loud, exhaustive=False), "meanwhile").errors.hits == 40


def test_one_sentence_repeated_is_not_a_pattern():
    alike = tuple(replace(i, group="one") if "meanwhile" in i.words else i for i in STUDY.instances)
    assert not findings(SHORTCUT, replace(STUDY, instances=alike)).ranked


def test_knowns_and_unknowns_are_kept_apart_for_right_and_wrong_predictions():
    rows = {(row.label, row.correct): row for row in findings(SHORTCUT).knowledge}
    assert (list(rows["founded", True].known), list(rows["founded", True].opposed)) == (["founded"], ["started"])
    assert (rows["founded", False].opposed, rows["founded", False].spurious) == ({"joined": 20}, {"meanwhile": 40})
