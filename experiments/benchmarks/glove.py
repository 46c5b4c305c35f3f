"""Times jaxvec and Stanford GloVe in turn, as whole processes from the same tokens, with no cache.

    python experiments/benchmarks/glove.py --stanford=GloVe/build --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

It also checks that both count the same cells. `docs/benchmarks.md` has the results.
"""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from absl import flags
from measuring import FLAGS, Cost, cost, jaxvec_command, run, scores, write_tokens

import jaxvec
from jaxvec._io import threads
from jaxvec._io.files import path_of

flags.DEFINE_string("stanford", None, "The folder of vocab_count, cooccur, shuffle and glove.")
flags.DEFINE_integer("dim", 50, "For both tools.")
flags.DEFINE_integer("window", 15, "For both tools.")
flags.DEFINE_integer("min_count", 5, "For both tools.")
flags.DEFINE_float("x_max", 10, "For both tools.")
flags.DEFINE_integer("passes", 15, "Stanford's passes; jaxvec runs with these and with its own.")
flags.DEFINE_integer("seeds", 3, "Runs of jaxvec with its own epochs to average.", lower_bound=1)


def stanford(folder: Path) -> dict[str, Cost]:
    """Runs the four programs with the settings of their demo."""
    vocab, quiet = "-vocab-file vocab.txt", "-verbose 0"
    training = f"-x-max {FLAGS.x_max} -iter {FLAGS.passes} -vector-size {FLAGS.dim}"
    training += f" -threads {threads.cores()} -input-file shuffled.bin -save-file vectors"
    programs = {
        "vocab_count": (f"-min-count {FLAGS.min_count}", "tokens.txt", "vocab.txt"),
        "cooccur": (
            f"{vocab} -memory 4 -window-size {FLAGS.window}",
            "tokens.txt",
            "cooccurrence.bin",
        ),
        "shuffle": ("-memory 4", "cooccurrence.bin", "shuffled.bin"),
        "glove": (f"{vocab} {training}", "vocab.txt", "log.txt"),
    }
    costs = {}
    for name, (options, source, output) in programs.items():
        program = path_of(FLAGS.stanford).resolve() / name
        with ExitStack() as stack:
            stdin = stack.enter_context((folder / source).open("rb"))
            stdout = stack.enter_context((folder / output).open("wb"))
            command = [str(program), *f"{options} {quiet}".split()]
            costs[name] = cost(command, stdin=stdin, stdout=stdout, cwd=folder)
    (folder / "shuffled.bin").unlink()
    os.sync()  # What they left unwritten is no part of anyone's time.
    return costs


def ours(name: str, folder: Path, output: str, **options: object) -> tuple[Cost, tuple]:
    shared = {"corpus": folder / "tokens.txt", "window": FLAGS.window, "min_count": FLAGS.min_count}
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        if name == "count":
            return cost(
                jaxvec_command(name, {**shared, "cache_dir": cache, "output": folder / output})
            ), ()
        options |= {"model": "glove", "dim": FLAGS.dim, "x_max": FLAGS.x_max, "cache_dir": cache}
        command = jaxvec_command(name, shared | options | {"workdir": folder / output}, FLAGS.flag)
        return cost(command), scores(folder / output)


def compare_cells(folder: Path) -> str:
    """Words of equal count are in another order, so the cells are matched by word."""
    theirs, own = (
        jaxvec.read_cooccurrence(each, cache_dir=folder) for each in (folder, folder / "counts")
    )
    order = np.array([own.vectors.index(word) for word in theirs.words])
    a, b = theirs.matrix, own.matrix[order][:, order].sorted_indices()
    same = np.array_equal(a.indptr, b.indptr) and np.array_equal(a.indices, b.indices)
    if not same or len(own.words) != len(order) or (error := abs(b.data / a.data - 1).max()) > 1e-9:
        sys.exit("The two tools counted different cells or values.")
    return f"Both counted the same {a.nnz:,} cells, to a relative error of {error:.0e}."


def show(job: str, tool: str, spent: Cost, peer: Cost | None, scored: tuple = ()) -> None:
    ratio = f"{peer.seconds / spent.seconds:.1f}×" if peer else ""
    shown = [f"{each:.3f}" for each in scored] or ["", ""]
    cells = [job, tool, f"{spent.seconds:.1f}", ratio, f"{spent.megabytes:.0f}", *shown]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_tokens((folder := Path(name)) / "tokens.txt")
        print("| Job | Tool | Seconds | Speed-up | Peak MB | Analogy | Similarity |")
        print("|---|---|" + "--:|" * 5)
        counting = whole = None
        if FLAGS.stanford:
            costs = stanford(folder)
            times, *sizes = np.array(list(costs.values())).T
            counting, whole = costs["cooccur"], Cost(times.sum(), *np.max(sizes, 1))
            show("Counting", "Stanford `cooccur`", counting, None)
            show(
                f"Text to vectors, {FLAGS.passes} passes",
                "Stanford",
                whole,
                None,
                scores(folder / "vectors.txt"),
            )
        show(
            "Counting, with the vocabulary", "jaxvec", ours("count", folder, "counts")[0], counting
        )
        spent, scored = zip(
            *(ours("train", folder, f"run{s}", seed=s) for s in range(FLAGS.seeds)), strict=True
        )
        show(
            "Text to vectors, default passes",
            "jaxvec",
            Cost(*np.mean(spent, 0)),
            whole,
            tuple(np.mean(scored, 0)),
        )
        equal, quality = ours("train", folder, "equal", epochs=FLAGS.passes)
        show(f"Text to vectors, {FLAGS.passes} passes", "jaxvec", equal, whole, quality)
        if FLAGS.stanford:
            print(f"\n{compare_cells(folder)}")


if __name__ == "__main__":
    run(main)
