"""Replicas: each device trains its own copy of the tables, and they merge between rounds."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.optimizers import RowOptimizer
from jaxvec.training.devices import AXIS
from jaxvec.training.learner import Learner
from jaxvec.training.sharding import Columns
from jaxvec.training.step import State, TableState, besides_tables, only_if, projected

SLAB = 1024  # Rows merged at a time: few enough to stay in the cache.
# The slabs that merge every so many rounds. A row's use falls with its rank.
_SLABS = {1: 1, 2: 2, 4: 4, 8: 8, 16: 128, 32: 256, 64: 2**30}
_EARLY = 6  # Rounds that all merge as a 16th does, while the space takes shape.
_EARLY_WITH_SUMS = 22  # AdaGrad's sums grow fastest then, and a replica sees only its share.
_SHORT = 1.2  # Summed norm of the updates. Twice this lets frequent rows swing to and fro.


def slabs_due(round: int, last: bool, optimizer: RowOptimizer) -> int:
    """How many leading slabs to merge after `round`, counted from 1."""
    period, early = round & -round, _EARLY_WITH_SUMS if optimizer.summed else _EARLY
    return _SLABS[64 if last else 16 if round <= early else min(64, period)]


def merge(
    learner: Learner, state: State, synced: dict[str, TableState], slabs: Array
) -> tuple[State, dict[str, TableState]]:
    """Makes the replicas agree on the leading `slabs` of each table, and on all that is dense.

    `synced` is where they last agreed on the tables. Gives it and the state after the merge.
    """

    def table(name: str) -> tuple[TableState, TableState]:
        structure, own = learner.structure, state.tables[name]
        columns = Columns(None, structure.width(name), own.values.shape[1])

        def project(rows: Array) -> Array:
            ids = jnp.arange(len(rows))
            return projected(learner.model.project, structure, name, columns, rows, ids)

        return merge_table(learner.rule.optimizer, synced[name], own, slabs, project)

    merged = {name: table(name) for name in synced}
    state = besides_tables(_agreed, state)._replace(tables={n: x[1] for n, x in merged.items()})
    return state, {name: pair[0] for name, pair in merged.items()}


def _agreed(own: Array) -> Array:
    """The mean of weights and moments, and the highest count of steps."""
    floating = jnp.issubdtype(own.dtype, jnp.floating)
    return jax.lax.pmean(own, AXIS) if floating else jax.lax.pmax(own, AXIS)


def merge_table(
    optimizer: RowOptimizer,
    synced: TableState,
    own: TableState,
    slabs: Array,
    project: Callable[[Array], Array] = lambda rows: rows,
) -> tuple[TableState, TableState]:
    """Gives `synced` and `own` with their leading `slabs` merged."""
    size = min(SLAB, len(own.values))

    # The last slab slides back to fit. The rows that it merges again have not moved since.
    def read(table: TableState, slab: Array) -> TableState:
        return jax.tree.map(lambda x: jax.lax.dynamic_slice_in_dim(x, slab * size, size), table)

    def write(table: TableState, slab: Array, rows: TableState) -> TableState:
        put = jax.lax.dynamic_update_slice_in_dim
        return jax.tree.map(lambda x, new: put(x, new, slab * size, 0), table, rows)

    def merge_slab(
        slab: Array, pair: tuple[TableState, TableState]
    ) -> tuple[TableState, TableState]:
        # The condition puts the slab in memory. Fused into both writes, it would make XLA copy
        # the whole table to keep the one from spoiling the other's input.
        merged = only_if(
            slab < slabs, lambda: _merged(optimizer, project, *(read(t, slab) for t in pair))
        )
        return write(pair[0], slab, merged), write(pair[1], slab, merged)

    slabs = jnp.minimum(slabs, -(-len(own.values) // size))
    return jax.lax.fori_loop(jnp.int32(0), slabs, merge_slab, (synced, own))


def _merged(
    optimizer: RowOptimizer, project: Callable[[Array], Array], old: TableState, new: TableState
) -> TableState:
    """old + share · ΣΔ: a sum where the updates differ or are short, and a mean where they agree.

    Short updates that agree are mostly a rare word's, which has yet to get where they all point.
    """
    count, updates = jax.lax.axis_size(AXIS), jax.tree.map(jnp.subtract, new, old)
    squares = (updates.values**2).sum(-1)
    total, squares, norms = jax.lax.psum((updates, squares, jnp.sqrt(squares)), AXIS)
    differing = squares / ((total.values**2).sum(-1) + 1e-30)
    short = min(_SHORT, 0.4 * math.log2(count)) / (norms + 1e-15)
    share = jnp.minimum(1, jnp.maximum(differing, short))
    opt_state = {
        name: old.opt_state[name] + change / (1 if name in optimizer.summed else count)
        for name, change in total.opt_state.items()
    }
    return TableState(project(old.values + share[:, None] * total.values), opt_state)
