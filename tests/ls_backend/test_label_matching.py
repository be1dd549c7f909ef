"""A model's labels meet the data's before any work is done."""

import json
import re
import shlex
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import shouldknow
from shouldknow.analysis.core.errors import InputError
from shouldknow.analysis.core.records import Dataset, Judgment
from shouldknow.analysis.io.label_matching import label_counts, match_labels
from shouldknow.ls_backend.cli.program import app
from shouldknow.ls_backend.project.versions import checked
from shouldknow.ls_config.scheme import ProjectFile
from tests.model_zoo import RELATIONS, REVIEWS

JUDGED = Dataset(tuple(REVIEWS), tuple(Judgment(i.id, "ann", i.label, frozenset({3})) for i in REVIEWS))
QUICK = "--explainer", "occlusion", "--sample", 0


def matched(own, data, rename=(), **settings):
    counts = dict.fromkeys(data.split(","), 1) if isinstance(data, str) else data
    return match_labels(own.split(","), counts, dict(rename), **{"negative_label": "no_relation"} | settings)


@pytest.mark.parametrize(
    ("own", "data", "names"),
    [
        ("NEGATIVE,POSITIVE", "negative,positive", {"NEGATIVE": "negative", "POSITIVE": "positive"}),
        ("Work For,No-Relation", "work_for", {"Work For": "work_for", "No-Relation": "no_relation"}),
        ("-1.0,1.0", "-1,1", {"-1.0": "-1", "1.0": "1"}),
        ("LABEL_0,LABEL_1", "0,1", {"LABEL_0": "0", "LABEL_1": "1"}),
        ("a,b,c", "a,b", {}),
        ("a,b", "a,b,d", {}),
        ("a,no_relation", "a,b,d", {}),
        ("a,b,no_relation", "a,b,d", {}),
        ("joy,fear,anger,love,shame", "joy,fear,disgust", {}),
        ("a,b,CANT_TELL", "a,b,d", {"CANT_TELL": "cant_tell"}),
        ("a,b,c", {"a": 50, "b": 49, "d": 1}, {}),
        ("LABEL_0,LABEL_1", {}, {}),
    ],
)
def test_what_matches(own, data, names):
    assert matched(own, data) == names


@pytest.mark.parametrize(
    ("own", "data", "flags"),
    [
        ("LABEL_0,LABEL_1", "bad,very good", "--rename LABEL_0=bad --rename 'LABEL_1=very good'"),
        ("LABEL_0,LABEL_1", "1,2", "--rename LABEL_0=1 --rename LABEL_1=2"),
        ("pos,neg,neutral", "negative,neutral,positive", "--rename pos=positive --rename neg=negative"),
        ("a,b,no_relation", "a,none", "--rename no_relation=none"),
        ("toxic,no_relation", "toxic,fine", "--rename no_relation=fine"),
        ("joy,fear,sad,love", "joy,fear,sadness", "--rename sad=sadness"),
        ("-1,1", "0,1", "--rename -1=0"),
    ],
)
def test_what_does_not_match_stops_with_two_remedies_that_both_work(own, data, flags):
    with pytest.raises(InputError, match=re.escape(f"as in: {flags}\n")) as caught:
        matched(own, data)
    for line in str(caught.value).splitlines():
        rename = dict(entry.split("=") for entry in shlex.split(line[line.index("--rename") :])[1::2])
        assert matched(own, data, rename) == {old: new for old, new in rename.items() if old != new}


def test_a_mistyped_rename_is_caught():
    with pytest.raises(InputError, match="--rename LABEL_0=bad"):
        matched("LABEL_0,LABEL_1", "bad,good", {"LABEL_0": "dab", "LABEL_1": "good"})
    with pytest.raises(InputError, match="no label 'LABEL_2'"):
        matched("LABEL_0,LABEL_1", "bad,good", {"LABEL_2": "bad"})


def test_predictions_alone_stop_only_where_nothing_matches_or_names_are_alike():
    assert matched("a,c", "a,d", complete=False) == matched("bad", "good", complete=False) == {}
    for own in ("LABEL_0", "pos,neutral"):
        with pytest.raises(InputError, match="--rename"):
            matched(own, "positive,neutral", complete=False)


def test_a_project_must_offer_every_label():
    assert matched("A,b", "a,b,c", closed=True) == {"A": "a"}
    with pytest.raises(InputError, match="'c', which the project does not offer"):
        matched("a,b,c", "a,b", closed=True)


