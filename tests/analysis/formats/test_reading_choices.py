"""What a reader decides about a file is right, is said, and can be overruled."""

import json
import logging

import pytest
import typer.main
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from shouldknow import ShouldKnowError
from shouldknow.analysis.io.files import TextFile
from shouldknow.analysis.io.formats.base import ReadOptions
from shouldknow.analysis.io.formats.datasets import DataReader, read_data
from shouldknow.ls_backend.cli.program import app


@pytest.fixture(autouse=True)
def said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("shouldknow"), "propagate", True)
    caplog.set_level(logging.INFO, "shouldknow")
    return caplog


def pairs(dataset):
    return [(instance.text, instance.label) for instance in dataset.instances]


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_one_line_for_each_file_says_how_it_was_read(save, said):
    data = save("Spring survey\nKey;Review;Mood;Shop\na;Hot soup;good;x\nb;Cold tea;;y", encoding="utf-16")
    votes = save("Key,who,label\na,kim,good\nb,kim,bad\nz,kim,bad", "votes")
    read_data(data, judgments=votes, columns={"id": "Key", "label": "Mood", "annotator": "who"})
    assert said.messages == [
        f"{data}: read as csv in utf-16 (id=Key, label=Mood, text=Review, meta=Shop): 2 items (1 with a gold label), "
        "0 judgments, 1 label (good). Left out 1 row above the header.",
        f"{votes}: read as csv (id=Key, annotator=who, label=label): 2 items, 2 judgments, 2 labels. "
        "Left out 1 judgment whose id matches no instance ('z', line 4).",
    ]


def test_a_named_column_must_be_in_the_data_or_its_judgments(save):
    with pytest.raises(ShouldKnowError, match="no column 'who'"):
        read_data(save("text\nHot soup"), judgments=save("id,annotator,label\n1,a,b", "j"), columns={"why": "who"})


def test_a_further_file_takes_the_named_columns_that_it_has(save):
    reader = DataReader(ReadOptions(columns={"text": "Said", "label": "Mood"}, sheet="Data", format="unquoted"))
    assert pairs(reader.read_other(save('Said,Shop\n"Hot, thin soup",x'))) == [("Hot, thin soup", None)]
    assert pairs(reader.read_other(save({"text": "Hot soup", "label": "good"}))) == [("Hot soup", "good")]


def test_every_command_that_reads_data_takes_every_reading_flag():
    def commands(group):
        for command in group.commands.values():
            yield from commands(command) if hasattr(command, "commands") else [command]

    readers = [
        c for c in commands(typer.main.get_command(app)) if {"data", "pool", "texts"} & {p.name for p in c.params}
    ]
    assert len(readers) >= 14
    for command in readers:
        assert {"--column", "--sheet", "--encoding", "--format"} <= {o for p in command.params for o in p.opts}


def test_the_flags_reach_the_reader_and_stdout_stays_json(save):
    path = save('Said|rater|label\n"Süß|a|x\n"Süß|b|y', encoding="cp850")
    flags = ["--encoding", "cp850", "--format", "unquoted", "--column", "text=Said", "--json"]
    assert json.loads(CliRunner().invoke(app, ["agreement", str(path), *flags]).stdout)["ties"] == 1


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "这家餐厅的菜很好吃"),
        ("cp1251", "Доставка была очень долгой"),
        ("cp1253", "Το δωμάτιο ήταν καθαρό"),
        ("cp1250", "Obsługa była świetna"),
        ("cp932", "部屋が狭いです"),
        *(
            ("cp1252", text)
            for text in ("We’re done", "Only £9", "A naïve end", "½ a cup", "Più caro", "Größe", "naïve")
        ),
    ],
)
def test_a_code_page_is_found_and_named(save, said, encoding, text):
    assert pairs(read_data(save(f"text,label\n{text},a", encoding=encoding))) == [(text, "a")]
    assert "line 2: this is not UTF-8" in said.messages[0]
    assert "--encoding" in said.messages[0]
    assert next(word for word in text.split() if not word.isascii()) in said.messages[0]


