"""Calls to the whole public surface, which work with today's code and with that of commit 6bf4bb5.

Run as `fixtures/make.py` is, this records in `fixtures/surface.json` what that commit offered and answered.
"""

import csv
import inspect
import json
import secrets
import shlex
import sys
import tempfile
from collections.abc import Mapping
from contextlib import chdir
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import get_args, get_type_hints

import httpx
import typer
import yaml
from fastapi.testclient import TestClient
from pydantic import BaseModel
from typer.testing import CliRunner

import shouldknow
from shouldknow import sample
from shouldknow.ls_backend.api import Connection, Project
from shouldknow.ls_backend.serving.app import create_app
from shouldknow.ls_backend.serving.service import Service
from tests.tiny_models import tiny_encoder

FIXTURES = Path(__file__).absolute().with_name("fixtures")
LABELS = {"works_for", "founded", "born_in", "lives_in", "based_in", "no_relation", "positive", "negative"}
BY_WORD = {"known", "missed", "opposed", "spurious"}
MODEL = "--markers none --rename founded=founded --allow-pickle --allow-remote-code"
ON_FILES = [
    "convert export.jsonl --to csv --out table.csv --no-negatives",
    "convert table.csv --column text=text --out converted.jsonl",
    "convert reviews.jsonl --to eraser --out eraser/val.jsonl",
    "agreement bare.jsonl --judgments judgments.jsonl --project-file project.yaml --aggregation union --winners-only "
    "--expert 'model-labelled (brief)' --json",
    "project init export.jsonl --title Made --out made.yaml",
    "candidates texts.txt --terms terms.csv --type PER=Person --split lines --max-entities 5 --out candidates.jsonl",
    "train reviews.jsonl --encoder encoder --epochs 1 --learning-rate 0.01 --batch-size 8 --seed 1 --out moods --json",
    "train pool.jsonl --dev export.jsonl --test export.jsonl --architecture lei --share 0.3 --encoder encoder "
    "--rationales --epochs 1 --out lei --json",
    f"explain export.jsonl --model first {MODEL} --explainer lime --samples 20 --accuracy 0.5 --no-tuned --out e.jsonl",
    "explain eraser/val.jsonl --model moods --explainer gradient --to eraser --share 0.2 --random-orders 1 "
    "--out results.jsonl",
    "score eraser --split val --results results.jsonl --subset --iou-threshold 0.3 --json",
    "diagnose export.jsonl --explanations explanations.jsonl --project-file project.yaml --gate --out from-files",
    f"diagnose export.jsonl --model first {MODEL} --explainer occlusion,gradient --aggregation skill --unit word "
    "--cut top-k --by evaluation --sample 3 --precision 0.5 --recall founded=0.5 --unseen pool.jsonl "
    "--train reviews.jsonl --embedder encoder --rules --expert 'model-labelled (brief)' --out from-model",
    "select raw.jsonl --budget 3 --labelled export.jsonl --exclude reviews.jsonl --flags flags.csv "
    f"--phrase founded=started --model first {MODEL} --embedder none --shortlist 9 --seed 1 --out round.jsonl",
    "predict pool.jsonl --model first --checked export.jsonl --train reviews.jsonl --only-relations "
    "--no-interventions --out predicted.jsonl",
    "rules parse bare.jsonl --judgments judgments.jsonl --json",
    "rules apply export.jsonl raw.jsonl --labelled pool.jsonl --highlights --embedder encoder --threshold 0.8 "
    "--min-precision 0.1 --model first --out labelled.jsonl --json",
    f"repair export.jsonl --model first {MODEL} --train pool.jsonl --pool round.jsonl --evaluation reviews.jsonl "
    "--corrections --rationales --no-counter-examples --no-rules --rehearsal --epochs 1 --max-steps 2 "
    "--learning-rate 0.01 --rationale-weight 0.5 --out repaired --json",
    "compare export.jsonl --before first --after second --explainer gradient --sample 5 --out compared --json",
]
LIVE = [
    "project create --project-file project.yaml --title {title} --overlap 1 --overlap-share 1 --blind-share 0 "
    "--no-type-filter --explainer gradient --reset-config --model first --json",
    "import export.jsonl --honeypot-share 0.1 --json",
    "select raw.jsonl --budget 2 --embedder none --send",
    "rules apply export.jsonl --strict --send",
    "sync --full",
    "status --json",
    "export --out exported.jsonl",
    "report --gate --out live",
    "model use second",
    "model rollback",
    "model list --json",
    "model copy --out copied",
    "doctor --quick",
]


