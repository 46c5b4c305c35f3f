"""The tables and their optimiser state, as an Orbax checkpoint."""

from pathlib import Path

import orbax.checkpoint as ocp

from jaxvec.training.step import Tables


def save(folder: Path, step: int, tables: Tables) -> None:
    tree = {name: {"values": table.values, **table.state} for name, table in tables.items()}
    with ocp.CheckpointManager(folder.resolve()) as manager:
        manager.save(step, args=ocp.args.StandardSave(tree))
