"""Micro-F1 of both architectures on CoNLL04, with gold entities and all pairs of fitting types."""

from benchmarks import conll04
from shouldknow.analysis.core.records import NO_RELATION
from shouldknow.analysis.metrics.classification import micro_scores, most_probable
from shouldknow.ls_backend.models.card import Architecture


def main() -> None:
    data = conll04.parser(__doc__).parse_args().data
    for architecture in (Architecture.ENCODER, Architecture.PA_LSTM):
        model = conll04.model(data, architecture)
        for name in ("dev", "test"):
            instances = conll04.split(data, name, negatives=True)
            said = most_probable(model.labels, model.predict(instances))
            print(
                architecture,
                name,
                micro_scores([i.label for i in instances], said, negative_label=NO_RELATION),
                flush=True,
            )


if __name__ == "__main__":
    main()