def test_a_code_page_is_found_far_down_a_file(save):
    source = TextFile.read(save("plain words\n" * 30_000 + "Доставка была очень долгой", encoding="cp1251"))
    assert source.encoding == "cp1251"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")), st.sampled_from([None, "auto", "gbk", "cp1252"]))
def test_valid_utf8_is_never_read_as_anything_else(tmp_path_factory, text, named):
    path = tmp_path_factory.getbasetemp() / "valid"
    path.write_bytes(f"a{text}".encode())
    assert TextFile.read(path, named).text == f"a{text}"


def test_a_stray_byte_in_a_table_is_shown_or_refused(tmp_path, said):
    (path := tmp_path / "t").write_bytes("text\nUn thé glacé\n".encode() + b"We\x92re done")
    read_data(path)
    assert "line 3: this is not UTF-8, so the whole file was read as cp1252, which gives 'thÃ©'" in said.text
    with pytest.raises(ShouldKnowError, match="line 3: a byte here is not text in utf-8"):
        read_data(path, encoding="utf8")
    with pytest.raises(ShouldKnowError, match="no encoding called 'hex'"):
        read_data(path, encoding="hex")


def test_json_is_unicode_unless_an_encoding_is_named(save):
    path = save('{"text": "Tea"}\r\n{"text": "Thé"}', encoding="cp1252")
    with pytest.raises(ShouldKnowError, match=r"line 2: .*--encoding"):
        read_data(path)
    assert read_data(path, encoding="cp1252").instances[1].text == "Thé"


@pytest.mark.parametrize("mark", "\t|")
@pytest.mark.parametrize("title", ["", "A title\n\n"])
def test_stray_quotation_marks_join_no_rows(save, mark, title):
    rows = [('"So long, he said', "a"), ("Kind people", "b"), ('A pizza of 12"', "b"), ('"Fine"', "a")]
    assert pairs(read_data(save(title + "\n".join(map(mark.join, [("text", "label"), *rows]))))) == rows


def test_stray_quotation_marks_join_no_cells(save):
    (instance,) = read_data(save('question\ttext\tlabel\n"Is it\tIt is 12"\tyes')).instances
    assert (instance.query, instance.text, instance.label) == ('"Is it', 'It is 12"', "yes")


@pytest.mark.parametrize("text", ["Two\nlines", "A\ttab", "Lines\nand a\ttab", 'A "quote"'])
def test_a_tsv_that_quotes_is_read_so(save, text):
    assert pairs(read_data(save('text\tlabel\n"' + text.replace('"', '""') + '"\ta\n'))) == [(text, "a")]


def test_quotation_marks_that_could_be_either_need_the_format(save, said):
    path = save('text\tlabel\n"One\ta\nTwo"\tb\nThree\n')
    with pytest.raises(ShouldKnowError, match=r"line 2: .*--format unquoted.*--format tsv"):
        read_data(path)
    assert [len(read_data(path, format=name).instances) for name in ("unquoted", "tsv")] == [3, 2]
    assert pairs(read_data(save('text,label\n"One, a\nTwo",b'))) == [("One, a\nTwo", "b")]
    assert "--format unquoted" in said.text


@pytest.mark.parametrize(
    "content",
    [
        "said,kind\nGood day,hello\nWell done,message\nWho is it?,query",
        "said;kind;next\nWell done;comment;question\nSee you;bye;none",
        ",said,kind\n0,Well done,review\n1,See you,bye",
        "Well done,comment\nSee you soon,bye",
        "A\tO\nbody\tO\nlay\tO",
        "Hi\tO\n\nReview\tO\nit\tO",
        "Content\tO\nis\tO\nking\tO",
        "One line of prose.\nReview\nAnother line of it.",
        "One line of prose.\nWell, comment, he said.\nAnother line of it.",
    ],
)
def test_a_row_of_data_is_no_header(save, content):
    with pytest.raises(ShouldKnowError, match="--column text=NAME"):
        read_data(save(content))


