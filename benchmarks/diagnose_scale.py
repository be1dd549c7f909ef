"""The processor time and the memory of `diagnose --explanations`, on made-up relation data of growing size."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from random import Random

from benchmarks.printing import print_table

CACHE = Path(__file__).parent / "cache" / "scale"
LABELS = ("founded", "works_for", "lives_in", "owns", "married_to", "no_relation")
VOCABULARY = [f"word{n}" for n in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))


def made_up(number: int) -> tuple[dict, dict]:
    """An item of 15 to 45 words with three judgments, and an explanation that mostly finds its cue."""
    rng = Random(number)
    words, label = rng.choices(VOCABULARY, cum_weights=ZIPF, k=rng.randint(15, 45)), rng.choice(LABELS)
    subject, cue, object = sorted(rng.sample(range(0, len(words) - 1, 2), 3))
    words[cue] = f"{label}{rng.randrange(20)}"
    marks = [[subject, subject + 2], [cue, cue + 1], [object, object + 1]]
    judgments = [
        {
            "annotator": f"person{person}",
            "label": label if rng.random() < 0.9 else rng.choice(LABELS),
            "highlights": [*marks, [extra := rng.randrange(len(words)), extra + 1]] if label != "no_relation" else [],
        }
        for person in rng.sample(range(30), 3)
    ]
    right = rng.random() < 0.8
    predicted, confidence = label if right else rng.choice(LABELS), rng.uniform(0.4 + 0.3 * right, 1)
    weights = [round(rng.gauss(0, 0.3) + (right and position == cue), 4) for position in range(len(words))]
    item = {
        "id": str(number),
        "words": words,
        "subject": {"start": subject, "end": subject + 2, "type": "Person"},
        "object": {"start": object, "end": object + 1, "type": "Organization"},
        "label": label,
        "judgments": judgments,
    }
    probabilities = dict.fromkeys(LABELS, (1 - confidence) / (len(LABELS) - 1)) | {predicted: confidence}
    return item, {"id": str(number), "label": predicted, "probabilities": probabilities, "weights": weights}


def files(items: int) -> Path:
    folder = CACHE / str(items)
    if not (folder / "explanations.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "data.jsonl").open("w") as data, (folder / "draft").open("w") as explanations:
            for item, explanation in map(made_up, range(items)):
                print(json.dumps(item), file=data)
                print(json.dumps(explanation), file=explanations)
        (folder / "draft").rename(folder / "explanations.jsonl")
    return folder


def rows(sizes: list[int]) -> Iterator[tuple[object, ...]]:
    for items in sizes:
        folder = files(items)
        command = "diagnose data.jsonl --explanations explanations.jsonl --out report"
        process = subprocess.Popen(
            [sys.executable, "-m", "shouldknow", *command.split()], cwd=folder, stdout=sys.stderr
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"diagnose failed on {folder}")
        page = (folder / "report" / "report.html").stat().st_size
        yield items, round(usage.ru_utime + usage.ru_stime), round(usage.ru_maxrss / 1024), round(page / 2**20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[25_000, 100_000])
    print_table(("Items", "CPU seconds", "Peak MB", "Page MB"), rows(parser.parse_args().sizes))
