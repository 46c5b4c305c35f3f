"""Trains skip-thought on all but the last documents, and sets it beside an untrained encoder there.

    python experiments/benchmarks/next_sentence.py --corpus=novels.txt.xz --workdir=runs/thoughts

The score is how often a sentence's nearest of 100 candidates, by cosine, is the one that follows
it. `docs/sentences.md` has the results, hardware and times.
"""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags
from measuring import FLAGS, matched, run, timed

import jaxvec
from jaxvec._io import files

flags.DEFINE_string("workdir", None, "Where to keep the run.", required=True)
flags.DEFINE_integer("documents", 4, "How many to hold out.")

CANDIDATES, TRIALS = 100, 100


def untrained(corpus: Path, options: dict[str, int]) -> jaxvec.Vectors:
    trainer = jaxvec.Trainer(corpus, model="skip_thought", progress=False, **options)
    return trainer.vectors(trainer.init())


def accuracy(vectors: jaxvec.Vectors, documents: list[list[str]], **how: Any) -> float:
    """Candidates come from the sentence's own document, so its names and style help little."""
    shares, generator = [], np.random.default_rng(0)
    for lines in documents:
        rows = jaxvec.encode(vectors, lines, **how)
        rows -= rows.mean(0)
        for _ in range(TRIALS):
            chosen = 2 * generator.permutation(len(rows) // 2)[:CANDIDATES]
            shares.append(matched(rows[chosen], rows[chosen + 1]))
    return float(np.mean(shares))


def main() -> None:
    text = "".join(files.read_text(files.path_of(FLAGS.corpus))).strip()
    documents = re.split(r"\n\s*\n", text)
    held = [each.splitlines() for each in documents[-FLAGS.documents :]]
    options = {name: int(value) for name, value in (each.split("=") for each in FLAGS.flag)}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "text")).write_text("\n\n".join(documents[: -len(held)]), "utf-8")
        seconds, vectors = timed(jaxvec.train, path, FLAGS.workdir, model="skip_thought", **options)
        start = untrained(path, options)
    print(f"Trained in {seconds:.0f} s.\n\n| Encoder | Next sentence |\n|---|--:|")
    print(f"| Untrained | {accuracy(start, held):.3f} |")
    print(f"| Trained | {accuracy(vectors, held):.3f} |")


if __name__ == "__main__":
    run(main)
