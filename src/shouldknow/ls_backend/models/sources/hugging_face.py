"""A Hugging Face sequence classifier, by folder or by name."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from shouldknow.analysis.core.errors import InputError
from shouldknow.ls_backend.models.base import Model, ModelInfo
from shouldknow.ls_backend.models.card import CARD, Card
from shouldknow.ls_backend.models.failures import blaming
from shouldknow.ls_backend.models.fingerprint import identify
from shouldknow.ls_backend.models.spec import ModelSpec

_SETTINGS = ("config.json", "*token*.json", "vocab.*", "merges.txt", "bpe.codes", "*.model", "*.index.json")
_SAFE, _PICKLED = "model*.safetensors", "pytorch_model*.bin"
_REMEDY = "Save the classifier and its tokenizer again with save_pretrained."


def recognises(source: str) -> bool:
    """Return whether `source` names this kind of model."""
    if Path(source).exists():
        return (Path(source) / "config.json").is_file()
    return re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", source) is not None


def describe(spec: ModelSpec) -> ModelInfo:
    """Return the model's version and labels."""
    return _describe(spec, folder_of(spec))


def load(spec: ModelSpec) -> Model:
    """Return the model, ready to predict."""
    folder = folder_of(spec)
    info = _describe(spec, folder)

    from shouldknow.ls_backend.models.neural.classifier_network import ClassifierNetwork, load_classifier
    from shouldknow.ls_backend.models.neural.inspectable import most_inspectable
    from shouldknow.ls_backend.models.neural.loading import load_tokenizer, loading
    from shouldknow.ls_backend.models.neural.slow_tokenizer import SlowTokenizerModel

    with loading(spec.source, remedy=_REMEDY):
        classifier = load_classifier(str(folder), spec)
        tokenizer = load_tokenizer(str(folder), allow_remote_code=spec.allow_remote_code, allow_slow=True)
        if not tokenizer.is_fast:
            return SlowTokenizerModel(info, spec, classifier, tokenizer)
        network = ClassifierNetwork(classifier, tokenizer, spec.markers)
    with blaming(spec.source, failure="cannot classify a text", remedy="Wrap it in a Python function."):
        return most_inspectable(info, network)


def files(spec: ModelSpec) -> list[Path]:
    """Return the files that a folder is loaded from, and none for a name: each machine asks the hub."""
    if not (folder := Path(spec.source)).is_dir():
        return []
    patterns = [*_SETTINGS, CARD, *["*.py"] * spec.allow_remote_code]
    return sorted({*_weights(spec, folder), *(file for pattern in patterns for file in folder.glob(pattern))})


def pinned(spec: ModelSpec, version: str | None) -> ModelSpec:
    """Return the spec with the hub's newest commit or, given a `version`, with a commit that is that version."""
    if spec.revision or Path(spec.source).is_dir():
        return spec
    if version is None:
        return spec.model_copy(update={"revision": folder_of(spec).name})
    from huggingface_hub import CacheNotFound, scan_cache_dir

    cached = []
    with suppress(CacheNotFound):
        cached = [one for repo in scan_cache_dir().repos if repo.repo_id == spec.source for one in repo.revisions]
    # Oldest first: a later commit may have the same weights and other code.
    for revision in (*(one.commit_hash for one in sorted(cached, key=lambda one: one.last_modified)), None):
        candidate = pinned(spec.model_copy(update={"revision": revision}), None)
        with suppress(InputError):
            if describe(candidate).version == version:
                return candidate
    cause = f"is no longer version {version} on the hub. To take up the new one, run `shouldknow model use`."
    raise InputError(cause, path=spec.source)


def folder_of(spec: ModelSpec) -> Path:
    """Return the folder with the model's files, fetching them if it is on the hub."""
    if Path(spec.source).is_dir():
        return Path(spec.source)
    from huggingface_hub import snapshot_download

    patterns = [*_SETTINGS, _SAFE, *["*.py"] * spec.allow_remote_code]
    failure = "is not a folder here, and cannot be fetched from Hugging Face"
    with blaming(spec.source, failure=failure, remedy="Check the path or the name, and the connection."):
        folder = Path(
            snapshot_download(spec.source, revision=spec.revision, allow_patterns=patterns, ignore_patterns="*/*")
        )
        if spec.allow_pickle and not any(folder.glob(_SAFE)):
            snapshot_download(spec.source, revision=folder.name, allow_patterns=_PICKLED)
    return folder


def _weights(spec: ModelSpec, folder: Path) -> list[Path]:
    return list(folder.glob(_SAFE)) or list(folder.glob(_PICKLED)) * spec.allow_pickle


def _describe(spec: ModelSpec, folder: Path) -> ModelInfo:
    with blaming(spec.source, remedy=_REMEDY):
        config = json.loads((folder / "config.json").read_bytes())
        # transformers leaves out the labels when they are its own defaults.
        names = config.get("id2label") or {str(n): f"LABEL_{n}" for n in range(config.get("num_labels") or 2)}
        labels = [names[str(number)] for number in range(len(names)) if str(number) in names]
    weights = _weights(spec, folder)
    if not any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ()):
        cause = "is not a sequence classifier. To train one on it, give it to `shouldknow train --encoder`."
    elif config.get("problem_type") in ("regression", "multi_label_classification"):
        cause = "does not choose one label for a text. Give a single-label classifier."
    elif len(labels) < len(names):
        cause = f'"id2label" in config.json must map 0, 1 and so on to labels, counting from 0. It has {names}.'
    elif not weights:
        cause = "has no safetensors weights. If it has pickled ones that you trust, add --allow-pickle."
    else:
        settings = {file for pattern in _SETTINGS for file in folder.glob(pattern)}
        info = identify(spec, labels, [*weights, *settings])
        return replace(info, training_texts=Card.read(folder).training_texts) if (folder / CARD).exists() else info
    raise InputError(cause, path=spec.source)
