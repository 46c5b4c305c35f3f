"""One recipe a family of models: it chooses the unset options, builds the parts and runs them.

Each has `resolve(config, data)`, which fills in every None that applies, and `fit(config, data,
job)`. `data` is the encoded corpus, or its co-occurrence matrix for the models that count.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Job(NamedTuple):
    folder: Path | None  # The workdir, if there is one.
    log: Callable[[dict[str, Any]], None]  # Takes each row of metrics.


class Fitted(NamedTuple):
    words: Any  # [V, d], dense or sparse
    contexts: np.ndarray | None = None
    tables: Any = None  # For the checkpoint, if the model was trained.
