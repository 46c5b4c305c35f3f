"""Times a sweep of 12 skip-gram trials beside 12 `train` commands, or one loop over gensim.

python experiments/benchmarks/sweep.py --corpus=enwiki-17m.txt.xz --tokens=500000 --peer=train
python experiments/benchmarks/sweep.py --corpus=enwiki-17m.txt.xz --tokens=4000000 --peer=gensim

Two Zen 3 cores, 2 and 14 minutes. `docs/benchmarks.md` has the results.
"""

import json
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from absl import flags
from measuring import FLAGS, cost, jaxvec_command, run, scores, write_tokens

import jaxvec
from jaxvec._io import threads

flags.DEFINE_enum("peer", "train", ["train", "gensim"], "What to set the sweep beside.")

GRID = list(product([50, 100], [2, 5], range(3)))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tokens(tokens := folder / "tokens.txt")
        options = {"corpus": tokens, "workdir": folder / "sweep", "seeds": 3}
        ours = cost(
            jaxvec_command("sweep", options, ["vary=dim=50,100", "vary=window=2,5"])
        ).seconds
        outputs = [folder / str(place) for place in range(len(GRID))]
        if FLAGS.peer == "train":
            theirs = sum(
                cost(
                    jaxvec_command(
                        "train",
                        {"corpus": tokens, "workdir": output, "dim": d, "window": w, "seed": s},
                    )
                ).seconds
                for output, (d, w, s) in zip(outputs, GRID, strict=True)
            )
        else:
            command = [sys.executable, str(Path(__file__).with_name("run_gensim.py")), str(tokens)]
            for output, (dim, window, seed) in zip(outputs, GRID, strict=True):
                keywords = {"vector_size": dim, "window": window, "seed": seed, "sg": 1}
                command += [str(output), json.dumps(keywords | {"workers": threads.cores()})]
            theirs = cost(command).seconds
        trials = sorted(folder.glob("sweep/trials/*"))
        print(
            "| Tool | Seconds | Speed-up | Mean analogy | Mean similarity |\n|---|--:|--:|--:|--:|"
        )
        for tool, seconds, results in (FLAGS.peer, theirs, outputs), ("sweep", ours, trials):
            means = " | ".join(f"{each:.3f}" for each in np.mean(list(map(scores, results)), 0))
            print(f"| {tool} | {seconds:.1f} | {theirs / seconds:.1f}× | {means} |")

        lone = {"flagfile": trials[0] / "repeat.flags", "workdir": folder / "lone"}
        cost(jaxvec_command("train", lone))
        same = np.array_equal(jaxvec.load(trials[0]).matrix, jaxvec.load(folder / "lone").matrix)
        print(f"\nA trial that is repeated alone gives the same bits: {same}")


if __name__ == "__main__":
    run(main)
