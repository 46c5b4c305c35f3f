"""Where a run's state comes from, and where it is saved. Orbax is slow, so it is imported late."""

from collections.abc import Callable
from pathlib import Path

from jaxvec._io import owned, progress
from jaxvec.errors import JaxvecError
from jaxvec.recipes import Job
from jaxvec.runs import record, workdir
from jaxvec.runs.config import Config
from jaxvec.training import hosts
from jaxvec.training.loop import State


def writer(job: Job) -> Callable[[State], None]:
    def write(state: State) -> None:
        if not job.output:
            return
        folder = job.output / owned.CHECKPOINTS
        try:
            from jaxvec.training import checkpoints

            checkpoints.save(folder, state)
        except Exception as error:  # Whatever Orbax raises, the caller may still save the vectors.
            reason = str(error).partition("\n")[0][:200] or type(error).__name__
            raise JaxvecError(f"Cannot write a checkpoint in {folder}: {reason}.") from error

    return write


def saved_state(config: Config, job: Job, digest: str) -> State | None:
    """The newest checkpoint that is whole, if any. All processes must find the same."""
    state, damaged = _newest(job.folder) if job.folder else (None, [])
    if config.hosts.several:
        runtime, watch = config.runtime, config.watch
        pace = runtime.devices, runtime.parallel, watch.scored, watch.score_every
        facts = {
            "flags": (record.options_of(config, ["init_from"]), pace),
            "corpus": digest,
            "loss or schedule": record.functions_of(config),
            "--init_from": job.earlier and job.earlier.digest(),
            "checkpoints": state and state.round,
        }
        hosts.agree(facts)
    for path in damaged if job.leader else ():
        workdir.set_checkpoint_aside(path)
        progress.say(f"{path} is damaged, so the run goes on from an earlier point.", True)
    return state


def _newest(folder: Path) -> tuple[State | None, list[Path]]:
    """Also gives the damaged checkpoints that are newer."""
    damaged: list[Path] = []
    for path in workdir.checkpoints_in(folder / owned.CHECKPOINTS):
        from jaxvec.training import checkpoints

        if found := checkpoints.restore(path):
            return found, damaged
        damaged.append(path)
    return None, damaged
