"""The tiled loss and its gradient, averaged over many draws, against the pair-by-pair textbook."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxvec
from jaxvec.data import datasets, huffman
from jaxvec.training.learner import Chunk

WINDOW, NEGATIVES, DIM = 3, 4, 5
LINES = [(np.random.default_rng(n).permutation(90)[:n] % 80).tolist() for n in (70, 1, 2, 41, 9)]


def textbook(config, corpus, tables):
    """The expected loss, over word2vec's random radius and over the noise."""
    counts = corpus.vocabulary.counts
    bags, targets = [], []
    for line in ([corpus.vocabulary.words.index(word) for word in line] for line in LINES):
        for at, center in enumerate(line):
            for radius in range(1, WINDOW + 1):
                contexts = line[max(0, at - radius) : at] + line[at + 1 : at + 1 + radius]
                if config.model.model == "skipgram":
                    bags += [np.eye(len(counts))[center]] * len(contexts)
                    targets += contexts
                elif contexts:
                    bags.append(np.eye(len(counts))[contexts].mean(0))
                    targets.append(center)
    hidden, example = np.array(bags) @ tables["inputs"], np.arange(len(targets))
    if config.model.objective == "hierarchical":
        nodes, turns = (each[targets] for each in huffman.tree(counts))
        scores = hidden @ jnp.concatenate([tables["top_nodes"], tables["deep_nodes"]]).T
        logs = jax.nn.log_sigmoid(turns * scores[example[:, None], nodes]) * (turns != 0)
        return -logs.sum() / WINDOW
    scores = hidden @ tables["outputs"].T
    if config.model.objective == "softmax":
        return -jax.nn.log_softmax(scores)[example, np.array(targets)].sum() / WINDOW
    noise = jax.nn.log_sigmoid(-scores) @ (counts**0.75 / (counts**0.75).sum())
    return (
        -(jax.nn.log_sigmoid(scores[example, np.array(targets)]) + NEGATIVES * noise).sum() / WINDOW
    )


def setup(**options):
    """One batch holds the whole corpus, at any offset of the tiles."""
    usual = {"window": WINDOW, "dim": DIM, "min_count": 1, "sample": 0, "batch_size": 192}
    trainer = jaxvec.Trainer(LINES, progress=False, **usual | options)
    rng = np.random.default_rng(0)
    tables = {n: rng.normal(0, 0.7, table.shape) for n, table in trainer.initial_params().items()}

    def tiled(tables, draws):
        def once(seed):
            data = jnp.asarray(trainer.source.ids)
            batch = Chunk.of(trainer.learner, data, seed, 0, 1, on_cpu=False)[0]
            return trainer.model.loss(tables, batch).sum()

        return jax.vmap(once)(jnp.arange(draws)).mean()

    return (
        trainer.config,
        trainer.source,
        tables,
        jax.jit(jax.value_and_grad(tiled), static_argnums=1),
    )


CBOW = {"model": "cbow", "cbow_gradient": "true"}


@pytest.mark.parametrize(
    "options",
    [
        {"negatives": NEGATIVES, "shared_negatives": 16, "sharing_tiles": 2},
        {"negatives": NEGATIVES, "shared_negatives": 16, "sharing_tiles": 1, "halo": True},
        {"negatives": NEGATIVES, "textbook": True, "batch_size": 140},
        {"objective": "hierarchical"},
        {"objective": "hierarchical", "path_slots": 0.4, "tile_size": 16},
        {"objective": "softmax"},
        {"negatives": NEGATIVES, "sharing_tiles": 2} | CBOW,
        {"negatives": NEGATIVES, "textbook": True} | CBOW,
        {"objective": "hierarchical", "path_slots": 0.4} | CBOW,
        {"objective": "softmax"} | CBOW,
    ],
    ids=str,
)
def test_tiled_equals_pairwise_in_expectation(options, monkeypatch):
    monkeypatch.setattr(datasets, "_PASSAGES", 1)  # The first batch then has every token.
    config, corpus, tables, tiled = setup(**options)
    loss, gradients = tiled(tables, 3000 * (config.noise.sharing_tiles or 1))
    expected, expected_gradients = jax.jit(
        jax.value_and_grad(lambda tables: textbook(config, corpus, tables))
    )(tables)
    assert float(loss) == pytest.approx(float(expected), rel=0.005)
    for name, gradient in expected_gradients.items():
        assert np.linalg.norm(gradients[name] - gradient) < 0.04 * np.linalg.norm(gradient)


@pytest.mark.parametrize(
    "options", [{"objective": "softmax"}, {"objective": "hierarchical"}], ids=str
)
def test_with_no_shortcut_it_is_exact_in_float64(options):
    with jax.enable_x64():
        config, corpus, tables, tiled = setup(textbook=True, **options)
        actual = tiled(tables, 1)
        expected = jax.value_and_grad(lambda tables: textbook(config, corpus, tables))(tables)
    for ours, theirs in zip(*map(jax.tree.leaves, (actual, expected)), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-6)  # Weights are float32.


def test_the_undivided_gradient_is_the_true_one_times_the_context_size():
    def gradients(kind):
        options = {"context": "line", "min_count": 1, "sample": 0, "cbow_gradient": kind}
        trainer = jaxvec.Trainer([list("abcd")], model="cbow", dim=DIM, progress=False, **options)
        values = jnp.asarray(np.random.default_rng(0).normal(size=(4, DIM)))
        batch, params = next(trainer.chunks())[0], {"inputs": values, "outputs": values}
        return jax.grad(lambda params: trainer.model.loss(params, batch).sum())(params)

    undivided, true = gradients("undivided"), gradients("true")
    assert true["inputs"].any()
    np.testing.assert_allclose(undivided["inputs"], 3 * true["inputs"], atol=1e-5)
    np.testing.assert_array_equal(undivided["outputs"], true["outputs"])
