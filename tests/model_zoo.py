"""One small model of every kind that shouldknow loads, built once for a test run."""

import tempfile
from functools import cache
from pathlib import Path

from shouldknow.analysis.core.records import Entity, Instance
from shouldknow.ls_backend.models import ModelSpec, load_model
from shouldknow.ls_backend.models.card import Architecture
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train
from tests.tiny_models import tiny_classifier, tiny_encoder

_FOLDER = tempfile.TemporaryDirectory(prefix="shouldknow-zoo-")
VERBS = {"founded": "founded", "started": "founded", "joined": "works_for", "visited": "no_relation"}
RELATIONS = [
    Instance.from_words(
        f"{person}-{verb}-{firm}-{when}",
        [person, verb, firm, "Labs", when],
        subject=Entity(0, 1, "Person"),
        object=Entity(2, 4, "Firm"),
        label=label,
    )
    for person in ("Ada", "Bo", "Cy")
    for verb, label in VERBS.items()
    for firm in ("Acme", "Zenith")
    for when in ("today", "once")
]
REVIEWS = [
    Instance.from_words(f"{thing}-{word}", ["the", thing, "was", word], label=label)
    for thing in ("plot", "acting", "soup", "music")
    for word, label in {"good": "good", "great": "good", "bad": "bad", "dreadful": "bad"}.items()
]
WORDS = sorted({word for instance in RELATIONS + REVIEWS for word in instance.words})

FUNCTION = """
def classify(texts):
    shares = [(1 + 4 * text.count("good")) / (2 + 4 * text.count("good") + 4 * text.count("bad")) for text in texts]
    return [{"good": share, "bad": 1 - share} for share in shares]
"""
TRAINED = ("trained-bert", "trained-roberta", "pa-lstm")
CLASSIFIERS = ("bert", "roberta", "electra", "distilbert")
KINDS = (*TRAINED, *CLASSIFIERS, "scikit-learn", "function", "linear")


@cache
def encoder(family="bert"):
    return tiny_encoder(Path(_FOLDER.name) / f"encoder-{family}", WORDS, family=family)


def quick_options(**changes):
    usual = {"encoder": str(encoder()), "epochs": 15, "learning_rate": 0.003, "negative_label": "no_relation"}
    return TrainingOptions(**usual | changes)


@cache
def spec_of(kind):
    place = Path(_FOLDER.name) / kind
    if kind == "pa-lstm":
        train(RELATIONS, place, options=quick_options(architecture=Architecture.PA_LSTM, batch_size=8))
    elif kind == "linear":
        options = TrainingOptions(architecture=Architecture.LINEAR, negative_label="no_relation")
        train(RELATIONS, place, options=options)
    elif kind in TRAINED:
        train(RELATIONS, place, options=quick_options(encoder=str(encoder(kind.removeprefix("trained-")))))
    elif kind in CLASSIFIERS:
        tiny_classifier(place, WORDS, family=kind)
        return ModelSpec(source=str(place), markers="typed-punctuation")
    elif kind == "function":
        place.with_suffix(".py").write_text(FUNCTION)
        return ModelSpec(source=f"{place}.py:classify", markers="tags")
    else:
        import joblib
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
        joblib.dump(pipeline.fit([r.text for r in REVIEWS], [r.label for r in REVIEWS]), f"{place}.joblib")
        return ModelSpec(source=f"{place}.joblib", allow_pickle=True, markers="entity-masks")
    return ModelSpec(source=str(place))


@cache
def model_of(kind):
    return load_model(spec_of(kind))
