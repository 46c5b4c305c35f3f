"""NumPy archives with an array of words and a matrix, dense or in SciPy's layout for CSR."""

import json
from pathlib import Path
from typing import IO, Any

import numpy as np

from jaxvec._io.arrays import write_npz
from jaxvec.data.text.tokenizers import TOKENIZERS
from jaxvec.errors import JaxvecError
from jaxvec.vectors.space import Vectors
from jaxvec.vectors.trained import OF_TEXT, Trained

_VERSION = 1
_CSR = ("data", "indices", "indptr")


def write(vectors: Vectors, path: Path) -> None:
    kind = int if all(isinstance(word, int) for word in vectors.words) else str
    given = list(map(kind, vectors.words))
    words, matrix = np.array(given), vectors.matrix
    if words.dtype == object or words.tolist() != given or len(set(given)) < len(given):
        raise JaxvecError(
            "A word is repeated, ends in a zero byte or is an integer of over 64 bits, which an "
            "npz file cannot hold. Rename it."
        )
    arrays: dict[str, Any] = {"vectors": matrix}
    if vectors.sparse:
        arrays = {name: getattr(matrix, name) for name in (*_CSR, "shape")} | {"format": b"csr"}
    if known := vectors.trained and vectors.trained.of_text():
        own = {name: known.array(name) for name in OF_TEXT}
        arrays |= {name: each[: len(words)] for name, each in own.items() if each is not None}
        arrays["text"] = json.dumps([known.options, known.phrases])
    about = {"tokenizer": vectors.tokenizer or "", "jaxvec_format": _VERSION}
    write_npz(path, {"words": words, **arrays, **about})


def read(path: Path, stream: IO[bytes], limit: int | None) -> Vectors:
    stream.seek(0)
    try:
        with np.load(stream, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive}
        if arrays.get("jaxvec_format", 0) > _VERSION:
            raise ValueError("a newer jaxvec wrote it")
        words, matrix = _words(arrays), _matrix(arrays)
        trained = None
        if "text" in arrays and "jaxvec_format" in arrays:
            options, phrases = json.loads(str(arrays["text"]))
            trained = Trained(options, {name: arrays.get(name) for name in OF_TEXT}.get, phrases)
        if matrix.shape[0] != len(words) or not matrix.shape[1]:
            raise ValueError(f"it has {len(words):,} words and a matrix of shape {matrix.shape}")
    except (ValueError, KeyError, TypeError, MemoryError, RuntimeError) as error:
        raise JaxvecError(
            f"{path} is a zip archive, but no npz file of `words` and `vectors`: {error}. Pickled "
            "objects are never loaded, and a zipped text file must be unpacked first."
        ) from error
    tokenizer = str(arrays.get("tokenizer"))
    try:
        known = tokenizer if tokenizer in TOKENIZERS else None
        return Vectors(words[:limit], matrix[:limit], known, trained)
    except JaxvecError as error:
        raise JaxvecError(f"{path}: {error}") from error


def _only(arrays: dict[str, np.ndarray], name: str, ndim: int, kinds: str) -> np.ndarray:
    """The array called `name`, or else the only one that could be it."""
    fit = {n: each for n, each in arrays.items() if each.ndim == ndim and each.dtype.kind in kinds}
    if name not in fit and len(fit) != 1:
        raise ValueError(f"{len(fit)} of its arrays could be `{name}`")
    return fit[name] if name in fit else fit.popitem()[1]


def _words(arrays: dict[str, np.ndarray]) -> list:
    words = _only(arrays, "words", 1, "USiu" if "words" in arrays else "US")
    return (np.strings.decode(words, "utf-8") if words.dtype.kind == "S" else words).tolist()


def _matrix(arrays: dict[str, np.ndarray]) -> Any:
    if "indptr" not in arrays:
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(_only(arrays, "vectors", 2, "fiu"), np.float32)
    from scipy.sparse import csr_array

    matrix = csr_array(tuple(arrays[name] for name in _CSR), tuple(arrays["shape"]), np.float32)
    matrix.check_format()
    return matrix
