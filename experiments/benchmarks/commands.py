"""Times each command and its Python call at three sizes, beside gensim where that has the job.

    python experiments/benchmarks/commands.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

A command and gensim are whole processes, and a call is timed in this one, after its imports. Both
tools start from their own fastest store of the same vectors. `docs/benchmarks.md` has the results.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

from absl import flags
from measuring import FLAGS, cost, run, timed, write_tokens

import jaxvec
from jaxvec.downstream.sentences import output

flags.DEFINE_list("sizes", ["10000", "1000000", "10000000"], "Tokens of the corpus.")
flags.DEFINE_list("jobs", [], "Only those whose names start so; `train` makes what others need.")

GENSIM = "import numpy; from gensim.models import KeyedVectors as K; v = K.load('kv', mmap='r'); "


class Job(NamedTuple):
    command: str
    call: Callable[[], Any]
    gensim: str = ""


def trained(model: str, **options: Any) -> Job:
    flags = " ".join(f"--{name}={value}" for name, value in options.items())
    own = options | ({"cache_dir": f"{model}2"} if "cache_dir" in options else {})
    return Job(
        f"train --corpus=text --workdir={model} --model={model} {flags}",
        lambda: jaxvec.train("text", model=model, progress=False, **own),
    )


def jobs() -> Iterator[tuple[str, Job]]:
    def vectors() -> jaxvec.Vectors:
        return jaxvec.load("skipgram")

    sets = {"similarity": FLAGS.similarity, "analogy": FLAGS.analogy}
    grid: dict[str, list[float]] = {"context_smoothing": [0.75, 1], "shift": [1, 5]}
    yield "train", trained("skipgram")
    vectors().to_gensim().save("kv")
    yield "train, svd", trained("svd", cache_dir="svd1")
    yield "train, tfidf", trained("tfidf")
    yield (
        "count",
        Job(
            "count --corpus=text --output=counts --cache_dir=counts1",
            lambda: jaxvec.cooccurrence("text", cache_dir="counts2", progress=False).save(
                "counts2"
            ),
        ),
    )
    yield (
        "sweep, 4 × ppmi",
        Job(
            "sweep --corpus=text --workdir=sweep --model=ppmi --vary=context_smoothing=0.75,1 "
            f"--vary=shift=1,5 --cache_dir=sweep1 --similarity={FLAGS.similarity}",
            lambda: jaxvec.sweep(
                "text",
                "sweep2",
                grid,
                model="ppmi",
                cache_dir="sweep3",
                similarity=FLAGS.similarity,
                progress=False,
            ),
        ),
    )
    yield "report", Job("report sweep", lambda: jaxvec.report("sweep").text())
    yield (
        "neighbors",
        Job(
            "neighbors skipgram the", lambda: vectors().most_similar("the"), "v.most_similar('the')"
        ),
    )
    yield (
        "analogy",
        Job(
            "analogy skipgram the of in",
            lambda: vectors().analogy("the", "of", "in"),
            "v.most_similar(['of', 'in'], ['the'])",
        ),
    )
    yield (
        "similarity",
        Job(
            "similarity skipgram of in",
            lambda: vectors().similarity("of", "in"),
            "v.similarity('of', 'in')",
        ),
    )
    yield (
        "odd",
        Job(
            "odd skipgram the of in",
            lambda: vectors().odd_one_out(["the", "of", "in"]),
            "v.doesnt_match(['the', 'of', 'in'])",
        ),
    )
    yield (
        "evaluate",
        Job(
            "evaluate skipgram --similarity={similarity} --analogy={analogy}".format(**sets),
            lambda: jaxvec.evaluate(vectors(), **sets),
            f"v.evaluate_word_analogies({FLAGS.analogy!r})",
        ),
    )
    yield (
        "export",
        Job(
            "export skipgram out1",
            lambda: jaxvec.export(vectors(), "out2"),
            "v.save_word2vec_format('out3')",
        ),
    )
    yield (
        "encode",
        Job(
            "encode skipgram text 1.npy",
            lambda: output.write(Path("2.npy"), jaxvec.encode(vectors(), "text")),
            "numpy.save('3', [v.get_mean_vector(x.split(), None, False) for x in open('text')])",
        ),
    )
    yield "plot", Job("plot skipgram 1.png", lambda: jaxvec.plot("skipgram", "2.png"))
    yield (
        "retrofit",
        Job("retrofit skipgram 1.npz", lambda: jaxvec.export(jaxvec.retrofit(vectors()), "2.npz")),
    )


def main() -> None:
    rows: dict[str, list[str]] = {}
    for name in "corpus", "analogy", "similarity":
        setattr(FLAGS, name, str(Path(getattr(FLAGS, name)).absolute()))
    for name in jaxvec.__all__:
        getattr(jaxvec, name)
    for size in FLAGS.sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            FLAGS["tokens"].parse(size)
            write_tokens(Path("text"))
            for name, job in jobs():
                if name != "train" and not name.startswith(tuple(FLAGS.jobs or [""])):
                    continue
                command = cost([sys.executable, "-m", "jaxvec", *job.command.split()]).seconds
                cell = f"{command:.2f} / {timed(job.call)[0]:.2f}"
                if job.gensim:
                    peer = cost([sys.executable, "-c", GENSIM + job.gensim]).seconds
                    cell += f" ({peer / command:.1f}×)"
                rows.setdefault(name, []).append(cell)
    print(f"| Job | {' | '.join(f'{int(size):,}' for size in FLAGS.sizes)} |")
    print("|---|" + "--:|" * len(FLAGS.sizes))
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    run(main)
