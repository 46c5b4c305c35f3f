from itertools import islice

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import jaxvec
from jaxvec.data.randomness import fold_in, uniform
from jaxvec.samplers import unigram_sampler

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("exponent", [-0.5, 0, 0.75, 1])
@pytest.mark.parametrize(
    "counts",
    [
        [7],
        [3] * 49,
        [3, 2, 1],
        [3, 3, 2, 2, 1, 1],
        RNG.zipf(1.5, 500),
        10**9 // RNG.integers(1, 99, 99),
    ],
)
def test_the_alias_table_holds_the_distribution(counts, exponent):
    table = unigram_sampler(np.array(counts), exponent)
    expected = np.array(counts, float) ** exponent / (np.array(counts, float) ** exponent).sum()
    held = table.accept + np.bincount(table.alias, 1 - table.accept, len(counts))
    assert (table.accept > -1e-6).all() and (table.accept < 1 + 1e-6).all()
    np.testing.assert_allclose(held / len(counts), expected, rtol=1e-4)
    np.testing.assert_allclose(np.exp(table.log_probability), expected, rtol=1e-4)


def test_draws_follow_it():
    counts = 1000 // np.arange(1, 51)
    drawn = unigram_sampler(counts, 0.75).draw(fold_in(0, 0), (200_000,))
    expected = counts**0.75 / (counts**0.75).sum() * len(drawn)
    assert stats.chisquare(np.bincount(drawn), expected).pvalue > 0.001


def test_neighbouring_keys_and_places_are_independent():
    draws = np.stack(
        [uniform(fold_in(seed, step), (50_000,)) for seed in (0, 1) for step in (0, 1)]
    )
    series = np.concatenate([draws[:, 1:], draws[:, :-1]])
    assert abs(np.corrcoef(series) - np.eye(8)).max() < 0.02
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001


def negatives_of(lines, **options):
    """The trainer, and the contexts and negatives of its first chunks' batches."""
    trainer = jaxvec.Trainer(lines, dim=2, min_count=1, progress=False, **options)
    return trainer, [batch for chunk in islice(trainer.chunks(), 12) for batch in chunk]


def test_in_batch_negatives_are_other_tiles_words_and_follow_the_noise():
    lines = (np.random.default_rng(0).zipf(1.3, (2000, 25)) % 40).tolist()
    trainer, batches = negatives_of(lines, sampler="in_batch", sample=0.01, batch_size=512)
    for batch in batches[:5]:
        for group, drawn in enumerate(np.asarray(batch.negatives)):
            assert np.isin(drawn, np.delete(np.asarray(batch.contexts), group, 0)).all()
    noise = trainer.source.vocabulary.counts**0.75
    drawn = np.bincount(np.ravel([batch.negatives for batch in batches]))
    assert abs(drawn / drawn.sum() - noise / noise.sum()).sum() < 0.07
    uncorrected = trainer.data.kept_counts / trainer.data.kept_counts.sum()
    assert abs(uncorrected - noise / noise.sum()).sum() > 0.14
    np.testing.assert_allclose(
        np.exp(batches[0].log_noise(np.arange(40))), noise / noise.sum(), 1e-4
    )


@pytest.mark.parametrize("weights", [np.array([0, 1, 3]), {"c": 3, "a": 0, "b": 1, "other": 9}])
def test_weights_are_the_words_shares(weights):
    _, batches = negatives_of([list("aaabbc")] * 500, sampler=weights, sample=0)
    drawn = np.bincount(np.ravel([batch.negatives for batch in batches]))
    assert drawn[0] == 0 and drawn[2] / drawn.sum() == pytest.approx(0.75, abs=0.02)


def uniform_with_logs(key, batch, shape):
    words = len(batch.word_counts)
    return jax.random.randint(key, shape, 0, words), jnp.full(words, -np.log(words))


def corrected(positive, weights, negative, *, positive_log_noise, negative_log_noise):
    scores = positive - positive_log_noise - 4, weights, negative - negative_log_noise - 4
    return jaxvec.losses.negative_sampling(*scores, negatives=5)


@pytest.mark.parametrize(
    "options",
    [
        {"sampler": "in_batch"},
        {"sampler": "in_batch", "model": "cbow", "parallel": "exact", "devices": 2},
        {"sampler": uniform_with_logs, "loss": corrected},
    ],
    ids=["in_batch", "split", "function"],
)
def test_a_model_learns_with_another_sampler(topics, purity, options):
    assert purity(jaxvec.train(topics, dim=16, sample=0, progress=False, **options)) > 0.99


def test_a_function_sees_the_batch(topics):
    def own_centers(key, batch, shape):
        return jnp.broadcast_to(batch.centers[:, :1, :1], shape)

    _, (_, batch, *_) = negatives_of(topics[:100], sampler=own_centers)
    assert (batch.negatives == batch.centers[:, :1, :1]).all() and batch.negatives.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": np.ones(59)}, "each of the 60 words"),
        ({"sampler": -np.ones(60)}, "not negative"),
        ({"sampler": {"t0w0": 1}}, "no weight for 59 of the 60"),
        ({"sampler": lambda key, batch, shape: RNG.integers(60, size=shape)}, "not with NumPy"),
        ({"sampler": lambda key, shape: 0}, "must take .key, batch, shape."),
        (
            {"sampler": lambda k, b, s: jax.random.randint(k, s, 0, 60) + 60 * (b.progress > 0.6)},
            "outside its table",
        ),
        ({"sampler": "inbatch"}, "one of unigram, in_batch"),
        ({"sampler": np.ones(60), "noise_exponent": 1}, "does not apply with your sampler"),
        ({"sampler": "in_batch", "batch_size": 16}, "Raise --batch_size"),
        ({"sampler": lambda key, batch, shape: jnp.zeros(3, int)}, "shape that it is asked for"),
        ({"sampler": lambda key, batch, shape: jnp.full(shape, 60)}, "the id 60"),
        ({"sampler": lambda *a: uniform_with_logs(*a)[0], "loss": corrected}, "log_probabilities"),
    ],
)
def test_a_mistaken_sampler_is_refused(topics, options, message):
    with pytest.raises(jaxvec.JaxvecError, match=message):
        jaxvec.train(topics, dim=4, progress=False, **options)


def test_a_run_with_a_sampler_is_the_same_run_in_the_other_mode(topics, tmp_path):
    options = {"sampler": np.ones(60), "subwords": True, "dim": 4, "epochs": 1, "progress": False}
    first = jaxvec.train(topics[:100], tmp_path, **options).matrix
    again = jaxvec.train(topics[:100], tmp_path, parallel="exact", **options).matrix
    np.testing.assert_array_equal(again, first)
