"""A run's state as Orbax checkpoints, the same on any number of devices."""

import logging
import zlib
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from jaxvec.errors import JaxvecError
from jaxvec.training.loop import State
from jaxvec.training.monitor import History
from jaxvec.training.step import Table


def save(folder: Path, state: State) -> None:
    """Adds a checkpoint, and keeps the one before."""
    tree = {name: {"values": table.values, **table.state} for name, table in state.tables.items()}
    history = np.array(jax.tree.leaves(state.history), np.float64)
    tree["run"] = {
        "round": np.array([state.round]),
        "history": history,
    }
    tree["run"]["crc32"] = np.array([_checksum(tree)])
    options = ocp.CheckpointManagerOptions(
        max_to_keep=2,
        create=False,
        cleanup_tmp_directories=True,
        enable_async_checkpointing=False,  # The caller has a thread of its own.
        multiprocessing_options=_alone(),
    )
    logging.getLogger("absl").addFilter(_is_no_traceback)
    try:
        folder.mkdir(exist_ok=True)
        with ocp.CheckpointManager(
            folder.resolve(), options=options, item_handlers=_handler()
        ) as manager:
            manager.save(state.round, args=ocp.args.PyTreeSave(tree), force=True)
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
        reason = str(error).splitlines()[0][:200]
        raise JaxvecError(f"Cannot write a checkpoint in {folder}: {reason}.") from error
    finally:
        logging.getLogger("absl").removeFilter(_is_no_traceback)


def _is_no_traceback(record: logging.LogRecord) -> bool:
    """Orbax logs a failed write in several threads, and then raises it too."""
    return not (record.exc_info and "orbax" in record.pathname)


def restore(path: Path) -> State | None:
    """A checkpoint's state, or None if it is damaged."""
    try:
        return _restore(path)
    except MemoryError:
        raise
    except Exception:  # Orbax and TensorStore fail on damage in too many ways to list.
        for file in filter(Path.is_file, path.rglob("*")):
            file.open("rb").close()  # What merely cannot be opened now is not damaged.
        return None


def _restore(path: Path) -> State:
    with ocp.Checkpointer(_handler(), multiprocessing_options=_alone()) as reader:
        tree = reader.restore(path.resolve() / "default")
    stored = tree["run"].pop("crc32").item()
    if stored != _checksum(tree):
        raise ValueError("The checksum differs.")
    run = tree.pop("run")
    history = jax.tree.unflatten(jax.tree.structure(History()), run["history"].tolist())
    tables = {name: Table(arrays.pop("values"), arrays) for name, arrays in tree.items()}
    return State(tables, run["round"].item(), history)


def _checksum(tree: Any) -> int:
    """Orbax would read a flipped bit in an array without a word."""
    checksum = 0
    for leaf in jax.tree.leaves(tree):
        checksum = zlib.crc32(np.ascontiguousarray(leaf).data, checksum)
    return checksum


def _handler() -> ocp.PyTreeCheckpointHandler:
    """Trained floats hardly compress, and the attempt would take a core from training."""
    return ocp.PyTreeCheckpointHandler(use_compression=False, multiprocessing_options=_alone())


def _alone() -> ocp.options.MultiprocessingOptions:
    """Every process holds the whole state when it saves or restores, so none waits for another."""
    own = jax.process_index()
    active = {own} if jax.process_count() > 1 else None
    return ocp.options.MultiprocessingOptions(primary_host=own, active_processes=active)
