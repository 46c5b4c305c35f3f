"""One recipe a family of models: it chooses the unset options, builds the parts and runs them.

Each has `resolve(config, data)`, which fills in every None that applies, and `fit(config, data,
job)`. `data` is the encoded corpus, or its co-occurrence matrix for the models that count.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxvec.config import Config
from jaxvec.vectors.earlier import Earlier


class Job(NamedTuple):
    folder: Path | None  # The workdir, if there is one.
    leader: bool  # Of several processes, only one writes.
    tokenizer: str | None
    earlier: Earlier | None  # What --init_from names.

    @property
    def output(self) -> Path | None:
        return self.folder if self.leader else None


class Fitted(NamedTuple):
    vectors: Any  # [V, d], dense or sparse
    contexts: np.ndarray | None = None
    biases: np.ndarray | None = None  # [V, 2] as a word and as a context
    then_raise: BaseException | None = None  # What has to wait until the vectors are written.

    @classmethod
    def of(
        cls,
        config: Config,
        words: np.ndarray,
        contexts: np.ndarray,
        biases: np.ndarray | None = None,
    ) -> "Fitted":
        return cls(words + contexts if config.model.add_context else words, contexts, biases)
