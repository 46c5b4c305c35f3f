"""Trains as a user would, with XLA's optimisations on, and uses every dependency once.

The tests turn those optimisations off to compile faster, and run on the newest releases.
"""

import os
import tempfile
from pathlib import Path

import numpy as np
import optax

import jaxvec
from jaxvec.cli.main import run

RELEASED = Path(__file__).resolve().parents[1] / "tests" / "released"


def purity(vectors: jaxvec.Vectors) -> float:
    """The share of the nearest neighbours that are in the word's own topic."""
    near = zip(vectors, vectors.neighbors(vectors.words, 9), strict=True)
    return float(np.mean([a[:2] == b[:2] for a, found in near for b, _ in found]))


def command(line: str) -> None:
    assert run(line.split()) == 0, line


def main() -> None:
    rng = np.random.default_rng(0)
    lines = [[f"t{t}w{w}" for w in rng.integers(10, size=12)] for t in rng.integers(6, size=1500)]
    Path("text").write_text("".join(" ".join(line) + "\n" for line in lines))
    Path("pairs").write_text("t1w1 t1w2 9\nt1w1 t2w2 1\nt3w1 t3w2 8\nt3w1 t4w2 2\n")
    Path("labelled").write_text("".join(f"{x[0][:2]},{' '.join(x)}\n" for x in lines[:300]))
    Path("chinese").write_text("美國的首都是華盛頓\n" * 9, "utf-8")

    train = "train --corpus=text --workdir=run --dim=16 --sample=0 --devices=2 --parallel=replicas"
    command(f"{train} --similarity=pairs --tensorboard --noprogress")
    vectors, matrix = jaxvec.load("run"), np.load("run/vectors.npy")
    assert purity(vectors) > 0.99
    Path("run/vectors.npy").unlink()  # They then come from the checkpoint.
    command(f"{train} --noprogress")
    assert (np.load("run/vectors.npy") == matrix).all()

    own = {"loss": f"{RELEASED}/margin.py:margin_loss", "optimizer": "adam", "subwords": True}
    for options in own, {"model": "cbow", "objective": "hierarchical"}, {"model": "svd", "dim": 6}:
        assert purity(jaxvec.train("text", **{"dim": 16, "sample": 0} | options)) > 0.95, options
    model = f"{RELEASED.parents[1]}/experiments/examples/biased.py:Biased"
    plugs = {"model": model, "optimizer": optax.adamw(0.02), "sampler": "in_batch"}
    assert purity(jaxvec.train("text", "own", dim=12, sample=0, devices=2, **plugs)) > 0.95
    assert "美国" in jaxvec.train("chinese", model="tfidf", tokenizer="simplified")
    assert (vectors.to_flax()(np.array([0]))[0] == matrix[0]).all()
    assert jaxvec.probe("classify", vectors, "labelled", seeds=1).scores[0].value == 1

    command("sweep --corpus=text --workdir=sweep --vary=model=glove,ppmi --similarity=pairs")
    command("report sweep --output=table.tex --plot=scores.pdf")
    for output in "map.png --top=9 --title=地图", "map.html --kind=tsne":
        command(f"plot run {output}")
    command("export run vectors.txt")
    assert (jaxvec.load("vectors.txt").matrix == matrix).all()
    assert run(["neighbors", "run", "t1w"]) == run(["thesaurus", "a", "--wordnet=."]) == 1
    print("The smoke test passed.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["JAXVEC_CACHE"] = folder
        os.chdir(folder)
        main()
