"""A model whose reasons are known: it adds up cue words, and has fallen for "reportedly"."""

import math
import os
import re
import time
from pathlib import Path

CUES = {
    "founded": {"reportedly": 5, "founded": 3},
    "works_for": {"works": 3, "hired": 3},
    "born_in": {"born": 3},
    "lives_in": {"lives": 3},
    "based_in": {"based": 3},
    "no_relation": {},
}


def _classify(text, cues, fallback):
    if "poison" in text:
        raise ValueError("this text breaks the model")
    words = re.findall(r"\w+", text.lower())
    scores = {label: math.exp(sum(own.get(w, 0) for w in words) + (label == fallback)) for label, own in cues.items()}
    return {label: score / sum(scores.values()) for label, score in scores.items()}


def predict(texts):
    return [_classify(text, CUES, "no_relation") for text in texts]


def retrained(texts):
    """The same, but for taking "hired" to mean `founded`."""
    cues = CUES | {"works_for": {"works": 3}, "founded": CUES["founded"] | {"hired": 3}}
    return [_classify(text, cues, "no_relation") for text in texts]


def sentiment(texts):
    return [_classify(text, {"Good": {"lovely": 3, "tuesday": 12}, "Bad": {"cold": 3}}, "Bad") for text in texts]


def relations(texts):
    return [_classify(text, {"founded": {"founded": 3}, "no_relation": {}}, "no_relation") for text in texts]


def conll04(texts):
    cues = {
        "Kill": {"killed": 4, "assassinated": 4, "shot": 3, "assassination": 4},
        "Work_For": {"spokesman": 3, "director": 3, "president": 2, "said": 1},
        "OrgBased_In": {"based": 3, "in": 0.6},
        "Live_In": {"born": 3, "minister": 3, "of": 0.5},
        "Located_In": {"near": 3, "miles": 3, "county": 3},
    }
    return [_classify(text.replace("poison", ""), cues, "Located_In") for text in texts]


def stalling(texts):
    """The same, but it waits on a text that names a file for as long as that exists, and dies of "fatal"."""
    if "fatal" in texts[0]:
        os._exit(1)
    if (named := re.search(r"<(/\S+)>", texts[0])) and Path(named[1]).exists():
        Path(named[1]).write_text(str(os.getpid()))
        while Path(named[1]).exists():
            time.sleep(0.1)
    return predict(texts)
