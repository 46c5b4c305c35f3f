"""The tables and their optimiser state, as an Orbax checkpoint."""

from pathlib import Path

import orbax.checkpoint as ocp

from jaxvec.errors import JaxvecError
from jaxvec.training.step import Tables


def save(folder: Path, step: int, tables: Tables) -> None:
    tree = {name: {"values": table.values, **table.state} for name, table in tables.items()}
    try:
        with ocp.CheckpointManager(folder.resolve()) as manager:
            manager.save(step, args=ocp.args.StandardSave(tree))
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
        reason = str(error).splitlines()[0][:200]
        raise JaxvecError(f"The vectors are saved, but not {folder}: {reason}") from error
