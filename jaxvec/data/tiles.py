"""Subsampling and tiles: the fixed-shape JAX functions that turn a chunk of ids into batches.

A tile is a run of consecutive tokens, the centers, with the span of tokens that their windows
reach. One small matrix product scores a whole tile, and a matrix of weights picks the pairs.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.blocks import BLOCK
from jaxvec.data.randomness import fold, integers, uniform, uniform_at
from jaxvec.data.text.corpus import LINE_END
from jaxvec.data.window import Window


class Tiles(NamedTuple):
    centers: Array  # [n, B] ids
    span: Array  # [n, C] ids
    weights: Array  # [n, B, C] of each pair; 0 outside the window, the line or the chunk
    lines: Array  # [n, B] of the centers; negative on padding

    def draw_pairs(self, key: Array) -> Array:
        """[n, B, C] booleans: the pairs within word2vec's random radius, one for each center."""
        return self.weights > uniform(key, (*self.centers.shape, 1))


class Kept(NamedTuple):
    """The tokens of a chunk that survived subsampling, moved to the front."""

    tokens: Array
    lines: Array  # Negative on padding.
    steps: Array  # How many batches they fill.


@struct.dataclass
class Tiling:
    """The shape of a batch: `count` tiles of `size` centers.

    A tile with a `halo` holds all the contexts of its centers. One without pairs its centers only
    with each other. It weighs each pair by the inverse of the chance that a tile holds both ends,
    so the expected loss is the same; `size` must then exceed the window.

    An `aligned` tile lies within one line. The chunk's lines must be padded to whole tiles.
    """

    keep: Array | np.ndarray  # [V] probability that a token survives subsampling
    window: Window = struct.field(pytree_node=False)
    size: int = struct.field(pytree_node=False)
    count: int = struct.field(pytree_node=False)
    halo: bool = struct.field(pytree_node=False, default=True)
    aligned: bool = struct.field(pytree_node=False, default=False)

    @property
    def margins(self) -> tuple[int, int]:
        return (self.window.left, self.window.right) if self.halo else (0, 0)

    @property
    def pair_weights(self) -> np.ndarray:
        """[B, C] weights of a tile that lies within one line."""
        left, right = self.margins
        offsets = np.arange(-left, self.size + right) - np.arange(self.size)[:, None]
        held = 1 if self.halo else 1 - abs(offsets) / self.size
        return (self.window.weight(offsets) / held).astype(np.float32)

    def prepare(self, chunk: Array, key: Array) -> Kept:
        """Subsamples a chunk, and lays out its tiles. A second column stands for `lines`."""
        chunk, lines = (
            chunk.T if chunk.ndim == 2 else (chunk, jnp.cumsum(chunk == LINE_END, dtype=jnp.int32))
        )
        coins = uniform_at(fold(key, 0), jnp.cumsum(chunk != LINE_END, dtype=jnp.int32))
        kept = (chunk != LINE_END) & (coins < jnp.take(self.keep, chunk, mode="clip"))
        shift = integers(fold(key, 1), (), self.size)
        ends = shift + jnp.cumsum(kept, dtype=jnp.int32)

        batch = self.size * self.count
        length = len(chunk) + 2 * self.size + batch + 2 * sum(self.margins)
        if self.aligned:
            ends = self._aligned(kept, chunk == LINE_END)
            length += self.size * (2 * len(chunk) // BLOCK + 2)  # For lines that blocks cut.
        places = jnp.where(kept, self.margins[0] + ends - 1, length)
        return Kept(
            jnp.zeros(length, jnp.int32).at[places].set(chunk, mode="drop"),
            jnp.full(length, -1, jnp.int32).at[places].set(lines, mode="drop"),
            (ends[-1] + batch - 1) // batch,
        )

    def _aligned(self, kept: Array, line_ends: Array) -> Array:
        """1 + the place of each kept token, or of the last one before it."""
        so_far = jnp.cumsum(kept, dtype=jnp.int32)
        offsets = (so_far - 1 - jax.lax.cummax(so_far * line_ends)) % self.size
        tiles = jnp.cumsum(kept & (offsets == 0), dtype=jnp.int32)
        return (tiles - 1) * self.size + offsets + 1

    def tiles(self, kept: Kept, step: Array) -> Tiles:
        """Batch `step` of `kept.steps`. It takes its tiles at even distances through the chunk."""
        ranks = step + kept.steps * jnp.arange(self.count, dtype=jnp.int32)
        starts = jnp.where(step < kept.steps, ranks * self.size, len(kept.tokens))
        left, right = self.margins

        def spans(values: Array) -> Array:
            cut = jax.vmap(jax.lax.dynamic_slice_in_dim, (None, 0, None))
            return cut(values, starts, left + self.size + right)

        return self.of_spans(spans(kept.tokens), spans(kept.lines))

    def of_spans(self, span: Array, lines: Array) -> Tiles:
        """From [n, C] ids with the tile's margins, and the line of each."""
        middle = slice(self.margins[0], self.margins[0] + self.size)
        own = lines[:, middle, None]
        paired = (own == lines[:, None, :]) & (own >= 0)
        return Tiles(span[:, middle], span, jnp.where(paired, self.pair_weights, 0), own[..., 0])
