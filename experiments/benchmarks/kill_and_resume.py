"""Kills a run at random moments, and compares its end with that of an unbroken one.

    python experiments/benchmarks/kill_and_resume.py --corpus=enwiki-17m.txt.xz --tokens=4000000

Every second kill waits until a checkpoint is being written. `docs/scaling.md` has the result.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from absl import flags
from measuring import FLAGS, cost, jaxvec_command, run, write_tokens

from jaxvec._io import owned

flags.DEFINE_list("models", ["skipgram", "glove"], "The models to run.")
flags.DEFINE_integer("kills", 20, "Of each model's run.")


def written(folder: Path, pattern: str, since: float) -> bool:
    try:
        return any(path.stat().st_mtime > since for path in folder.glob(pattern))
    except FileNotFoundError:  # The run has just renamed it.
        return False


def kill_once(command: list[str], folder: Path, delay: float, in_save: bool) -> bool:
    """Waits until the run trains, and then for `delay`. Returns whether a save was cut short."""

    def wait_for(event: Callable[[], bool]) -> None:
        while process.poll() is None and not event():
            time.sleep(0.002)

    began, process = time.time(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
    wait_for(lambda: written(folder, owned.METRICS, began))
    resumed = time.time()
    wait_for(lambda: written(folder, owned.METRICS, resumed))
    time.sleep(delay)
    wait_for(lambda: not in_save or written(folder, "checkpoints/*tmp*", began))
    process.kill()
    if process.wait() >= 0:
        sys.exit("The run ended before it was killed. Give it more --tokens or --flag=epochs.")
    return written(folder, "checkpoints/*tmp*", began)


def main() -> None:
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        write_tokens(tokens := Path(name, "tokens.txt"))
        for model in FLAGS.models:
            whole, cut = Path(name, model), Path(name, f"{model}-cut")
            options = {"corpus": tokens, "model": model}
            cost(jaxvec_command("train", options | {"workdir": whole}, FLAGS.flag))
            seconds = json.loads((whole / owned.METRICS).read_text().splitlines()[-1])["seconds"]
            command = jaxvec_command(
                "train", options | {"workdir": cut, "checkpoint_seconds": 0}, FLAGS.flag
            )
            delays = [generator.uniform(0, 2 * seconds / FLAGS.kills) for _ in range(FLAGS.kills)]
            in_saves = sum(
                kill_once(command, cut, delay, n % 2 == 1) for n, delay in enumerate(delays)
            )
            reached = json.loads((cut / owned.METRICS).read_text().splitlines()[-1])["epoch"]
            cost(command)
            if len({(each / owned.VECTORS).read_bytes() for each in (whole, cut)}) > 1:
                sys.exit(f"{model}: the vectors differ.")
            kills = f"{FLAGS.kills} kills, {in_saves} in saves, the last at epoch {reached:.1f}"
            print(f"{model}: identical after {kills}.", flush=True)


if __name__ == "__main__":
    run(main)
