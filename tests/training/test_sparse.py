"""The sparse step against plain `jax.grad` and optax on whole arrays, in float64."""

import runpy
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxvec
from jaxvec import Table

Biased = runpy.run_path(Path(__file__).parents[2] / "experiments/examples/biased.py")["Biased"]
PAIRS = [(f"w{n % 7}", f"c{n % 11}") for n in range(200)]


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


def ours_and_plain(corpus, oracle, steps, **options):
    """The parameters after some steps on one batch, from the same random start."""
    trainer = jaxvec.Trainer(
        corpus, dim=5, max_move=0, schedule="constant", min_count=1, progress=False, **options
    )
    batch, generator = next(trainer.chunks())[0], np.random.default_rng(0)
    state, batch = jax.tree.map(
        lambda x: x.astype(float) if x.dtype == np.float32 else x, (trainer.init(), batch)
    )
    tables = {
        name: table._replace(
            values=generator.normal(0, 0.5, table.values.shape)
            * (np.arange(table.values.shape[1]) < 5)
        )
        for name, table in state.tables.items()
    }
    state = state._replace(tables=tables)
    params = start = trainer.params(state)

    @jax.jit
    def plain_step(params, opt_state):
        def total(params):
            return jnp.where(batch.center_weights > 0, trainer.model.loss(params, batch), 0).sum()

        updates, opt_state = oracle.update(jax.grad(total)(params), opt_state, params)
        return optax.apply_updates(params, updates), opt_state

    opt_state, step = oracle.init(params), jax.jit(trainer.step)
    for _ in range(steps):
        (state, _), (params, opt_state) = step(state, batch), plain_step(params, opt_state)
    for ours, plain, first in zip(
        *map(jax.tree.leaves, (trainer.params(state), params, start)), strict=True
    ):
        assert ours.dtype == np.float64 and abs(plain - first).max() > 1e-4
        np.testing.assert_allclose(ours, plain, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objective": "hierarchical"},
        {"objective": "softmax"},
        {"subwords": True, "shared_negatives": 0},
        {"context": "pairs"},
        {"model": "cbow"},
        {"model": "cbow", "objective": "hierarchical", "subwords": True},
        {"model": "doc2vec"},
        {"model": "doc2vec", "doc2vec_mode": "dm"},
        {"model": "glove"},
        {"model": "skip_thought", "hidden": 3, "max_length": 4},
        {"model": Biased()},
    ],
    ids=str,
)
def test_every_model_steps_as_plain_jax_and_optax_do(topics, options):
    corpus = PAIRS if "context" in options else topics[:60]
    ours_and_plain(corpus, optax.adam(0.03), 2, optimizer=optax.adam(0.03), **options)


@pytest.mark.parametrize("model", ["skipgram", "glove"])
def test_our_own_sgd_is_optaxs(topics, model):
    ours_and_plain(
        topics[:60], optax.sgd(1 / 32), 2, model=model, optimizer="sgd", learning_rate=1 / 32
    )


def test_labels_in_an_optimiser_reach_their_tables_and_dense_leaves(topics):
    labels = {"inputs": "a", "outputs": "b", "bias": "b", "log_scale": "a"}
    optimizer = optax.multi_transform({"a": optax.sgd(0.01, 0.9), "b": optax.rmsprop(0.02)}, labels)
    ours_and_plain(topics[:60], optimizer, 3, model=Biased(), optimizer=optimizer)


@pytest.mark.parametrize("seed", range(3))
def test_sparse_grad_is_jax_grad_on_any_pytree(seed):
    generator = np.random.default_rng(seed)
    a, b = generator.integers(9, size=(2, 4)), generator.integers(9, size=5)
    arrays = [generator.normal(size=shape) for shape in [(9, 2, 3), (9,), (9, 3), (3,), (4, 2)]]

    def tree(wrap):
        cube, scalars, whole, weight, unused = arrays
        return {
            "deep": [wrap(cube), (wrap(scalars), weight)],
            "whole": wrap(whole),
            "z": wrap(unused),
        }

    def loss(params, scale):
        cube, (scalars, weight) = params["deep"]
        hardest = jnp.argmax(cube[a, 1] @ weight, -1)  # Ids that depend on other rows.
        logits = cube[b].sum(1) @ jaxvec.all_rows(params["whole"]).T
        return scale * jnp.tanh(logits * scalars[b][:, None]).sum() + (cube[hardest] ** 2).sum()

    sparse = jax.jit(jaxvec.sparse_grad(loss))(tree(Table), 2.0)

    def dense(plain, ours):
        rows = hasattr(ours, "ids")
        np.testing.assert_allclose(
            jnp.zeros_like(plain).at[ours.ids].add(ours.values) if rows else ours, plain, atol=1e-12
        )

    jax.tree.map(dense, jax.grad(loss)(tree(jnp.asarray), 2.0), sparse)
    assert len(sparse["deep"][0].ids) == 8 + 5 + 2 and not len(sparse["z"].ids)


@pytest.mark.parametrize(
    ("hidden", "outputs"),
    [
        ((4, 3), (5, 3)),
        ((2, 6, 4, 3), (2, 1, 5, 3)),
        ((2, 6, 1, 3), (6, 1, 3)),
        ((1, 4, 3), (2, 2, 5, 3)),
    ],
)
def test_scores_broadcast_as_einsum_does(hidden, outputs):
    arrays = [np.random.default_rng(0).normal(size=shape) for shape in (hidden, outputs)]

    def both(product):
        return jax.value_and_grad(lambda x: jnp.sin(product(*x)).sum())(arrays), product(*arrays)

    expected = both(lambda a, b: jnp.einsum("...td,...cd->...tc", a, b))
    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, strict=True), both(jaxvec.scores), expected
    )
