"""One way to turn text into vectors, a row for each line, with any model."""

import importlib
from typing import Any

from jaxvec._io import forks
from jaxvec.config.tools import EncodeOptions
from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError
from jaxvec.vectors.space import Vectors

AVERAGES = ("mean", "tfidf_mean", "sif")
_HOMES = {
    **dict.fromkeys(AVERAGES, "averages"),
    **dict.fromkeys(["ids", "one_hot", "bow", "tfidf"], "bags"),
    "doc2vec": "paragraphs",
    "skip_thought": "thoughts",
}
_ONLY = {"fit_on": ("tfidf_mean", "sif", "tfidf"), "expand_from": ("skip_thought",)}


def encode(vectors: Vectors, text: Any, **options: object) -> Any:
    """A float32 row for each line, whatever the other lines are. One with no known word gets zeros.

    Args:
      vectors: a run's, or any others.
      text: a path, or an iterable of strings or of token lists.
      **options: EncodeOptions.

    Returns:
      A NumPy array, or a SciPy CSR array from the sparse encoders and from sparse vectors.
    """
    chosen = EncodeOptions.of(options)
    if not isinstance(vectors, Vectors):
        raise JaxvecError("Give Vectors to encode with. jaxvec.load opens a path.")
    encoder, reader = encoder_of(vectors, chosen), Reader(vectors, chosen)
    if encoder in ("doc2vec", "skip_thought"):
        forks.refuse_inherited_jax()
    home = importlib.import_module(f"jaxvec.downstream.sentences.{_HOMES[encoder]}")
    return home.encode(reader, reader.lines(text), encoder)


def encoder_of(vectors: Vectors, options: EncodeOptions) -> str:
    """The one that was asked for, or else the run's own, if it goes with the other options."""
    model = vectors.trained.options.get("model") if vectors.trained else None
    encoder = options.encoder or (str(model) if model in _HOMES else "mean")
    if encoder in ("doc2vec", "skip_thought") and model != encoder:
        raise JaxvecError(f"--encoder={encoder} needs the whole run of --model={encoder}.")
    for name, encoders in _ONLY.items():
        if getattr(options, name) and encoder not in encoders:
            raise JaxvecError(f"--{name} does not apply with --encoder={encoder}. Leave it out.")
    return encoder
