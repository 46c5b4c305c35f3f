"""One recipe a family of models: it chooses the unset options, builds the parts and runs them.

Each has `resolve(config, data)`, which fills in every None that applies, and `fit(config, data,
job)`. `data` is the encoded corpus, or its co-occurrence matrix for the models that count.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from jaxvec.config.runtime import INCIDENTAL
from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.runs.config import Config
from jaxvec.runs.pretrained import Earlier
from jaxvec.vectors.space import Vectors
from jaxvec.vectors.trained import Trained


class Job(NamedTuple):
    folder: Path | None  # The workdir, if there is one.
    leader: bool  # Of several processes, only one writes.
    tokenizer: str | None
    earlier: Earlier | None  # What --init_from names.
    phrases: Sequence = ()  # Those of the corpus, once it is read.
    scorer: Callable | None = None  # Makes what scores the tables while they train.

    @property
    def output(self) -> Path | None:
        return self.folder if self.leader else None


class Fitted(NamedTuple):
    vectors: Any  # [V, d], dense or sparse
    contexts: np.ndarray | None = None
    biases: np.ndarray | None = None  # [V, 2] as a word and as a context
    then_raise: BaseException | None = None  # What has to wait until the vectors are written.
    more: Mapping[str, np.ndarray] = MappingProxyType({})  # Other arrays to keep, by name.
    terms: Vocabulary | None = None  # What the vectors are of, if not of the corpus's words.

    def arrays(self, known: Vocabulary) -> dict[str, Any]:
        """By their names in a workdir."""
        usual = {"counts": known.counts, "contexts": self.contexts, "biases": self.biases}
        return {name: each for name, each in usual.items() if each is not None} | {**self.more}

    def result(self, config: Config, known: Vocabulary, job: Job) -> Vectors:
        options = {n: value for n, value in config.applicable().items() if n not in INCIDENTAL}
        arrays = {"vectors": self.vectors, **self.arrays(known)}
        return Vectors.unchecked(
            known.words, self.vectors, job.tokenizer, Trained(options, arrays.get, job.phrases)
        )

    @classmethod
    def of(
        cls,
        config: Config,
        words: np.ndarray,
        contexts: np.ndarray,
        biases: np.ndarray | None = None,
    ) -> "Fitted":
        return cls(words + contexts if config.model.add_context else words, contexts, biases)
