"""Threads for work that releases the interpreter's lock, as NumPy, SciPy and Arrow do."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from typing import TypeVar

import joblib

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    """Those that this process may use, under its affinity and its container's quota."""
    return joblib.cpu_count()


def mapped(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    threads: int | None = None,
    ended: Event | None = None,
) -> Iterator[Result]:
    """`map`, in order. Unlike `Executor.map`, it runs only a few jobs ahead, to bound memory.

    `ended` is set once no more results are wanted, which tells long jobs to give up.
    """
    threads = threads or cores()
    with ThreadPoolExecutor(threads) as pool, ExitStack() as stack:
        stack.callback((ended or Event()).set)
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(pool.submit(function, job))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
