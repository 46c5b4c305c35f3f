"""Trains a probe under several seeds, on the vectors and on random ones, and scores it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxvec._io import forks, progress, threads
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import data, loop, scoring, subjects
from jaxvec.downstream.probes.data import Data
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.downstream.probes.saved import Probe
from jaxvec.downstream.probes.scoring import Tallies
from jaxvec.downstream.probes.tasks import TASKS, Task
from jaxvec.evaluation import statistics
from jaxvec.evaluation.scores import Score
from jaxvec.vectors.space import Vectors

_MOST_THREADS = 6


class Attempt(NamedTuple):
    task: Task
    weights: Any
    predictions: list[Sentence]
    tallies: Tallies
    covered: tuple[int, int]


def probe(task: str, vectors: Vectors, train: Any, test: Any = (), **options: Any) -> Probe:
    """Trains and scores a probe. What it returns can be applied and saved, and is the first seed's.

    Args:
      task: `ner`, `pos`, `classify` or `parse`.
      vectors: a run's, or any others.
      train, test: paths. With no `test`, a fifth of the training file is held out.
      **options: ProbeOptions.
    """
    chosen = ProbeOptions.of({"task": task, "train": train, "test": test or (), **options})
    subject, chosen = subjects.usable(vectors, chosen)
    sets = data.read(chosen)
    sizes = f"{len(sets.train):,} sentences, choosing on {len(sets.dev):,}"
    progress.say(f"Training on {sizes}, and testing on {len(sets.test):,}.", chosen.progress)
    if task == "classify":
        classes = sorted({label for each in sets.train for label in each.labels or ()})
        progress.say(f"The classes are {', '.join(classes):.200}.", chosen.progress)
    seeds = range(chosen.seed, chosen.seed + chosen.seeds)
    jobs = [(seed, random) for seed in seeds for random in range(1 + chosen.baseline)]
    stopped, done = threading.Event(), dict.fromkeys(jobs, 0.0)
    with progress.bar(len(jobs), 0, chosen.progress) as show:

        def run(job: tuple[int, int]) -> Attempt:
            def on_step(share: float) -> None:
                if stopped.is_set():  # A thread hears no Ctrl-C, nor of another's failure.
                    raise InterruptedError
                done[job] = share
                show(sum(done.values()), "")

            return attempt(subject, chosen, sets, job[0], bool(job[1]), on_step)

        workers = min(_MOST_THREADS, threads.cores()) if jax.default_backend() == "cpu" else 1
        attempts = list(threads.mapped(run, jobs, workers, stopped))
    scores = [*_scores(sets.name, attempts[:: 1 + chosen.baseline], "")]
    scores += _scores(sets.name, attempts[1::2], "_random") if chosen.baseline else ()
    scores.sort(key=lambda score: score.metric.partition("/")[2])
    first = attempts[0]
    return Probe(first.task, first.weights, subject, scores, first.predictions)


def attempt(
    vectors: Vectors,
    options: ProbeOptions,
    sets: Data,
    seed: int,
    random: bool = False,
    on_step: Callable[[float], None] = lambda share: None,
) -> Attempt:
    """One training. The test sentences are first seen when the weights are chosen."""
    forks.refuse_inherited_jax()
    kind = TASKS[options.task]
    if random:
        rows = kind(options, {}).rows_used(vectors, sets.train + sets.dev + sets.test)
        vectors, options = subjects.randomised(vectors, options, rows, seed)
    task: Task = kind.of(options, vectors, sets.train)
    dev = task.inputs(vectors, sets.dev)

    def merit(weights: Any) -> tuple[float, float]:
        tallies = scoring.tallies(options.task, sets.dev, task.predict(weights, dev, sets.dev))
        right, totals = tallies[scoring.MAIN[options.task][0]]
        score = float(statistics.ratio(right, totals))
        return score, (score * (1 - score) / max(1, totals.sum())) ** 0.5

    train = task.inputs(vectors, sets.train), task.targets(sets.train)
    weights = loop.fit(task, *train, seed, merit, on_step)
    found = task.predict(weights, test := task.inputs(vectors, sets.test), sets.test)
    tallies = scoring.tallies(options.task, sets.test, found)
    return Attempt(task, weights, found, tallies, test.covered)


def _scores(dataset: str, attempts: Sequence[Attempt], suffix: str) -> Iterator[Score]:
    """The interval is Student's over the seeds, or for one seed a bootstrap over the sentences."""
    for metric in dict.fromkeys(name for each in attempts for name in each.tallies):
        own = [each.tallies.get(metric, np.zeros((2, 1))) for each in attempts]
        if len(own) > 1:
            estimate = statistics.over_seeds([float(statistics.ratio(*each)) for each in own])
        else:
            estimate = statistics.bootstrap(statistics.resampled(statistics.ratio, *own[0]))
        name, slash, kind = metric.partition("/")
        value, low, high = np.clip(np.array(estimate[:3]), 0, 1).tolist()
        yield Score(dataset, f"{name}{suffix}{slash}{kind}", value, low, high, *attempts[0].covered)
