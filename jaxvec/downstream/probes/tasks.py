"""What the one training loop needs from a task."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from flax import linen as nn

from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes.classifier import Classifying
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.downstream.probes.parser import Parsing
from jaxvec.downstream.probes.tagger import Tagging
from jaxvec.vectors.space import Vectors


class Task(Protocol):
    """Made by `of(options, vectors, train)`, or again from its `options` and `facts`."""

    @property
    def options(self) -> ProbeOptions: ...

    @property
    def facts(self) -> dict[str, Any]:
        """What it took from the training text, such as the labels, as JSON values."""

    @property
    def network(self) -> nn.Module:
        """Called with a batch and a key for dropout, it gives the loss."""

    def rows_used(self, vectors: Vectors, sentences: Sequence[Sentence], /) -> np.ndarray:
        """The rows of the vectors that the sentences need, and -1 for words that have none."""

    def inputs(self, vectors: Vectors, sentences: Sequence[Sentence], /) -> Any:
        """Its `covered` counts the words or texts that have a vector, and all of them."""

    def targets(self, train: Sequence[Sentence], /) -> Any: ...

    def batches(self, inputs: Any, targets: Any, generator: np.random.Generator, /) -> Iterator:
        """One epoch."""

    def predict(
        self, weights: Any, inputs: Any, sentences: Sequence[Sentence], /
    ) -> list[Sentence]:
        """The sentences, with what this task predicts in place of what they had."""


TASKS: dict[str, Any] = {"ner": Tagging, "pos": Tagging, "parse": Parsing, "classify": Classifying}
