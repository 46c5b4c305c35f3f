"""Every model on one corpus, vocabulary and window, each as a whole process with no cache.

    python experiments/benchmarks/compare_models.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

`docs/benchmarks.md` has the results, hardware and times.
"""

import json
import tempfile
from pathlib import Path

from absl import flags
from measuring import COUNTED, FLAGS, cost, jaxvec_command, run, scores, write_tokens

flags.DEFINE_list(
    "models", ["ppmi", "svd", "glove", "skipgram", "cbow"], "Each is model[:objective]."
)
flags.DEFINE_integer("window", 5, "For all of them.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_tokens(tokens := Path(name, "tokens.txt"))
        print("| Model | Seconds | Peak MB | Words/s in training | Analogy | Similarity |")
        print("|---|" + "--:|" * 5)
        for case in FLAGS.models:
            folder, (model, *objective) = Path(name, case), case.split(":")
            options = {"corpus": tokens, "workdir": folder, "model": model, "window": FLAGS.window}
            if model in COUNTED:
                options["cache_dir"] = folder / "cache"
            spent = cost(
                jaxvec_command(
                    "train", options, [*(f"objective={o}" for o in objective), *FLAGS.flag]
                )
            )
            log = folder / "metrics.jsonl"
            last = json.loads(log.read_text().splitlines()[-1]) if log.exists() else {}
            speed = f"{last['words_per_second'] / 1e6:.1f}M" if "words" in last else ""
            scored = " | ".join(f"{each:.3f}" for each in scores(folder))
            print(
                f"| {case} | {spent.seconds:.1f} | {spent.megabytes:.0f} | {speed} | {scored} |",
                flush=True,
            )


if __name__ == "__main__":
    run(main)
