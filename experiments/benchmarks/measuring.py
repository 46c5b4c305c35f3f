"""What the benchmarks share: their corpus, their scores, and the timing of a whole process."""

import json
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from absl import app, flags, logging

import jaxvec
from jaxvec._io import threads
from jaxvec._io.files import path_of
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text.corpus import LINE_END, encode

LONGEST_LINE = 1000  # gensim drops text from longer ones.

_GENSIM_NAMES = {"dim": "vector_size", "negatives": "negative"}

COUNTED = "glove", "ppmi", "svd"  # The models that learn from cached counts.
FLAGS = flags.FLAGS
flags.DEFINE_string("corpus", "docstrings", "Anything that `jaxvec train` reads.")
flags.DEFINE_integer("tokens", None, "Use only about this many of its first tokens.")
flags.DEFINE_string("tokenizer", "words", "How the corpus is split, once for all tools.")
flags.DEFINE_string("analogy", None, "Analogy file, scored on the 30,000 most frequent words.")
flags.DEFINE_string("similarity", None, "Word similarity file.")
flags.DEFINE_multi_string("flag", [], "A further flag for jaxvec, such as --flag=devices=1.")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory
    heap: float  # the same, less mapped files


def write_tokens(path: Path) -> int:
    """Tokenizes once, so that all tools read the same plain file. Returns its token count."""
    corpus = encode(FLAGS.corpus, CorpusOptions(min_count=1, tokenizer=FLAGS.tokenizer))
    ids = corpus.ids[: FLAGS.tokens]
    words = np.array(corpus.vocabulary.words, object)
    with path.open("w", encoding="utf-8") as stream:
        ends = np.append(np.flatnonzero(ids == LINE_END), len(ids)).tolist()
        for start, end in zip([-1, *ends], ends, strict=False):
            for at in range(start + 1, end, LONGEST_LINE):
                stream.write(" ".join(words[ids[at : min(end, at + LONGEST_LINE)]]) + "\n")
    return int((ids != LINE_END).sum())


def jaxvec_command(name: str, options: Mapping[str, Any], more: Iterable[str] = ()) -> list[str]:
    given = [*(f"{key}={value}" for key, value in options.items()), *more]
    return [sys.executable, "-m", "jaxvec", name, "--noprogress", *(f"--{each}" for each in given)]


def gensim_command(tokens: Path, output: Path, options: Mapping[str, Any]) -> list[str]:
    """Trains the model that our `options` name, with one worker a core."""
    theirs = {_GENSIM_NAMES.get(name, name): value for name, value in options.items()}
    model, theirs["workers"] = theirs.pop("model"), threads.cores()
    if model == "doc2vec":
        theirs |= {"model": "Doc2Vec", "dm": theirs.pop("doc2vec_mode") == "dm"}
    else:
        kind = "FastText" if theirs.pop("subwords", False) else "Word2Vec"
        theirs |= {"model": kind, "sg": model == "skipgram"}
    if theirs.pop("objective", None) == "hierarchical":
        theirs |= {"hs": True, "negative": 0}
    script = Path(__file__).with_name("run_gensim.py")
    return [sys.executable, str(script), str(tokens), str(output), json.dumps(theirs)]


def cost(command: list[str], **streams: Any) -> Cost:
    """Runs a process. `streams` are Popen's `stdin`, `stdout` and `cwd`."""
    began = time.perf_counter()
    streams.setdefault("stdout", subprocess.DEVNULL)
    process = psutil.Popen(command, stderr=subprocess.PIPE, **streams)
    peak = heap = 0
    said = b""
    # The pipe closes when the process ends. Sampling more often would take time from its cores.
    while True:
        if select.select([process.stderr], [], [], 0.1)[0]:
            if not (more := process.stderr.read1()):
                break
            said += more
        memory = process.memory_info()
        peak, heap = max(peak, memory.rss), max(heap, memory.rss - getattr(memory, "shared", 0))
    if process.wait():
        sys.exit(f"Failed: {' '.join(command)}\n{said.decode(errors='replace')}")
    return Cost(time.perf_counter() - began, peak / 1e6, heap / 1e6)


def timed(job: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    """The seconds that a call in this process takes, and its result."""
    began = time.perf_counter()
    result = job(*arguments, **keywords)
    return time.perf_counter() - began, result


def matched(queries: np.ndarray, targets: np.ndarray) -> float:
    """The share of the queries whose nearest target by cosine is their own."""
    found = jaxvec.Vectors(list(range(len(targets))), targets).neighbors(queries, 1)
    return float(np.mean([answers[0][0] == row for row, answers in enumerate(found)]))


def scores(path: Path) -> tuple[float, float]:
    """Analogy accuracy and Spearman's correlation; NaN where there is no file or no coverage."""
    loaded = jaxvec.load(path)
    vectors = jaxvec.Vectors(loaded.words, loaded.matrix)  # Subwords would cover more items.

    def score(kind: str, restrict_vocab: int) -> float:
        if not FLAGS[kind].value:
            return np.nan
        options = {kind: FLAGS[kind].value, "restrict_vocab": restrict_vocab, "progress": False}
        value = jaxvec.evaluate(vectors, **options)[0].value
        return np.nan if value is None else value

    return score("analogy", 30_000), score("similarity", 300_000)


def run(main: Callable[[], None]) -> None:
    def checked(_: list[str]) -> None:
        logging.set_verbosity(logging.WARNING)
        for path in filter(None, [FLAGS.analogy, FLAGS.similarity]):
            if not path_of(path).exists():
                sys.exit(f"No file at {path}.")
        main()

    try:
        app.run(checked)
    except jaxvec.JaxvecError as error:
        sys.exit(str(error))
