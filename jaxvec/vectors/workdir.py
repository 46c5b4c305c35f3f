"""A run's folder: its record, metrics and vectors. `docs/formats.md` describes the files."""

import functools
import json
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec import files
from jaxvec.arrays import write_npy, write_sparse
from jaxvec.errors import BusyError, JaxvecError
from jaxvec.tool_options import LoadOptions
from jaxvec.user_losses import BUILT_IN
from jaxvec.vectors.space import Vectors
from jaxvec.vectors.trained import Trained

FORMAT_VERSION = 4

RECORD = "config.json"
FLAGS = "repeat.flags"
METRICS = "metrics.jsonl"
SCORES = "scores.jsonl"
TENSORBOARD = "tensorboard"
CHECKPOINTS = "checkpoints"
WORDS = "words.json"
COUNTS = "counts.npy"
CONTEXTS = "contexts.npy"
CONTEXT_WORDS = "context_words.json"  # Only where the contexts are not the words.
BIASES = "biases.npy"
VECTORS = "vectors.npy"  # Written after the other arrays: a run is finished once it exists.
SPARSE_VECTORS = "vectors.npz"  # In place of VECTORS.
PHRASES = "phrases.json"
_MORE = ("documents", "subwords", "buckets", "network", "idf")
_LOCK = ".lock"
_CONTENTS = (
    CHECKPOINTS,
    FLAGS,
    METRICS,
    SCORES,
    TENSORBOARD,
    WORDS,
    COUNTS,
    CONTEXTS,
    CONTEXT_WORDS,
    BIASES,
    PHRASES,
    *(f"{name}.npy" for name in _MORE),
    VECTORS,
    SPARSE_VECTORS,
    RECORD,
)


def load(path: files.PathLike, loss: Any = None, **options: object) -> Vectors:
    """A finished run's vectors, memory-mapped, or a vector file's. The keywords are LoadOptions.

    Code that a run names is never run, so doc2vec needs a user's own `loss` again to infer.
    """
    path, chosen = files.path_of(path), LoadOptions.of(options)
    if not path.is_dir():
        from jaxvec.vectors import formats  # Arrow would double the time of a query on a run.

        if chosen.table:
            raise JaxvecError(f"--table needs a run's workdir, and {path} is a file.")
        return formats.read(path, chosen.limit)
    record = read_record(path)
    if record is None or not finished(path):
        raise JaxvecError(f"{path} holds no finished run. Give a workdir or a vector file.")
    with _undamaged(path):
        words = json.loads((path / WORDS).read_bytes())
        phrases = json.loads((path / PHRASES).read_bytes()) if (path / PHRASES).exists() else ()
    stored = record["options"]
    stored = stored | {"loss": stored["loss"] if stored.get("loss") in BUILT_IN else loss}
    trained = Trained(stored, functools.partial(_named_array, path.absolute()), phrases)
    sparse = (path / SPARSE_VECTORS).exists()
    matrix = load_array(path, SPARSE_VECTORS if sparse else VECTORS, len(words))
    vectors = Vectors(words, matrix, record["tokenizer"], trained).first(chosen.limit)
    summed = record["options"].get("add_context", False)
    if chosen.table in (None, "sum" if summed else "word"):
        return vectors
    if paired := (path / CONTEXT_WORDS).exists():
        if chosen.table == "sum":
            raise JaxvecError(f"The contexts of {path} are not its words, so they have no sum.")
        with _undamaged(path):
            words = json.loads((path / CONTEXT_WORDS).read_bytes())
    if (contexts := load_array(path, CONTEXTS, len(words))) is None:
        raise JaxvecError(
            f"--table={chosen.table} needs context vectors, and {path} has none. Sparse models, "
            "skip-thought and the hierarchical softmax do not make them."
        )
    if paired:
        return Vectors(words, contexts).first(chosen.limit)
    matrix = contexts[: len(vectors)]
    if chosen.table != "context":
        matrix = vectors.matrix - matrix if summed else vectors.matrix + matrix
    return Vectors(vectors.words, matrix, vectors.tokenizer, trained.of_text())


