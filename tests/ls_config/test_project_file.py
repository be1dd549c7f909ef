import json

import pytest

from shouldknow import ShouldKnowError, read_data, sample
from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.ls_config.editor.screen import instructions, task_data
from shouldknow.ls_config.scheme import ProjectFile, infer_project_file, read_project_file, write_project_file
from shouldknow.ls_config.scheme.yaml_file import READY
from tests.records import relation


def typed(subject, object):
    return Instance.from_words("a", ["x", "y"], subject=Entity(0, 1, subject), object=Entity(1, 2, object))


@pytest.mark.parametrize("name", [*READY, sample.PROJECT_FILE])
def test_a_ready_file_survives_writing_and_yields_instructions(tmp_path, name):
    file = read_project_file(name)
    write_project_file(file, tmp_path / "p.yaml")
    assert read_project_file(tmp_path / "p.yaml") == file
    page = instructions(file)
    assert page.index("The rules") < page.index("The steps") < page.index("<mark>")
    assert "{subject}" not in page


def test_an_inferred_file_round_trips_and_filters_by_type(tmp_path):
    file = infer_project_file(sample.work_sample(), title="x")
    write_project_file(file, tmp_path / "p.yaml")
    assert read_project_file(tmp_path / "p.yaml") == file
    assert file.offered(typed("Person", "Place")) == ["born_in", "lives_in", "no_relation"]
    assert len(file.offered(typed("New", "Place"))) == len(file.changed(filter_by_type=False).offered(relation())) == 6


def test_tacred_shows_a_handful_of_its_42_classes(public_data):
    file = read_project_file("tacred")
    assert len(file.label_names) == 42
    assert len(file.offered(typed("PERSON", "PERSON"))) == 7
    for split in (public_data / "formats/tacred_sample").glob("*.json"):
        for item in json.loads(split.read_text()):
            assert item["relation"] in file.offered(typed(item["subj_type"], item["obj_type"]))


def test_the_ready_files_use_the_data_sets_own_names(public_data):
    lines = (public_data / "semeval2010/TRAIN_FILE.TXT").read_text().splitlines()
    assert set(lines[1::4]) - {"Other"} | {"no_relation"} == set(read_project_file("semeval2010").label_names)
    conll04 = read_project_file("conll04")
    assert all(i.label in conll04.offered(i) for i in read_data(public_data / "conll04/conll04_train.json").instances)


def test_every_choice_has_its_own_key():
    hidden, *keys = (option["hotkey"] for option in task_data(read_project_file("semeval2010"), relation())["options"])
    assert hidden.split(",") == keys
    assert len(keys) == len({*keys, "r"}) - 1 == 21


def test_labels_stay_as_typed(tmp_path):
    (tmp_path / "p.yaml").write_text("title: Votes\ntask: classification\nlabels: [no, 01, 1.10]\noverlap: 2")
    file = read_project_file(tmp_path / "p.yaml")
    assert (file.label_names, file.overlap) == (["no", "01", "1.10"], 2)


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("overlapp: 2", "line 3: 'overlapp' is not a known key"),
        ("quality:\n  pass_mark: 60", "line 4: in 'quality.pass_mark', input should be less than or equal to 1"),
        ("groups:\n  - {subject: A, object: B, labels: [c]}", "'c' is used, but is not in 'labels'"),
        ("question: {subject} and", "line 3: this is not valid YAML"),
        ("title: Again", "line 3: this is not valid YAML \\('title' appears twice"),
        ("rules: " + "[" * 5000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named_with_its_line(tmp_path, rest, message):
    (tmp_path / "p.yaml").write_text(f"title: Test\nlabels: [a, b]\n{rest}")
    with pytest.raises(ShouldKnowError, match=message):
        read_project_file(tmp_path / "p.yaml")


def test_the_blind_share_is_stable_and_about_right():
    file = read_project_file("conll04")
    blind = {n for n in range(2000) if file.is_blind(relation(id=str(n)))}
    assert 350 < len(blind) < 450
    assert blind < {n for n in range(2000) if file.changed(blind_share=0.5).is_blind(relation(id=str(n)))}


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"a": {"replaces": "b"}, "b": {}}, "must itself leave"),
        ({"a": {"replaces": "old"}, "b": {"replaces": "old"}}, "only one label"),
        ({"a": {"takes_from": "typo"}}, "'typo' is used"),
    ],
)
def test_a_mapping_that_cannot_be_followed_is_refused(labels, cause):
    with pytest.raises(ValueError, match=cause):
        ProjectFile(title="Mapped", labels=labels)


def test_types_and_symmetry_decide_which_pairs_are_asked_about():
    file = ProjectFile(
        title="Family",
        labels={"spouse": {"symmetric": True}, "works_for": {}},
        groups=[
            {"subject": "P", "object": "P", "labels": "spouse"},
            {"subject": "P", "object": "O", "labels": "works_for"},
        ],
    )
    assert [(file.fits(*types), file.is_symmetric(*types)) for types in ("PP", "PO", "OP")] == [
        (True, True),
        (True, False),
        (False, False),
    ]
