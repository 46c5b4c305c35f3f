"""How long skip-gram takes to reach the scores that gensim has at its best rate.

    python experiments/benchmarks/equal_scores.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

gensim trains for five epochs at each rate, and its best is that with the most analogies. jaxvec
then gets one more epoch at a time. `docs/benchmarks.md` has the results, hardware and times.
"""

import tempfile
from pathlib import Path

import numpy as np
from absl import flags
from measuring import FLAGS, cost, gensim_command, jaxvec_command, run, scores, write_tokens

flags.DEFINE_list("rates", ["0.025", "0.05", "0.075"], "Of gensim.")
flags.DEFINE_integer("most_epochs", 10, "Of jaxvec.")


def measured(label: str, command: list[str], output: Path) -> tuple[float, float]:
    seconds, (analogy, similarity) = cost(command).seconds, scores(output)
    print(f"| {label} | {seconds:.1f} | {analogy:.3f} | {similarity:.3f} |", flush=True)
    return analogy, similarity


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tokens(tokens := Path(folder, "tokens.txt"))
        print("| Run | Seconds | Analogy | Similarity |\n|---|--:|--:|--:|")
        theirs = []
        for rate in FLAGS.rates:
            output = Path(folder, f"gensim-{rate}")
            command = gensim_command(tokens, output, {"model": "skipgram", "alpha": float(rate)})
            theirs.append(measured(f"gensim, rate {rate}", command, output))
        for epochs in range(1, FLAGS.most_epochs + 1):
            output = Path(folder, f"jaxvec-{epochs}")
            options = {"corpus": tokens, "workdir": output, "epochs": epochs}
            command = jaxvec_command("train", options, FLAGS.flag)
            if not np.less(
                measured(f"jaxvec, epochs {epochs}", command, output), max(theirs)
            ).any():
                break


if __name__ == "__main__":
    run(main)
