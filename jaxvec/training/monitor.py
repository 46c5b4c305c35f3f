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
# Capped moves keep a wild run finite, so the loss is held against the one at the start. It may
# exceed that by so many times its size in one report, and over the last tenth of the run.
_PASSING_RISE, _FINAL_RISE = 4.0, 0.25


class Report(NamedTuple):
    progress: float
    seconds: float  # since compiling
    loss: float | None  # The mean for one example since the last report, if there was any.


def watch(losses: Iterable[np.ndarray], rounds: int, on_report: Callable[[Report], None]) -> None:
    """Consumes each round's summed [loss, weight]."""
    every = max(1, min(rounds // _REPORTS, _REPORT_ROUNDS))
    began, first = time.perf_counter(), None
    recent, final = np.zeros((2, 2))
    for index, sums in enumerate(losses):
        if not math.isfinite(sums[0]):
            raise _diverged(f"the loss is {sums[0]}")
        recent += sums
        if index + 1 > 0.9 * rounds:
            final += sums
        if index % every == 0 or index + 1 == rounds:
            first = _mean(recent) if first is None else first
            on_report(Report((index + 1) / rounds, time.perf_counter() - began, _mean(recent)))
            _check_rise(first, _mean(recent), _PASSING_RISE)
            recent[:] = 0
    _check_rise(first, _mean(final), _FINAL_RISE)


def check_tables(tables: Iterable[np.ndarray]) -> None:
    for values in tables:
        if not -_LARGEST_ENTRY < values.min() <= values.max() < _LARGEST_ENTRY:
            raise _diverged("the vectors grew without bound")


def _mean(sums: np.ndarray) -> float | None:
    return float(sums[0] / sums[1]) if sums[1] else None


def _check_rise(first: float | None, loss: float | None, allowed: float) -> None:
    if first is not None and loss is not None and loss > first + allowed * max(abs(first), 4):
        raise _diverged(f"the loss rose from {first:.3g} to {loss:.3g}")


def _diverged(reason: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {reason}. No vectors were saved. Lower --learning_rate."
    )
