"""Times doc2vec's training and inference beside gensim's, from Python.

    python experiments/benchmarks/doc2vec.py --corpus=enwiki-17m.txt.xz

Some paragraphs are held out and cut in two. The score is how often the first half's nearest
second half is its own. `docs/benchmarks.md` has the results, hardware and times.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags
from gensim.models import Doc2Vec
from measuring import FLAGS, matched, run, timed, write_tokens

import jaxvec
from jaxvec._io import threads

flags.DEFINE_list("modes", ["dbow", "dm"], "The models to run.")
flags.DEFINE_list("tools", ["gensim", "jaxvec"], "The tools to run.")
flags.DEFINE_integer("held_out", 20_000, "Paragraphs to hold out.")
flags.DEFINE_integer("shortest", 40, "Tokens in such a paragraph, at least.")


def theirs(mode: str, tokens: Path, halves: list[list[str]]) -> tuple[float, float, Any]:
    options = {"dm": int(mode == "dm"), "workers": threads.cores()}
    training, model = timed(Doc2Vec, corpus_file=str(tokens), **options)
    return training, *timed(lambda: np.stack(list(map(model.infer_vector, halves))))


def ours(mode: str, tokens: Path, halves: list[list[str]]) -> tuple[float, float, Any]:
    options: Any = {"model": "doc2vec", "doc2vec_mode": mode, "progress": False}
    training, vectors = timed(lambda: jaxvec.train(tokens, **options))
    return training, *timed(jaxvec.encode, vectors, halves)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tokens(tokens := Path(folder, "tokens.txt"))
        lines = tokens.read_text("utf-8").splitlines()
        long = [n for n, line in enumerate(lines) if line.count(" ") + 1 >= FLAGS.shortest]
        held = set(np.random.default_rng(0).permutation(long)[: FLAGS.held_out].tolist())
        tokens.write_text("".join(f"{x}\n" for n, x in enumerate(lines) if n not in held), "utf-8")
        split = [lines[n].split() for n in sorted(held)]
        halves = [half for x in split for half in (x[: len(x) // 2], x[len(x) // 2 :])]
        print("| Mode | Tool | Training s | Inference s | Halves matched |\n|---|---|--:|--:|--:|")
        for mode in FLAGS.modes:
            for tool in FLAGS.tools:
                training, inference, rows = (ours if tool == "jaxvec" else theirs)(
                    mode, tokens, halves
                )
                share = matched(rows[0::2], rows[1::2])
                print(
                    f"| {mode} | {tool} | {training:.1f} | {inference:.1f} | {share:.3f} |",
                    flush=True,
                )


if __name__ == "__main__":
    run(main)
