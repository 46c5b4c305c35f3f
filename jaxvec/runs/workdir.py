"""Writes a run's folder. `vectors/stored.py` opens it, and `docs/formats.md` describes it."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec._io import checksums, files, owned, signals
from jaxvec._io.arrays import write_npy, write_npz, write_sparse
from jaxvec.errors import BusyError, JaxvecError
from jaxvec.vectors.space import Vectors
from jaxvec.vectors.stored import FORMAT_VERSION, finished, read_record

_LOCK = ".lock"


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


def finish(folder: Path, vectors: Vectors) -> None:
    """Writes a run's results and their checksums. The vectors get their name last."""
    assert vectors.trained
    write_json(folder / owned.WORDS, vectors.words)
    if vectors.trained.phrases:
        write_json(folder / owned.PHRASES, vectors.trained.phrases)
    arrays = {n: each for n in owned.ARRAYS if (each := vectors.trained.array(n)) is not None}
    for name, array in arrays.items():
        write_npy(folder / f"{name}.npy", array)
    if (params := vectors.trained.params()) is not None:
        _write_params(folder, params, arrays | {"vectors": vectors.matrix})
    last = owned.SPARSE_VECTORS if vectors.sparse else owned.VECTORS
    waiting = folder / f".{last}"
    paths = {name: folder / name for name in (*owned.RESULTS, owned.RECORD, owned.METRICS)}
    paths[last] = waiting
    with signals.cleaning(lambda: files.remove(waiting)):
        (write_sparse if vectors.sparse else write_npy)(waiting, vectors.matrix)
        checksums.write(folder, {name: path for name, path in paths.items() if path.exists()})
        waiting.replace(folder / last)


def _write_params(folder: Path, params: Any, written: Mapping[str, np.ndarray]) -> None:
    """A parameter that is one of the `written` arrays is not stored again."""
    import jax

    own: dict[str, np.ndarray] = {}

    def named(node: Any) -> Any:
        if node is None:
            return None
        if isinstance(node, np.ndarray | np.generic):
            name = next((n for n, each in written.items() if each is node), f"array{len(own)}")
            if name not in written:
                own[name] = np.asarray(node)
            return name
        children, _ = jax.tree.flatten_with_path(node, lambda child: child is not node)
        if type(node) in (list, tuple):
            return [named(child) for _, child in children]
        return {jax.tree_util.keystr(path, simple=True): named(child) for path, child in children}

    write_json(folder / owned.PARAMS_TREE, named(params))
    if own:
        write_npz(folder / owned.PARAMS, own)
