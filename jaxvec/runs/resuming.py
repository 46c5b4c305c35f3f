"""Where a run's state comes from, and where it is saved. Orbax is slow, so it is imported late."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from jaxvec._io import owned, progress
from jaxvec.errors import JaxvecError
from jaxvec.runs import record, workdir
from jaxvec.runs.reading import Run
from jaxvec.runs.trainer import Trainer
from jaxvec.training import hosts
from jaxvec.training.loop import Checkpoint
from jaxvec.training.step import State

if TYPE_CHECKING:
    from jaxvec.training.checkpoints import Stored


def writer(run: Run) -> Callable[[Checkpoint], None]:
    def write(checkpoint: Checkpoint) -> None:
        if not run.output:
            return
        folder = run.output / owned.CHECKPOINTS
        try:
            from jaxvec.training import checkpoints

            checkpoints.save(folder, checkpoint)
        except Exception as error:  # Whatever Orbax raises, the caller may still save the vectors.
            reason = str(error).partition("\n")[0][:200] or type(error).__name__
            raise JaxvecError(f"Cannot write a checkpoint in {folder}: {reason}.") from error

    return write


def first_checkpoint(
    trainer: Trainer, start: State, programs: tuple[str, ...] | None
) -> Checkpoint:
    """The newest checkpoint that is whole, or else the `start`. All processes must find the same.

    `programs` are digests of the user's code.
    """
    run, config = trainer.run, trainer.config
    found, damaged = _newest(run.folder) if run.folder else (None, [])
    if config.hosts.several:
        runtime, watch = config.runtime, config.watch
        pace = runtime.devices, runtime.parallel, watch.pauses, watch.score_every
        facts = {
            "flags": (record.recorded_options(config, ["init_from"]), pace),
            "corpus": trainer.data.source.digest,
            "model, loss or other code of yours": programs,
            "--init_from": run.pretrained and run.pretrained.digest(),
            "checkpoints": found and found.round,
        }
        hosts.agree(facts)
    for path in damaged if run.leader else ():
        workdir.set_checkpoint_aside(path)
        progress.say(f"{path} is damaged, so the run goes on from an earlier point.", True)
    return _migrated(trainer, found, start).checkpoint(start) if found else Checkpoint(start)


def _migrated(trainer: Trainer, found: "Stored", start: State) -> "Stored":
    """Up to workdir format 5, dense parameters lay flat in a table of their own."""
    tables = trainer.model.migrate(found.tables)
    if found.others or not start.dense or len(flat := tables.keys() - start.tables.keys()) != 1:
        return found._replace(tables=tables)
    values, opt_state = tables.pop(flat.pop())
    names = [name for name in trainer.learner.structure.names if name in start.dense]
    cuts = np.cumsum([start.dense[name].size for name in names])

    def leaves(array: np.ndarray) -> list[np.ndarray]:
        return np.split(array.ravel(), cuts)[:-1]

    adam = dict(start.dense_opt_state)
    if "steps" in opt_state:  # Under another optimiser, Adam starts afresh.
        kept = [
            np.int32(opt_state["steps"].max()),
            *leaves(opt_state["first"]),
            *leaves(opt_state["second"]),
        ]
        adam = dict(zip(sorted(adam, key=lambda key: (len(key), key)), kept, strict=True))
    dense = dict(zip(names, leaves(values), strict=True))
    others = [each[key] for each in (dense, adam) for key in sorted(each)]
    return found._replace(tables=tables, others=list(map(np.ravel, others)))


def _newest(folder: Path) -> tuple["Stored | None", list[Path]]:
    """Also gives the damaged checkpoints that are newer."""
    damaged: list[Path] = []
    for path in workdir.checkpoints_in(folder / owned.CHECKPOINTS):
        from jaxvec.training import checkpoints

        if found := checkpoints.restore(path):
            return found, damaged
        damaged.append(path)
    return None, damaged
