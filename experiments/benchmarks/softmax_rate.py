"""The arithmetic rate of full softmax, beside plain matrix products of its shape.

    python experiments/benchmarks/softmax_rate.py

A step is three products of [batch, d] by [d, words]. `docs/benchmarks.md` has the result.
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np
from absl import app, flags, logging

import jaxvec

WORDS = flags.DEFINE_integer("words", 30_000, "Size of the vocabulary.")
DIM = flags.DEFINE_integer("dim", 100, "Length of a vector.")
BATCH = flags.DEFINE_integer("batch_size", 256, "Tokens a step.")


def best_seconds(product: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        jax.block_until_ready(product())
        return time.perf_counter() - began

    return min(once() for _ in range(30))


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    words, dim, batch = WORDS.value, DIM.value, BATCH.value
    generator = np.random.default_rng(0)
    left, right = (generator.random(shape, np.float32) for shape in [(batch, dim), (dim, words)])
    out, on_device, matmul = left @ right, jax.device_put((left, right)), jax.jit(jax.numpy.matmul)
    flops = 2 * batch * dim * words
    plain = {
        "NumPy": flops / best_seconds(lambda: np.matmul(left, right, out=out)),
        "JAX": flops / best_seconds(lambda: matmul(*on_device)),
    }

    lines = generator.permutation(np.arange(words).repeat(5)).reshape(-1, 10)
    options = {"objective": "softmax", "dim": dim, "batch_size": batch, "epochs": 1, "sample": 0}
    with tempfile.TemporaryDirectory() as folder:
        jaxvec.train(lines, folder, progress=False, **options)
        rows = Path(folder, "metrics.jsonl").read_text().splitlines()
    speed = json.loads(rows[-1])["words_per_second"]
    ours = speed * 6 * dim * words
    print(f"jaxvec: {ours / 1e9:.0f} GFLOP/s, {speed:,.0f} words/s")
    for name, rate in plain.items():
        print(f"{name} product: {rate / 1e9:.0f} GFLOP/s; jaxvec reaches {ours / rate:.0%}")


if __name__ == "__main__":
    app.run(main)
