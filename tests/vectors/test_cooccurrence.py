import math

import numpy as np
import pytest
from scipy.sparse import csr_array

import jaxvec
from jaxvec.data import cells, pmi
from jaxvec.errors import JaxvecError

SENTENCE = [["you", "say", "goodbye", "and", "i", "say", "hello", "."]]
PLAIN = {"window": 1, "window_weights": "flat", "min_count": 1}


def test_the_textbook_sentence():
    counts = jaxvec.cooccurrence(SENTENCE, **PLAIN)
    sums = dict(zip(counts.words, counts.matrix.sum(1), strict=True))
    assert sums == {"you": 1, "say": 4, "goodbye": 2, "and": 2, "i": 2, "hello": 2, ".": 1}
    assert counts.vectors.similarity("you", "i") == pytest.approx(0.7071, abs=5e-5)
    vectors = jaxvec.train(SENTENCE, model="ppmi", context_smoothing=1, **PLAIN)
    for word, context, bits in ("you", "say", 1.8074), ("say", "i", 0.8074), ("hello", ".", 2.8074):
        assert vectors[word][vectors.index(context)] / math.log(2) == pytest.approx(bits, abs=5e-5)


def test_counts_probabilities_and_ratios():
    lines = [["ice", "solid"]] * 3 + [["ice", "water"], ["steam", "water"], ["steam", "gas"]]
    counts = jaxvec.cooccurrence(lines, context="right", **PLAIN)
    assert (counts["ice", "solid"], counts["solid", "ice"]) == (3, 0)
    assert (counts.probability("solid", given="ice"), counts.probability("ice", "gas")) == (0.75, 0)
    ratios = [counts.ratio(word, "ice", "steam") for word in ("solid", "water", "gas", "ice")]
    np.testing.assert_equal(ratios, [np.inf, 0.5, 0, np.nan])
    with pytest.raises(JaxvecError, match="Close spellings: steam"):
        counts["ice", "steem"]


@pytest.mark.parametrize(("smoothing", "shift"), [(1, 1), (0.75, 1), (0.75, 3), (0, 0.5)])
def test_pmi_is_the_formula(topics, smoothing, shift, monkeypatch):
    monkeypatch.setattr(cells, "BAND", 70)
    counts = jaxvec.cooccurrence(topics[:200], context="left", window=2)
    n = counts.matrix.toarray()
    contexts = n.sum(0) ** smoothing
    ratio = n * contexts.sum() / (n.sum(1)[:, None] * contexts) / shift
    expected = np.log(np.where(n > 0, ratio, 1))
    options = {"context_smoothing": smoothing, "shift": shift}
    np.testing.assert_allclose(counts.pmi(**options).toarray(), expected, atol=1e-6)
    positive = counts.pmi(positive=True, **options)
    np.testing.assert_allclose(positive.toarray(), expected.clip(0), atol=1e-6)
    assert positive.data.min() > 0


def test_pmi_is_the_same_for_a_vast_corpus(tmp_path):
    def of(scale):
        cells.write(tmp_path / str(scale), [csr_array(np.array([[1, 7], [7, 3.0]]) * scale)])
        return pmi.pmi(cells.Cells.open(tmp_path / str(scale), 2, 2), 1, 1, False)[0].toarray()

    np.testing.assert_allclose(of(1e25), of(1), rtol=1e-6)
