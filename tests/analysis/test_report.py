import csv
import json
from dataclasses import replace

from shouldknow import AnalysisOptions, diagnose, write_report
from shouldknow.analysis.core.records import Dataset, Origin
from tests.records import explained, judged, relation


def test_items_are_counted_apart_and_users_text_stays_text(tmp_path):
    flagged = relation("=cmd() <script>{{7*7}}</script> Ada founded Acme", id="@a")
    bare, unexplained = relation(id="bare"), relation(id="unexplained")
    dataset = Dataset((flagged, bare, unexplained), (judged(flagged, "<b>kim", "founded", "founded"),))
    explanations = {i.id: explained(i, "works_for", founded=1) for i in (flagged, bare)}
    write_report(diagnose(dataset, explanations), tmp_path, title="<i>")

    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["counts"]["unexplained"], summary["counts"]["without_rationale"]) == (1, 1)
    assert (summary["alignment"]["incorrect"]["f1"], summary["alignment"]["correct"]["f1"]) == (1, None)
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert [(i["f1"], i["band"], i["flags"]) for i in items] == [(1, "accurate", ["model_disagrees"]), (None, None, [])]
    (row,) = csv.DictReader((tmp_path / "flags.csv").read_text().splitlines())
    assert (row["id"], row["text"][:3]) == ("'@a", "'=c")
    page = (tmp_path / "report.html").read_text()
    assert "script>{{7*7}}" in page
    assert not [tag for tag in ("<script>{{", "7}}</script>", "<b>kim", ": <i>") if tag in page]


def test_anchoring_states_the_difference_between_prefilled_and_blind():
    item = relation()
    judgments = (
        judged(item, "a", "x", "reportedly", origin=Origin.ACCEPTED),
        judged(item, "b", "x", "set", origin=Origin.EDITED),
        judged(item, "c", "y", "set", origin=Origin.BLIND),
    )
    anchoring = diagnose(Dataset((item,), judgments), {"a": explained(item, "x", reportedly=1)}).summary.anchoring
    assert (anchoring.label_difference, anchoring.context_f1_difference) == (1, 0.5)


def test_the_global_cut_is_never_fitted_on_the_item_that_it_scores():
    items = [replace(relation(id=str(n)), group=str(n)) for n in range(30)]
    explanations = {i.id: explained(i, "x", set=1, today=0.5) for i in items[1:]}
    explanations["0"] = explained(items[0], "x", set=0.01)
    dataset = Dataset(tuple(items), tuple(judged(i, "a", "x", "set") for i in items))
    diagnosis = diagnose(dataset, explanations, AnalysisOptions(cut="global"))
    assert [item.alignment.words.f1 for item in diagnosis.items] == [0] + [1] * 29
    assert diagnose(dataset, explanations).summary.global_cut.f1 == diagnosis.summary.alignment["all"].f1
