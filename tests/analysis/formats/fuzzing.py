"""Coverage-guided fuzzing of every reader and the rule parser. Anything but a result or `ShouldKnowError` is a crash.

python -m tests.analysis.formats.fuzzing FOLDER readers|rules [libFuzzer's flags, such as -max_total_time=600]
"""

import json
import logging
import random
import sys
from contextlib import suppress
from pathlib import Path

import atheris

# Tracing the inner loop of the spelling check would take most of the run.
with atheris.instrument_imports(include=["shouldknow"], exclude=["shouldknow.analysis.rules.language.phrases"]):
    from shouldknow import ShouldKnowError, read_data, read_explanations, write_data
    from shouldknow.analysis.candidates.documents import Split, read_sentences
    from shouldknow.analysis.candidates.mentions import read_terms
    from shouldknow.analysis.io.formats.base import ReadOptions
    from shouldknow.analysis.io.formats.registry import FORMATS, WRITABLE
    from shouldknow.analysis.rules import read_explanation
    from shouldknow.analysis.selection.inputs import read_unknowns
    from shouldknow.ls_backend.training.word_vectors import read_glove
    from shouldknow.ls_config.scheme import read_project_file
    from tests.analysis.formats.test_damaged_files import READ_ONLY, damaged, sample
    from tests.records import relation

FOLDER = Path(sys.argv[1])
FILE, DATA, EXPORT = FOLDER / "input", FOLDER / "data", FOLDER / "export"
PAIR = relation()
JUDGMENT = {"id": "a", "annotator": "kim", "label": "x", "highlights": [[4, 11]]}
CONFIG = '<View><Text name="t" value="$text"/><Choices name="label" toName="t"><Choice value="x"/></Choices></View>'


def as_data(format=None):
    write_data(read_data(FILE, negatives=True, format=format), FOLDER / "out")


READERS = [
    (as_data, ['{"text": "<e1>a</e1> b", "class": ["x"], "n": 1}', 'Title\n\nreview\tclass\n"a\tb\nc"\td']),
    (lambda: read_data(DATA, judgments=FILE), [json.dumps(JUDGMENT), "id,rater,label,highlights\na,kim,x,founded"]),
    (lambda: read_data(DATA, judgments=FILE), ["id,task,worker,label,class_label,token\na,t-0,w,1,x,Zoë"]),
    (lambda: read_data(DATA, patch=FILE), ['{"a": "x"}', '[{"id": "a", "relation": "x"}]']),
    (lambda: read_data(FILE, columns={"text": "t", "label": "l"}), ['{"t": "a", "l": 1}', "t;l\na;b"]),
    (lambda: read_data(EXPORT, labeling_config=FILE), [CONFIG]),
    (lambda: read_explanations(FILE, read_data(DATA)), ['{"id": "a", "label": "x", "weights": [1, 0.5, 0]}']),
    (lambda: list(read_sentences([FILE], Split.SENTENCES, ReadOptions())), ["Zoë left. She came\nback."]),
    (lambda: read_terms(FILE, ReadOptions()), ["term,type\nAcme,Firm", "Acme\tFirm"]),
    (lambda: read_unknowns(FILE), ["id,kind\na,model_disagrees"]),
    (lambda: read_glove(FILE, {"a"}), ["a 0.1 2\nb 3 4"]),
    (lambda: read_project_file(FILE), ["title: Mood\nlabels:\n  good: {phrases: [fine]}\n  bad: {}\noverlap: 2"]),
    *((lambda name=name: as_data(name), []) for name in FORMATS),
]
RULES = [
    (
        lambda: read_explanation(FILE.read_bytes().decode(errors="ignore"), PAIR),
        [
            'The phrase "set up" is between SUBJ and OBJ',
            "'today' is within 2 words after the object, and not before Ada",
        ],
    ),
]
# The parser is so much slower that, among the readers, it would take nearly all the time.
TARGETS = {"readers": READERS, "rules": RULES}[sys.argv[2]]
"""The first byte of an input chooses one. Each has the texts that it starts from."""


def run(content):
    if content:
        FILE.write_bytes(content[1:])
        with suppress(ShouldKnowError):
            TARGETS[content[0] % len(TARGETS)][0]()


def mutate(content, most, seed):
    """Change bytes or, since that seldom leaves valid JSON, whole values and words."""
    chance = random.Random(seed)
    if chance.random() < 0.6:
        with suppress(ValueError, RecursionError):
            return (content[:1] + damaged(content[1:], chance))[:most]
    return atheris.Mutate(content, most)


def main():
    logging.disable()
    (corpus := FOLDER / "corpus").mkdir(parents=True, exist_ok=True)
    sample(DATA, "jsonl")
    EXPORT.write_text(READ_ONLY["json-min"])
    seeds = [b"\0" + sample(FILE, format) for format in (*WRITABLE, *READ_ONLY) if TARGETS is READERS]
    seeds += [bytes([number]) + text.encode() for number, (_, texts) in enumerate(TARGETS) for text in texts]
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    flags = [
        f"-artifact_prefix={FOLDER}/",
        f"-max_len={8192 if TARGETS is READERS else 200}",
        "-timeout=60",
        *sys.argv[3:],
    ]
    atheris.Setup([sys.argv[0], str(corpus), *flags], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
