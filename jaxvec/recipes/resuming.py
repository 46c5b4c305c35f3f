"""Where a run's state comes from, and where it is saved. Orbax is slow, so it is imported late."""

from collections.abc import Callable
from pathlib import Path

from jaxvec import progress, record
from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.recipes import Job
from jaxvec.training import hosts
from jaxvec.training.loop import State
from jaxvec.vectors import workdir


def writer(job: Job, program: int) -> Callable[[State], None]:
    def write(state: State) -> None:
        if job.output:
            from jaxvec.training import checkpoints

            checkpoints.save(job.output / workdir.CHECKPOINTS, state, program)

    return write


def saved_state(config: Config, job: Job, digest: str, program: int) -> State | None:
    """The newest checkpoint that is whole, if any. All processes must find the same."""
    state, damaged = _newest(job.folder, program) if job.folder else (None, [])
    if config.hosts.several:
        runtime, watch = config.runtime, config.watch
        pace = runtime.devices, runtime.parallel, watch.scored, watch.score_every
        facts = {
            "flags": (record.options_of(config, ["init_from"]), pace),
            "corpus": digest,
            "--init_from": job.earlier and job.earlier.digest(),
            "checkpoints": state and state.round,
        }
        hosts.agree(facts)
    for path in damaged if job.leader else ():
        workdir.set_checkpoint_aside(path)
        progress.say(f"{path} is damaged, so the run goes on from an earlier point.", True)
    return state


def _newest(folder: Path, program: int) -> tuple[State | None, list[Path]]:
    """Also gives the damaged checkpoints that are newer."""
    damaged: list[Path] = []
    for path in workdir.checkpoints_in(folder / workdir.CHECKPOINTS):
        from jaxvec.training import checkpoints

        if not (found := checkpoints.restore(path)):
            damaged.append(path)
        elif found[1] == program:
            return found[0], damaged
        else:
            raise JaxvecError(
                f"{folder} holds another run: its loss or schedule computed something else. "
                "Choose another --workdir."
            )
    return None, damaged