def read_rows(path: Path) -> list[dict[str, Any]]:
    """A file of JSON lines, less a last one that a kill cut short."""
    with _undamaged(path.parent):
        return list(map(json.loads, path.read_bytes().split(b"\n")[:-1])) if path.exists() else []


def _named_array(folder: Path, name: str) -> np.ndarray | None:
    return load_array(folder, f"{name}.npy")


def load_array(folder: Path, name: str, words: int | None = None) -> Any:
    """One of a finished run's arrays, or None if it has none. It may need a row for each word."""
    if not (folder / name).exists():
        return None
    with _undamaged(folder):
        if name == SPARSE_VECTORS:
            from scipy.sparse import load_npz

            matrix = load_npz(folder / name)  # It allows no pickle.
            matrix.check_format()
        else:
            matrix = np.asarray(np.load(folder / name, mmap_mode="r"))
        if words is not None and (matrix.ndim != 2 or matrix.shape[0] != words):
            raise ValueError(f"{words} words, but {name} has shape {matrix.shape}")
    return matrix


@contextmanager
def _undamaged(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise JaxvecError(f"The run in {folder} is damaged ({error}). Copy it again.") from error


def checkpoints_in(folder: Path) -> list[Path]:
    """Those that Orbax has finished, newest first."""
    whole = (path for path in folder.glob("*") if path.name.isdecimal())
    return sorted(whole, key=lambda path: -int(path.name))


def set_checkpoint_aside(path: Path) -> None:
    """Frees a damaged checkpoint's step, which Orbax would not write again."""
    path.rename(path.with_name(f"damaged-{path.name}-{uuid.uuid4().hex[:8]}"))


def standing(folder: Path) -> dict[str, Any] | None:
    """The record of the run in `folder`, if that is finished or can be resumed."""
    return read_record(folder) if finished(folder) or checkpoints_in(folder / CHECKPOINTS) else None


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
    if record["format_version"] == 1:  # It did not tell chosen options from given ones.
        record["automatic"] = list(record["options"])
        record["tokenizer"] = record["options"].get("tokenizer")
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
        raise BusyError(f"A run is training in {folder}. Choose another --workdir.") from error
    except OSError as error:
        raise JaxvecError(f"Cannot use --workdir={folder}: {error.strerror}.") from error
    try:
        taken = [name for name in _CONTENTS if (folder / name).exists()]
        if taken and RECORD not in taken:
            raise JaxvecError(f"{folder} already has a {taken[0]}. Choose another --workdir.")
        read_record(folder)  # Refuses a stranger's.
        yield
    finally:
        lock.release()


def set_aside(folder: Path) -> None:
    """Moves what a failed run left behind to `unfinished/`."""
    if left := [name for name in _CONTENTS if (folder / name).exists()]:
        aside = next(
            each for n in count(1) if not (each := folder / "unfinished" / str(n)).exists()
        )
        aside.mkdir(parents=True)
        for name in left:
            (folder / name).rename(aside / name)


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    with files.writing(folder / RECORD) as stream:
        text = json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2)
        stream.write(f"{text}\n".encode())


def write_flags(folder: Path, flags: list[str]) -> None:
    with files.writing(folder / FLAGS) as stream:
        heading = f"# To repeat this run: jaxvec train --flagfile={FLAGS} --workdir=NEW"
        stream.write("\n".join([heading, *flags, ""]).encode("utf-8", "surrogateescape"))


def write_json(path: Path, value: Any) -> None:
    with files.writing(path) as stream:
        stream.write(json.dumps(value).encode())


def finish(folder: Path, vectors: Vectors, arrays: Mapping[str, np.ndarray]) -> None:
    write_json(folder / WORDS, vectors.words)
    if vectors.trained and vectors.trained.phrases:
        write_json(folder / PHRASES, vectors.trained.phrases)
    for name, array in arrays.items():
        write_npy(folder / f"{name}.npy", array)
    if vectors.sparse:
        write_sparse(folder / SPARSE_VECTORS, vectors.matrix)
    else:
        write_npy(folder / VECTORS, vectors.matrix)
