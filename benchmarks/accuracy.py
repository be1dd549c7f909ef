"""Micro-F1 of both architectures on CoNLL04, with gold entities and all pairs of fitting types."""

from benchmarks import conll04
from shouldknow.analysis.metrics.classification import task_scores
from shouldknow.ls_backend.models.card import Architecture


def main() -> None:
    data = conll04.parser(__doc__).parse_args().data
    for architecture in (Architecture.ENCODER, Architecture.PA_LSTM):
        model = conll04.model(data, architecture)
        for name in ("dev", "test"):
            instances = conll04.split(data, name, negatives=True)
            print(architecture, name, task_scores(instances, model.labels, model.predict(instances)), flush=True)


if __name__ == "__main__":
    main()
