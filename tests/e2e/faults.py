"""A project to do harm to, and the check that no harm was done."""

import re

import psutil

from shouldknow.analysis.core.records import Dataset
from tests.e2e.harness import eventually, pair

FLAG_KEYS = {"flag", "reason", "priority", "alignment", "risk", "review", "note"}


def children(process, *words):
    """The processes that `process` started with all of `words` in their command, as whole words."""
    running = (c for c in psutil.Process(process.pid).children() if c.status() != psutil.STATUS_ZOMBIE)
    return [c for c in running if set(words) <= set(re.findall(r"[\w-]+", " ".join(c.cmdline())))]


def child(process, *words):
    (found,) = children(process, *words)
    return found


class Subject:
    """People annotate it, and a script of theirs keeps a field in each task."""

    def __init__(self, site, count=3, model="predict", extra=()):
        self.site, self.annotations = site, {}
        items = [pair(str(n), f"Ada reportedly joined{' it' * n} Acme, case {n}.") for n in range(count)]
        self.project = site.project(model=model)
        self.project.import_data(Dataset((*items, *extra)))
        self.id, self.review = self.project.id, self.project.status().review_project
        for task in site.tasks(self.id)[:3]:
            site.api("PATCH", f"tasks/{task['id']}", {"data": task["data"] | {"theirs": task["id"]}})
        self.tasks = site.tasks(self.id)

    def annotate(self, number, label="works_for"):
        made = self.site.annotate(self.tasks[number], label, *["joined"] * (label != "no_relation"))
        self.annotations[made["id"]] = made["result"]
        return made

    def flags(self):
        return [task["data"]["flag"] for task in self.site.tasks(self.id)[:3]]

    def settles_on(self, *flagged, seconds=120):
        """The flags come by themselves, a fresh sync has nothing to add, and what people made is as they left it."""
        ids = {self.tasks[number]["id"] for number in flagged}
        eventually(lambda: {t["id"] for t in self.site.tasks(self.id) if t["data"]["flag"]} == ids, seconds=seconds)
        eventually(lambda: sum(not card["annotations"] for card in self.site.tasks(self.review)) == len(flagged))
        before = self.state()
        self.project.sync(full=True)
        after = self.state()
        assert after == before, [
            (x, y) for a, b in zip(after, before, strict=True) for x, y in zip(a, b, strict=False) if x != y
        ]
        data = {task["id"]: {k: v for k, v in task["data"].items() if k not in FLAG_KEYS} for task in self.tasks}
        assert all({k: v for k, v in now.items() if k not in FLAG_KEYS} == data[id] for id, now, _ in before[0])
        assert {id: result for _, _, made in before[0] for id, result in made} == self.annotations

    def state(self):
        return [
            [(t["id"], t["data"], [(a["id"], a["result"]) for a in t["annotations"]]) for t in self.site.tasks(id)]
            for id in (self.id, self.review)
        ]
