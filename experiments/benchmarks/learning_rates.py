"""How far each optimiser's automatic rate scores below the best on a grid around it.

    python experiments/benchmarks/learning_rates.py --corpus=enwiki-17m.txt.xz --tokens=1000000 \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv --options='{"dim": 50}'

A cell has the score at the automatic rate, and in brackets the best on the grid. Doc2vec is scored
by the halves of held-out lines that find each other, and skip-thought by its held-out loss.
`docs/method.md` has the results.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from absl import flags
from measuring import FLAGS, matched, run, scores, write_tokens

import jaxvec
from jaxvec.errors import FailedRunError

MODELS: dict[str, dict[str, Any]] = {
    "skipgram": {},
    "cbow": {"model": "cbow"},
    "skipgram_tree": {"objective": "hierarchical"},
    "cbow_tree": {"model": "cbow", "objective": "hierarchical"},
    "skipgram_softmax": {"objective": "softmax", "max_vocab": 4000},
    "cbow_softmax": {"model": "cbow", "objective": "softmax", "max_vocab": 4000},
    "subwords": {"subwords": True},
    "glove": {"model": "glove"},
    "dbow": {"model": "doc2vec"},
    "dm": {"model": "doc2vec", "doc2vec_mode": "dm"},
    "skip_thought": {"model": "skip_thought"},
}
_HELD_OUT = 2000  # Lines.

flags.DEFINE_list("models", list(MODELS), "The rows.")
flags.DEFINE_list("optimizers", ["sgd", "adagrad", "adam"], "The columns.")
flags.DEFINE_list("factors", ["0.5", "2"], "The other rates, over the automatic one.")
flags.DEFINE_integer("seeds", 3, "Runs of each rate.")
flags.DEFINE_string("options", "{}", "Further keywords of every run, as JSON.")


def measured(folder: Path, options: dict[str, Any]) -> tuple[float, list[float]]:
    """The rate that a run had, and its scores. Higher is better."""
    held_out, model = folder / "held_out.txt", options.get("model")
    more: dict[str, Any] = {"held_out": held_out} if model == "skip_thought" else {}
    corpus = folder / ("rest.txt" if model in ("doc2vec", "skip_thought") else "tokens.txt")
    with tempfile.TemporaryDirectory() as workdir:
        vectors = jaxvec.train(corpus, workdir, devices=1, progress=False, **options, **more)
        assert vectors.trained
        rate = vectors.trained.options["learning_rate"]
        if model == "skip_thought":
            last = Path(workdir, "scores.jsonl").read_text().splitlines()[-1]
            return rate, [-json.loads(last)["held_out_loss"]]
        if model != "doc2vec":
            return rate, list(scores(Path(workdir)))[::-1]
    lines = [x for x in map(str.split, held_out.read_text("utf-8").splitlines()) if len(x) >= 40]
    rows = jaxvec.encode(vectors, [h for x in lines for h in (x[: len(x) // 2], x[len(x) // 2 :])])
    return rate, [matched(rows[0::2], rows[1::2])]


def cell(folder: Path, options: dict[str, Any]) -> str:
    def mean(**rate: float) -> tuple[float, np.ndarray]:
        runs = [measured(folder, {**options, **rate, "seed": seed}) for seed in range(FLAGS.seeds)]
        return runs[0][0], np.mean([own for _, own in runs], 0)

    automatic, own = mean()
    best = own
    for factor in map(float, FLAGS.factors):
        try:
            best = np.maximum(best, mean(learning_rate=factor * automatic)[1])
        except FailedRunError:
            continue
    return " / ".join(f"{abs(a):.3f} ({abs(b):.3f})" for a, b in zip(own, best, strict=True))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_tokens(tokens := Path(name, "tokens.txt"))
        lines = tokens.read_text("utf-8").splitlines(keepends=True)
        for file, part in ("rest", lines[:-_HELD_OUT]), ("held_out", lines[-_HELD_OUT:]):
            Path(name, f"{file}.txt").write_text("".join(part), "utf-8")
        print(f"| Model | {' | '.join(FLAGS.optimizers)} |\n|---|{'--:|' * len(FLAGS.optimizers)}")
        for model in FLAGS.models:
            options = MODELS[model] | json.loads(FLAGS.options)
            cells = (cell(Path(name), options | {"optimizer": each}) for each in FLAGS.optimizers)
            print(f"| {model} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    run(main)
