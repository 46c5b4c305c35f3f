"""Times jaxvec and gensim in turn, as whole processes from the same tokens to saved vectors.

    python experiments/benchmark.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

On a GPU machine add --nogensim. `docs/benchmarks.md` has the results, hardware and times.
"""

import json
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import psutil
from absl import app, flags

import jaxvec
from jaxvec.config import CorpusOptions
from jaxvec.files import path_of
from jaxvec.text.corpus import LINE_END, encode

ALL = ["skipgram:negative", "cbow:negative", "skipgram:hierarchical", "cbow:hierarchical"]
SHARED = {  # Our flag: gensim's keyword, and the default.
    "dim": ("vector_size", 100),
    "window": ("window", 5),
    "negatives": ("negative", 5),
    "sample": ("sample", 1e-3),
    "min_count": ("min_count", 5),
    "epochs": ("epochs", 5),
}
LONGEST_LINE = 1000  # gensim drops text from longer ones.

FLAGS = flags.FLAGS
flags.DEFINE_string("corpus", None, "Anything that `jaxvec train` reads.", required=True)
flags.DEFINE_integer("tokens", None, "Use only about this many of its first tokens.")
flags.DEFINE_string("analogy", None, "Analogy file, scored on the 30,000 most frequent words.")
flags.DEFINE_string("similarity", None, "Word similarity file.")
flags.DEFINE_list("cases", ALL, "Each is model:objective.")
flags.DEFINE_integer("seeds", 3, "Runs of jaxvec to average.", lower_bound=1)
flags.DEFINE_integer("gensim_seeds", 1, "Runs of gensim to average.", lower_bound=1)
flags.DEFINE_bool("gensim", True, "Run gensim too.")
flags.DEFINE_multi_string("flag", [], "A further flag for jaxvec, such as --flag=devices=1.")
for _name, (_, _default) in SHARED.items():
    _define = flags.DEFINE_float if isinstance(_default, float) else flags.DEFINE_integer
    _define(_name, _default, "For both tools.")


class Result(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory
    heap: float  # the same, less mapped files
    analogy: float
    similarity: float


def write_tokens(path: Path) -> int:
    """Tokenizes once, so that both tools read the same plain file. Returns its token count."""
    corpus = encode(FLAGS.corpus, CorpusOptions(min_count=1))
    ids = corpus.ids[: FLAGS.tokens]
    words = np.array(corpus.vocabulary.words, object)
    with path.open("w", encoding="utf-8") as stream:
        ends = np.append(np.flatnonzero(ids == LINE_END), len(ids)).tolist()
        for start, end in zip([-1, *ends], ends, strict=False):
            for at in range(start + 1, end, LONGEST_LINE):
                stream.write(" ".join(words[ids[at : min(end, at + LONGEST_LINE)]]) + "\n")
    return int((ids != LINE_END).sum())


def measure(command: list[str], output: Path) -> Result:
    began = time.perf_counter()
    process = psutil.Popen([sys.executable, *command], stdout=subprocess.PIPE)
    peak = heap = 0
    # The pipe closes when the process ends. Sampling more often would take time from its cores.
    while not (select.select([process.stdout], [], [], 0.1)[0] and not process.stdout.read1()):
        memory = process.memory_info()
        peak, heap = max(peak, memory.rss), max(heap, memory.rss - getattr(memory, "shared", 0))
    process.wait()
    seconds = time.perf_counter() - began
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    vectors = jaxvec.load(output)

    def score(kind: str, restrict_vocab: int) -> float:
        if not FLAGS[kind].value:
            return np.nan
        options = {kind: FLAGS[kind].value, "restrict_vocab": restrict_vocab}
        value = jaxvec.evaluate(vectors, **options)[0].value
        return np.nan if value is None else value

    scores = score("analogy", 30_000), score("similarity", 300_000)
    return Result(seconds, peak / 1e6, heap / 1e6, *scores)


def runs(tool: str, model: str, objective: str, tokens: Path) -> Iterator[Result]:
    shared = {name: FLAGS[name].value for name in SHARED}
    if objective != "negative":
        del shared["negatives"]
    for seed in range(FLAGS.seeds if tool == "jaxvec" else FLAGS.gensim_seeds):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "vectors")
            if tool == "jaxvec":
                ours = {"corpus": tokens, "workdir": output, "model": model, "objective": objective}
                given = [f"{k}={v}" for k, v in {**ours, **shared, "seed": seed}.items()]
                command = ["-m", "jaxvec", "train", "--noprogress"]
                command += [f"--{each}" for each in given + FLAGS.flag]
            else:
                theirs = {"negative": 0} | {SHARED[k][0]: v for k, v in shared.items()}
                theirs |= {"sg": model == "skipgram", "hs": objective == "hierarchical"}
                theirs |= {"seed": seed + 1, "workers": joblib.cpu_count()}
                script = Path(__file__).with_name("run_gensim.py")
                command = [str(script), str(tokens), str(output), json.dumps(theirs)]
            yield measure(command, output)


def main(_: list[str]) -> None:
    for path in filter(None, [FLAGS.analogy, FLAGS.similarity]):
        if not path_of(path).exists():
            sys.exit(f"No file at {path}.")
    with tempfile.TemporaryDirectory() as folder:
        tokens = Path(folder, "tokens.txt")
        words = write_tokens(tokens) * FLAGS.epochs
        print("| Model | Tool | Seconds | Words/s | Speed-up | Peak MB | Heap MB ", end="")
        print("| Analogy | Similarity |\n|---|---|" + "--:|" * 7)
        for case in FLAGS.cases:
            model, objective = case.split(":")
            peer = None
            for tool in ["gensim"] * (FLAGS.gensim and objective != "softmax") + ["jaxvec"]:
                results = np.array(list(runs(tool, model, objective, tokens)))
                mean, most = Result(*results.mean(0)), Result(*results.max(0))
                ratio = f"{peer / mean.seconds:.1f}×" if peer else ""
                peer = mean.seconds
                print(
                    f"| {model}, {objective} | {tool} | {mean.seconds:.1f} "
                    f"| {words / mean.seconds / 1e6:.2f}M | {ratio} | {most.megabytes:.0f} "
                    f"| {most.heap:.0f} | {mean.analogy:.3f} | {mean.similarity:.3f} |",
                    flush=True,
                )


if __name__ == "__main__":
    try:
        app.run(main)
    except jaxvec.JaxvecError as error:
        sys.exit(str(error))
