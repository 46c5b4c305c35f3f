"""The counted matrix against a loop over every pair."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

import jaxvec
from jaxvec.data import cells
from jaxvec.errors import JaxvecError

WEIGHTS = {
    "flat": lambda d, w: 1,
    "ramp": lambda d, w: (w - d + 1) / w,
    "harmonic": lambda d, w: 1 / d,
}
TINY = 2e-4  # GB, which holds about 7,000 tokens.


def zipf_lines(seed, lengths, words=150):
    generator = np.random.default_rng(seed)
    return [(generator.zipf(1.4, n) % words).tolist() for n in lengths]


def brute_force(lines, words, window, window_weights="harmonic", context="symmetric"):
    expected = np.zeros((len(words), len(words)))
    for line in ([words.index(word) for word in line if word in words] for line in lines):
        for at, distance in itertools.product(range(len(line)), range(1, window + 1)):
            if at + distance < len(line):
                weight = WEIGHTS[window_weights](distance, window)
                expected[line[at], line[at + distance]] += weight * (context != "left")
                expected[line[at + distance], line[at]] += weight * (context != "right")
    return expected


def count(lines, **options):
    return jaxvec.cooccurrence(lines, progress=False, **options)


@pytest.mark.parametrize("context", ["symmetric", "left", "right"])
@pytest.mark.parametrize("window_weights", WEIGHTS)
@pytest.mark.parametrize("window", [1, 7])
def test_every_window(window, window_weights, context):
    lines = zipf_lines(window, [1, 2, 300, 1, 5, 0, 40, 8])
    options = {"window": window, "window_weights": window_weights, "context": context}
    counts = count(lines, min_count=2, **options)
    expected = brute_force(lines, counts.words, **options)
    np.testing.assert_allclose(counts.matrix.toarray(), expected, rtol=1e-12)
    assert counts.matrix.has_canonical_format and counts.matrix.nnz == np.count_nonzero(expected)


@pytest.mark.parametrize("context", ["symmetric", "left", "right"])
@pytest.mark.parametrize("cap", [None, 100])
def test_spilling_cuts_no_window(context, cap, monkeypatch):
    monkeypatch.setattr(cells, "BAND", 2000)
    lines = zipf_lines(0, [3, 20_000, *range(60)])
    counts = count(lines, window=4, context=context, memory_gb=TINY, max_count=cap)
    expected = brute_force(lines, counts.words, 4, context=context).clip(max=cap or np.inf)
    np.testing.assert_allclose(counts.matrix.toarray(), expected, rtol=1e-11)
    assert counts.matrix.has_canonical_format


def test_a_whole_line_as_context():
    lines = zipf_lines(1, [9, 1, 30, 4])
    counts = count(lines, context="line", min_count=1)
    expected = brute_force(lines, counts.words, 30, "flat")
    np.testing.assert_array_equal(counts.matrix.toarray(), expected)


def test_subsampling_thins_frequent_words_by_the_seed_alone(tmp_path):
    lines = [np.random.default_rng(7).choice(3, 40_000, p=[0.9, 0.09, 0.01]).tolist()]
    options = {"window": 1, "sample": 0.01, "context": "right"}
    first, other = (count(lines, seed=seed, **options) for seed in (0, 1))
    spilled = count(lines, memory_gb=TINY, cache_dir=tmp_path, **options)
    ratio = 0.01 * 40_000 / first.vocabulary.counts
    kept = first.vocabulary.counts * np.minimum(1, np.sqrt(ratio) + ratio)
    np.testing.assert_allclose(first.matrix.sum(1), kept, rtol=0.06)
    assert (first.matrix != spilled.matrix).nnz == 0 < (first.matrix != other.matrix).nnz


def test_nothing_to_count_is_refused():
    with pytest.raises(JaxvecError, match="no word has a context"):
        count([["a"], ["b"]] * 9)
    with pytest.raises(JaxvecError, match="--sample=0"):
        count([["a", "b"]] * 9, sample=1e-12)


def test_counting_and_factorising_import_no_jax(topics_file):
    script = f"import sys, jaxvec; jaxvec.train({str(topics_file)!r}, model='svd', dim=8); "
    subprocess.run([sys.executable, "-c", script + "assert 'jax' not in sys.modules"], check=True)
