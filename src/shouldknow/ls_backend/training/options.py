"""The settings of a training run."""

from dataclasses import dataclass
from pathlib import Path

from shouldknow.ls_backend.models.card import Architecture, ModelLabelled
from shouldknow.ls_backend.models.spec import ModelSpec

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    negative_label: str
    """The class that micro-F1 leaves out, that takes turns when plentiful, and that has no rationale."""
    architecture: Architecture = Architecture.ENCODER
    encoder: str = DEFAULT_ENCODER
    """A Hugging Face name or folder."""
    vectors: Path | None = None
    """Word vectors for `pa-lstm` and `lei`, in GloVe's format. Without them it takes the encoder's input table."""
    start_from: Path | None = None
    """A folder from `train` to go on from. It decides the architecture and the encoder, and its labels stay."""
    start_labels: tuple[str, ...] = ()
    """Other names for all the labels of `start_from`, in its order."""
    classifier: ModelSpec | None = None
    """A Hugging Face classifier to go on from. The new folder is one too, with its head, labels and markers."""
    epochs: int | None = None
    """None takes the architecture's default."""
    max_steps: int | None = None
    """Ends training early, with the learning rate's schedule fitted to that."""
    learning_rate: float | None = None
    batch_size: int = 16
    word_dropout: float = 0.05
    """The share of words hidden in training, so that the unknown token is familiar when explainers use it."""
    rationale_weight: float = 1.0
    """The weight of the loss on the marked words, beside 1 for that on labels."""
    share: float | None = None
    """How much of a text `lei` and `pipeline` select. None takes as much as people marked."""
    model_labelled: ModelLabelled | None = None
    """Only recorded, on the card."""
    seed: int = 0
    allow_pickle: bool = False
    allow_remote_code: bool = False
