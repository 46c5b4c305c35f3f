"""Turns the rounds' losses into reports, and stops a run that diverges."""

import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from jaxvec.errors import DivergedError

_REPORTS = 100  # in a run, if it has that many rounds
_REPORT_ROUNDS = 16  # at most, between two reports
_LARGEST_ENTRY = 1e3  # Trained vectors stay below about 10.
_LONGEST_MOVE = 3  # Of one example, over the starting loss. The default rates give about 0.05.


class Report(NamedTuple):
    progress: float
    seconds: float  # since compiling
    loss: float | None  # The mean for one example since the last report, if there was any.


def watch(losses: Iterable[np.ndarray], rounds: int, on_report: Callable[[Report], None]) -> None:
    """Consumes each round's summed [loss, weight, length of the moves before the cap]."""
    every = max(1, min(rounds // _REPORTS, _REPORT_ROUNDS))
    began = time.perf_counter()
    first, recent, total = np.zeros((3, 3))
    for index, sums in enumerate(losses):
        if not np.isfinite(sums).all():
            raise _diverged("the loss or its gradient is not finite")
        first = first if first[1] else sums
        recent += sums
        total += sums
        if index % every == 0 or index + 1 == rounds:
            loss = float(recent[0] / recent[1]) if recent[1] else None
            on_report(Report((index + 1) / rounds, time.perf_counter() - began, loss))
            _check(first, recent, rise=4)  # Loosely, as a few batches may all be hard.
            recent[:] = 0
        _check(first, total, rise=0.2)


def check_tables(tables: Iterable[np.ndarray]) -> None:
    for values in tables:
        if not -_LARGEST_ENTRY < values.min() <= values.max() < _LARGEST_ENTRY:
            raise _diverged("the vectors grew without bound")


def _check(first: np.ndarray, total: np.ndarray, rise: float) -> None:
    """The cap keeps a wild run finite, so look at what it asks for and at how well it does."""
    if not total[1]:
        return
    start, mean, move = first[0] / first[1], total[0] / total[1], total[2] / total[1]
    scale = max(abs(start), 1)
    if move > _LONGEST_MOVE * scale:
        raise _diverged(f"a single example moves its vectors by {move:.3g} on average")
    # The start is measured on one batch, and a small one may have been easy by chance.
    if mean > start + scale * (rise + 3 / math.sqrt(first[1])):
        raise _diverged(f"the loss rose from {start:.3g} to a mean of {mean:.3g}")


def _diverged(reason: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {reason}. No vectors were saved. Lower --learning_rate."
    )
