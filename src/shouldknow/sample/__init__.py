"""The demo's data. A language model wrote and labelled it, and no published figure comes from it."""

from shouldknow.sample.datasets import (
    PROJECT_FILE,
    REVIEWS_FILE,
    evaluation_sample,
    pool_sample,
    review_sample,
    training_sample,
    work_sample,
)

__all__ = [
    "PROJECT_FILE",
    "REVIEWS_FILE",
    "evaluation_sample",
    "pool_sample",
    "review_sample",
    "training_sample",
    "work_sample",
]
