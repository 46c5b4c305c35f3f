"""Times and scores the `ner` probe beside CRFsuite, which gets the same vectors and features.

    python experiments/benchmarks/crf.py --vectors=runs/a --train=wnut17-train.conll \\
        --dev=wnut17-dev.conll --test=wnut17-test.conll

It needs python-crfsuite. Times are from sentences in memory to test predictions, with jaxvec's
compiling and without the time that building CRFsuite's features takes in Python. CRFsuite's
penalty is chosen on the development set, and only the chosen run's time counts.
`docs/probes.md` has the results, hardware and times.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import jax
import numpy as np
import pycrfsuite
from absl import flags
from measuring import FLAGS, run, timed

import jaxvec
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import data, entities, running, scoring
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.downstream.probes.tagger import Tagging
from jaxvec.evaluation.statistics import ratio

flags.DEFINE_string("vectors", None, "A workdir or a vector file.", required=True)
flags.DEFINE_multi_string("train", None, "CoNLL columns.", required=True)
flags.DEFINE_multi_string("dev", [], "As for `jaxvec probe`.")
flags.DEFINE_multi_string("test", [], "As for `jaxvec probe`.")
flags.DEFINE_integer("seeds", 3, "Of jaxvec's, each compiled anew.")
flags.DEFINE_integer("folds", 0, "Cross-validate over the documents, in place of one split.")
flags.DEFINE_list("hidden", ["128", "0"], "jaxvec's.")
flags.DEFINE_list("c2", ["1"], "CRFsuite's L2 penalties to choose from.")
flags.DEFINE_list("schemes", ["BIO", "BIOES"], "CRFsuite's labels. jaxvec learns BIOES.")
flags.DEFINE_integer("iterations", 100, "Of L-BFGS, at most.")

SCHEMES = {"BIO": entities.as_bio, "BIOES": entities.as_bioes}


def sequences(task: Tagging, vectors: jaxvec.Vectors, sentences: Sequence[Sentence]) -> list:
    """At unit length, which suits CRFsuite's one penalty for all features better than our √d."""
    own, reach, result = task.inputs(vectors, sentences), task.options.window, []
    dim = own.table.vectors.shape[1]
    names = [[f"{offset}v{n}" for n in range(dim)] for offset in range(2 * reach + 1)]
    for start, end in pairwise(own.starts):
        seen = own.at(np.pad(np.arange(start, end), reach, constant_values=-1))
        values, items = (seen.vectors / dim**0.5).tolist(), []
        for place in range(end - start):
            item = {"bias": 1.0}
            for offset, spelled in enumerate(names):
                if any(values[place + offset]):
                    item.update(zip(spelled, values[place + offset], strict=True))
                item.update((f"{offset}f{row}", 1.0) for row in seen.features[place + offset])
            items.append(item)
        result.append(pycrfsuite.ItemSequence(items))
    return result


def f1(gold: Sequence[Sentence], labels: Sequence[Sequence[str]]) -> float:
    found = [Sentence(None, each) for each in labels]
    return float(ratio(*scoring.tallies("ner", gold, found)["f1"]))


def crfsuite(sets: data.Data, parts: list, c2: float, scheme: str) -> tuple[float, float]:
    """F1 on the development and the test set."""
    trainer, tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    for items, sentence in zip(parts[0], sets.train, strict=True):
        trainer.append(items, SCHEMES[scheme](sentence.labels or ()))
    possible = {"feature.possible_transitions": True, "feature.minfreq": -1e9}  # Sums may be < 0.
    trainer.set_params({"c2": c2, "max_iterations": FLAGS.iterations, **possible})
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
    return f1(sets.dev, [*map(tagger.tag, parts[1])]), f1(sets.test, [*map(tagger.tag, parts[2])])


def compared(vectors: jaxvec.Vectors, sets: data.Data) -> Iterator[tuple[str, float, float]]:
    """A tool, its seconds and its F1."""
    for hidden, seed in product(FLAGS.hidden, range(FLAGS.seeds)):
        jax.clear_caches()
        options = ProbeOptions.of({"hidden": int(hidden)})
        seconds, made = timed(running.attempt, vectors, options, sets, seed)
        yield f"jaxvec, `--hidden={hidden}`", seconds, float(ratio(*made.tallies["f1"]))
    task = Tagging.of(ProbeOptions.of({}), vectors, sets.train)
    parts = [sequences(task, vectors, part) for part in sets[1:]]
    for scheme in FLAGS.schemes:
        runs = [timed(crfsuite, sets, parts, float(c2), scheme) for c2 in FLAGS.c2]
        seconds, (_, score) = max(runs, key=lambda run: run[1][0])
        yield f"CRFsuite, {scheme}", seconds, score


def folds(sets: data.Data) -> Iterator[data.Data]:
    every = sets.train + sets.dev + sets.test
    for fold in range(FLAGS.folds):
        rest = [each for each in every if each.document % FLAGS.folds != fold]
        test = [each for each in every if each.document % FLAGS.folds == fold]
        yield data.Data(sets.name, *data.held_out(rest, 0.1), test)


def main() -> None:
    vectors, results = jaxvec.load(FLAGS.vectors), defaultdict(list)
    sets = data.read(ProbeOptions.of({n: FLAGS[n].value for n in ("train", "dev", "test")}))
    for split in folds(sets) if FLAGS.folds else [sets]:
        for name, *result in compared(vectors, split):
            results[name].append(result)
    print("| Tool | Seconds | F1 |\n|---|--:|--:|")
    for name, own in results.items():
        print("| {} | {:.1f} | {:.3f} |".format(name, *np.mean(own, 0)))


if __name__ == "__main__":
    run(main)
