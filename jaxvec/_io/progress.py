"""What a run shows on standard error while it trains.

Ctrl-C also ends a `| tee`, and that must not keep the run from saving.
"""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from tqdm import tqdm


def say(text: str, shown: bool) -> None:
    if shown:
        with suppress(BrokenPipeError):
            tqdm.write(text, file=sys.stderr)


def say_scores(epoch: float, scores: Mapping[str, float | None], shown: bool) -> None:
    listed = ", ".join(f"{name} {value:.3f}" for name, value in scores.items() if value is not None)
    say(f"Epoch {epoch:.2f}: {listed or 'nothing is covered'}", shown)


@contextmanager
def bar(total: float, done: float, shown: bool) -> Iterator[Callable[[float, str], None]]:
    """A progress bar, and the function that takes how much is done, with a remark."""
    shown_bar = tqdm(
        total=total,
        initial=done,
        disable=not shown,
        bar_format="{percentage:3.0f}%|{bar:30}| {elapsed}, {remaining} left{postfix}",
        mininterval=0.2 if sys.stderr.isatty() else 5,  # Keeps log files short.
    )

    def update(done: float, remark: str) -> None:
        shown_bar.set_postfix_str(remark, refresh=False)
        with suppress(BrokenPipeError):
            shown_bar.update(min(done, total) - shown_bar.n)

    try:
        yield update
    finally:
        with suppress(BrokenPipeError):
            shown_bar.close()


def remark_on(metrics: Mapping[str, Any]) -> str:
    loss = "" if metrics["loss"] is None else f"loss {metrics['loss']:.3f}, "
    return f"{loss}{tqdm.format_sizeof(metrics['words_per_second'])} words/s"
