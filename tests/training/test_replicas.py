import jax
import jax.numpy as jnp
import numpy as np

from jaxvec.optimizers import OPTIMIZERS
from jaxvec.training import replicas
from jaxvec.training.step import TableState


def merged(values, slabs):
    """Two replicas that started from zero, as [2, rows, d], after a merge."""
    own = TableState(jnp.asarray(values), {"squares": jnp.ones(values.shape[:2])})

    def merge(synced, own):
        return replicas.merge_table(OPTIMIZERS["adagrad"], synced, own, slabs)

    return jax.vmap(merge, axis_name=replicas.AXIS)(jax.tree.map(jnp.zeros_like, own), own)[1]


def test_moves_add_where_they_differ_and_average_where_they_agree():
    table = merged(np.float32([[[1, 0], [2, 2], [3, 0]], [[0, 1], [2, 2], [0, 0]]]), 1)
    np.testing.assert_allclose(table.values, [[[1, 1], [2, 2], [3, 0]]] * 2)
    np.testing.assert_allclose(merged(np.float32([[[0.1, 0]]] * 2), 1).values, [[[0.2, 0]]] * 2)
    np.testing.assert_array_equal(table.opt_state["squares"], 2)


def test_only_the_leading_slabs_merge_and_each_row_once(monkeypatch):
    monkeypatch.setattr(replicas, "SLAB", 2)
    values = np.repeat(np.eye(2, dtype=np.float32)[:, None], 5, 1)
    np.testing.assert_array_equal(merged(values, 1).values[0], [[1, 1]] * 2 + [[1, 0]] * 3)
    np.testing.assert_array_equal(
        merged(values, replicas.slabs_due(99, True, OPTIMIZERS["sgd"])).values, 1
    )


def test_rare_rows_merge_seldom_but_within_64_rounds():
    slabs = 1000  # A million rows.
    due = [replicas.slabs_due(n, False, OPTIMIZERS["sgd"]) for n in range(1, 257)]
    assert np.flatnonzero(np.array(due) >= slabs).tolist() == [63, 127, 191, 255]
    assert np.minimum(due, slabs).mean() < slabs / 30
