"""Keeps counted matrices for later runs. A folder gets its name only once it is whole."""

import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import filelock
from scipy.sparse import csr_array

from jaxvec._io import checksums, files, owned, signals
from jaxvec.config.runtime import CacheOptions
from jaxvec.data import cells
from jaxvec.data.cells import Cells
from jaxvec.data.counting import Budget
from jaxvec.errors import JaxvecError

_ENTRY = re.compile(r"([0-9a-f]{64})(\.partial)?")


def cached(
    digest: str,
    shape: tuple[int, int],
    runs: Callable[[Budget], Iterable[csr_array]],
    cap: float | None,
    options: CacheOptions,
) -> tuple[Cells, bool]:
    """The matrix named `digest`, and whether it was there. If not, it is the sum of `runs`."""
    root = files.cache_folder(options.cache_dir) / owned.CACHED_COUNTS
    entry = root / digest
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)  # Counts tell much about a text.
        with _lock(entry):  # A second process waits here, and then finds the matrix.
            with suppress(OSError, ValueError):  # What is absent or damaged is counted again.
                checksums.check_all(entry)
                os.utime(entry)
                return Cells.open(entry, *shape), True
            _trim(root, options.cache_gb * 1e9)
            budget = Budget(options.memory_gb * 1e9)
            _build(entry, shape, runs(budget), cap, budget.threads)
            return Cells.open(entry, *shape), False
    except OSError as error:
        raise JaxvecError(
            f"Cannot store the counts in {root}: {error.strerror or error}. "
            "Make room there, or name another folder with --cache_dir."
        ) from error


def _lock(entry: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(entry.with_suffix(".lock"))


def _build(
    entry: Path, shape: tuple[int, int], runs: Iterable[csr_array], cap: float | None, threads: int
) -> None:
    partial = entry.with_suffix(".partial")
    for damaged in entry, partial:
        shutil.rmtree(damaged, ignore_errors=True)
    partial.mkdir()
    with signals.cleaning(lambda: shutil.rmtree(partial, ignore_errors=True)):
        if not cells.write(whole := partial / "runs", runs):
            raise JaxvecError("No two words occur together. Use more text, or --sample=0.")
        spilled = Cells.open(whole, *shape)
        if cap or len(spilled.starts) > shape[0] + 1:
            cells.write(whole := partial / "sum", cells.merged(spilled, shape[0], cap, threads))
        del spilled  # Windows renames no folder whose files are mapped.
        checksums.write_all(whole)
        whole.rename(entry)


def _trim(root: Path, room: float) -> None:
    """Drops what killed runs left, and the matrices longest unused beyond `room` bytes."""
    entries = []
    for entry in (each for each in root.iterdir() if _ENTRY.fullmatch(each.name)):
        with suppress(FileNotFoundError):  # Another process may be trimming too.
            size = sum(path.stat().st_size for path in entry.iterdir())
            entries.append((entry.stat().st_mtime, size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        room -= size
        if room < 0 or entry.suffix:
            with suppress(filelock.Timeout), _lock(entry).acquire(blocking=False):
                shutil.rmtree(entry, ignore_errors=True)
