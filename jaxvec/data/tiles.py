"""Subsampling and tiles: the fixed-shape JAX functions that turn a chunk of ids into batches.

A tile is a run of consecutive tokens, the centers, with the contexts that their windows
reach. One small matrix product scores a whole tile, and a matrix of weights picks the pairs.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.data.blocks import BLOCK
from jaxvec.data.randomness import fold_in, integers, uniform_at
from jaxvec.data.text.corpus import LINE_END
from jaxvec.data.window import Window


class Kept(NamedTuple):
    """The tokens of a chunk that survived subsampling, moved to the front."""

    tokens: Array
    segment_ids: Array  # The line of each token; negative for padding.
    steps: Array  # How many batches they fill.


@struct.dataclass
class Tiling:
    """The shape of a batch: `count` tiles of `size` centers.

    A tile with a `halo` holds all the contexts of its centers. One without pairs its centers only
    with each other. It weighs each pair by the inverse of the chance that a tile holds both ends,
    so the expected loss is the same; `size` must then exceed the window.

    An `aligned` tile lies within one line. The chunk's lines must be padded to whole tiles.

    Each of a batch's tiles follows on from one of an earlier batch. So that small batches do not
    dwell on a few passages, `turns` of them in a row each read on in other passages.
    """

    keep: Array | np.ndarray  # [V] probability that a token survives subsampling
    window: Window = struct.field(pytree_node=False)
    size: int = struct.field(pytree_node=False)
    count: int = struct.field(pytree_node=False)
    halo: bool = struct.field(pytree_node=False, default=True)
    aligned: bool = struct.field(pytree_node=False, default=False)
    turns: int = struct.field(pytree_node=False, default=1)

    @property
    def margins(self) -> tuple[int, int]:
        return (self.window.left, self.window.right) if self.halo else (0, 0)

    @property
    def offsets(self) -> np.ndarray | None:
        """[T, C] each context's position less the center's, if there is a window."""
        return self._offsets if self.window.reach else None

    @property
    def _offsets(self) -> np.ndarray:
        left, right = self.margins
        return (np.arange(-left, self.size + right) - np.arange(self.size)[:, None]).astype(
            np.int32
        )

    @property
    def pair_weights(self) -> np.ndarray:
        """[T, C] weights of a tile that lies within one line."""
        offsets = self._offsets
        held = 1 if self.halo else 1 - abs(offsets) / self.size
        return (self.window.weight(offsets) / held).astype(np.float32)

    def prepare(self, chunk: Array, key: Array) -> Kept:
        """Subsamples a chunk, and lays out its tiles. A second column gives the segment ids."""
        chunk, segment_ids = chunk.T if chunk.ndim == 2 else (chunk, None)
        lines = jnp.cumsum(chunk == LINE_END, dtype=jnp.int32)
        segment_ids = lines if segment_ids is None else segment_ids
        coins = uniform_at(fold_in(key, 0), jnp.arange(1, len(chunk) + 1, dtype=jnp.int32) - lines)
        kept = (chunk != LINE_END) & (coins < jnp.take(self.keep, chunk, mode="clip"))
        shift = integers(fold_in(key, 1), (), self.size)
        ends = shift + jnp.cumsum(kept, dtype=jnp.int32)

        batch = self.size * self.count * self.turns
        length = len(chunk) + 2 * self.size + batch + 2 * sum(self.margins)
        if self.aligned:
            ends = self._aligned(kept, chunk == LINE_END)
            length += self.size * (2 * len(chunk) // BLOCK + 2)  # For lines that blocks cut.
        places = jnp.where(kept, self.margins[0] + ends - 1, length)
        return Kept(
            jnp.zeros(length, jnp.int32).at[places].set(chunk, mode="drop"),
            jnp.full(length, -1, jnp.int32).at[places].set(segment_ids, mode="drop"),
            (ends[-1] + batch - 1) // batch * self.turns,
        )

    def _aligned(self, kept: Array, line_ends: Array) -> Array:
        """1 + the place of each kept token, or of the last one before it."""
        so_far = jnp.cumsum(kept, dtype=jnp.int32)
        offsets = (so_far - 1 - jax.lax.cummax(so_far * line_ends)) % self.size
        tiles = jnp.cumsum(kept & (offsets == 0), dtype=jnp.int32)
        return (tiles - 1) * self.size + offsets + 1

    def tiles(self, kept: Kept, step: Array) -> Batch:
        """Batch `step` of `kept.steps`. It takes its tiles at even distances through the chunk."""
        passages = step % self.turns + self.turns * jnp.arange(self.count, dtype=jnp.int32)
        ranks = step // self.turns + kept.steps // self.turns * passages
        starts = jnp.where(step < kept.steps, ranks * self.size, len(kept.tokens))
        left, right = self.margins

        def spans(values: Array) -> Array:
            cut = jax.vmap(jax.lax.dynamic_slice_in_dim, (None, 0, None))
            return cut(values, starts, left + self.size + right)

        return self.of_contexts(spans(kept.tokens), spans(kept.segment_ids))

    def of_contexts(self, contexts: Array, segment_ids: Array) -> Batch:
        """From [n, C] ids with the tile's margins, and the line of each."""
        middle = slice(self.margins[0], self.margins[0] + self.size)
        own = segment_ids[:, middle, None]
        paired = (own == segment_ids[:, None, :]) & (own >= 0)
        weights = jnp.where(paired, self.pair_weights, 0)
        return Batch.of(contexts[:, middle], contexts, weights, segment_ids=own[..., 0])
