"""When a run is saved: on a timer, in the background, and when it is told to stop."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

from jaxvec._io import signals
from jaxvec.training.loop import Checkpoint, LoopAction


class Saver:
    def __init__(
        self, write: Callable[[Checkpoint], None], seconds: float, pool: ThreadPoolExecutor
    ) -> None:
        self.signal: int | None = None  # That asked this process to stop.
        self._write, self._seconds, self._pool = write, seconds, pool
        self._writing: Future[None] = pool.submit(lambda: None)
        self._last: float | None = None

    def note(self, signal: int) -> None:
        self.signal = signal

    def action(self) -> LoopAction:
        """Raises if the last save failed. The timer starts at the first call, after compiling."""
        if self.signal:
            return LoopAction.STOP
        if not self._writing.done():
            return LoopAction.CONTINUE
        self.wait()
        self._last = self._last or time.monotonic()
        return (
            LoopAction.SAVE
            if time.monotonic() - self._last >= self._seconds
            else LoopAction.CONTINUE
        )

    def save(self, checkpoint: Checkpoint) -> None:
        self.wait()
        self._writing, self._last = self._pool.submit(self._write, checkpoint), time.monotonic()

    def wait(self) -> None:
        self._writing.result()


@contextmanager
def saver(write: Callable[[Checkpoint], None], seconds: float | None) -> Iterator[Saver]:
    """Within this, a first Ctrl-C or SIGTERM is only noted. A second acts as it did before.

    With no `seconds` there is nowhere to save, and signals are left alone.
    """
    with ThreadPoolExecutor(1) as pool:
        result = Saver(write, math.inf if seconds is None else seconds, pool)
        with nullcontext() if seconds is None else signals.handled(result.note):
            yield result
