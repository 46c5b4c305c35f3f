from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from jaxvec import Batch, Table, all_rows
from jaxvec.data.batches import Shared
from jaxvec.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.training.params import Structure
from jaxvec.training.step import UpdateRule, step, with_scratch


class Linear(NamedTuple):
    loss: Callable
    project: Callable


def run(name, batches, rate=0.1, max_move=np.inf, dim=2):
    """A batch is its ids, in one or several look-ups, and the gradient of their rows."""
    params = {"t": Table(np.zeros((4, dim), np.float32))}
    structure = Structure.of(params)
    rule = UpdateRule(rate, 0, max_move, OPTIMIZERS[name], None, SCHEDULES["constant"])
    state = with_scratch(jax.device_put(rule.init(*structure.split(params))))
    blank = Batch(None, None, None, jnp.ones(1), shared=Shared(0, 0.0, None, None, None))
    for ids, gradients in batches:

        def loss(params, batch, ids=ids, gradients=gradients):
            parts = ids if isinstance(ids, tuple) else [ids]
            rows = (
                ids(params["t"]) if callable(ids) else jnp.vstack([params["t"][x] for x in parts])
            )
            return (rows * jnp.asarray(gradients, jnp.float32)).sum()[None]

        state, _ = jax.jit(step, static_argnums=(0, 1, 5))(
            Linear(loss=loss, project=lambda _, rows: rows),
            structure,
            rule,
            state,
            blank,
            False,
        )
    assert not state.scratch["t"][0].any()
    return np.asarray(state.tables["t"].values)


@pytest.mark.parametrize(
    ("name", "oracle", "ids", "dim"),
    [
        ("sgd", optax.sgd(0.1), [0, 2, 2, 3, 2], 3),
        ("adam", optax.adam(0.1), [0, 2, 2, 3, 2], 3),
        ("adagrad", optax.adagrad(0.1, 1.0, eps=0), [3, 0, 2], 1),
    ],
)
def test_rules_match_optax_on_the_dense_gradient(name, oracle, ids, dim):
    gradients = np.random.default_rng(0).normal(size=(3, len(ids), dim))
    values = jnp.zeros((4, dim))
    state = oracle.init(values)
    for gradient in gradients:
        updates, state = oracle.update(
            jnp.zeros_like(values).at[np.array(ids)].add(gradient), state
        )
        values += updates
    parts = np.array(ids[:2]), np.array(ids[2:])
    ours = run(name, [(parts, gradient) for gradient in gradients], dim=dim)
    np.testing.assert_allclose(ours, values, atol=1e-5)


def test_adagrad_keeps_one_sum_a_row_over_its_occurrences():
    moved = run("adagrad", [(np.array([1, 1]), [[2, 0], [0, 4]])], rate=1)
    np.testing.assert_allclose(moved[1], -np.array([2, 4]) / np.sqrt(1 + 2 + 8), rtol=1e-6)


def test_adam_leaves_a_row_alone_when_it_is_only_padding():
    first = np.array([1]), [[1, 1]]
    np.testing.assert_array_equal(run("adam", [first, (first[0], [[0, 0]])]), run("adam", [first]))


def test_the_cap_bounds_the_summed_lengths_of_a_rows_moves():
    moved = run("sgd", [(np.array([0, 0, 1]), [[3, 0], [0, 1], [0.5, 0]])], rate=1, max_move=1)
    np.testing.assert_allclose(moved[:2], [[-0.75, -0.25], [-0.5, 0]])


def test_whole_tables_are_capped_by_length_and_by_load():
    batch = (
        (lambda table: all_rows(table, jnp.array([0, 0, 1e6, 0]))),
        [[3, 4], [0.3, 0.4], [0.3, 0.4], [0, 0]],
    )
    moved = run("sgd", [batch], rate=1, max_move=1)
    np.testing.assert_allclose(moved, [[-0.6, -0.8], [-0.3, -0.4], [0, 0], [0, 0]], atol=1e-4)


def test_a_table_may_be_used_whole_and_looked_up_too():
    batch = (lambda t: jnp.vstack([all_rows(t), t[np.array([2, 2])]])), np.ones((6, 2))
    np.testing.assert_allclose(run("sgd", [batch], rate=1)[:, 0], [-1, -1, -3, -1])
