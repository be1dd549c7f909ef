from dataclasses import replace
from types import SimpleNamespace

import pytest

from shouldknow.analysis.assessment import assess
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Decision, FlagKind, Verdict
from shouldknow.analysis.core.wording import percent
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.flags.pipeline import FittedState, apply
from shouldknow.analysis.label_quality.issues import find_label_issues, is_checkable
from shouldknow.analysis.label_quality.posterior import LabelModel
from shouldknow.analysis.report.sentence import templates
from tests.records import explained, judged, relation


def item(id, gold, votes, said=None, leaning="set", verdicts=(), names="abcde"):
    instance = relation(id=id, label=gold)
    judgments = [judged(instance, name, label, "set up") for name, label in zip(names, votes, strict=False)]
    explanation = said and explained(instance, said, **{leaning: 1.0})
    return assess(instance, judgments, explanation, options=AnalysisOptions(), skills=CrowdSkills(), verdicts=verdicts)


def background():
    """The model is right with people's reasons and guesses without them. Annotator "z" guesses too."""
    found = []
    for n in range(120):
        label, guess = "XY"[n % 2], "XY"[n // 2 % 2]
        said, leaning = (label, "set") if n < 60 else (guess, "today")
        found.append(item(f"b{n}", label, label * 2 + guess, said, leaning, names="abz"))
    return found


def fitted(items):
    checkable = list(filter(is_checkable, items))
    model = LabelModel.fit(checkable, "no_relation") if checkable else None
    return FittedState.model_validate_json(FittedState(label_model=model).model_dump_json())


def issues(items):
    return find_label_issues(items, fitted(items).label_model)


def flags(items):
    state = fitted(items)
    raised = (flag for one in items for flag in apply(one, state, AnalysisOptions(), finished=True))
    return [flag for flag in raised if flag.kind in (FlagKind.LABEL_DOUBTFUL, FlagKind.PEOPLE_DISAGREE)]


def doubts(*items):
    found = issues([*background(), *items]).doubts
    return [found[one.instance.id] for one in items]


def test_only_the_label_that_people_contradict_is_flagged():
    (flag,) = flags([*background(), item("flip", "X", "YYY", "Y"), item("model", "X", "XX", "Y")])
    assert (flag.instance_id, flag.kind) == ("flip", FlagKind.LABEL_DOUBTFUL)
    assert flag.reason == "The gold label is X, but 3 of 3 annotators chose Y, as did the model, for the same reasons."


def test_a_well_aligned_model_counts_for_more():
    aligned, unaligned, against = doubts(
        item("1", "X", "Y", "Y"), item("2", "X", "Y", "Y", "today"), item("3", "X", "Y", "X")
    )
    assert aligned > unaligned > against


def test_an_item_alone_gets_the_doubt_that_it_has_among_all():
    items = background()
    model = fitted(items).label_model
    assert [model.doubts([one])[0][1] for one in items] == pytest.approx(list(issues(items).doubts.values()))


def test_a_label_or_an_annotator_that_is_newer_than_the_fit_is_still_flagged():
    for new in (item("1", "X", "W"), item("1", "W", "X"), item("1", "X", "Y", names="n")):
        (flag,) = apply(new, fitted(background()), AnalysisOptions(), finished=True)
        assert flag.kind is FlagKind.LABEL_DOUBTFUL


def test_a_model_that_learnt_a_gold_label_is_no_witness_for_it():
    fresh, silent = item("1", "X", "Y", "X"), item("2", "X", "Y")
    learnt = replace(item("3", "X", "Y"), explanation=replace(fresh.explanation, trained_on=True))
    backed, alone, repeated = doubts(fresh, silent, learnt)
    assert backed < alone == pytest.approx(repeated)


def test_a_careful_annotator_counts_for_more():
    careful, careless = doubts(item("1", "X", "Y", names="a"), item("2", "X", "Y", names="z"))
    assert careful > 2 * careless


@pytest.mark.parametrize(
    ("votes", "split"), [("XY", True), ("XXXYY", True), ("XYW", True), ("XXY", False), ("X", False)]
)
def test_people_split_when_no_label_has_a_clear_lead(votes, split):
    assert [flag.kind for flag in flags([item("1", None, votes)])] == [FlagKind.PEOPLE_DISAGREE] * split
    summary = issues([item("1", None, votes)]).summary
    assert (summary.checked, summary.split) == (0, split)


def test_a_managers_correction_settles_the_label():
    verdict = Verdict("1", Decision.LABEL_WRONG, label="Y")
    assert flags([item("1", "X", "YYY", "Y", verdicts=[verdict])]) == []


@pytest.mark.parametrize("votes", ["", "X", "YYY"])
def test_one_item_is_enough(votes):
    assert len(flags([item("1", "X", votes, "X")])) == (votes == "YYY")


def test_the_section_keeps_text_as_text():
    summary = issues([item("<i>", "X", "YYY", "Y"), item("2", "X", "XY")]).summary
    summary = replace(summary, most_split=(replace(summary.most_split[0], text="<script>"),))
    template = templates.get_template("section_label_issues.html")
    page = template.render(summary=SimpleNamespace(label_issues=summary), percent=percent)
    assert "1 of 2</b> gold labels" in page
    assert "<i>" not in page
    assert "&lt;script&gt;" in page
