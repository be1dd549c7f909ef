"""The CPU time of training steps with the quick pass, and with the encoder's own."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import conll04
from shouldknow.analysis.core.records import NO_RELATION
from shouldknow.ls_backend.training import fitting, losses, passes
from shouldknow.ls_backend.training.options import TrainingOptions
from shouldknow.ls_backend.training.trainer import train

_STEPS = fitting._steps


def timed(*arguments: Any) -> Iterator[int]:
    started = time.process_time()
    yield from _STEPS(*arguments)
    print(f"{time.process_time() - started:.1f} CPU seconds")


if __name__ == "__main__":
    instances = conll04.split(conll04.parser(__doc__).parse_args().data, "dev", negatives=True)
    quick = passes.open_pass
    for name, forward, steps in (("warm-up", quick, 2), ("quick", quick, 20), ("plain", lambda network: None, 20)):
        print(name, end=": ")
        with (
            patch.object(losses, "open_pass", forward),
            patch.object(fitting, "_steps", timed),
            tempfile.TemporaryDirectory() as folder,
        ):
            train(instances, Path(folder), options=TrainingOptions(negative_label=NO_RELATION, max_steps=steps))
