"""Arrays in files: scratch ones that are mapped, npy files and npz archives."""

import io
import mmap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from jaxvec._io import files


def mapped(parts: Iterable[np.ndarray], width: int, scratch: Path | None) -> np.ndarray:
    """Writes rows of int32 to a temporary file, and maps it."""
    with files.scratch_file(scratch) as file:
        file.writelines(each.ravel().data for each in parts)
        file.flush()
        flat = np.memmap(file, np.int32, "r") if file.tell() else np.zeros(0, np.int32)
        return np.asarray(flat).reshape(-1, width)


def page_out(array: Any) -> None:
    """Lets go of the pages of a mapped file that were read, so they count as no one's memory."""
    source = array
    while hasattr(source, "base"):
        source = source.base
    if isinstance(source, mmap.mmap) and hasattr(source, "madvise"):
        source.madvise(mmap.MADV_DONTNEED)


def write_npy(path: Path, array: np.ndarray) -> None:
    with files.writing(path) as stream:
        np.save(_Forward(stream), array)


def write_npz(path: Path, arrays: Mapping[str, Any]) -> None:
    with files.writing(path) as stream:
        np.savez(_Forward(stream), **arrays)


def write_sparse(path: Path, matrix: Any) -> None:
    from scipy.sparse import save_npz

    with files.writing(path) as stream:
        save_npz(stream, matrix, compressed=False)


class _Forward(io.RawIOBase):
    """Only writes.

    A compressed stream offers `seek` but cannot go backwards, and NumPy's own way of writing to a
    real file does not say why it failed.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        return self._stream.write(data)
