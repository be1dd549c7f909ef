import csv
import logging

import openpyxl
import pytest

from shouldknow import ShouldKnowError
from shouldknow.analysis.core.records import Judgment
from shouldknow.analysis.io.formats.datasets import read_data, write_data

ROWS = [
    ["ID", "Sentence", "Subject", "Object", "Relation", "Source"],
    ["7", "Zoë, a poet; founded Acme's", "zoë", "Acme", "founded", "wire"],
]


def table(save, rows, delimiter=",", above="", encoding="utf-8"):
    lines = (delimiter.join('"' + cell.replace('"', '""') + '"' for cell in row) for row in rows)
    return save(above + "\r\n".join(lines), encoding=encoding)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def seen(dataset):
    return [(i.id, *map(i.name, i.entities), i.label, dict(i.meta)) for i in dataset.instances]


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"delimiter": ";", "encoding": "cp1252", "above": "sep=;\r\n"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"encoding": "utf-8-sig", "above": "Text\r\nExported on Friday,,\r\n,,\r\n"},
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(save, how):
    rows = [ROWS[0], [""] * 6, ROWS[1], ROWS[0]]
    assert seen(read_data(table(save, rows, **how))) == [("7", "Zoë", "Acme", "founded", {"Source": "wire"})]


def test_excel_with_a_title_numbers_and_a_choice_of_sheets(tmp_path):
    rows = [["Pairs"], [], ROWS[0], [7.0, *ROWS[1][1:]]]
    expected = [("7", "Zoë", "Acme", "founded", {"Source": "wire"})]
    assert seen(read_data(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], pairs=rows))) == expected
    both = workbook(tmp_path / "b.xlsx", one=rows[:3], two=rows)
    with pytest.raises(ShouldKnowError, match=r"one, two\. Choose one with --sheet"):
        read_data(both)
    assert seen(read_data(both, sheet="two")) == expected


@pytest.mark.parametrize(
    "rows",
    [
        [["text"], ["🙂 <e1>Ada</e1>\r\nfounded\r\n[E2]Acme[/E2]"]],
        [
            ["text", "headStart", "head_end", "tail start", "tail-end"],
            ["🙂 Ada\r\nfounded\r\nAcme", "2", "5.0", "16", "20"],
        ],
        [["text", "subj", "subj_start", "subj_end", "obj"], ["🙂 Ada\r\nfounded\r\nAcme", "Ada", "3", "6", "Acme"]],
    ],
    ids=["tags", "offsets", "utf-16"],
)
def test_entities_by_tags_offsets_or_names(save, rows):
    (instance,) = read_data(table(save, rows)).instances
    assert [instance.characters(e.start, e.end) for e in instance.entities] == [(2, 5), (16, 20)]


def test_named_columns_in_a_table_and_in_json(save):
    columns = {"text": "What they said", "label": "stars"}
    for path in (
        save("What they said,stars,class\nFine,4,b", "a"),
        save({"What they said": "Fine", "stars": 4, "class": "b"}),
    ):
        assert seen(read_data(path, columns=columns)) == [("1", "4", {"class": "b"})]


def test_named_columns_leave_a_file_of_ours_alone(save):
    assert read_data(save({"text": "Fine", "shouldknow": 1}), columns={"text": "Review"}).instances[0].text == "Fine"


def test_the_subject_of_an_email_is_no_entity(save):
    assert seen(read_data(save("subject,body,label\nHi,Buy now,spam"))) == [("1", "spam", {"subject": "Hi"})]


def test_a_space_after_each_separator_moves_no_offset(save):
    dataset = read_data(save('id, text, term_start, term_end, label\n1, "Good, hot soup", 1E+01, 14, 1.0'))
    assert seen(dataset) == [("1", "soup", "1", {})]


def test_offsets_that_cut_a_word_are_pointed_out(save, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("shouldknow"), "propagate", True)
    read_data(save("text,term,term_start,term_end\nGood soup,soup,5,8"))
    assert "inside a word in 1 item," in caplog.text
    assert "line 2: an entity's name is not the text at its offsets" in caplog.text


def test_a_tsv_that_quotes_nothing(save):
    assert read_data(save('text\tlabel\n"Great" film\ta\n"Dull\tb\n')).instances[1].text == '"Dull'


def test_a_label_in_another_case_takes_the_commonest_spelling(save):
    dataset = read_data(save("text,label\na,GOOD\nb,good\nc,good \nd,No_Relation"))
    assert [i.label for i in dataset.instances] == ["good", "good", "good", "no_relation"]


def test_rows_with_an_annotator_are_judgments(save):
    rows = 'text,annotator,label,highlights\nNot bad at all,kim,good,not bad|all\nNot bad at all,bo,good,"[[4, 7]]"'
    expected = (Judgment("1", "kim", "good", frozenset({0, 1, 3})), Judgment("1", "bo", "good", frozenset({1})))
    assert read_data(save(rows)).judgments == expected
    apart = save("id;annotator;label;highlights\n1;bo;good;bad", "judgments")
    assert read_data(save({"text": "Not bad at all"}), judgments=apart).judgments == expected[1:]


def test_no_cell_that_we_write_runs_as_a_formula(save, tmp_path):
    dataset = read_data(save({"id": "@x", "text": " =1+1", "label": "-1", "note": "+cmd"}))
    write_data(dataset, tmp_path / "out.csv", format="csv")
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))[1] == ["'@x", "' =1+1", "-1", "'+cmd"]
    write_data(dataset, tmp_path / "out.xlsx", format="xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]} == {"s"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,subject,object\nAda met Ada at Acme,Ada,Acme", "line 2: the subject 'Ada' occurs 2 times"),
        ("text,subject,object\nAdam at Acme,Ada,Acme", "occurs 0 times"),
        ("review,comment\na,b", "both 'review' and 'comment' could be the text"),
        ("text,label\nyes, and no,a", "line 2: this row has more cells"),
        ('text,label\na,b\n"open,a\nc,d', "line 3: the table is broken"),
        ("text,subject_start,subject_end\na b,x,1", "subject_start is 'x'"),
        ("id,text\n1,a\n1,b", "line 3: the id '1' is repeated from line 2"),
        ("id,text,annotator,label\n1,a,kim,x\n1,b,bo,x", "line 3: an earlier row gives '1' another text"),
        ('# exported\n{"text": "a"}', "'# exported' above its JSON"),
        ("words,stars\na,1", "--column text=NAME"),
        ("PK\x03\x04 and no more", "not a whole Excel workbook"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(save, content, message):
    with pytest.raises(ShouldKnowError, match=message):
        read_data(save(content))
