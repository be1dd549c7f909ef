"""A program written against commit 6bf4bb5 keeps working. `tests/e2e/test_released.py` has the live half."""

import inspect
import json
import shlex

import pytest

import shouldknow
from shouldknow.analysis.diagnosis import run
from shouldknow.ls_backend.cli.program import app
from tests.released import surface
from tests.released.stored import recorded, recorded_lines

RELEASED = json.loads(recorded("surface.json"))


def test_every_flag_and_choice_is_taken_and_keeps_its_default():
    today = surface.commands(app)
    for name, old in RELEASED["commands"].items():
        for given in old["optional"]:
            today[name].make_context(name, [*old["required"], *shlex.split(given)])
        assert old["defaults"].items() <= surface.defaults(today[name], old["required"]).items(), name


def test_every_function_takes_its_arguments_as_it_did():
    today = surface.signatures()
    # The public diagnose passes its other keywords on.
    today["diagnose"]["defaults"] |= dict.fromkeys(inspect.signature(run.diagnose).parameters)
    for name, old in RELEASED["python"].items():
        assert set(today[name]["required"]) <= set(old["required"]), name
        assert today[name]["positions"][: len(old["positions"])] == old["positions"], name
        assert old["defaults"].items() <= today[name]["defaults"].items(), name
    with pytest.raises(shouldknow.ShouldKnowError):
        shouldknow.read_data("no such file")


def test_the_names_for_label_studio_ml_are_there():
    from shouldknow import ml

    assert callable(ml.create_app) and callable(ml.ShouldKnowModel.predict)


def test_commands_and_functions_on_files_give_every_key_and_attribute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    surface.lay_out()
    results = surface.on_files(app)
    assert not [p for call, tree in RELEASED["on_files"].items() for p in surface.lacking(tree, [results[call]], call)]

    (report,) = (result["written"] for call, result in results.items() if call.endswith("from-files"))
    assert not list(
        surface.lacking(surface.shape(json.loads(recorded("report/summary.json"))), [report["summary_json"]])
    )
    assert list(report["flags_csv"][0])[:10] == recorded("report/flags.csv").lstrip("\ufeff").splitlines()[0].split(",")
    answers = ("id", "predicted", "people")
    old, new = recorded_lines("report/items.jsonl"), report["items_jsonl"]
    assert [[item[key] for key in answers] for item in new] == [[item[key] for key in answers] for item in old]


def test_a_lost_key_or_attribute_is_noticed():
    tree = surface.shape(
        {"rows": [{"kept": 1, "lost": {"inner": 2}}], "by_label": {"founded": shouldknow.ModelSpec(source="m")}}
    )
    found = surface.lacking(tree, [{"rows": [{"kept": 3}], "by_label": {"born_in": 1}}])
    assert {".rows.lost", ".by_label.*.source"} <= set(found)
