"""A run's folder: its record, metrics and vectors. `docs/formats.md` describes the files."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec import files
from jaxvec.errors import JaxvecError
from jaxvec.vectors import formats
from jaxvec.vectors.space import Vectors

FORMAT_VERSION = 2

RECORD = "config.json"
METRICS = "metrics.jsonl"
CHECKPOINTS = "checkpoints"
WORDS = "words.json"
COUNTS = "counts.npy"
CONTEXTS = "contexts.npy"
VECTORS = "vectors.npy"  # Written after the other arrays: a run is finished once it exists.
SPARSE_VECTORS = "vectors.npz"  # In place of VECTORS.
_LOCK = ".lock"
_CONTENTS = (METRICS, CHECKPOINTS, WORDS, COUNTS, CONTEXTS, VECTORS, SPARSE_VECTORS, RECORD)


def load(path: files.PathLike) -> Vectors:
    """The vectors in a finished run's workdir, memory-mapped, or in a vector file."""
    path = files.path_of(path)
    if not path.is_dir():
        return formats.read(path)
    record = read_record(path)
    if record is None or not finished(path):
        raise JaxvecError(f"{path} holds no finished run. Give a workdir or a vector file.")
    try:
        words = json.loads((path / WORDS).read_bytes())
        if (path / SPARSE_VECTORS).exists():
            from scipy.sparse import load_npz

            matrix = load_npz(path / SPARSE_VECTORS)  # It allows no pickle.
            matrix.check_format()
        else:
            matrix = np.asarray(np.load(path / VECTORS, mmap_mode="r"))
        if matrix.ndim != 2 or matrix.shape[0] != len(words):
            raise ValueError(f"{len(words)} words, but vectors of shape {matrix.shape}")
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise JaxvecError(f"The run in {path} is damaged ({error}). Copy it again.") from error
    return Vectors(words, matrix, record["options"].get("tokenizer"))


def finished(folder: Path) -> bool:
    return (folder / VECTORS).exists() or (folder / SPARSE_VECTORS).exists()


def read_record(folder: Path) -> dict[str, Any] | None:
    """What the run in `folder` recorded about itself, if there is one."""
    path = folder / RECORD
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise JaxvecError(f"{path} is not a jaxvec run's. Choose another workdir.") from error
    if newer:
        raise JaxvecError(f"{folder} was written by a newer jaxvec. Upgrade to open it.")
    return record


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other processes from training in it."""
    import filelock

    lock = filelock.FileLock(folder / _LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise JaxvecError(f"A run is training in {folder}. Choose another --workdir.") from error
    except OSError as error:
        raise JaxvecError(f"Cannot use --workdir={folder}: {error.strerror}.") from error
    try:
        taken = [name for name in _CONTENTS if (folder / name).exists()]
        if taken and RECORD not in taken:
            raise JaxvecError(f"{folder} already has a {taken[0]}. Choose another --workdir.")
        yield
    finally:
        lock.release()


def start(folder: Path, record: Mapping[str, Any]) -> None:
    """Records a new run. What a failed one left behind is first moved to `unfinished/`."""
    if left := [name for name in _CONTENTS if (folder / name).exists()]:
        aside = next(
            each for n in count(1) if not (each := folder / "unfinished" / str(n)).exists()
        )
        aside.mkdir(parents=True)
        for name in left:
            (folder / name).rename(aside / name)
    with files.writing(folder / RECORD) as stream:
        text = json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2)
        stream.write(f"{text}\n".encode())


def append_metrics(folder: Path, metrics: Mapping[str, Any]) -> None:
    with (folder / METRICS).open("a", encoding="utf-8") as stream:
        stream.write(json.dumps(metrics) + "\n")


def finish(folder: Path, vectors: Vectors, counts: np.ndarray, contexts: np.ndarray | None) -> None:
    with files.writing(folder / WORDS) as stream:
        stream.write(json.dumps(vectors.words).encode())
    for name, array in (COUNTS, counts), (CONTEXTS, contexts):
        if array is not None:
            with files.writing(folder / name) as stream:
                np.save(stream, array)
    with files.writing(folder / (SPARSE_VECTORS if vectors.sparse else VECTORS)) as stream:
        if vectors.sparse:
            from scipy.sparse import save_npz

            save_npz(stream, vectors.matrix, compressed=False)
        else:
            np.save(stream, vectors.matrix)
