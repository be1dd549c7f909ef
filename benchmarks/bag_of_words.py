"""TF-IDF and logistic regression as users build it: blind to word order, negation and entities."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from shouldknow.analysis.core.answers import unexplained
from shouldknow.analysis.core.records import Explanation, Instance


class BagOfWords:
    def __init__(self, instances: Sequence[Instance]) -> None:
        self.pipeline = make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression(C=4, max_iter=300))
        self.pipeline.fit([i.text for i in instances], [i.label for i in instances])
        self.labels = tuple(self.pipeline.classes_.tolist())

    def predict(self, instances: Sequence[Instance]) -> np.ndarray:
        return self.pipeline.predict_proba([instance.text for instance in instances])

    def explain(self, instances: Sequence[Instance]) -> dict[str, Explanation]:
        """Each word's own part in the logit of the predicted class."""
        vectoriser, regression = self.pipeline
        weights = regression.coef_ if len(self.labels) > 2 else np.vstack([-regression.coef_, regression.coef_])
        found = {}
        for (i, said), row in zip(
            unexplained(self, instances), vectoriser.transform([i.text for i in instances]), strict=True
        ):
            parts = dict(zip(row.indices, row.data * weights[self.labels.index(said.label), row.indices], strict=True))
            own = (parts.get(vectoriser.vocabulary_.get(word.lower()), 0.0) for word in i.words)
            found[i.id] = Explanation(i.id, said.label, tuple(map(float, own)), said.probabilities)
        return found
