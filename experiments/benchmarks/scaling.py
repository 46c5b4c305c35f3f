"""Quality by device count, and the share of the time that replicas spend merging.

    python experiments/benchmarks/scaling.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt

Devices beyond the cores share them, which tells quality but not speed. `docs/scaling.md` has the
results.
"""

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
from jaxvec.training.step import State

flags.DEFINE_list("models", ["skipgram", "cbow", "glove"], "The models to run.")
flags.DEFINE_list("devices", ["1", "8", "32"], "The counts to run them on.")
flags.DEFINE_integer("seed", 0, "Of every run.")


def merging_seconds(folder: Path, count: int, optimizer: str) -> float:
    """Repeats all of a run's merges on its tables, with no training in between."""
    last = checkpoints.restore(workdir.checkpoints_in(folder / owned.CHECKPOINTS)[0])
    assert last
    mesh, own, rule = devices.cpu_mesh(count), PartitionSpec(devices.AXIS), OPTIMIZERS[optimizer]
    carry = placement.place(Layout(mesh, split=False), State(last.tables, {}, {}, {}))
    pairs = {name: (carry.synced_tables[name], x) for name, x in carry.state.tables.items()}

    def merged(pairs: dict[str, Any], slabs: jax.Array) -> dict[str, Any]:
        return {name: replicas.merge_table(rule, a, b, slabs) for name, (a, b) in pairs.items()}

    specs: Any = {"in_specs": (own, PartitionSpec()), "out_specs": own, "check_vma": False}
    mapped = jax.shard_map(merged, mesh=mesh, **specs)
    merge = jax.jit(mapped, donate_argnums=0).lower(pairs, np.int32(0)).compile()
    began = time.perf_counter()
    for done in range(1, last.round + 1):
        slabs = replicas.slabs_due(done, done == last.round, rule)
        pairs = jax.block_until_ready(merge(pairs, np.int32(slabs)))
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
