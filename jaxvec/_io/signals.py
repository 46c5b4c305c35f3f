"""Ctrl-C, SIGTERM and SIGHUP."""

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


@contextmanager
def cleaning(clean: Callable[[], None]) -> Iterator[None]:
    """Calls `clean` when the block ends, and also before a signal ends the process within it."""

    def last(number: int, frame: object) -> None:
        clean()
        if callable(outer := before[number]):
            outer(number, frame)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def is_fatal(handler: Any) -> bool:
        return handler == signal.SIG_DFL or getattr(handler, "__code__", None) is last.__code__

    ours = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before: dict[int, Any] = {n: signal.getsignal(n) for n in numbers if ours}
    before = {number: handler for number, handler in before.items() if is_fatal(handler)}
    try:
        for number in before:
            signal.signal(number, last)
        yield
    finally:
        clean()
        for number, earlier in before.items():
            signal.signal(number, earlier)
