"""Times jaxvec and gensim in turn, as whole processes from the same tokens to saved vectors.

    python experiments/benchmarks/word2vec.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

On a GPU machine add --nogensim. `docs/benchmarks.md` has the results, hardware and times.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from absl import flags
from measuring import FLAGS, cost, gensim_command, jaxvec_command, run, scores, write_tokens

ALL = ["skipgram:negative", "cbow:negative", "skipgram:hierarchical", "cbow:hierarchical"]
SHARED = {"dim": 100, "window": 5, "negatives": 5, "sample": 1e-3, "min_count": 5, "epochs": 5}

flags.DEFINE_list("cases", ALL, "Each is model:objective.")
flags.DEFINE_integer("seeds", 3, "Runs of jaxvec to average.", lower_bound=1)
flags.DEFINE_integer("gensim_seeds", 1, "Runs of gensim to average.", lower_bound=1)
flags.DEFINE_integer("textbook_seeds", 0, "Runs of jaxvec --textbook to average.", lower_bound=0)
flags.DEFINE_bool("gensim", True, "Run gensim too.")
for _name, _default in SHARED.items():
    _define = flags.DEFINE_float if isinstance(_default, float) else flags.DEFINE_integer
    _define(_name, _default, "For both tools.")


class Result(NamedTuple):
    seconds: float
    megabytes: float
    heap: float
    analogy: float
    similarity: float


def runs(tool: str, seeds: int, model: str, objective: str, tokens: Path) -> Iterator[Result]:
    shared = {name: FLAGS[name].value for name in SHARED}
    if objective != "negative":
        del shared["negatives"]
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "vectors")
            options = {"model": model, "objective": objective, **shared, "seed": seed}
            command = gensim_command(tokens, output, options)
            if tool != "gensim":
                options |= {"corpus": tokens, "workdir": output, "textbook": tool == "textbook"}
                command = jaxvec_command("train", options, FLAGS.flag)
            yield Result(*cost(command), *scores(output))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tokens = Path(folder, "tokens.txt")
        words = write_tokens(tokens) * FLAGS.epochs
        print("| Model | Tool | Seconds | Words/s | Speed-up | Peak MB | Heap MB ", end="")
        print("| Analogy | Similarity |\n|---|---|" + "--:|" * 7)
        for case in FLAGS.cases:
            model, objective = case.split(":")
            peer = None
            seeds = {
                "gensim": FLAGS.gensim_seeds if FLAGS.gensim and objective != "softmax" else 0,
                "jaxvec": FLAGS.seeds,
                "textbook": FLAGS.textbook_seeds,
            }
            for tool in filter(seeds.get, seeds):
                results = np.array(list(runs(tool, seeds[tool], model, objective, tokens)))
                mean, most = Result(*results.mean(0)), Result(*results.max(0))
                ratio = f"{peer / mean.seconds:.1f}×" if peer else ""
                peer = mean.seconds if tool == "gensim" else peer
                print(
                    f"| {model}, {objective} | {tool} | {mean.seconds:.1f} "
                    f"| {words / mean.seconds / 1e6:.2f}M | {ratio} | {most.megabytes:.0f} "
                    f"| {most.heap:.0f} | {mean.analogy:.3f} | {mean.similarity:.3f} |",
                    flush=True,
                )


if __name__ == "__main__":
    run(main)
