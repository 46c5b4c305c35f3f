"""Replicas: each device trains its own copy of the tables, and they merge between rounds."""

import math

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.optimizers import Optimizer
from jaxvec.training.step import Table, Tables, only_if

AXIS = "replica"
SLAB = 1024  # Rows merged at a time: few enough to stay in the cache.
# The slabs that merge every so many rounds. A row's use falls with its rank.
_SLABS = {1: 1, 2: 2, 4: 4, 8: 8, 16: 128, 32: 256, 64: 2**30}
_EARLY = 6  # Rounds that all merge as a 16th does, while the space takes shape.
_EARLY_WITH_SUMS = 22  # AdaGrad's sums grow fastest then, and a replica sees only its share.
_SHORT = 1.2  # Summed length of the moves. Twice this lets frequent rows swing to and fro.


def slabs_due(round: int, last: bool, optimizer: Optimizer) -> int:
    """How many leading slabs to merge after `round`, counted from 1."""
    period, early = round & -round, _EARLY_WITH_SUMS if optimizer.summed else _EARLY
    return _SLABS[64 if last else 16 if round <= early else min(64, period)]


def merge(optimizer: Optimizer, common: Tables, own: Tables, slabs: Array) -> tuple[Tables, Tables]:
    """Makes the replicas agree on the leading `slabs`. `common` is where they last agreed."""
    merged = {name: _merge_table(optimizer, common[name], own[name], slabs) for name in own}
    return {n: pair[0] for n, pair in merged.items()}, {n: pair[1] for n, pair in merged.items()}


def _merge_table(
    optimizer: Optimizer, common: Table, own: Table, slabs: Array
) -> tuple[Table, Table]:
    size = min(SLAB, len(own.values))

    # The last slab slides back to fit. The rows that it merges again have not moved since.
    def read(table: Table, slab: Array) -> Table:
        return jax.tree.map(lambda x: jax.lax.dynamic_slice_in_dim(x, slab * size, size), table)

    def write(table: Table, slab: Array, rows: Table) -> Table:
        put = jax.lax.dynamic_update_slice_in_dim
        return jax.tree.map(lambda x, new: put(x, new, slab * size, 0), table, rows)

    def merge_slab(slab: Array, pair: tuple[Table, Table]) -> tuple[Table, Table]:
        # The condition puts the slab in memory. Fused into both writes, it would make XLA copy
        # the whole table to keep the one from spoiling the other's input.
        merged = only_if(slab < slabs, lambda: _merged(optimizer, *(read(t, slab) for t in pair)))
        return write(pair[0], slab, merged), write(pair[1], slab, merged)

    slabs = jnp.minimum(slabs, -(-len(own.values) // size))
    return jax.lax.fori_loop(jnp.int32(0), slabs, merge_slab, (common, own))


def _merged(optimizer: Optimizer, old: Table, new: Table) -> Table:
    """old + share · ΣΔ: a sum where the moves differ or are short, and a mean where they agree.

    Short moves that agree are mostly a rare word's, which has yet to get where they all point.
    """
    count, moves = jax.lax.axis_size(AXIS), jax.tree.map(jnp.subtract, new, old)
    squares = (moves.values**2).sum(-1)
    total, squares, lengths = jax.lax.psum((moves, squares, jnp.sqrt(squares)), AXIS)
    differing = squares / ((total.values**2).sum(-1) + 1e-30)
    short = min(_SHORT, 0.4 * math.log2(count)) / (lengths + 1e-15)
    share = jnp.minimum(1, jnp.maximum(differing, short))
    state = {
        name: old.state[name] + move / (1 if name in optimizer.summed else count)
        for name, move in total.state.items()
    }
    return Table(old.values + share[:, None] * total.values, state)
