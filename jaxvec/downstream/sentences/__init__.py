"""One way to turn text into vectors, a row for each line, with any model."""

import importlib
from typing import Any

from jaxvec import models
from jaxvec._io import forks
from jaxvec.config.tools import EncodeOptions
from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError
from jaxvec.vectors.space import Vectors

AVERAGES = ("mean", "tfidf_mean", "sif")
_HOMES = {
    **dict.fromkeys(AVERAGES, "averages"),
    **dict.fromkeys(["ids", "one_hot", "bow", "tfidf"], "bags"),
    **dict.fromkeys(models.WITH_ENCODERS, "own_encoders"),
}
_ONLY = {"fit_on": ("tfidf_mean", "sif", "tfidf"), "expand_from": models.WITH_ENCODERS}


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
    encoder, reader = choose_encoder(vectors, chosen), Reader(vectors, chosen)
    if encoder in models.WITH_ENCODERS:
        forks.refuse_inherited_jax()
    home = importlib.import_module(f"jaxvec.downstream.sentences.{_HOMES[encoder]}")
    return home.encode(reader, reader.lines(text), encoder)


def choose_encoder(vectors: Vectors, options: EncodeOptions) -> str:
    """The one that was asked for, or else the run's own, if it goes with the other options."""
    model = vectors.trained.options.get("model") if vectors.trained else None
    refuse_unknown_encoder(options.encoder)
    encoder = options.encoder or (str(model) if model in list(_HOMES) else "mean")
    if encoder in models.WITH_ENCODERS and model != encoder:
        raise JaxvecError(f"--encoder={encoder} needs the whole run of --model={encoder}.")
    for name, encoders in _ONLY.items():
        if getattr(options, name) and encoder not in encoders:
            raise JaxvecError(f"--{name} does not apply with --encoder={encoder}. Leave it out.")
    return encoder


def refuse_unknown_encoder(name: str | None) -> None:
    if name is not None and name not in _HOMES:
        raise JaxvecError(f"--encoder must be one of {', '.join(_HOMES)}, not {name!r:.60}.")
