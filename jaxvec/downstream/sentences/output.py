"""Writes encoded text, in the format that the file is named as."""

from pathlib import Path
from typing import Any

from scipy import sparse

from jaxvec._io import files
from jaxvec._io.arrays import write_npy, write_npz, write_sparse
from jaxvec.errors import JaxvecError
from jaxvec.vectors.formats import fields, text
from jaxvec.vectors.search import dense

_SEPARATORS = {".txt": " ", ".tsv": "\t", ".csv": ","}
_MOST_DENSE = 2**28


def check(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in (suffixes := [".npy", ".npz", *_SEPARATORS]):
        raise JaxvecError(f"The name of the output must end in one of {', '.join(suffixes)}.")
    files.free(path, overwrite)


def write(path: Path, matrix: Any) -> None:
    suffix, is_sparse = path.suffix.lower(), sparse.issparse(matrix)
    if is_sparse and suffix != ".npz" and matrix.shape[0] * matrix.shape[1] > _MOST_DENSE:
        raise JaxvecError(f"These rows are sparse, of shape {matrix.shape}. Name the output .npz.")
    if suffix == ".npy":
        write_npy(path, dense(matrix))
    elif suffix == ".npz" and is_sparse:
        write_sparse(path, matrix)
    elif suffix == ".npz":
        write_npz(path, {"vectors": matrix})
    else:
        with files.writing(path) as stream:
            for _, band in fields.bands(matrix):
                stream.writelines(row + b"\n" for row in text.printed(band, _SEPARATORS[suffix]))
