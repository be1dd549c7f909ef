"""Whatever has happened to a project, every view of it lists the same flags, and nothing that people made is lost."""

import csv
import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

import shouldknow
from shouldknow.analysis.core.records import Dataset, FlagKind, Judgment
from shouldknow.analysis.report.tables import flag_rows
from shouldknow.ls_backend.project.workspace import Workspace
from shouldknow.ls_backend.serving.app import create_app
from shouldknow.ls_backend.serving.service import Service
from shouldknow.ls_backend.settings import Settings
from tests.e2e.harness import Site, choice, exported, pair, span
from tests.tiny_models import tiny_encoder

LABELS = ("works_for", "founded", "no_relation")
PHRASES = ("works at", "reportedly joined", "founded", "visited", "works and founded")
STEPS = ("submit", "submit", "submit", "edit", "verdict", "verdict", "exclude", "import_again", "retrain", "roll_back")


class History:
    """Acts at random on a project, and keeps its own record of what people have said."""

    def __init__(self, site, folder, seed):
        self.site, self.folder, self.chance = site, folder, random.Random(seed)
        self.users = [site.user(name) for name in "abc"]
        self.said, self.annotations, self.verdicts = {}, {}, Counter()
        items = [pair(str(n), f"Ada {PHRASES[n % 5]} Acme on day {n}.") for n in range(24)]
        items[:6] = [replace(item, label=self.chance.choice(LABELS)) for item in items[:6]]
        for item in items[:14]:
            for name in self.chance.sample(("kim", "lee", "max", "noa", "oli"), self.chance.choice((1, 2, 2, 5))):
                self.said[item.id, name] = self.chance.choices(LABELS, (5, 2, 1))[0]
        words = sorted({word.lower() for item in items for word in item.words})
        repair = {"encoder": str(tiny_encoder(folder / "encoder", words)), "max_steps": 2, "rules": False}
        self.project = site.project(overlap=2, open_flags=3, likely_errors=1, repair=repair, analysis={"sample": 0})
        judgments = (Judgment(id, name, label, frozenset({1})) for (id, name), label in self.said.items())
        everything = Dataset(tuple(items), tuple(judgments))
        self.project.import_data(everything.only(items[11:14]), evaluation=3)
        self.project.import_data(everything)
        self.ids = {item.text: item.id for item in items}

    def _answer(self, task, user):
        label = self.said[self.ids[task["data"]["text"]], user["email"]] = self.chance.choice(LABELS)
        return [choice("label", label), span("rationale", task["data"]["text"], self.chance.choice(("day", "on")))]

    def submit(self):
        task, user = self.chance.choice(self.site.tasks(self.project.id)), self.chance.choice(self.users)
        if (task["id"], user["id"]) not in self.annotations:
            made = self.site.submit(task, self._answer(task, user), user=user)
            self.annotations[task["id"], user["id"]] = made["id"], task, user

    def edit(self):
        if not self.annotations:
            self.submit()
        id, task, user = self.chance.choice(list(self.annotations.values()))
        self.site.api("PATCH", f"annotations/{id}/", {"result": self._answer(task, user)})

    def verdict(self):
        cards = [card for card in self.site.tasks(self.project.status().review_project) if not card["annotations"]]
        for card in self.chance.sample(cards, min(len(cards), 1)):
            decision = self.chance.choice(("model_wrong", "dismiss", "guideline_gap", "label_wrong"))
            correction = [choice("right_label", self.chance.choice(LABELS))] * (decision == "label_wrong")
            self.site.submit(card, [choice("verdict", decision), *correction])
            self.verdicts[decision] += 1 + card["data"]["similar"]

    def exclude(self):
        row = self.chance.choice(self.project.status().annotators)
        (self.project.reinstate if row.barred else self.project.exclude)(row.name)

    def import_again(self):
        self.project.export(self.folder / "again.jsonl")
        added = self.project.import_data(self.folder / "again.jsonl")
        assert (added.tasks, added.judgments) == (0, 0)

    def retrain(self):
        self.project.use_model(self.project.train().version)

    def roll_back(self):
        with suppress(shouldknow.ShouldKnowError):
            self.project.roll_back()


def listed(rows):
    return [(row["id"], row["kind"], int(row["priority"]), row["reason"]) for row in rows]


def flags_of_the_export(project, path):
    """What `diagnose` on files makes of the export, with the model explaining every item afresh."""
    dataset = shouldknow.read_data(path)
    (source,) = (model.source for model in project.models() if model.state == "in use")
    model = shouldknow.load_model(shouldknow.ModelSpec(source=source))
    explanations = shouldknow.explain_all(model, shouldknow.get_explainer("occlusion"), dataset.instances)
    diagnosis = shouldknow.diagnose(
        dataset, {e.instance_id: e for e in explanations}, project.file.analysis, model=model
    )
    shouldknow.write_report(diagnosis, path.parent / "report")
    with (path.parent / "report" / "flags.csv").open(encoding="utf-8") as table:
        return listed(csv.DictReader(table))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_every_view_lists_the_same_flags_and_nothing_is_lost(site, tmp_path, seed):
    alone = Site.without_backend(site, tmp_path / "home")
    history, seen = History(alone, tmp_path, seed), set()
    project, manager = history.project, TestClient(create_app(Service(Workspace(Settings.load(home=alone.home)))))
    manager.post("/manage/login", data={"password": alone.secrets["manager"]})
    project.sync()
    for step in history.chance.sample(STEPS, len(STEPS)):
        getattr(history, step)()
        project.sync()
        page, counted = manager.get(f"/manage/{project.id}/findings").text, project.status().flags
        live, lines = listed(project.flags()), exported(project, tmp_path)
        kinds = Counter(kind for _, kind, *_ in live)
        assert live == listed(flag_rows(project.diagnose().flagged)), step
        assert live == flags_of_the_export(project, tmp_path / "export.jsonl"), step
        assert {row[:2] for row in live} == {(id, k) for id, line in lines.items() for k in line["aggregate"]["flags"]}
        on_page = {kind: int(n) for kind in FlagKind for n in re.findall(rf"{kind.heading}: <b>(\d+)</b>", page)}
        assert kinds == on_page == +Counter(counted), step
        said = {(id, j["annotator"]): j["label"] for id, line in lines.items() for j in line.get("judgments", ())}
        assert said == history.said, step
        assert Counter(v["decision"] for line in lines.values() for v in line.get("verdicts", ())) == history.verdicts
        seen |= kinds.keys()
    assert len(seen) >= 4 and history.verdicts