@pytest.mark.parametrize(
    "above", ["", "Survey\n", "Survey, spring\n\n", "Made by,Kim\nOn,Friday\n\n", "Survey,\n,\n"], ids=repr
)
def test_a_header_is_found_under_titles_and_above_data_that_looks_like_one(save, above):
    dataset = read_data(save(above + "review,kind\nHot soup,x\ncomment,question"))
    assert [instance.text for instance in dataset.instances] == ["Hot soup", "comment"]


@pytest.mark.parametrize("content", ['sep=,\nsentence\n"Hot, thin soup"', 'sentence,\n"Hot, thin soup",'])
def test_a_table_of_one_column(save, content):
    assert pairs(read_data(save(content))) == [("Hot, thin soup", None)]


def test_what_a_table_has_no_place_for_is_counted(save, said):
    read_data(save("text,why,\nHot soup,It is hot,x\ntext,why,\nCold tea,,y"))
    assert said.messages[0].endswith(
        "Left out 2 cells in a column with no name (first: line 2); 1 written explanation with no annotator (line 2); "
        "1 row repeating the header (line 3)."
    )


def test_a_label_is_one_label_however_its_accent_is_encoded(save):
    assert {label for _, label in pairs(read_data(save("text,label\na,ti\xe8de\nb,tie\u0300de")))} == {"ti\xe8de"}


@pytest.mark.parametrize(
    "rest",
    [
        [{}, {"polarity": "good"}],
        [{"Label": 1, "doc_id": "d"}, {"question": "Who?"}],
        [{"subject": "Kim", "object": "Bolt", "relation": "left"}] * 2,
        [{"id": 1, "rater": name, "class": "x", "highlights": [[0, 3]]} for name in "ab"],
    ],
)
@pytest.mark.parametrize("text", ["Kim left Bolt", "[E1]Kim[/E1] left <e2:Firm>Bolt</e2>"])
def test_json_lines_read_the_same_whatever_their_text_is_called(save, text, rest):
    ours, theirs = (read_data(save(lines(*({key: text} | more for more in rest)))) for key in ("text", "sentence"))
    assert ours == theirs
    assert ours.instances[0].text == "Kim left Bolt"
    assert ours.judgments or any(instance.label for instance in ours.instances)


def test_flat_json_keeps_the_types_of_its_metadata(save):
    path = save({"text": "Hot soup", "intent": ["praise"], "stars": 4, "evaluation": True})
    (instance,) = read_data(path).instances
    assert (instance.label, instance.meta) == ("praise", {"stars": 4, "evaluation": True})
    assert read_data(path, format="jsonl").instances[0].label is None


def test_our_own_records_keep_their_keys_unless_one_is_named(save):
    path = save({"text": "Hot soup", "category": "food", "judgments": [{"annotator": "kim", "label": "good"}]})
    assert pairs(read_data(path)) == [("Hot soup", None)]
    named = read_data(path, columns={"label": "category"})
    assert (pairs(named), len(named.judgments)) == ([("Hot soup", "food")], 1)
    assert pairs(read_data(save({"text": "<e1>a</e1>", "shouldknow": 1}))) == [("<e1>a</e1>", None)]


@pytest.mark.parametrize("where", ["table", "jsonl", "apart", "both"])
def test_the_last_of_one_persons_judgments_is_their_vote(save, said, where):
    votes = [("kim", "a"), ("lee", "b"), ("Kim", "c")]
    nested = [{"annotator": name, "label": label} for name, label in votes]
    rows = ["id,text,annotator,label", *(f"1,Hot soup,{name},{label}" for name, label in votes)]
    data, apart = {
        "table": ("\n".join(rows), None),
        "jsonl": ({"text": "Hot soup", "judgments": nested}, None),
        "apart": ({"text": "Hot soup"}, "\n".join(rows)),
        "both": ("\n".join(rows[:3]), {"id": 1, "judgments": nested[2:]}),
    }[where]
    dataset = read_data(save(data), judgments=apart and save(apart, "apart"))
    assert [(j.annotator, j.label) for j in dataset.judgments] == votes[1:]
    assert "Left out 1 judgment replaced by the same annotator's later one (Kim on item 1)" in said.text


