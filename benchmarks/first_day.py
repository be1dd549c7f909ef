"""The cost of `diagnose --model` on 2,000 short texts that have only labels, and of running it again."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks import conll04
from benchmarks.printing import print_table
from benchmarks.sentences import SENTIMENT
from shouldknow.analysis.core.records import Dataset, Instance
from shouldknow.analysis.io.formats.datasets import read_data, write_data

ITEMS = 2000


def labelled(path: Path, *, toxic: bool = False) -> list[Instance]:
    """Return a file's items without their metadata. With `toxic`, every label but "normal" becomes that."""
    instances = [replace(i, meta={}) for i in read_data(path).instances if i.label]
    return [replace(i, label="toxic") if toxic and i.label != "normal" else i for i in instances]


def bag_of_words(training: list[Instance]) -> Pipeline:
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True, min_df=2), LogisticRegression(C=4, max_iter=300))
    return pipeline.fit([i.text for i in training], [i.label for i in training])


def run(folder: Path, command: str) -> tuple[int, int]:
    """Return a command's CPU seconds and peak megabytes."""
    process = subprocess.Popen([sys.executable, "-m", "shouldknow", *command.split()], cwd=folder, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed in {folder}")
    return round(usage.ru_utime + usage.ru_stime), round(usage.ru_maxrss / 1024)


def prepare(data: Path, folder: Path) -> None:
    """Write HateXplain's posts with two linear models, and restaurant sentences for a sentiment model."""
    folder.mkdir(parents=True, exist_ok=True)
    train, val, test = (labelled(data / "hatexplain" / f"{n}.jsonl", toxic=True) for n in ("train", "val", "test"))
    sentences: dict[str, Instance] = {}
    for name in ("train", "test", "arts"):
        for i in labelled(data / "arts" / f"rest_{name}.jsonl"):
            if i.label != "neutral":
                sentences.setdefault(i.text_key, replace(i, id=str(len(sentences)), subject=None))
    write_data(Dataset(tuple(train)), folder / "train.jsonl")
    write_data(Dataset(tuple(val + test)[:ITEMS]), folder / "posts.jsonl")
    write_data(Dataset(tuple(sentences.values())[:ITEMS]), folder / "sentences.jsonl")
    joblib.dump(bag_of_words(train), folder / "pipeline.joblib")
    run(folder, "train train.jsonl --architecture linear --out linear")


def main() -> None:
    models = {
        "scikit-learn": "posts.jsonl --model pipeline.joblib --allow-pickle",
        "linear": "posts.jsonl --model linear",
        "distilbert": f"sentences.jsonl --model {SENTIMENT}",
    }
    parser = conll04.parser(__doc__)
    parser.add_argument("--models", nargs="+", choices=models, default=list(models))
    parser.add_argument("--work", type=Path, default=conll04.CACHE / "first-day")
    arguments, rows = parser.parse_args(), []
    if not (arguments.work / "linear").exists():
        prepare(arguments.data, arguments.work)
    for name in arguments.models:
        shutil.rmtree(arguments.work / f"report-{name}", ignore_errors=True)
        command = f"diagnose {models[name]} --out report-{name}"
        rows.append((name, *run(arguments.work, command), run(arguments.work, command)[0]))
    print_table(("Model", "CPU seconds", "Peak MB", "CPU seconds again"), rows)


if __name__ == "__main__":
    main()
