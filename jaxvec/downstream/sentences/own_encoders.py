"""The encoders that are a model's own, and vocabulary expansion for one that reads any vectors."""

from typing import Any

import numpy as np

from jaxvec import models
from jaxvec.config import loading, user_losses
from jaxvec.data.text.lines import Lines
from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError
from jaxvec.vectors import stored
from jaxvec.vectors.space import Vectors


def encode(reader: Reader, text: Lines, encoder: str) -> np.ndarray:
    assert reader.vectors.trained
    flags, model = reader.vectors.trained.options, models.built_in(encoder)
    if getattr(model, "reads_any_vectors", False):
        return _from_vectors(model.configured(flags), reader, text)
    if reader.options.expand_from:
        raise JaxvecError(f"--expand_from does not apply with --encoder={encoder}. Leave it out.")
    if not flags["loss"]:
        raise JaxvecError("This run used a loss of your own. Give it again with --loss.")
    with loading.running([flags["loss"]]):
        own = user_losses.bound(flags["loss"], flags)
        learning: Any = model.configured({**flags, **({"loss_function": own} if own else {})})
        return learning.encode(reader.vectors, reader.known(text))


def _from_vectors(model: Any, reader: Reader, text: Lines) -> np.ndarray:
    rows = reader.rows(text)
    table, known = reader.vectors.matrix[reader.or_unknown(rows)], rows >= 0
    if reader.options.expand_from:
        expanded, found = _expanded(reader, text)
        table[found & ~known] = expanded[found & ~known]
        known |= found
    # Unknown words are read as in training, but alone they say nothing.
    usable = text.only(known[text.ids]).lengths > 0
    read = (known | (reader.or_unknown(rows) >= 0))[text.ids] & usable.repeat(text.lengths)
    vectors = Vectors.unchecked(text.words, table, trained=reader.vectors.trained)
    return model.encode(vectors, text.only(read))


def _expanded(reader: Reader, text: Lines) -> tuple[np.ndarray, np.ndarray]:
    """Other word vectors, through their least-squares map onto ours (Kiros et al. 2015, 2.2).

    Gives [words, d] vectors for the words of the text, and which of them have one.
    """
    other = Reader(stored.load(str(reader.options.expand_from)), reader.options)
    ours, theirs = reader.vectors, other.vectors
    shared = other.rows(text._replace(words=ours.words))
    if theirs.sparse or (shared >= 0).sum() < theirs.matrix.shape[1]:
        raise JaxvecError(
            "--expand_from needs dense vectors that share at least as many words with this run "
            f"as they have dimensions. They share {(shared >= 0).sum():,}."
        )
    mapping = np.linalg.lstsq(theirs.matrix[shared[shared >= 0]], ours.matrix[shared >= 0])[0]
    table, found = theirs.with_unseen(text.words, other.rows(text))
    return table @ mapping, found
