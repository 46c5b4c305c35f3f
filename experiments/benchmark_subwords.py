"""Times subword skip-gram beside fastText and gensim's FastText, as whole processes.

    python experiments/benchmark_subwords.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

All use fastText's defaults. `docs/benchmarks.md` has the results, hardware and times.
"""

import json
import sys
import tempfile
from pathlib import Path

from absl import flags
from measuring import FLAGS, cost, jaxvec_command, run, scores, write_tokens

import jaxvec
from jaxvec import parallel

flags.DEFINE_list("tools", ["fasttext", "gensim", "jaxvec"], "fasttext must be on the path.")
flags.DEFINE_integer("epochs", 5, "For all tools.")
flags.DEFINE_float("sample", 1e-4, "For all tools.")


def command(tool: str, tokens: Path, output: Path) -> list[str]:
    epochs, sample, cores = FLAGS.epochs, FLAGS.sample, parallel.cores()
    if tool == "fasttext":
        options = ["-epoch", epochs, "-t", sample, "-thread", cores, "-verbose", 0]
        return list(map(str, [tool, "skipgram", "-input", tokens, "-output", output, *options]))
    if tool == "gensim":
        keywords = {"sg": 1, "alpha": 0.05, "epochs": epochs, "sample": sample, "workers": cores}
        script = Path(__file__).with_name("run_gensim.py")
        job = json.dumps({"model": "FastText", **keywords})
        return [sys.executable, str(script), str(tokens), f"{output}.vec", job]
    ours = {"corpus": tokens, "workdir": output, "subwords": True, "epochs": epochs}
    return jaxvec_command("train", {**ours, "sample": sample}, FLAGS.flag)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tokens(tokens := Path(folder, "tokens.txt"))
        print("| Tool | Seconds | Peak MB | Analogy | Similarity |\n|---|--:|--:|--:|--:|")
        for tool in FLAGS.tools:
            spent = cost(command(tool, tokens, output := Path(folder, tool)))
            if tool == "jaxvec":  # So that unseen words add no items that the others lack.
                jaxvec.export(jaxvec.load(output), f"{output}.vec", format="word2vec_binary")
            scored = " | ".join(f"{each:.3f}" for each in scores(Path(f"{output}.vec")))
            print(
                f"| {tool} | {spent.seconds:.1f} | {spent.megabytes:.0f} | {scored} |", flush=True
            )


if __name__ == "__main__":
    run(main)