def commands(app):
    """Return each command that runs, by its words, such as `model list`."""

    def below(command, words):
        if not hasattr(command, "commands"):
            yield " ".join(words), command
        for name, child in getattr(command, "commands", {}).items():
            yield from below(child, (*words, name))

    return dict(below(typer.main.get_command(app), ()))


def defaults(command, required):
    """Return, by flag, what a command gets when it is given only the `required` arguments."""
    values = command.make_context(command.name, list(required)).params
    given = {p.opts[0]: values[p.name] for p in command.params if not p.required and p.opts[0].startswith("--")}
    return {flag: str(value) for flag, value in given.items() if value not in (None, ())}


def signatures():
    """Return, for each public callable, its parameters by position and by name, with their plain defaults."""
    callables = {name: getattr(shouldknow, name) for name in shouldknow.__all__ if name != "ShouldKnowError"}
    for owner in (Connection, Project):
        methods = inspect.getmembers(owner, inspect.isfunction)
        callables |= {f"{owner.__name__}.{name}": method for name, method in methods if not name.startswith("_")}
    found = {}
    for name, function in callables.items():
        parameters = inspect.signature(function).parameters.values()
        found[name] = {
            "required": [p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD],
            "positions": [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD],
            "defaults": {p.name: p.default if isinstance(p.default, str | int | float) else None for p in parameters},
        }
    return found


