"""The tutorial, command by command: raw CoNLL04 sentences, scripted annotators, two rounds, a verdict."""

import json
import re
import shlex

import pytest

from shouldknow import read_data
from tests.conftest import ROOT, run_cli
from tests.e2e.harness import Site, choice, eventually, span, up_beside

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()
SMALLER = {"--evaluation": "60", "--budget": "50"}

pytestmark = pytest.mark.slow


def key(instance):
    return tuple("".join(part.split()) for part in (instance.text, *map(instance.name, instance.entities)))


def test_from_raw_text_to_a_readiness_verdict(site, public_data, tmp_path, monkeypatch):
    gold = read_data(public_data / "conll04/conll04_train.json").instances[:260]
    answers = {key(instance): instance.label for instance in gold}
    work, home = tmp_path / "work", tmp_path / "home"
    (work / "texts").mkdir(parents=True), home.mkdir()
    for number, text in enumerate(dict.fromkeys(instance.text for instance in gold)):
        (work / "texts" / f"{number}.txt").write_text(text)
    names = {instance.name(entity): entity.type for instance in gold for entity in instance.entities}
    (work / "names.tsv").write_text("".join(f"{name}\t{kind}\n" for name, kind in names.items()))
    (project_file,) = re.findall(r"```yaml\n(.*?)```", TUTORIAL, re.DOTALL)
    (work / "project.yaml").write_text(project_file + "repair: {max_steps: 40, rules: false}\nexplainer: gradient\n")
    monkeypatch.chdir(work)

    def annotate_everything(other, project):
        """Each scripted annotator answers from the gold, and highlights the first word after the earlier entity."""
        by_key = {task.key: task.instance for task in project._workspace.store.of(project.id).work()}
        for task in other.tasks(project.id):
            item = by_key[task["data"]["item"]]
            cue = item.words[min(entity.end for entity in item.entities)]
            result = [choice("label", answers.get(key(item), "no_relation")), span("rationale", item.text, cue)]
            for user in users[len(task["annotations"]) : task["overlap"]]:
                other.submit(task, result, user=user)
        eventually(lambda: (p := project.status().progress).complete == p.items, seconds=300)

    users, printed = [site.user(name) for name in ("one", "two", "three")], []
    with up_beside(site, home):
        other = Site(home)
        for line in re.findall(r"^shouldknow (.*?)(?:\s+#.*)?$", TUTORIAL, re.MULTILINE):
            words = shlex.split(line)
            words = [SMALLER.get(before, word) for before, word in zip(["", *words], words, strict=False)]
            if words[0] in ("up", "doctor", "password") or "--watch" in words:
                continue
            if words[:2] == ["model", "train"]:
                project = other.connection.project()
                annotate_everything(other, project)
                count = len(project.models())
                other.start_training(project.id)
                eventually(lambda p=project: not p.status().training, seconds=900)
                assert (project.status().failed_jobs, len(project.models())) == ([], count + 1)
                continue
            printed.append(run_cli(*words, env={"SHOULDKNOW_HOME": str(home)}).stdout)
        state = project.status()

    assert (state.progress.items, state.progress.evaluation) == (160, 60)
    assert 160 < state.progress.judgments < 260
    assert [model.state for model in project.models()] == ["earlier", "in use"]
    summary = json.loads((work / "report" / "summary.json").read_text())
    assert summary["models"] == [state.model_version]
    assert summary["readiness"]["headline"] == state.readiness.headline and state.readiness.items == 60
    assert any(state.readiness.headline in text for text in printed)
    done = read_data(work / "done.jsonl").instances
    held = {item.group for item in done if item.meta.get("evaluation")}
    assert not held & {item.group for item in done if not item.meta.get("evaluation")}
    assert json.loads((work / "extractions.jsonl").read_text().splitlines()[0]).keys() >= {"confidence", "risk"}
