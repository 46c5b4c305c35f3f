from collections import Counter

import jax
import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes
from scipy.sparse import csr_array

import jaxvec
from jaxvec.data.text.ngrams import buckets_of
from jaxvec.models.parts.subwords import Grams, Subwords


@pytest.mark.parametrize(("shortest", "longest"), [(3, 6), (1, 2)])
def test_buckets_are_fasttexts(shortest, longest):
    words = ["a", "where", "naïve", "美国人", "x😀y", "aaaaaa"]
    for word, row in zip(words, buckets_of(words, shortest, longest, 2_000_000), strict=True):
        expected = Counter(ft_ngram_hashes(word, shortest, longest, 2_000_000))
        assert dict(zip(row.indices, row.data, strict=True)) == expected


@pytest.mark.parametrize("pooled", [True, False])
def test_shared_packed_rows_sum_and_move_as_a_row_for_each_bucket_would(pooled):
    rng = np.random.default_rng(0)
    counts = (rng.poisson(0.4, (9, 20)) * (np.arange(9) > 0)[:, None])[:, rng.integers(20, size=30)]
    grams = Grams.of(csr_array(np.float32(counts)), np.full(9, 1 / 9))
    subwords, table = (
        Subwords.of(grams, np.full(9, 1 / 9), pooled),
        rng.random((len(grams.weights), 3)),
    )
    inputs, own = rng.permuted(np.tile(np.arange(9), (4, 1)), axis=1), rng.random((4, 9, 3))
    bags = jax.jit(Subwords.bags)(subwords, inputs, 0)

    def summed(table):
        return bags.sums(jax.numpy.array(own), table[bags.rows])

    plain, (sums, sizes) = counts[inputs][..., grams.buckets], jax.jit(summed)(table)
    assert len(table) < len(grams.buckets)
    np.testing.assert_allclose(sums, own + plain @ subwords.of_buckets(table), 1e-5)
    np.testing.assert_allclose(sizes[..., 0], 1 + plain.sum(-1), 1e-5)
    moves = jax.jit(jax.grad(lambda table: summed(table)[0].sum()))(table)
    np.testing.assert_allclose(subwords.of_buckets(moves)[:, 0], plain.sum((0, 1)), 1e-5)


@pytest.mark.parametrize("more", [{}, {"model": "cbow", "devices": 2, "parallel": "exact"}])
def test_an_unseen_word_joins_its_kin(topics_file, tmp_path, purity, more):
    jaxvec.train(topics_file, tmp_path, subwords=True, dim=16, sample=0, progress=False, **more)
    vectors = jaxvec.load(tmp_path)
    assert purity(vectors) > 0.99 and "t3wx" not in vectors
    assert {word[:2] for word, _ in vectors.most_similar("T3WX", 9)} == {"t3"}
    with pytest.raises(KeyError):
        vectors["zzz"]
    (tmp_path / "pairs").write_text("t1wx t1w2 9\nt1wx t2wy 1\nzzz t3w2 9\n")
    score = jaxvec.evaluate(vectors, similarity=tmp_path / "pairs")[0]
    assert (score.covered, score.value) == (2, pytest.approx(1))


def test_where_slots_run_out_every_n_gram_keeps_its_expected_weight():
    counts = np.zeros((3, 40), np.float32)
    counts[0, :2], counts[1, 2:21], counts[2, 15:] = 1, 1, 1
    counts *= np.arange(1, 41) % 2 + 1
    grams = Grams.of(csr_array(counts), frequencies := np.array([0.9, 0.05, 0.05]))
    subwords, inputs = Subwords.of(grams, frequencies, True), np.array([[1, 2, 0, 2, 1, 2, 2, 1]])

    def summed(key):
        bags = subwords.bags(inputs, key)
        unit = jax.numpy.eye(len(grams.weights))
        return bags.sums(jax.numpy.zeros((*inputs.shape, len(unit))), unit[bags.rows])[0][0]

    draws = jax.jit(jax.vmap(summed))(np.arange(8000))
    assert draws.std(0).max() > 0.3  # So they do run out.
    np.testing.assert_allclose(
        draws.mean(0), (grams.counts * grams.weights).toarray()[inputs[0]], 0.06
    )
