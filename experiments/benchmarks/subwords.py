"""Times subword skip-gram beside fastText and gensim's FastText, as whole processes.

    python experiments/benchmarks/subwords.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

All use fastText's defaults. `docs/benchmarks.md` has the results, hardware and times.
"""

import tempfile
from pathlib import Path

from absl import flags
from measuring import FLAGS, cost, gensim_command, jaxvec_command, run, scores, write_tokens

from jaxvec._io import threads

flags.DEFINE_list("tools", ["fasttext", "gensim", "jaxvec"], "fasttext must be on the path.")
flags.DEFINE_integer("epochs", 5, "For all tools.")
flags.DEFINE_float("sample", 1e-4, "For all tools.")


def command(tool: str, tokens: Path, output: Path) -> list[str]:
    epochs, sample, cores = FLAGS.epochs, FLAGS.sample, threads.cores()
    if tool == "fasttext":
        options = ["-epoch", epochs, "-t", sample, "-thread", cores, "-verbose", 0]
        return list(map(str, [tool, "skipgram", "-input", tokens, "-output", output, *options]))
    if tool == "gensim":
        shared = {"model": "skipgram", "subwords": True, "epochs": epochs, "sample": sample}
        return gensim_command(tokens, output, shared | {"alpha": 0.05})
    ours = {"corpus": tokens, "workdir": output, "subwords": True, "epochs": epochs}
    return jaxvec_command("train", {**ours, "sample": sample}, FLAGS.flag)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tokens(tokens := Path(folder, "tokens.txt"))
        print("| Tool | Seconds | Peak MB | Analogy | Similarity |\n|---|--:|--:|--:|--:|")
        for tool in FLAGS.tools:
            spent = cost(command(tool, tokens, output := Path(folder, tool)))
            saved = output.with_suffix(".vec") if tool == "fasttext" else output
            scored = " | ".join(f"{each:.3f}" for each in scores(saved))
            print(
                f"| {tool} | {spent.seconds:.1f} | {spent.megabytes:.0f} | {scored} |", flush=True
            )


if __name__ == "__main__":
    run(main)
