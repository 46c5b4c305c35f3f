"""Turns the rounds' losses into reports, and finds a run that diverges or learns nothing."""

import math
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.errors import DivergedError, FailedRunError
from jaxvec.training.step import Metrics, State

_REPORTS = 100  # in a run, if it has that many rounds
_REPORT_ROUNDS = 16  # at most, between two reports
_LARGEST_ENTRY = 1e3  # Trained vectors stay below about 10.
_LEAST_MOVE = 0.02  # Of a row, over its starting length. One epoch gives 1 and more.
_TOY_CORPUS, _NO_MOVE = 5000, 1e-5  # Tokens, and a row's move there.
_LONGEST_MOVE = 3  # Of one example, over the starting loss. The default rates give about 0.05.


class Report(NamedTuple):
    round: int  # How many are done.
    seconds: float  # since compiling
    loss: float | None  # The mean for one example since the last report, if there was any.


class History(NamedTuple):
    """What was measured so far, which a resumed run takes up."""

    first: Metrics = Metrics()
    recent: Metrics = Metrics()
    total: Metrics = Metrics()
    seconds: float = 0.0

    def numbers(self) -> list[float]:
        """For a checkpoint. A run that goes on has had no stray ids."""
        return [*self.first[:3], *self.recent[:3], *self.total[:3], self.seconds]

    @classmethod
    def of_numbers(cls, numbers: list[float]) -> "History":
        first, recent, total = (Metrics(*numbers[start : start + 3]) for start in (0, 3, 6))
        return cls(first, recent, total, numbers[9])


class DivergenceMonitor:
    """`steady` says that any batch of the start has about the same loss, which training lowers."""

    def __init__(
        self, rounds: int, steady: bool, history: History, on_report: Callable[[Report], None]
    ) -> None:
        self._slack = 1 if steady else math.inf
        self.history, self._rounds, self._on_report = history, rounds, on_report
        self._began = time.perf_counter() - history.seconds

    def add(self, index: int, metrics: Metrics) -> None:
        """Takes what round `index` measured."""
        if not np.isfinite(metrics).all():
            raise _diverged("the loss or its gradient is not finite")
        if metrics.stray_ids:
            raise FailedRunError(
                "The model or the sampler has given an id that lies outside its table. No vectors "
                "were saved. Ids must be in range even at a weight of 0."
            )
        first, recent, total, _ = self.history
        first = first if first.weight else metrics
        recent, total = (Metrics(*np.add(each, metrics)) for each in (recent, total))
        seconds, done = time.perf_counter() - self._began, index + 1
        every = max(1, min(self._rounds // _REPORTS, _REPORT_ROUNDS))
        if index % every == 0 or done == self._rounds:
            loss = float(recent.loss / recent.weight) if recent.weight else None
            self._on_report(Report(done, seconds, loss))
            _check(first, recent, rise=4 * self._slack)  # Loosely: a few batches may all be hard.
            recent = Metrics()
        _check(first, total, rise=0.2 * self._slack)
        self.history = History(first, recent, total, seconds)


def check_state(state: State) -> None:
    tables = (table.values for table in state.tables.values())
    if not all(-_LARGEST_ENTRY < each.min() <= each.max() < _LARGEST_ENTRY for each in tables):
        raise _diverged("the vectors grew without bound")
    if bad := [name for name, values in state.dense.items() if not np.isfinite(values).all()]:
        raise _diverged(f"the parameter {bad[0]!r} is not finite")


def sampled(tables: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A copy of the rows of each matrix by which `has_learned` goes."""
    return {name: values[_places(len(values))] for name, values in tables.items()}


def has_learned(
    start: Mapping[str, np.ndarray], end: Mapping[str, np.ndarray], vocabulary: Vocabulary
) -> bool:
    """Whether a typical row of some matrix has left its random start. Both are `sampled`.

    A toy corpus has too few steps to get far, so there it is enough that anything has moved.
    """
    distances = {name: np.linalg.norm(end[name] - start[name], axis=1) for name in start}
    if len(vocabulary.words) == 1:  # There is nothing to tell apart.
        return True
    if vocabulary.counts.sum() < _TOY_CORPUS:
        return max(each.max() for each in distances.values()) > _NO_MOVE
    lengths = {name: np.linalg.norm(rows, axis=1) for name, rows in start.items()}
    random = {name: each for name, each in lengths.items() if each.any()}  # The rest start at zero.
    scales = random or dict.fromkeys(start, np.ones(()))
    return any(np.mean(distances[name] > _LEAST_MOVE * each) > 0.5 for name, each in scales.items())


def _places(rows: int) -> np.ndarray:
    """Under Zipf's law, these are the ranks of tokens that are drawn from the corpus."""
    return np.geomspace(1, rows + 1, 1024, endpoint=False).astype(int) - 1


def _check(first: Metrics, total: Metrics, rise: float) -> None:
    """The cap keeps a diverging run finite, so this goes by uncapped updates and the loss."""
    if not total.weight:
        return
    start, mean, move = (
        first.loss / first.weight,
        total.loss / total.weight,
        total.update_norms / total.weight,
    )
    scale = max(abs(start), 1)
    if move > _LONGEST_MOVE * scale:
        raise _diverged(f"a single example moves its vectors by {move:.3g} on average")
    # The start is measured on one batch, and a small one may have been easy by chance.
    if mean > start + scale * (rise + 3 / math.sqrt(first.weight)):
        raise _diverged(f"the loss rose from {start:.3g} to a mean of {mean:.3g}")


def _diverged(reason: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {reason}. No vectors were saved. Lower --learning_rate, or the rate "
        "inside an optimiser of your own."
    )
