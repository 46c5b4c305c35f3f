import numpy as np
import pytest
from scipy.spatial.distance import cosine

from jaxvec import JaxvecError, Vectors

MATRIX = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)


def test_neighbours_by_brute_force():
    expected = sorted((cosine(MATRIX[3], row), i) for i, row in enumerate(MATRIX) if i != 3)
    words, cosines = zip(*Vectors(list(range(30)), MATRIX).most_similar(3, top=99), strict=True)
    assert list(words) == [i for _, i in expected]
    np.testing.assert_allclose(cosines, [1 - distance for distance, _ in expected], atol=1e-6)


def test_an_analogy_never_answers_with_its_question():
    matrix = np.float32([[1, 0, 0], [1, 0, 1], [0, 1, 0], [0.3, 1, 1], [0, 0, 0]])
    vectors = Vectors(["man", "king", "woman", "queen", "zero"], matrix)
    assert [word for word, _ in vectors.analogy("man", "king", "woman")] == ["queen", "zero"]


def test_queries_are_normalised_as_the_corpus_was():
    assert "Don\u2019t!" in Vectors(["don't"], MATRIX[:1], "words")
    assert "King" not in Vectors(["king"], MATRIX[:1], "whitespace")
    assert "17" in Vectors([17], MATRIX[:1]) and 17 in Vectors(["17"], MATRIX[:1])


def test_an_unknown_word_gets_close_spellings():
    with pytest.raises(KeyError, match="Close spellings: queen") as raised:
        Vectors(["king", "queen"], MATRIX[:2])["quen"]
    assert isinstance(raised.value, JaxvecError)
