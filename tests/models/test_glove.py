import json

import jax.numpy as jnp
import numpy as np
import pytest

import jaxvec
from jaxvec.errors import JaxvecError

QUICK = {"model": "glove", "dim": 16, "progress": False}


@pytest.fixture(scope="module")
def lines():
    """Twelve topics of twenty words. One word in five strays in from another topic."""
    generator = np.random.default_rng(0)
    topics, words = generator.integers(12, size=(2500, 12)), generator.integers(20, size=(2500, 12))
    topics = np.where(generator.random(topics.shape) < 0.2, topics, topics[:, :1])
    return [
        [f"{t:02}w{w}" for t, w in zip(*row, strict=True)]
        for row in zip(topics, words, strict=True)
    ]


def topical(vectors):
    return np.mean([vectors.most_similar(word, 1)[0][0][:2] == word[:2] for word in vectors])


@pytest.mark.parametrize(
    "options", [{}, {"devices": 2, "x_max": 10}, {"optimizer": "sgd"}, {"optimizer": "adam"}]
)
def test_it_learns_the_topics(lines, options):
    assert topical(jaxvec.train(lines, **QUICK, **options)) > 0.9


def test_the_reported_loss_is_the_papers_over_all_cells(lines, tmp_path):
    vectors = jaxvec.train(lines, tmp_path, x_max=5, alpha=0.5, **QUICK)
    contexts, biases = np.load(tmp_path / "contexts.npy"), np.load(tmp_path / "biases.npy")
    cells = jaxvec.cooccurrence(lines).matrix.tocoo()
    scores = ((vectors.matrix - contexts) @ contexts.T + biases[:, :1] + biases[:, 1])[cells.coords]
    expected = np.minimum(1, (cells.data / 5) ** 0.5) * (scores - np.log(cells.data)) ** 2 / 2
    rows = [json.loads(row) for row in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert np.mean([row["loss"] for row in rows[-3:]]) == pytest.approx(expected.mean(), rel=0.2)
    assert expected.mean() < rows[0]["loss"] / 4


def test_a_users_own_loss_sees_no_padding(lines):
    def unweighted(scores, counts):
        return jnp.abs(scores - jnp.log(counts)) / 4

    assert topical(jaxvec.train(lines, loss=unweighted, **QUICK)) > 0.9
    with pytest.raises(JaxvecError, match="one value for each score"):
        jaxvec.train(lines, loss=lambda scores, counts: scores.sum(), **QUICK)


def test_stanfords_files_train_as_the_text_does(lines, tmp_path):
    jaxvec.cooccurrence(lines).save(tmp_path)
    counts = jaxvec.read_cooccurrence(tmp_path)
    np.testing.assert_array_equal(
        jaxvec.train(counts, **QUICK).matrix, jaxvec.train(lines, **QUICK).matrix
    )
    with pytest.raises(JaxvecError, match="already made, so window"):
        jaxvec.train(counts, window=3, **QUICK)
    with pytest.raises(JaxvecError, match="needs text"):
        jaxvec.train(counts)


@pytest.mark.parametrize("corpus", [[["spam"] * 5000], [["a", "b", "c"] * 20_000]])
def test_huge_counts_of_few_words_stay_calm(corpus):
    assert np.linalg.norm(jaxvec.train(corpus, **QUICK).matrix, axis=1).max() < 20
