"""Trains a vast made-up vocabulary with its tables split, and shows what each device holds.

    python experiments/benchmarks/large_vocabulary.py

`docs/scaling.md` has the result.
"""

import resource
import time
from collections import Counter
from contextlib import suppress
from typing import Any
from unittest import mock

import jax
import numpy as np
from absl import app, flags

import jaxvec
from jaxvec.errors import NothingLearnedError
from jaxvec.training import placement

WORDS = flags.DEFINE_integer("words", 2_000_000, "Size of the vocabulary, a multiple of 10.")
DIM = flags.DEFINE_integer("dim", 300, "Length of a vector.")
DEVICES = flags.DEFINE_integer("devices", 4, "To split the tables across.")


def main(_: list[str]) -> None:
    held: Counter[int] = Counter()

    def place(*arguments: Any, place: Any = placement.place) -> Any:
        carry = place(*arguments)
        for shard in (s for table in jax.tree.leaves(carry) for s in table.addressable_shards):
            held[shard.device.id] += shard.data.nbytes
        return carry

    lines = np.arange(WORDS.value).reshape(-1, 10)
    options = {"dim": DIM.value, "devices": DEVICES.value, "min_count": 1, "epochs": 3}
    began = time.perf_counter()
    # With each word once in the corpus, the run ends with hardly anything learned.
    with mock.patch.object(placement, "place", place), suppress(NothingLearnedError):
        jaxvec.train(lines.tolist(), None, parallel="exact", **options)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    shares = ", ".join(f"{size / 1e9:.2f}" for size in held.values())
    print(f"Trained in {seconds:.0f} s. Devices held {shares} GB; the process {peak / 1e6:.1f} GB.")


if __name__ == "__main__":
    app.run(main)
