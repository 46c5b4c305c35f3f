"""Which tokens are contexts, and how much each counts. Counting and predicting share this."""

from typing import NamedTuple

import numpy as np

from jaxvec.config.run import MAX_WINDOW, WindowOptions
from jaxvec.data.text.corpus import Corpus
from jaxvec.errors import JaxvecError


class Window(NamedTuple):
    """How far a window reaches to each side, and how the weight falls with distance."""

    left: int
    right: int
    weights: str

    @classmethod
    def of(cls, options: WindowOptions, corpus: Corpus) -> "Window":
        if corpus.longest_line == 1:
            raise JaxvecError(
                "No line of the corpus has two words of the vocabulary, so no word has a context. "
                "Put a sentence on each line, or lower --min_count."
            )
        if options.context != "line":
            left, right = (options.window * (options.context != no) for no in ("right", "left"))
            return cls(left, right, options.window_weights)
        if corpus.longest_line > MAX_WINDOW:
            raise JaxvecError(
                f"--context=line takes lines of up to {MAX_WINDOW:,} tokens, and one has "
                f"{corpus.longest_line:,}. Split it, or use a --window."
            )
        return cls(corpus.longest_line - 1, corpus.longest_line - 1, "flat")

    @property
    def reach(self) -> int:
        return max(self.left, self.right)

    @property
    def offsets(self) -> np.ndarray:
        return np.arange(-self.left, self.right + 1)

    @property
    def total(self) -> float:
        """The weight of a whole window."""
        return float(self.weight(self.offsets).sum())

    def weight(self, offsets: np.ndarray) -> np.ndarray:
        """A ramp is the chance that a radius drawn evenly from 1..window reaches the offset."""
        inside = (offsets != 0) & (-self.left <= offsets) & (offsets <= self.right)
        distance = np.maximum(abs(offsets), 1)
        ramp = (self.reach + 1 - distance) / max(1, self.reach)
        return inside * {"flat": 1.0, "ramp": ramp, "harmonic": 1 / distance}[self.weights]


def keep_probabilities(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """word2vec.c's min(1, √(t/f) + t/f) for a word of frequency f; all 1 if t is 0."""
    ratio = sample * counts.sum() / counts.clip(1) if sample else np.ones(len(counts))
    return np.minimum(1, np.sqrt(ratio) + ratio).astype(np.float32)


def kept_share(counts: np.ndarray, sample: float | None) -> float:
    """The share of all tokens that is expected to survive subsampling."""
    return float(counts @ keep_probabilities(counts, sample) / counts.sum())
