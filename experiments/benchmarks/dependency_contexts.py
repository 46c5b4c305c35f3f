"""Parses a corpus with two saved probes, and sets dependency contexts beside windows on it.

    python experiments/benchmarks/dependency_contexts.py --corpus=novels.txt.xz --vectors=runs/a \\
        --tagger=pos.npz --parser=parse.npz --similarity=SimLex-999.txt

The corpus has a sentence on each line. `docs/probes.md` has the results, hardware and times.
"""

import tempfile
from itertools import islice
from pathlib import Path

from absl import flags
from measuring import FLAGS, run, timed

import jaxvec
from jaxvec._io import files

flags.DEFINE_string("vectors", None, "Those that the probes were trained on.", required=True)
flags.DEFINE_string("tagger", None, "Saved by `jaxvec probe pos`.", required=True)
flags.DEFINE_string("parser", None, "Saved by `jaxvec probe parse`.", required=True)
flags.DEFINE_integer("sentences", 200_000, "Parse only this many.")
flags.DEFINE_list("words", ["horse", "dancing", "paris", "tea", "angry"], "To show.")

CONTEXTS: dict[str, dict] = {
    "Window 5": {"window": 5},
    "Window 2": {"window": 2},
    "Dependencies": {"context": "dependency"},
}


def parse(output: Path) -> int:
    vectors = jaxvec.load(FLAGS.vectors)
    tagger, parser = (jaxvec.load_probe(path, vectors) for path in (FLAGS.tagger, FLAGS.parser))
    lines = files.lines_of(FLAGS.corpus, files.read_text(files.path_of(FLAGS.corpus)))
    parser.write(trees := parser.apply(tagger.apply(islice(lines, FLAGS.sentences))), output)
    return sum(len(tree.words) for tree in trees)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        seconds, words = timed(parse, trees := Path(folder, "trees.conllu"))
        print(f"Tagged and parsed {words:,} words in {seconds:.0f} s.\n")
        runs = {n: timed(jaxvec.train, trees, progress=False, **own) for n, own in CONTEXTS.items()}
    trained = {name: vectors for name, (_, vectors) in runs.items()}
    print(f"| Word | {' | '.join(trained)} |\n{'|---' * (1 + len(trained))}|")
    for word in FLAGS.words:
        near = (", ".join(w for w, _ in each.most_similar(word, 5)) for each in trained.values())
        print(f"| {word} | {' | '.join(near)} |")
    print(f"| Seconds | {' | '.join(f'{seconds:.0f}' for seconds, _ in runs.values())} |")
    if FLAGS.similarity:
        rows = jaxvec.evaluate(trained, similarity=FLAGS.similarity)[: len(trained)]
        shown = (f"{row.value:.3f} ± {(row.high - row.low) / 2:.3f}" for row in rows)
        print(f"| {rows[0].dataset}, {rows[0].covered} pairs | {' | '.join(shown)} |")


if __name__ == "__main__":
    run(main)
