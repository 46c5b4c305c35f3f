"""A run's state as Orbax checkpoints, the same on any number of devices."""

import json
import logging
import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import orbax.checkpoint as ocp

from jaxvec._io import checksums, owned
from jaxvec.errors import JaxvecError
from jaxvec.training.loop import Checkpoint
from jaxvec.training.monitor import History
from jaxvec.training.step import State, TableState


class Stored(NamedTuple):
    """What a checkpoint holds. Only the model knows the structure of the `others`."""

    tables: dict[str, TableState]
    others: list[np.ndarray]  # The leaves of the state besides its tables, flat.
    round: int
    history: History

    def checkpoint(self, like: State) -> Checkpoint:
        """Refuses arrays that do not fit `like`, the state at the start."""
        leaves, tree = jax.tree.flatten(like._replace(tables={}))
        sizes = [np.size(each) for each in leaves if np.size(each)], list(map(np.size, self.others))
        shapes = [jax.tree.map(np.shape, each) for each in (like.tables, self.tables)]
        if sizes[0] != sizes[1] or shapes[0] != shapes[1]:
            raise JaxvecError(
                "The checkpoint holds other arrays than this model and optimiser have. Resume "
                "with the code and the version of optax that wrote it, or choose another --workdir."
            )
        others = iter(self.others)
        leaves = [
            next(others).reshape(np.shape(each)) if np.size(each) else each for each in leaves
        ]
        state = jax.tree.unflatten(tree, leaves)._replace(tables=self.tables)
        return Checkpoint(state, self.round, self.history)


def save(folder: Path, checkpoint: Checkpoint) -> None:
    """Adds a checkpoint, and keeps the one before."""
    state = checkpoint.state
    tree = {_key(name): {"values": values, **rest} for name, (values, rest) in state.tables.items()}
    history = np.array(checkpoint.history.numbers(), np.float64)
    tree["run"] = {"round": np.array([checkpoint.round]), "history": history}
    others = (
        np.ravel(each) for each in jax.tree.leaves(state._replace(tables={})) if np.size(each)
    )
    tree["run"] |= {f"other{place}": each for place, each in enumerate(others)}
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
            manager.save(checkpoint.round, args=ocp.args.PyTreeSave(tree), force=True)
    finally:
        logging.getLogger("absl").removeFilter(_is_no_traceback)
    checksums.write_all(folder / str(checkpoint.round))


def _key(name: str) -> str:
    """A table's name, unless that is `run` or Orbax would take some of it for a path."""
    return (
        name if re.fullmatch(r"[A-Za-z]\w*", name) and name != "run" else f"_{name.encode().hex()}"
    )


def _name(key: str) -> str:
    return bytes.fromhex(key[1:]).decode() if key.startswith("_") else key


def _is_no_traceback(record: logging.LogRecord) -> bool:
    """Orbax logs a failed write in several threads, and then raises it too."""
    return not (record.exc_info and "orbax" in record.pathname)


def restore(path: Path) -> Stored | None:
    """A checkpoint's content, or None if its files are shown to be damaged."""
    try:
        return _restore(path)
    except checksums.DamageError:
        return None
    except MemoryError:
        raise
    except Exception as error:  # Orbax fails in the same ways on damage and on other troubles.
        if _is_damaged(path):
            return None
        raise JaxvecError(
            f"Cannot restore {path}, though no damage shows in its files ({error!r:.200}). Try "
            f"again, or with the orbax-checkpoint that wrote it: this is {ocp.__version__}. To go "
            "on from an earlier point, move that folder away."
        ) from error


def _is_damaged(path: Path) -> bool:
    """By its list of checksums. One from before 0.5 has none, and only its index can tell."""
    try:
        if (path / owned.CHECKSUMS).exists():
            checksums.check_all(path)
        else:
            json.loads((path / "default" / "_METADATA").read_bytes())
    except (ValueError, FileNotFoundError):
        return True
    return False


def _restore(path: Path) -> Stored:
    with ocp.Checkpointer(_handler(), multiprocessing_options=_alone()) as reader:
        tree = reader.restore(path.resolve() / "default")
    stored = tree["run"].pop("crc32").item()
    if stored != _checksum(tree):
        raise checksums.DamageError("the checksum of its arrays differs")
    run = tree.pop("run")
    history = History.of_numbers(run["history"].tolist())
    tables = {_name(key): TableState(arrays.pop("values"), arrays) for key, arrays in tree.items()}
    others = [run[f"other{place}"] for place in range(len(run) - 2)]
    return Stored(tables, others, run["round"].item(), history)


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
