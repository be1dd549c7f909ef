"""Export a project, and print each item's label, aggregated rationale and verdict.

python examples/export_rationales.py PROJECT_ID OUT.jsonl
"""

import json
import sys
from pathlib import Path

import shouldknow

project_id, out = sys.argv[1:]
shouldknow.connect().project(int(project_id)).export(out)

with Path(out).open(encoding="utf-8") as lines:
    for item in map(json.loads, lines):
        aggregate = item["aggregate"]
        # Spans count characters where an item has `text`, and words where it has `words`.
        phrases = [
            item["text"][start:end] if "text" in item else " ".join(item["words"][start:end])
            for start, end in aggregate["highlights"]
        ]
        print(item["id"], aggregate["label"], phrases, aggregate["verdict"], sep="\t")
