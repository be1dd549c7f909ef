from dataclasses import replace
from types import SimpleNamespace

import pytest

from shouldknow.analysis.assessment import assess
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import Decision, FlagKind, Verdict
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.label_quality.issues import find_label_issues
from shouldknow.analysis.report.page import percent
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


def doubts(*items):
    found = find_label_issues([*background(), *items]).doubts
    return [found[one.instance.id] for one in items]


def test_only_the_label_that_people_contradict_is_flagged():
    found = find_label_issues([*background(), item("flip", "X", "YYY", "Y"), item("model", "X", "XX", "Y")])
    (flag,) = found.flags
    assert (flag.instance_id, flag.kind) == ("flip", FlagKind.LABEL_DOUBTFUL)
    assert flag.reason == "The gold label is X, but 3 of 3 annotators chose Y, as did the model, for the same reasons."


def test_a_well_aligned_model_counts_for_more():
    aligned, unaligned, against = doubts(
        item("1", "X", "Y", "Y"), item("2", "X", "Y", "Y", "today"), item("3", "X", "Y", "X")
    )
    assert aligned > unaligned > against


def test_a_careful_annotator_counts_for_more():
    careful, careless = doubts(item("1", "X", "Y", names="a"), item("2", "X", "Y", names="z"))
    assert careful > 2 * careless


@pytest.mark.parametrize(
    ("votes", "split"), [("XY", True), ("XXXYY", True), ("XYW", True), ("XXY", False), ("X", False)]
)
def test_people_split_when_no_label_has_a_clear_lead(votes, split):
    found = find_label_issues([item("1", None, votes)])
    assert [flag.kind for flag in found.flags] == [FlagKind.PEOPLE_DISAGREE] * split
    assert found.summary.checked == 0


def test_a_managers_correction_settles_the_label():
    verdict = Verdict("1", Decision.LABEL_WRONG, label="Y")
    assert find_label_issues([item("1", "X", "YYY", "Y", verdicts=[verdict])]).flags == ()


@pytest.mark.parametrize("votes", ["", "X", "YYY"])
def test_one_item_is_enough(votes):
    assert len(find_label_issues([item("1", "X", votes, "X")]).flags) == (votes == "YYY")


def test_the_section_keeps_text_as_text():
    summary = find_label_issues([item("<i>", "X", "YYY", "Y"), item("2", "X", "XY")]).summary
    summary = replace(summary, most_split=(replace(summary.most_split[0], text="<script>"),))
    template = templates.get_template("section_label_issues.html")
    page = template.render(summary=SimpleNamespace(label_issues=summary), percent=percent)
    assert "1 of 2</b> gold labels" in page
    assert "<i>" not in page
    assert "&lt;script&gt;" in page
