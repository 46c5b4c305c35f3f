"""A run's folder: its record, metrics and vectors. `docs/formats.md` describes the files."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec import checksums, files, owned, signals
from jaxvec.arrays import write_npy, write_sparse
from jaxvec.errors import BusyError, JaxvecError
from jaxvec.tool_options import LoadOptions
from jaxvec.user_losses import BUILT_IN
from jaxvec.vectors.results import Results, undamaged
from jaxvec.vectors.space import Vectors
from jaxvec.vectors.trained import Trained

FORMAT_VERSION = 5

_LOCK = ".lock"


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
    results = Results(path, record)
    words, stored = results.json(owned.WORDS), record["options"]
    stored = stored | {"loss": stored["loss"] if stored.get("loss") in BUILT_IN else loss}
    trained = Trained(stored, results.array, results.json(owned.PHRASES) or ())
    matrix = results.array("vectors", len(words))
    vectors = Vectors.unchecked(words, matrix, record["tokenizer"], trained).first(chosen.limit)
    summed = record["options"].get("add_context", False)
    if chosen.table in (None, "sum" if summed else "word"):
        return vectors
    if (context_words := results.json(owned.CONTEXT_WORDS)) and chosen.table == "sum":
        raise JaxvecError(f"The contexts of {path} are not its words, so they have no sum.")
    if (contexts := results.array("contexts", len(context_words or words))) is None:
        raise JaxvecError(
            f"--table={chosen.table} needs context vectors, and {path} has none. Sparse models, "
            "skip-thought and the hierarchical softmax do not make them."
        )
    if context_words:
        return Vectors.unchecked(context_words, contexts).first(chosen.limit)
    matrix = contexts[: len(vectors)]
    if chosen.table != "context":
        matrix = vectors.matrix - matrix if summed else vectors.matrix + matrix
    return Vectors.unchecked(vectors.words, matrix, vectors.tokenizer, trained.of_text())


def read_rows(path: Path) -> list[dict[str, Any]]:
    """A file of JSON lines, less a last one that a kill cut short."""
    with undamaged(path.parent):
        return list(map(json.loads, path.read_bytes().split(b"\n")[:-1])) if path.exists() else []


def training_seconds(folder: Path, record: Mapping[str, Any]) -> float:
    """How long a finished run trained."""
    rows = read_rows(Results(folder, record).path(owned.METRICS) or folder / owned.METRICS)
    with undamaged(folder):
        if not rows:
            raise checksums.DamageError(f"{owned.METRICS} has no rows")
    return rows[-1]["seconds"]


def checkpoints_in(folder: Path) -> list[Path]:
    """Those that Orbax has finished, newest first."""
    whole = (path for path in folder.glob("*") if path.name.isdecimal())
    return sorted(whole, key=lambda path: -int(path.name))


def set_checkpoint_aside(path: Path) -> None:
    """Frees a damaged checkpoint's step, which Orbax would not write again."""
    path.rename(path.with_name(f"damaged-{path.name}-{uuid.uuid4().hex[:8]}"))


def standing(folder: Path) -> dict[str, Any] | None:
    """The record of the run in `folder`, if that is finished or can be resumed."""
    resumable = checkpoints_in(folder / owned.CHECKPOINTS)
    return read_record(folder) if finished(folder) or resumable else None


def finished(folder: Path) -> bool:
    return (folder / owned.VECTORS).exists() or (folder / owned.SPARSE_VECTORS).exists()


def read_record(folder: Path) -> dict[str, Any] | None:
    """What the run in `folder` recorded about itself, if there is one."""
    path = folder / owned.RECORD
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise JaxvecError(
            f"{path} is damaged, or is not a jaxvec run's. Choose another workdir."
        ) from error
    if newer:
        raise JaxvecError(f"{folder} was written by a newer jaxvec. Upgrade to open it.")
    with undamaged(folder):
        if record["format_version"] == 1:  # It did not tell chosen options from given ones.
            record["automatic"] = list(record["options"])
            record["tokenizer"] = record["options"].get("tokenizer")
        elif lacking := {"options", "automatic", "corpus", "tokenizer", "runtime"} - record.keys():
            raise checksums.DamageError(f"{owned.RECORD} has no {min(lacking)!r}")
    return record


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other processes from training in it."""
    import filelock

    if owned.is_sweep(folder):
        raise JaxvecError(f"{folder} holds a sweep. Choose another --workdir for a single run.")
    if owner := owned.owner(folder):
        raise JaxvecError(f"{folder} is part of {owner}. Choose another --workdir.")
    lock = filelock.FileLock(folder / _LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise BusyError(f"A run is training in {folder}. Choose another --workdir.") from error
    except OSError as error:
        raise JaxvecError(f"Cannot use --workdir={folder}: {error.strerror}.") from error
    try:
        taken = [name for name in owned.OF_RUN if (folder / name).exists()]
        if taken and owned.RECORD not in taken:
            raise JaxvecError(f"{folder} already has a {taken[0]}. Choose another --workdir.")
        read_record(folder)  # Refuses a stranger's.
        yield
    finally:
        lock.release()


def set_aside(folder: Path) -> None:
    """Moves what a failed run left behind to `unfinished/`."""
    if left := [name for name in owned.OF_RUN if (folder / name).exists()]:
        numbered = (folder / owned.UNFINISHED / str(number) for number in count(1))
        aside = next(each for each in numbered if not each.exists())
        aside.mkdir(parents=True)
        for name in left:
            (folder / name).rename(aside / name)


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    """A run that an earlier version began is this version's from here on."""
    own = {name: value for name, value in record.items() if name != "format_version"}
    with files.writing(folder / owned.RECORD) as stream:
        text = json.dumps({"format_version": FORMAT_VERSION, **own}, indent=2)
        stream.write(f"{text}\n".encode())


def write_flags(folder: Path, flags: list[str]) -> None:
    with files.writing(folder / owned.FLAGS) as stream:
        heading = f"# To repeat this run: jaxvec train --flagfile={owned.FLAGS} --workdir=NEW"
        stream.write("\n".join([heading, *flags, ""]).encode("utf-8", "surrogateescape"))


def write_json(path: Path, value: Any) -> None:
    with files.writing(path) as stream:
        stream.write(json.dumps(value).encode())


def finish(folder: Path, vectors: Vectors, arrays: Mapping[str, np.ndarray]) -> None:
    """Writes a run's results and their checksums. The vectors get their name last."""
    write_json(folder / owned.WORDS, vectors.words)
    if vectors.trained and vectors.trained.phrases:
        write_json(folder / owned.PHRASES, vectors.trained.phrases)
    for name, array in arrays.items():
        write_npy(folder / f"{name}.npy", array)
    last = owned.SPARSE_VECTORS if vectors.sparse else owned.VECTORS
    waiting = folder / f".{last}"
    paths = {name: folder / name for name in (*owned.RESULTS, owned.RECORD, owned.METRICS)}
    paths[last] = waiting
    with signals.cleaning(lambda: files.remove(waiting)):
        (write_sparse if vectors.sparse else write_npy)(waiting, vectors.matrix)
        checksums.write(folder, {name: path for name, path in paths.items() if path.exists()})
        waiting.replace(folder / last)
