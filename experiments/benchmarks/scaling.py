"""Quality by device count, and the share of the time that replicas spend merging.

    python experiments/benchmarks/scaling.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt

Devices beyond the cores share them, which tells quality but not speed. `docs/scaling.md` has the
results.
"""

import functools
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
from absl import flags
from jax.sharding import PartitionSpec
from measuring import FLAGS, cost, jaxvec_command, run, scores, write_tokens

from jaxvec._io import owned
from jaxvec.optimizers import OPTIMIZERS
from jaxvec.runs import workdir
from jaxvec.training import checkpoints, devices, placement, replicas
from jaxvec.training.rounds import Layout

flags.DEFINE_list("models", ["skipgram", "cbow", "glove"], "The models to run.")
flags.DEFINE_list("devices", ["1", "8", "32"], "The counts to run them on.")
flags.DEFINE_integer("seed", 0, "Of every run.")


def merging_seconds(folder: Path, count: int, optimizer: str) -> float:
    """Repeats all of a run's merges on its tables, with no training in between."""
    state = checkpoints.restore(workdir.checkpoints_in(folder / owned.CHECKPOINTS)[0])
    assert state
    mesh, own = devices.cpu_mesh(count), PartitionSpec(replicas.AXIS)
    carry: Any = placement.place(Layout(mesh, False, 0), state.tables)
    specs: Any = {"in_specs": (own, own, PartitionSpec()), "out_specs": own, "check_vma": False}
    mapped = jax.shard_map(
        functools.partial(replicas.merge, OPTIMIZERS[optimizer]), mesh=mesh, **specs
    )
    merge = jax.jit(mapped, donate_argnums=(0, 1)).lower(*carry, np.int32(0)).compile()
    began = time.perf_counter()
    for done in range(1, state.round + 1):
        slabs = replicas.slabs_due(done, done == state.round, OPTIMIZERS[optimizer])
        carry = jax.block_until_ready(merge(*carry, np.int32(slabs)))
    return time.perf_counter() - began


def main() -> None:
    print("| Model | Devices | Mode | Training seconds | Merging | Analogy | Similarity |")
    print("|---|--:|---|" + "--:|" * 4)
    with tempfile.TemporaryDirectory() as name:
        write_tokens(tokens := Path(name, "tokens.txt"))
        for model, count in ((model, int(n)) for model in FLAGS.models for n in FLAGS.devices):
            folder = Path(name, f"{model}-{count}")
            options = {"corpus": tokens, "workdir": folder, "model": model, "devices": count}
            cost(jaxvec_command("train", options | {"seed": FLAGS.seed}, FLAGS.flag))
            record = json.loads((folder / owned.RECORD).read_bytes())
            seconds = json.loads((folder / owned.METRICS).read_bytes().splitlines()[-1])["seconds"]
            mode, merging = record["runtime"]["parallel"], ""
            if mode == "replicas" and count > 1:
                spent = merging_seconds(folder, count, record["options"]["optimizer"])
                merging = f"{spent / seconds:.0%}"
            scored = " | ".join(f"{each:.3f}" for each in scores(folder))
            print(
                f"| {model} | {count} | {mode} | {seconds:.0f} | {merging} | {scored} |", flush=True
            )


if __name__ == "__main__":
    run(main)
