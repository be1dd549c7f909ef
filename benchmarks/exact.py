"""What explaining a linear scikit-learn pipeline costs, beside loading it and predicting."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from tempfile import TemporaryDirectory

import joblib

from benchmarks import conll04
from benchmarks.first_day import bag_of_words, labelled
from benchmarks.printing import print_table
from shouldknow.analysis.core.records import Dataset
from shouldknow.analysis.io.formats.datasets import write_data

_PREDICT = (
    "import joblib, json; "
    "joblib.load('pipeline.joblib').predict_proba([json.loads(line).get('text', '') for line in open('posts.jsonl')])"
)
_EXPLAIN = "-m shouldknow explain posts.jsonl --model pipeline.joblib --allow-pickle --out explained.jsonl"


def cpu_seconds(folder: Path, *arguments: str) -> float:
    before = sum(getrusage(RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return sum(getrusage(RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    arguments = parser.parse_args()
    posts = labelled(arguments.data / "hatexplain" / "train.jsonl", toxic=True)
    with TemporaryDirectory() as name:
        joblib.dump(bag_of_words(posts), (folder := Path(name)) / "pipeline.joblib")
        items = (replace(posts[n % len(posts)], id=str(n)) for n in range(arguments.items))
        write_data(Dataset(tuple(items)), folder / "posts.jsonl")
        runs = [(cpu_seconds(folder, "-c", _PREDICT), cpu_seconds(folder, *_EXPLAIN.split())) for _ in range(3)]
    print_table(("Load and predict, CPU seconds", "`explain`", "Times"), ((*run, run[1] / run[0]) for run in runs))


if __name__ == "__main__":
    main()
