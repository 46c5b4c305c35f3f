"""Times files, queries and the analogy test beside gensim, on random vectors.

python experiments/benchmarks/vectors.py --analogy=questions-words.txt

Two Zen 3 cores, 13 minutes, nearly all of them gensim's. docs/benchmarks.md has the result.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags, logging
from gensim.models import KeyedVectors

import jaxvec
from jaxvec.evaluation.datasets import located, read_analogies

FLAGS = flags.FLAGS
flags.DEFINE_integer("words", 400_000, "Rows of the matrix.")
flags.DEFINE_integer("dim", 300, "Its columns.")
flags.DEFINE_string("analogy", "google", "The analogy file.")


def row(job: str, theirs: Callable[[], Any], ours: Callable[[], Any], runs: int = 1) -> list[Any]:
    """Prints the median times, and gives both results."""
    seconds, results = np.zeros((runs, 2)), [None, None]
    for run, side in np.ndindex(runs, 2):
        began = time.perf_counter()
        results[side] = (theirs, ours)[side]()
        seconds[run, side] = time.perf_counter() - began
    a, b = np.median(seconds, 0)
    print(f"| {job} | {a:.3g} s | {b:.3g} s | {a / b:.1f}× |", flush=True)
    return results


def files(vectors: jaxvec.Vectors, keyed: KeyedVectors, folder: Path, binary: bool) -> None:
    name, format = ("binary", "word2vec_binary") if binary else ("text", "word2vec")
    row(
        f"Write {name}",
        lambda: keyed.save_word2vec_format(str(folder / "theirs"), binary=binary),
        lambda: jaxvec.export(vectors, folder / "ours", format=format, overwrite=True),
    )
    theirs, ours = row(
        f"Load {name}",
        lambda: KeyedVectors.load_word2vec_format(folder / "ours", binary=binary),
        lambda: jaxvec.load(folder / "theirs"),
        runs=3 if binary else 1,
    )
    assert theirs.index_to_key == ours.words and np.array_equal(theirs.vectors, ours.matrix)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    path = located(FLAGS.analogy)
    asked = sorted({word.lower() for each in read_analogies(path, "utf-8") for word in each.words})
    words: list[Any] = asked + [f"word_{n}" for n in range(FLAGS.words - len(asked))]
    matrix = np.random.default_rng(0).standard_normal((len(words), FLAGS.dim), np.float32)
    vectors = jaxvec.Vectors(words, matrix)
    keyed, queries = vectors.to_gensim(), words[:1000]

    print("| Job | gensim | jaxvec | Speed-up |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for binary in False, True:
            files(vectors, keyed, Path(folder), binary)
    row(
        "One query",
        lambda: keyed.most_similar(words[0]),
        lambda: vectors.most_similar(words[0]),
        51,
    )
    theirs, ours = row(
        f"{len(queries):,} queries",
        lambda: list(map(keyed.most_similar, queries)),
        lambda: vectors.neighbors(queries),
    )
    assert [each[0][0] for each in theirs] == [each[0][0] for each in ours]
    row(
        "Analogy test",
        lambda: keyed.evaluate_word_analogies(path),
        lambda: jaxvec.evaluate(vectors, analogy=path),
    )


if __name__ == "__main__":
    app.run(main)
