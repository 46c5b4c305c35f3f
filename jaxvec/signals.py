"""Ctrl-C and SIGTERM."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def handled(handler: Callable[[int], None]) -> Iterator[None]:
    """Within this, the first of each goes to `handler`, and a second acts as it did before.

    Only the main thread can take signals, so elsewhere this does nothing.
    """

    def first(number: int, _: object) -> None:
        signal.signal(number, before[number])
        handler(number)

    ours = threading.current_thread() is threading.main_thread()
    before: dict[int, Any] = {
        n: signal.getsignal(n) or signal.SIG_DFL for n in (signal.SIGINT, signal.SIGTERM) if ours
    }
    try:
        for number in before:
            signal.signal(number, first)
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