def test_abstentions_and_bare_highlights_are_not_classes():
    votes = tuple(Judgment(REVIEWS[0].id, name, name) for name in ("cant_tell", "entities_wrong", "marked"))
    assert not label_counts(Dataset((replace(REVIEWS[0], label=None),), votes))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def saved_model(folder, bad, good, cues=("good", "great")):
    """It is always right, and leaves a file behind when it is asked about anything but the probe."""
    (folder / f"{good}.py").write_text(
        "def f(texts):\n"
        f"    texts == ['A short text.'] or open({str(folder / 'asked')!r}, 'w').close()\n"
        f"    shares = [0.9 if any(cue in text for cue in {cues!r}) else 0.1 for text in texts]\n"
        f"    return [{{{good!r}: share, {bad!r}: 1 - share}} for share in shares]\n"
    )
    return f"{folder / good}.py:f"


@pytest.fixture
def data(tmp_path):
    shouldknow.write_data(JUDGED, tmp_path / "data.jsonl")
    return tmp_path / "data.jsonl"


def test_every_command_stops_before_it_asks_the_model(data, tmp_path):
    model, out = saved_model(tmp_path, "LABEL_0", "LABEL_1"), tmp_path / "out"
    for command in (
        ("diagnose", data, "--model", model),
        ("repair", data, "--model", model),
        ("predict", data, "--model", model, "--checked", data),
        ("select", data, "--model", model, "--budget", 1, "--embedder", "none"),
        ("explain", data, "--model", model, "--to", "eraser"),
        ("compare", data, "--before", saved_model(tmp_path, "bad", "good"), "--after", model),
    ):
        with pytest.raises(InputError, match=r"--(after-)?rename LABEL_0=bad --(after-)?rename LABEL_1=good"):
            run(*command, "--out", out)
    assert not out.exists() and not (tmp_path / "asked").exists()


@pytest.mark.parametrize(("labels", "rename"), [(("BAD", "GOOD"), {}), (("0", "1"), {"0": "bad", "1": "good"})])
def test_diagnose_agrees_with_a_model_with_its_explanations_and_from_python(data, tmp_path, labels, rename):
    source, file = saved_model(tmp_path, *labels), tmp_path / "explained.jsonl"
    flags = [part for old, new in rename.items() for part in ("--rename", f"{old}={new}")]
    run("explain", data, "--model", source, "--explainer", "occlusion", "--out", file)
    for given in (("--model", source, *QUICK), ("--explanations", file)):
        run("diagnose", data, *given, *flags, "--out", tmp_path / "report")
        assert json.loads((tmp_path / "report" / "summary.json").read_text())["performance"]["f1"] == 1
    model = shouldknow.load_model(shouldknow.ModelSpec(source=source))
    found = {e.instance_id: e for e in shouldknow.explain_all(model, shouldknow.get_explainer("occlusion"), REVIEWS)}
    assert shouldknow.diagnose(JUDGED, found, model=model, rename=rename).summary.performance.f1 == 1


def test_a_project_keeps_the_matched_names_with_its_model(tmp_path):
    file = ProjectFile(title="Reviews", task="classification", labels=["good", "bad"])
    fields = checked(file, shouldknow.ModelSpec(source=saved_model(tmp_path, "BAD", "GOOD")))
    assert shouldknow.load_model(fields["model"]).labels == ("bad", "good")
    assert checked(file, fields["model"]) == fields


def test_compare_takes_names_and_markers_for_each_model(tmp_path):
    items = [replace(i, label="good" if i.words[0] == "Ada" else "bad") for i in RELATIONS[12:20]]
    shouldknow.write_data(Dataset(tuple(items)), tmp_path / "pairs.jsonl")
    before = "--before", saved_model(tmp_path, "0", "1", ("[E1] Ada",)), "--before-markers", "tags"
    after = "--after", saved_model(tmp_path, "1", "0", ("* Ada @",)), "--after-markers", "typed-punctuation"
    names = "--rename", "0=bad", "--rename", "1=good", "--after-rename", "0=good", "--after-rename", "1=bad"
    printed = run("compare", tmp_path / "pairs.jsonl", *before, *after, *names, *QUICK, "--json")
    f1 = json.loads(printed)["measures"]["task_f1"]
    assert (f1["before"]["value"], f1["after"]["value"]) == (1, 1)
