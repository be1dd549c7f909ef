"""CPU time and memory to read a data file and its explanations, at one size and ten times that.

python -m benchmarks.reading [ITEMS]
"""

import json
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.printing import print_table
from shouldknow import read_data, read_explanations

WORDS = 30


def write_files(folder: Path, items: int) -> None:
    """Made-up sentences with two entities and three judgments, and what `explain` writes for them."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("abcdefghijklmnopqrsé", k=chance.randint(2, 8))) for _ in range(5000)]
    with (folder / "data.jsonl").open("w") as data, (folder / "explanations.jsonl").open("w") as explanations:
        for id in range(items):
            words = [*chance.choices(vocabulary, k=WORDS - 1), "."]
            spans, start = [], 0
            for word in words:
                spans.append([start, start + len(word)])
                start += len(word) + 1
            subject, object = ({"start": spans[n][0], "end": spans[n][1], "type": "Name"} for n in (1, 9))
            judgments = [{"annotator": name, "label": "a", "highlights": chance.sample(spans, 3)} for name in "xyz"]
            line = {"id": id, "text": " ".join(words), "subject": subject, "object": object, "label": "a"}
            print(json.dumps(line | {"judgments": judgments}), file=data)
            weighed = {"words": words, "weights": [chance.random() - 0.5 for _ in words]}
            line = {"id": id, "label": "a", "probabilities": {"a": 0.9, "b": 0.1}, "explainer": "shap"}
            print(json.dumps(line | weighed), file=explanations)


def measure(items: int) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        write_files(Path(name), items)
        start = time.process_time()
        dataset = read_data(Path(name, "data.jsonl"))
        middle = time.process_time()
        read_explanations(Path(name, "explanations.jsonl"), dataset)
        end = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [f"{items:,}", f"{middle - start:.1f}", f"{end - middle:.1f}", f"{peak:.0f}"]


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 100_000
    print_table(["Items", "Data (s)", "Explanations (s)", "Peak memory (MB)"], [measure(most // 10), measure(most)])