def test_anonymous_and_uncounted_judgments_replace_nothing(save):
    judgments = [{"annotator": name, "label": "a"} for name in ("unknown", "unknown", "kim", "kim")]
    judgments[-1]["counts"] = False
    assert len(read_data(save({"text": "Hot soup", "judgments": judgments})).judgments) == 4


@pytest.mark.parametrize(
    ("more", "warned"),
    [
        ({"annotator": "kim"}, False),
        ({"gold": True, "worker_id": 7}, False),
        ({"aspect": "price"}, True),
        ({"highlights": "A summary."}, True),
        ({"question": "Hot?", "claim": "It is."}, True),
    ],
)
def test_a_text_and_its_label_are_kept_beside_keys_that_only_look_like_roles(save, said, more, warned):
    rows = [("Hot soup", "good"), ("Cold tea", "bad")]
    dataset = read_data(save(lines(*({"text": text, "label": label} | more for text, label in rows))))
    assert (pairs(dataset), dataset.judgments, dataset.instances[0].meta) == (rows, (), more)
    assert ("kept as metadata" in said.text) == warned
    assert f"(text=text, label=label, meta={'+'.join(more)})" in said.messages[-1]


def test_json_lines_that_repeat_a_text_are_judgments(save):
    dataset = read_data(save(lines(*({"text": "Hot soup", "label": "good", "rater": name} for name in "ab"))))
    assert (len(dataset.instances), [j.annotator for j in dataset.judgments]) == (1, ["a", "b"])


def test_labels_may_be_in_a_list_on_only_some_lines(save):
    path = save(lines({"text": "Hot soup", "label": "good"}, {"text": "Cold tea", "label": ["bad"]}))
    assert pairs(read_data(path)) == [("Hot soup", "good"), ("Cold tea", "bad")]


def test_a_file_that_we_wrote_keeps_a_replaced_judgment_uncounted(save, said):
    twice = [{"annotator": "kim", "label": label} for label in "ab"]
    dataset = read_data(save({"shouldknow": 1, "text": "Hot soup", "judgments": twice}))
    assert [(j.label, j.counts) for j in dataset.judgments] == [("a", False), ("b", True)]
    assert "Left out 1 vote replaced" in said.text


@pytest.mark.parametrize(
    ("answer", "rival", "asks"),
    [("sentiment", "product", 0), ("label", "Store Name", 0), ("label", "verdict", 1), ("category", "brand", 1)],
)
def test_a_flat_export_asks_only_where_another_column_could_be_an_answer(save, answer, rival, asks):
    path = save(f"id,annotator,annotation_id,text,{answer},{rival}\n1,1,1,Hot soup,good,x\n2,1,2,Cold tea,bad,y")
    if asks:
        with pytest.raises(ShouldKnowError, match="--column label=NAME"):
            read_data(path)
    else:
        assert pairs(read_data(path)) == [("Hot soup", "good"), ("Cold tea", "bad")]


def test_a_mistake_among_judgments_in_json_lines_is_refused(save):
    rows = ({"text": "Hot soup", "label": "good", "rater": name, "highlights": name} for name in ("Hot", "Cold"))
    with pytest.raises(ShouldKnowError, match="line 2: the highlight 'Cold'"):
        read_data(save(lines(*rows)))


def test_a_header_over_numbers_is_found_under_a_title_as_wide_as_itself(save):
    assert len(read_data(save("Year,2024\nreview,stars\nHot soup,5\nCold tea,1")).instances) == 2


def test_an_entitys_name_that_is_not_in_a_json_lines_text_is_the_cause(save):
    with pytest.raises(ShouldKnowError, match="the object 'Acme' occurs 0 times"):
        read_data(save({"text": "Kim left Bolt", "subject": "Kim", "object": "Acme", "label": "left"}))