def lay_out():
    """Write the commands' inputs into the working folder."""
    for name in ("export.jsonl", "explanations.jsonl", "project.yaml", "report/flags.csv"):
        Path(Path(name).name).write_bytes((FIXTURES / name).read_bytes())
    for name, folder in zip(("second", "first"), sorted((FIXTURES / "home/models").iterdir()), strict=True):
        Path(name).symlink_to(folder)
    tiny_encoder("encoder", ["the", "was"])
    for name, dataset in {"pool.jsonl": sample.training_sample(), "reviews.jsonl": sample.review_sample()}.items():
        shouldknow.write_data(dataset, name)
        lines = Path(name).read_text().splitlines(keepends=True)
        Path(name).write_text("".join(lines[:: len(lines) // 12]))
    items = _read(Path("export.jsonl"))
    why = {"why": 'The word "hired" is between the subject and the object.'}
    judgments = [{"id": item["id"]} | judgment | why for item in items for judgment in item.pop("judgments", ())]
    raw = [{key: item[key] for key in ("id", "text", "subject", "object")} for item in _read(Path("pool.jsonl"))]
    for name, records in {"bare.jsonl": items, "judgments.jsonl": judgments, "raw.jsonl": raw}.items():
        Path(name).write_text("\n".join(map(json.dumps, records)))
    Path("texts.txt").write_text("Ada met Acme.")
    Path("terms.csv").write_text("name,type\nAda,PER\nAcme,Organization\n")


def _read(path):
    if path.is_dir():
        wanted = ("summary.json", "items.jsonl", "flags.csv", "risks.jsonl", "comparison.json", "repair.json")
        return {name.replace(".", "_"): _read(path / name) for name in wanted if (path / name).exists()}
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".csv":
        return list(csv.DictReader(text.splitlines()))
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text) if path.suffix == ".json" else yaml.safe_load(text)


def _run(app, line, *more):
    words = shlex.split(line)
    done = CliRunner().invoke(app, [*words, *more], catch_exceptions=False)
    assert done.exit_code in ((0, 1, 3) if "--gate" in words else (0,)), f"{line}\n{done.output}"
    printed = {"printed": json.loads(done.stdout)} if "--json" in words else {}
    return printed | ({"written": _read(Path(words[words.index("--out") + 1]))} if "--out" in words else {})


def on_files(app):
    """Return what each command and function that needs no server prints, writes or returns."""
    results = {line: _run(app, line) for line in ON_FILES}
    options = shouldknow.AnalysisOptions(aggregation="union", sample=2, targets={"precision": 0.5})
    dataset = shouldknow.read_data(
        "export.jsonl", judgments=None, negatives=False, columns=None, sheet=None, patch=None
    )
    shouldknow.write_data(dataset, "again.jsonl", format="jsonl")
    explanations = shouldknow.read_explanations("explanations.jsonl", dataset)
    model = shouldknow.load_model(shouldknow.ModelSpec(source="first"))
    assert model.predict(dataset.instances).shape == (len(dataset.instances), len(model.labels)) and model.version
    explained = shouldknow.explain_all(model, shouldknow.get_explainer("gradient", seed=0), dataset.instances[:2])
    diagnosis = shouldknow.diagnose(dataset, explanations, options, model=model)
    shouldknow.write_report(diagnosis, "from-python", title="A title")
    return results | {
        "AnalysisOptions": options,
        "read_data": dataset,
        "read_explanations": explanations,
        "explain_all": list(explained),
        "measure_agreement": shouldknow.measure_agreement(dataset, options),
        "diagnose": _documented(diagnosis),
        "write_report": _read(Path("from-python")),
    }


def _documented(diagnosis):
    return {"summary": diagnosis.summary, "flags": diagnosis.flags}


def live(app, url, token):
    """Return what each command, method and route of a live project prints, writes or returns."""
    title, home = f"Surface-{secrets.token_hex(3)}", Path("home").absolute()
    reach = ("--url", url, "--token", token, "--home", str(home))
    results = {line: _run(app, line.format(title=title), *reach) for line in LIVE}
    assert _run(app, "password", "--home", str(home)) == {}

    # As the flags above left it, so that no task has to be rewritten.
    changed = {"title": title, "blind_share": 0, "filter_by_type": False, "explainer": "gradient"}
    Path("project.yaml").write_text(yaml.safe_dump(_read(Path("project.yaml")) | changed, sort_keys=False))
    connection = shouldknow.connect(url, token, home=home)
    project = connection.create_project("project.yaml", model="first")
    assert connection.project(id=project.id).url == project.url
    chosen = project.select("raw.jsonl", 2, embedder=None, seed=1)
    results["import_data"] = project.import_data(chosen, honeypots=None, training=None, honeypot_share=0, evaluation=0)
    project.sync(full=False)
    results |= {"select": chosen, "flags": project.flags(), "Project.diagnose": _documented(project.diagnose())}
    results |= {"status": project.status(), "train": project.train(), "models": project.models()}
    assert project.export("exported.jsonl") == results["status"].progress.items
    assert project.use_model(results["train"].version) == results["train"].version
    assert project.roll_back() == results["status"].model_version
    results |= _routes(connection._workspace, project.id)

    with httpx.Client(base_url=url, headers={"Authorization": f"Token {token}"}, timeout=120) as studio:
        config = studio.get(f"/api/projects/{project.id}/").json()["label_config"]
        own = studio.post("/api/projects/", json={"title": f"{title}-own", "label_config": config}).json()["id"]
        line = "project attach {} --project-file project.yaml --flags --json"
        line += " --text text --choices label --highlights rationale"
        results[line] = _run(app, line.format(own), *reach)
        studio.delete(f"/api/projects/{own}/")
    _run(app, f"project forget {own}", *reach)
    return results


def _routes(workspace, id):
    """Return each answer under its status, so that the status is compared as the keys are."""
    secret = workspace.settings.secrets()
    client = TestClient(create_app(Service(workspace)), follow_redirects=False)
    client.auth = ("shouldknow", secret.backend)
    tasks = [{"id": 0, "data": {"text": "Ada founded Acme."}}]
    requests = {
        "GET /health": {},
        "GET /ready": {},
        "POST /setup": {"json": {"project": f"{id}.1700000000", "schema": None}},
        "POST /predict": {"json": {"project": str(id), "label_config": None, "tasks": tasks}},
        "POST /train": {"json": {"project": "0"}},
        "POST /webhook": {"json": {"action": "PROJECT_UPDATED"}},
        "GET /manage": {},
        "GET /manage/login": {},
        "POST /manage/login": {"data": {"password": secret.manager}},
        "GET /manage/": {},
        "GET /manage/{project}": {},
        "POST /manage/{project}": {"data": {"action": "rollback", "token": "out of date"}},
        "GET /manage/{project}/report": {"params": {"after": 1}},
        "GET /manage/{project}/reports/{key}": {"params": {"save": True}},
        "POST /manage/logout": {},
    }
    answers = {}
    for route, content in requests.items():
        answer = client.request(*route.format(project=id, key="2000-01-01-000000").split(), **content)
        is_json = answer.headers.get("content-type") == "application/json"
        answers[route] = {f"status_{answer.status_code}": answer.json() if is_json else None}
    return answers


def shape(value):
    """Return the keys and attributes of `value` as a tree. `*` stands for keys that come from the data."""
    tree = {}

    def add(branch, value, name=""):
        if isinstance(value, list | tuple):
            for element in value:
                add(branch, element, name)
        elif isinstance(value, Mapping):
            for key, element in value.items():
                own = isinstance(key, str) and key.isidentifier() and key.islower() and key not in LABELS
                key = str(key) if own and name not in BY_WORD else "*"
                add(branch.setdefault(key, {}), element, key)
        elif is_dataclass(value) or isinstance(value, BaseModel):
            for key in [field.name for field in fields(value)] if is_dataclass(value) else type(value).model_fields:
                add(branch.setdefault(key, {}), getattr(value, key), key)

    add(tree, value)
    return tree


def lacking(tree, values, path=""):
    """Yield the paths of `tree` that none of `values` has. Where they hold nothing at all, they lack nothing."""
    while any(isinstance(value, list | tuple) for value in values):
        values = [element for value in values for element in (value if isinstance(value, list | tuple) else [value])]
    values = [value for value in values if value is not None]
    for key, branch in tree.items() if values else ():
        if key == "*":
            found = [list(value.values()) for value in values if isinstance(value, Mapping)]
        else:
            found = [v[key] for v in values if isinstance(v, Mapping) and key in v]
            found += [getattr(v, key) for v in values if not isinstance(v, Mapping) and hasattr(v, key)]
        yield from lacking(branch, found, f"{path}.{key}") if found else [f"{path}.{key}"]


def _flags(command):
    """Return the arguments that a command needs, its defaults, and a way to give each flag and each choice."""
    required, optional, types = [], [], get_type_hints(command.callback)
    for parameter in command.params:
        kinds = [types[parameter.name], *get_args(types[parameter.name])]
        choices = [
            member.value for kind in kinds if inspect.isclass(kind) and issubclass(kind, Enum) for member in kind
        ]
        values = [[]] if bool in kinds else [[value] for value in choices or ["0.5" if float in kinds else "2"]]
        flags = [[flag] for flag in (*parameter.opts, *parameter.secondary_opts) if flag.startswith("--")] or [[]]
        (required if parameter.required else optional).extend(" ".join(f + v) for f in flags for v in values)
    required = " ".join(required).split()
    return {"required": required, "optional": optional, "defaults": defaults(command, required)}


def _record(app, url, token):
    sections = {"commands": {name: _flags(command) for name, command in commands(app).items()}, "python": signatures()}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lay_out()
        for name, results in {"on_files": on_files(app), "live": live(app, url, token)}.items():
            sections[name] = {call: shape(result) for call, result in results.items()}
    lines = (
        f'"{name}": {{\n' + ",\n".join(json.dumps({key: v})[1:-1] for key, v in section.items()) + "\n}"
        for name, section in sections.items()
    )
    (FIXTURES / "surface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    from shouldknow.ls_backend import cli

    _record(cli.app, *sys.argv[1:])
