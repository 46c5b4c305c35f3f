"""Turns what a model gives into the `Vectors` of a run."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxvec.config.runtime import RUNTIME
from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.models.base import Result
from jaxvec.runs.pretrained import Pretrained
from jaxvec.runs.reading import Run
from jaxvec.vectors.space import Vectors
from jaxvec.vectors.trained import Trained

if TYPE_CHECKING:
    from jaxvec.training.params import Structure


def make_vectors(
    run: Run, source: Any, result: Result, history: Sequence[dict[str, Any]], params: Any = None
) -> Vectors:
    """`source` is the corpus or its counts, and `params` are a trained model's, as plain arrays."""
    known = result.terms or source.vocabulary
    words, arrays = (
        known.words,
        {"vectors": result.vectors, "counts": known.counts, **result.arrays},
    )
    if run.pretrained:
        words, arrays = _with_absent_words(known, arrays, run.pretrained)
    options = {
        name: value for name, value in run.config.applicable().items() if name not in RUNTIME
    }
    trained = Trained(
        options, arrays.get, source.phrases, partial(list, history), partial(_identity, params)
    )
    return Vectors.unchecked(words, arrays["vectors"], run.tokenizer, trained)


def with_structure(vectors: Vectors, structure: "Structure") -> Vectors:
    """A stored run's vectors, whose `params` are again the pytree of the model's `init`."""
    assert vectors.trained
    if (nested := vectors.trained.params()) is None:
        return vectors
    stored = type(structure).of(nested)
    params = structure.join(stored.split(nested)[1])
    trained = vectors.trained._replace(params=partial(_identity, params))
    return Vectors.unchecked(vectors.words, vectors.matrix, vectors.tokenizer, trained)


def _identity(params: Any) -> Any:
    """Unlike a lambda, this lets a process pool send the vectors back."""
    return params


def _with_absent_words(
    known: Vocabulary, arrays: dict[str, Any], pretrained: Pretrained
) -> tuple[list, dict[str, Any]]:
    """The earlier words that the corpus lacks follow its own, as they were and with no count."""
    rows = pretrained.absent(known.words)
    earlier = {
        "vectors": pretrained.vectors.matrix,
        "contexts": pretrained.contexts,
        "biases": pretrained.biases,
        "counts": None,
    }

    def longer(own: np.ndarray, old: np.ndarray | None) -> np.ndarray:
        more = np.zeros((len(rows), *own.shape[1:]), own.dtype) if old is None else old[rows]
        return np.concatenate([own, more], dtype=own.dtype)

    arrays = arrays | {
        name: longer(arrays[name], old) for name, old in earlier.items() if name in arrays
    }
    return known.words + pretrained.spelled_like(known.words, rows), arrays
