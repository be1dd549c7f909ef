"""Finding flipped gold labels: ours against the crowd's majority and cleanlab's CROWDLAB."""

from dataclasses import replace

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold

from benchmarks import conll04
from benchmarks.printing import print_table
from shouldknow.analysis.assessment import Assessment, assess
from shouldknow.analysis.core.options import AnalysisOptions
from shouldknow.analysis.core.records import NO_RELATION, Dataset, Explanation, Instance
from shouldknow.analysis.crowd.aggregation import CrowdSkills
from shouldknow.analysis.io.formats.datasets import read_data
from shouldknow.analysis.label_quality.posterior import LabelModel

FLIPPED = 0.1


def explain_out_of_fold(instances: list[Instance]) -> list[Explanation]:
    """A linear model on words, trained on the flipped labels of other folds. Its weights are its exact explanation."""
    counter = CountVectorizer(analyzer=lambda instance: [word.lower() for word in instance.words])
    table = TfidfTransformer(sublinear_tf=True).fit_transform(counter.fit_transform(instances))
    gold, found = np.array([instance.label for instance in instances]), {}
    for train, test in KFold(5, shuffle=True, random_state=0).split(gold):
        model = LogisticRegression(C=10, solver="liblinear").fit(table[train], gold[train])
        labels = model.classes_.tolist()
        for n, row in zip(test, model.predict_proba(table[test]), strict=True):
            terms = table[n].toarray()[0] * model.coef_[0] * (1 if row.argmax() else -1)
            weights = tuple(terms[[counter.vocabulary_[word.lower()] for word in instances[n].words]].tolist())
            found[n] = Explanation(instances[n].id, labels[row.argmax()], weights, dict(zip(labels, row, strict=True)))
    return [found[n] for n in range(len(instances))]


def crowdlab(dataset: Dataset, instances: list[Instance], explanations: list[Explanation]) -> dict[str, np.ndarray]:
    """Two readings of CROWDLAB. It knows only the model's labels, so other answers are left out."""
    labels = list(explanations[0].probabilities)
    votes = [[j for j in dataset.judgments_of(i.id) if j.label in labels] for i in instances]
    # Where nobody is named twice, CROWDLAB could learn nothing of anyone: it gets a first, second and third reader.
    named = len({j.annotator for j in dataset.judgments}) < len(dataset.judgments)
    table = pd.DataFrame(
        [{j.annotator if named else str(n): labels.index(j.label) for n, j in enumerate(own)} for own in votes]
    )
    gold = np.array([labels.index(instance.label) for instance in instances])
    probabilities = np.array([list(explanation.probabilities.values()) for explanation in explanations])
    options = {"verbose": False, "return_annotator_stats": False}
    joint = get_label_quality_multiannotator(table.assign(gold=gold), probabilities, **options)
    voted = table.notna().any(axis=1).to_numpy()
    crowd = get_label_quality_multiannotator(table[voted].reset_index(drop=True), probabilities[voted], **options)
    apart = 1 - probabilities[np.arange(len(gold)), gold]
    apart[voted] = 1 - crowd_belief(crowd["label_quality"], gold[voted])
    return {
        "CROWDLAB, gold as one more annotator": 1
        - joint["detailed_label_quality"]["quality_annotator_gold"].to_numpy(),
        "CROWDLAB, consensus against gold": apart,
    }


def crowd_belief(consensus: pd.DataFrame, gold: np.ndarray) -> np.ndarray:
    quality = consensus["consensus_quality_score"].to_numpy()
    return np.where(consensus["consensus_label"].to_numpy() == gold, quality, 1 - quality)


def doubts(items: list[Assessment]) -> list[float]:
    return [chance for _, chance in LabelModel.fit(items, NO_RELATION).doubts(items)]


def trial(dataset: Dataset, seed: int) -> dict[str, float]:
    instances = [i for i in dataset.instances if i.label and dataset.judgments_of(i.id)]
    first, second = sorted({instance.label for instance in instances})
    flipped = np.random.default_rng(seed).permutation(len(instances)) < round(FLIPPED * len(instances))
    other = {first: second, second: first}
    instances = [replace(i, label=other[i.label]) if flip else i for i, flip in zip(instances, flipped, strict=True)]
    explanations = explain_out_of_fold(instances)
    items = [
        assess(i, dataset.judgments_of(i.id), e, options=AnalysisOptions(), skills=CrowdSkills())
        for i, e in zip(instances, explanations, strict=True)
    ]
    votes = [(item.consensus.votes, item.instance.label) for item in items]
    scores = {
        "The majority is against gold": [item.instance.label not in item.consensus.top_labels for item in items],
        "The majority, by its margin": [(v.get(other[g], 0) - v.get(g, 0)) / sum(v.values()) for v, g in votes],
        **crowdlab(dataset, instances, explanations),
        "Ours without the model": doubts([replace(i, explanation=None) for i in items]),
        "Ours": doubts(items),
    }
    return {name: average_precision_score(flipped, score) for name, score in scores.items()}


def main() -> None:
    parser = conll04.parser(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(5)))
    arguments = parser.parse_args()
    for name in ("sst", "yelp_hat"):
        dataset = read_data(arguments.data / "multi-annotator" / f"{name}.jsonl")
        table = pd.DataFrame([trial(dataset, seed) for seed in arguments.seeds])
        rows = [(m, table[m].mean(), table[m].std(), int((table["Ours"] >= table[m] - 1e-9).sum())) for m in table]
        print_table((name, "Average precision", "SD", f"Draws of {len(table)} where ours is no lower"), rows)


if __name__ == "__main__":
    main()
