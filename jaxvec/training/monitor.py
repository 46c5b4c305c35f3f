"""Turns the rounds' losses into reports, and finds a run that diverges or learns nothing."""

import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.errors import DivergedError
from jaxvec.training.step import Measured, Tables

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

    first: Measured = Measured()
    recent: Measured = Measured()
    total: Measured = Measured()
    seconds: float = 0.0


class Watch:
    """`steady` says that any batch of the start has about the same loss, which training lowers."""

    def __init__(
        self, rounds: int, steady: bool, history: History, on_report: Callable[[Report], None]
    ) -> None:
        self._slack = 1 if steady else math.inf
        self.history, self._rounds, self._on_report = history, rounds, on_report
        self._began = time.perf_counter() - history.seconds

    def add(self, index: int, measured: Measured) -> None:
        """Takes what round `index` measured."""
        if not np.isfinite(measured).all():
            raise _diverged("the loss or its gradient is not finite")
        first, recent, total, _ = self.history
        first = first if first.weight else measured
        recent, total = (Measured(*np.add(each, measured)) for each in (recent, total))
        seconds, done = time.perf_counter() - self._began, index + 1
        every = max(1, min(self._rounds // _REPORTS, _REPORT_ROUNDS))
        if index % every == 0 or done == self._rounds:
            loss = float(recent.loss / recent.weight) if recent.weight else None
            self._on_report(Report(done, seconds, loss))
            _check(
                first, recent, rise=4 * self._slack
            )  # Loosely, as a few batches may all be hard.
            recent = Measured()
        _check(first, total, rise=0.2 * self._slack)
        self.history = History(first, recent, total, seconds)


def check_tables(tables: Iterable[np.ndarray]) -> None:
    for values in tables:
        if not -_LARGEST_ENTRY < values.min() <= values.max() < _LARGEST_ENTRY:
            raise _diverged("the vectors grew without bound")


def sampled(tables: Tables) -> dict[str, np.ndarray]:
    """A copy of the rows of each table by which `has_learned` goes."""
    return {name: table.values[_places(len(table.values))] for name, table in tables.items()}


def has_learned(start: dict[str, np.ndarray], tables: Tables, vocabulary: Vocabulary) -> bool:
    """Whether a typical row of some table has left its `sampled`, random start.

    A toy corpus has too few steps to get far, so there it is enough that anything has moved.
    """
    moves = {
        name: np.linalg.norm(now - start[name], axis=1) for name, now in sampled(tables).items()
    }
    if len(vocabulary.words) == 1:  # There is nothing to tell apart.
        return True
    if vocabulary.counts.sum() < _TOY_CORPUS:
        return max(each.max() for each in moves.values()) > _NO_MOVE
    lengths = {name: np.linalg.norm(rows, axis=1) for name, rows in start.items()}
    random = (name for name in start if lengths[name].any())  # The others start at zero.
    return any(np.mean(moves[name] > _LEAST_MOVE * lengths[name]) > 0.5 for name in random)


def _places(rows: int) -> np.ndarray:
    """Under Zipf's law, these are the ranks of tokens that are drawn from the corpus."""
    return np.geomspace(1, rows + 1, 1024, endpoint=False).astype(int) - 1


def _check(first: Measured, total: Measured, rise: float) -> None:
    """The cap keeps a wild run finite, so look at what it asks for and at how well it does."""
    if not total.weight:
        return
    start, mean, move = (
        first.loss / first.weight,
        total.loss / total.weight,
        total.moves / total.weight,
    )
    scale = max(abs(start), 1)
    if move > _LONGEST_MOVE * scale:
        raise _diverged(f"a single example moves its vectors by {move:.3g} on average")
    # The start is measured on one batch, and a small one may have been easy by chance.
    if mean > start + scale * (rise + 3 / math.sqrt(first.weight)):
        raise _diverged(f"the loss rose from {start:.3g} to a mean of {mean:.3g}")


def _diverged(reason: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {reason}. No vectors were saved. Lower --learning_rate."
    )
